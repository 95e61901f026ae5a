// A real `millrace serve`, in a folder of its own. MILLRACE_PROGRAM names another build of it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { connectServer } from '../../dist/index.js';
import { program as releaseProgram } from '../../tools/paths.mjs';
import { CAPPED } from './program.mjs';
import { eventually, exitOf, within } from './waiting.mjs';

export const serverProgram = process.env.MILLRACE_PROGRAM ?? releaseProgram;

/** Whether the program is a slow, instrumented build, which reserves more memory than any cap allows. */
export const instrumented = serverProgram !== releaseProgram;

export const ORDERS = {
  format: 'ndjson',
  columns: { ts: 'number', price: 'number', region: 'category' },
  durable: true,
  windows: { totals: { by: 'region', agg: { n: 'count()', revenue: 'sum(price)' } } },
};

export const order = (region, price = 1, ts = 0) => `${JSON.stringify({ ts, price, region })}\n`;

export class Server {
  #cleanups = [];
  errors = '';
  /** For the next start. */
  flags = [];

  /** `t` is anything with `after`. */
  constructor(t, config, { env = {}, wrapper = [], program = serverProgram } = {}) {
    this.folder = mkdtempSync(join(tmpdir(), 'millrace-'));
    this.journal = join(this.folder, 'state', 'journal.sqlite');
    this.config = { listen: '127.0.0.1:0', data: 'state', ...config };
    this.env = env;
    this.command = [...wrapper, program];
    t.after(async () => {
      for (const cleanup of this.#cleanups) await cleanup();
      const died = this.running && (await this.stop()) !== 0;
      rmSync(this.folder, { recursive: true, force: true });
      assert.doesNotMatch(this.errors, /Sanitizer|runtime error/);
      assert.ok(!died, `the server did not stop cleanly: ${this.errors}`);
    });
  }

  path(name) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    return path;
  }

  write(name, content, options) {
    writeFileSync(this.path(name), content, options);
  }

  #spawn() {
    this.write('millrace.json', typeof this.config === 'string' ? this.config : JSON.stringify(this.config));
    const [command, ...args] = [...this.command, 'serve', this.path('millrace.json'), ...this.flags];
    const { MILLRACE_TOKEN, MILLRACE_READ_TOKEN, ...env } = process.env;
    const child = spawn(command, args, { env: { ...env, ...this.env }, stdio: ['ignore', 'pipe', 'pipe'] });
    const run = { child, errors: '', closed: exitOf(child, () => run.errors) };
    child.stderr.on('data', (text) => {
      run.errors += text;
      this.errors += text;
    });
    const lines = createInterface(child.stdout);
    const first = Promise.race([once(lines, 'line'), once(child, 'close').then(() => [])]);
    run.ready = within(first, 'the server to listen or end', () => run.errors);
    return run;
  }

  /** It keeps its port from one start to the next. */
  async start() {
    const run = this.#spawn();
    const [line] = await run.ready;
    if (!line) throw new Error(`the server did not start: ${run.errors}`);
    this.running = run;
    this.url = JSON.parse(line).listening;
    this.port = Number(new URL(this.url).port);
    this.config.listen = this.config.listen.replace(/:0$/, `:${this.port}`);
    return this;
  }

  /** For a start that must fail. Gives its status and message. */
  async refusal() {
    const run = this.#spawn();
    const [line] = await run.ready;
    if (line) run.child.kill('SIGKILL');
    const status = await run.closed();
    assert.equal(line, undefined, 'the server started');
    return { status, errors: run.errors };
  }

  /** Gives the exit status. */
  stop(signal = 'SIGTERM') {
    const { child, closed } = this.running;
    this.running = undefined;
    child.kill(signal);
    return closed();
  }

  async crashAndRestart() {
    await this.stop('SIGKILL');
    await this.start();
  }

  async request(path, options = {}) {
    const authorization = this.env.MILLRACE_TOKEN && { authorization: `Bearer ${this.env.MILLRACE_TOKEN}` };
    const headers = { connection: 'close', ...authorization, ...options.headers };
    const answer = (promise) => within(promise, `the answer to ${path}`, () => this.errors);
    const response = await answer(fetch(this.url + path, { ...options, headers }));
    const text = await answer(response.text());
    const isJson = response.headers.get('content-type') === 'application/json';
    return {
      status: response.status,
      headers: response.headers,
      body: isJson && text ? JSON.parse(text) : text,
    };
  }

  post(stream, body, key) {
    return this.request(`/streams/${stream}`, {
      method: 'POST',
      body,
      headers: key && { 'idempotency-key': key },
    });
  }

  async window(stream, name, query = '') {
    const { status, body } = await this.request(`/streams/${stream}/windows/${name}${query}`);
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  }

  async stats(stream) {
    return (await this.request('/streams')).body[stream];
  }

  /** Gives the statistics that first satisfy `done`. */
  until(stream, done) {
    return eventually(() => this.stats(stream), done);
  }

  async metric(name) {
    return Number(new RegExp(`^millrace_${name} (\\d+)`, 'm').exec((await this.request('/metrics')).body)[1]);
  }

  /** The port of a stream's source that listens. */
  async sourcePort(stream, index = 0) {
    return Number((await this.stats(stream)).sources[index].source.split(':').at(-1));
  }

  async connect(options, url = this.url) {
    const client = await connectServer(url, { token: this.env.MILLRACE_TOKEN, ...options });
    this.#cleanups.push(() => client.close());
    return client;
  }
}

export const serve = (t, config, options) =>
  new Server(t, config, { wrapper: instrumented ? [] : CAPPED, ...options }).start();

/** Gathers what a flow gives, or a listener is told. */
export class Seen {
  items = [];
  #wake = () => {};

  constructor(flow) {
    flow?.forEach(this.add).catch((error) => {
      this.error = error;
      this.#wake();
    });
  }

  add = (item) => {
    this.items.push(item);
    this.#wake();
  };

  /** Gives the newest item, once that satisfies `done`. `what` is for a `done` whose source says too little. */
  until(done, what = done) {
    return within(this.#next(done), what, () => this.items.slice(-3));
  }

  async #next(done) {
    while (!(this.items.length > 0 && done(this.items.at(-1)))) {
      if (this.error) throw this.error;
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    }
    return this.items.at(-1);
  }
}
