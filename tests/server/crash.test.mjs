// SIGKILL at seeded points, in the middle of every kind of write at once.

import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, existsSync, renameSync, truncateSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { lines } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { instrumented, Server } from '../support/server.mjs';

const ROUNDS = instrumented ? 3 : 50;
const FILE_ROWS = instrumented ? 2000 : 12_000;
const FILES = 6;
const POSTS = 5;
const POST_ROWS = 400;
const APPENDS = 15;
const LOG_WRITES = 4;
const LOG_ROWS = 150;

const stream = (format, more) => ({
  format,
  columns: { id: 'number', part: 'category', price: 'number' },
  timeColumn: 'id',
  keepRows: 3000,
  durable: true,
  windows: {
    parts: { by: 'part', agg: { n: 'count()', ids: 'sum(id)', low: 'min(id)', high: 'max(id)' } },
    recent: {
      by: { kind: 'mod(id, 3)' },
      every: 1000,
      last: 20_000,
      agg: {
        n: 'count()',
        revenue: 'sum(price)',
        p90: 'p90(price)',
        distinct: 'approxDistinct(id)',
        last: 'last(part)',
      },
    },
  },
  ...more,
});
const CONFIG = {
  roots: ['imports'],
  streams: {
    posted: stream('ndjson'),
    loaded: stream('csv'),
    followed: stream('ndjson', { sources: [{ path: 'logs/app.log', follow: true }] }),
  },
  topics: { audit: {} },
};

const record = (id, part) => ({ id, part, price: (id % 997) / 4 });
const totalsOf = (part, first, n) => ({
  part,
  n,
  ids: n * first + (n * (n - 1)) / 2,
  low: first,
  high: first + n - 1,
});
const byPart = (a, b) => (a.part < b.part ? -1 : 1);

/** What one round writes. Each write can be sent any number of times, and knows if it was acknowledged. */
function plan(server, round) {
  const posts = Array.from({ length: POSTS }, (_, index) => {
    const [part, first] = [`post ${round}.${index}`, (round * POSTS + index) * POST_ROWS];
    const body = lines(POST_ROWS, (i) => JSON.stringify(record(first + i, part)));
    const send = async () => assert.equal((await server.post('posted', body, part)).body.rowsIn, POST_ROWS);
    return { totals: totalsOf(part, first, POST_ROWS), send };
  });
  const appends = Array.from({ length: APPENDS }, (_, index) => {
    const id = `append ${round}.${index}`;
    const events = [0, 1, 2].map((place) => ({ id, place }));
    return { id, send: (client) => client.topic('audit').append(events, { id }) };
  });
  const files = Array.from({ length: FILES }, (_, index) => {
    const [part, first] = [`file ${round}.${index}`, (round * FILES + index) * FILE_ROWS];
    // The header is in another order than the columns, so a load that resumes must remember it.
    const text = `price;part;id\n${lines(FILE_ROWS, (i) => `${String(record(first + i).price).replace('.', ',')};"${part}";${first + i}`)}`;
    server.write(
      `imports/${part}`,
      [text, gzipSync(text), Buffer.from(`\ufeff${text}`, 'utf16le')][index % 3],
    );
    return totalsOf(part, first, FILE_ROWS);
  });
  const paths = files.map(({ part }) => `imports/${part}`);
  const load = {
    files,
    send: (client) => client.command('load', { stream: 'loaded', paths }, { id: `load ${round}` }),
  };
  return { posts, appends, load };
}

/** A log that is written in scraps and rotated in both ways, whether or not the server is up. */
class Log {
  totals = [];
  #rotations = 0;

  constructor(server, random) {
    this.path = server.path('logs/app.log');
    this.random = random;
  }

  /** Gives the second half of a write, which starts in the middle of a line. */
  begin() {
    const [part, first] = [`log ${this.totals.length}`, this.totals.length * LOG_ROWS];
    this.totals.push(totalsOf(part, first, LOG_ROWS));
    const text = lines(LOG_ROWS, (i) => JSON.stringify(record(first + i, part)));
    const cut = this.random.below(text.length);
    appendFileSync(this.path, text.slice(0, cut));
    return () => {
      appendFileSync(this.path, text.slice(cut));
      if (this.random.chance(0.4)) this.#rotate();
    };
  }

  #rotate() {
    for (let age = this.#rotations++; age > 0; age--)
      renameSync(`${this.path}.${age}`, `${this.path}.${age + 1}`);
    if (this.random.chance(0.7)) return renameSync(this.path, `${this.path}.1`);
    copyFileSync(this.path, `${this.path}.copying`);
    renameSync(`${this.path}.copying`, `${this.path}.1`);
    truncateSync(this.path);
  }
}

