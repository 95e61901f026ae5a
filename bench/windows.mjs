// What a window costs: to keep current, and to read.

import assert from 'node:assert/strict';
import { SplitEngine } from '../dist/index.js';
import { pushAll, pushed } from './decode.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { milliseconds, race, rate, share, timed } from './measure.mjs';

const AGGREGATES = { n: 'count()', sum: 'sum(price)', p99: 'p99(price)' };
const WINDOW = { by: { key: 'region' }, timeColumn: 'ts', agg: AGGREGATES };

export async function* windowCost() {
  yield ['Feed', 'Alone', 'With the window', 'Share'];
  const engine = new SplitEngine({ workers: 1 });
  for (const name of ['orders, JSON lines', 'orders, CSV']) {
    const feed = FEEDS[name];
    const bytes = generate(feed);
    const [alone, windowed] = await race(
      () => pushed(engine, feed, bytes),
      async () => {
        const stream = await engine.streamAsync({ format: feed.format, columns: feed.columns });
        const window = await stream.windowAsync({ ...WINDOW, every: '10s', last: '1h' });
        const { ms } = await timed(() => pushAll(stream, bytes).then(() => stream.flushAsync()));
        const answer = await window.readAsync();
        await stream.close();
        return { ms, answer };
      },
    );
    yield [name, rate(feed.rows, alone), rate(feed.rows, windowed), share(alone / windowed)];
  }
  await engine.close();
}

const ROWS_PER_SLICE = 200;
const READINGS = 100;

/** Before each reading the window gets `rows` more. */
async function reader(engine, slices, rows) {
  const feed = FEEDS['orders, CSV'];
  const lines = generate(feed, 3000 * ROWS_PER_SLICE + 10 * READINGS * rows)
    .toString()
    .split(/^/m);
  const stream = await engine.streamAsync({ format: feed.format, columns: feed.columns, keepRows: 0 });
  const window = await stream.windowAsync({
    ...WINDOW,
    every: ROWS_PER_SLICE,
    last: slices * ROWS_PER_SLICE,
  });
  let sent = 3000 * ROWS_PER_SLICE;
  await stream.push(lines.slice(0, sent).join(''));
  return async () => {
    let total = 0;
    for (let reading = 0; reading < READINGS; reading++) {
      await stream.push(lines.slice(sent, sent + rows).join(''));
      sent += rows;
      await stream.flushAsync();
      const { ms, result } = await timed(() => window.readAsync());
      const counted = result.reduce((sum, { n }) => sum + n, 0);
      assert.equal(counted, (slices - 1) * ROWS_PER_SLICE + ((sent - 1) % ROWS_PER_SLICE) + 1);
      total += ms;
    }
    return { ms: total / READINGS, answer: null };
  };
}

export async function* windowReads() {
  yield ['Between readings', '30 slices', '3,000 slices', 'Ratio'];
  const engine = new SplitEngine({ workers: 1 });
  for (const [name, rows] of [
    ['A tenth of a slice arrives', ROWS_PER_SLICE / 10],
    ['The window moves by a slice', ROWS_PER_SLICE],
  ]) {
    const [few, many] = await race(await reader(engine, 30, rows), await reader(engine, 3000, rows));
    yield [name, milliseconds(few), milliseconds(many), share(many / few)];
  }
  await engine.close();
}
