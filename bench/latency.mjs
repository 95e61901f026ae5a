// The time from a row's arrival until a watcher has a result that counts it.

import { setTimeout as sleep } from 'node:timers/promises';
import { SplitEngine } from '../dist/index.js';
import { Random } from '../tests/support/random.mjs';
import { Server } from '../tests/support/server.mjs';
import { milliseconds } from './measure.mjs';

const PUSHES = 1000;
const ROWS_PER_PUSH = 100;
const STREAM = { format: 'ndjson', columns: { push: 'number', key: 'number', price: 'number' }, keepRows: 0 };
const SQL = 'SELECT key, max(push) AS push, sum(price) AS total FROM s GROUP BY key';

/** Sends about every 5 ms, whether or not the last rows have been seen. */
async function delays(send, view, interval) {
  const random = new Random(1);
  const sentAt = [];
  const seenAfter = [];
  const watching = view.watch({ interval }).find((rows) => {
    const newest = Math.max(-1, ...rows.map(({ push }) => push));
    while (seenAfter.length <= newest) seenAfter.push(performance.now() - sentAt[seenAfter.length]);
    return seenAfter.length === PUSHES;
  });
  for (let push = 0; push < PUSHES; push++) {
    const row = () => `${JSON.stringify({ push, key: random.below(20), price: random.below(900) })}\n`;
    const lines = Array.from({ length: ROWS_PER_PUSH }, row).join('');
    sentAt.push(performance.now());
    await send(lines);
    await sleep(1 + random.below(8));
  }
  await watching;
  seenAfter.sort((a, b) => a - b);
  return [0.5, 0.99].map((share) => milliseconds(seenAfter[Math.floor(share * PUSHES)]));
}

async function inPackage(interval) {
  const engine = new SplitEngine({ workers: 1 });
  const stream = await engine.streamAsync({ name: 's', ...STREAM });
  return delays((lines) => stream.push(lines), await engine.liveAsync(SQL), interval).finally(() =>
    engine.close(),
  );
}

const served = (durable) => async (interval) => {
  const cleanups = [];
  const config = { streams: { s: { ...STREAM, durable } }, views: { totals: SQL } };
  const server = await new Server({ after: (cleanup) => cleanups.push(cleanup) }, config).start();
  const client = await server.connect();
  const cells = await delays((lines) => server.post('s', lines), client.view('totals'), interval);
  for (const cleanup of cleanups) await cleanup();
  return cells;
};

export async function* latency() {
  yield ['From', 'Interval', 'Median', '99th percentile'];
  const ways = {
    'A push, in the package': inPackage,
    'A POST': served(false),
    'A POST, durable': served(true),
  };
  for (const [name, measure] of Object.entries(ways)) {
    for (const interval of [1, 100]) yield [name, `${interval} ms`, ...(await measure(interval))];
  }
}
