import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random } from '../random.mjs';
import { exitOf, within } from '../waiting.mjs';

// Below those that the system hands out, which another test could take while a broker is down.
const PORTS = { first: 20_000, count: 12_000 };
const random = new Random(process.pid);

export async function freePort() {
  for (;;) {
    const port = PORTS.first + random.below(PORTS.count);
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').then(
      () => true,
      () => false,
    );
    if (isFree) return new Promise((resolve) => server.close(() => resolve(port)));
  }
}

/** A broker's process, with a folder of its own. It can be stopped and started again. */
export class Daemon {
  log = '';
  #running;
  #closers = [];

  constructor(t) {
    this.folder = mkdtempSync(join(tmpdir(), 'millrace-broker-'));
    t.after(async () => {
      for (const close of this.#closers) await close();
      await this.stop('SIGKILL');
      rmSync(this.folder, { recursive: true, force: true });
    });
  }

  /** For a client, which is closed before the broker is. */
  atEnd(close) {
    this.#closers.push(close);
  }

  /** Returns once it has logged what matches `ready`. */
  run(command, args, ready) {
    const child = spawn(command, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    this.#running = { child, closed: exitOf(child, () => this.log) };
    this.log = '';
    const logged = new Promise((resolve, reject) => {
      child.stderr.on('data', (text) => {
        this.log = (this.log + text).slice(-10_000);
        if (ready.test(this.log)) resolve(this);
      });
      child.on('close', () => reject(new Error(`${command} ended: ${this.log}`)));
    });
    return within(logged, `${command} to be ready`, () => this.log);
  }

  async stop(signal = 'SIGTERM') {
    const running = this.#running;
    this.#running = undefined;
    running?.child.kill(signal);
    await running?.closed();
  }
}