async function checkAcknowledged(server, client, rounds) {
  const stored = new Map((await server.window('posted', 'parts')).map((row) => [row.part, row]));
  for (const { totals, result } of rounds.flatMap(({ posts }) => posts)) {
    if (result || stored.has(totals.part)) assert.deepEqual(stored.get(totals.part), totals);
  }

  const { last } = await client.topic('audit').append([]);
  const events = last === 0 ? [] : await client.topic('audit').events({ from: 1 }).take(last).collect();
  const seqs = Map.groupBy(events, ({ data }) => data.id);
  for (const { id, result } of rounds.flatMap(({ appends }) => appends)) {
    if (!result && !seqs.has(id)) continue;
    const first = result?.value.first ?? seqs.get(id)[0].seq;
    assert.deepEqual(
      seqs.get(id).map(({ seq, data }) => [seq, data.place]),
      [0, 1, 2].map((place) => [first + place, place]),
    );
  }

  const loaded = new Map((await server.window('loaded', 'parts')).map((row) => [row.part, row]));
  for (const { load } of rounds) {
    for (const whole of load.files) {
      // Of a file that is under way there is some start, with no row twice.
      const n = load.result ? whole.n : loaded.get(whole.part)?.n;
      if (n) assert.deepEqual(loaded.get(whole.part), totalsOf(whole.part, whole.low, n));
    }
  }
}

async function run(t, killing) {
  const server = new Server(t, CONFIG);
  const random = new Random(1);
  const log = new Log(server, new Random(2));
  await server.start();
  let client = await server.connect();
  const rounds = [];
  const cutShort = { posts: 0, appends: 0, load: 0 };
  const unanswered = (kind) => rounds.flatMap((round) => round[kind]).filter(({ result }) => !result);
  const sendAll = () =>
    Object.keys(cutShort).flatMap((kind) => {
      // Those of a kind go one after another, so that a stream's order is the same in every run.
      let before = Promise.resolve();
      return unanswered(kind).map((write) => {
        const sending = before.then(async () => {
          write.result = { value: await write.send(client) };
        });
        before = sending;
        return sending;
      });
    });

  for (let round = 0; round < ROUNDS; round++) {
    rounds.push(plan(server, round));
    const writes = sendAll();
    const settled = Promise.allSettled(writes);
    const finishes = [];
    const [awaited, spinMs] = [random.below(writes.length), 2 * random.next() ** 2];
    for (let i = 0; i < LOG_WRITES; i++) {
      finishes.pop()?.();
      finishes.push(log.begin());
      await writes[Math.floor((awaited * i) / (LOG_WRITES - 1))];
    }
    if (killing) {
      for (const end = performance.now() + spinMs; performance.now() < end; );
      await server.stop('SIGKILL');
      await client.close();
    }
    for (const { reason } of await settled) assert.ok(!(reason instanceof assert.AssertionError), reason);
    finishes.pop()();
    log.begin()();
    if (!killing) continue;
    for (const kind of Object.keys(cutShort)) cutShort[kind] += unanswered(kind).length > 0;
    await server.start();
    client = await server.connect();
    await checkAcknowledged(server, client, rounds);
  }

  await Promise.all(sendAll());
  await checkAcknowledged(server, client, rounds);
  if (!existsSync(log.path)) appendFileSync(log.path, '');
  const stats = await server.until('followed', ({ rowsIn }) => rowsIn >= log.totals.length * LOG_ROWS);
  assert.deepEqual(await server.window('followed', 'parts'), log.totals.toSorted(byPart));
  assert.deepEqual([stats.badLines, stats.errors.filter(({ code }) => code === 'BAD_INPUT')], [0, []]);
  for (const { load } of rounds) {
    const { rowsIn, badLines, badValues, skippedLines } = load.result.value;
    assert.deepEqual([rowsIn, badLines, badValues.price, skippedLines], [FILES * FILE_ROWS, 0, 0, FILES]);
  }

  const windows = {};
  for (const name of Object.keys(CONFIG.streams))
    windows[name] = [await server.window(name, 'parts'), await server.window(name, 'recent', '?series')];
  return { windows, cutShort };
}

test(`after each of ${ROUNDS} kills all that was acknowledged is there once, and the windows end as if undisturbed`, async (t) => {
  const undisturbed = await run(t, false);
  const killed = await run(t, true);
  assert.deepEqual(killed.windows, undisturbed.windows);
  t.diagnostic(`kills that cut something short: ${JSON.stringify(killed.cutShort)}`);
  assert.ok(instrumented || Object.values(killed.cutShort).some((count) => count > 0));
});
