// Ten times one dimension of a job, which should cost no more than ten times.

import assert from 'node:assert/strict';
import { SplitEngine } from '../dist/index.js';
import { pushAll } from './decode.mjs';
import { generate } from './feeds.mjs';
import { mebibytes, milliseconds, race, timed, times } from './measure.mjs';

const USUAL = { rows: 300_000, groups: 10_000, columns: 4, length: 64 };

/** Reads JSON lines of this shape, and groups them. */
function work(engine, { rows, groups, columns, length }) {
  const names = Array.from({ length: columns - 2 }, (_, index) => `v${index}`);
  const line = (random, row) =>
    `{"key":"k${row % groups}",${names.map((name) => `"${name}":${random.below(100_000) / 100}`)},"note":"${'x'.repeat(length - 56)}"}`;
  const bytes = generate({ line }, rows);
  const types = {
    key: 'category',
    ...Object.fromEntries(names.map((name) => [name, 'number'])),
    note: 'text',
  };
  const run = async () => {
    const stream = await engine.streamAsync({ format: 'ndjson', columns: types });
    const { ms, result } = await timed(async () => {
      await pushAll(stream, bytes);
      run.memory = (await stream.flushAsync()).memoryBytes;
      return stream.groupBy('key').aggAsync({ n: 'count()', sum: 'sum(v0)' });
    });
    assert.deepEqual([result.numRows, result.toRows()[0].n], [groups, rows / groups]);
    await stream.close();
    return { ms, answer: null };
  };
  return run;
}

async function* growthOf(work, sizes) {
  yield ['Ten times the', 'Usual time', 'Growth', 'Usual memory', 'Growth'];
  const engine = new SplitEngine({ workers: 1 });
  const usual = work(engine, sizes);
  for (const dimension of Object.keys(sizes)) {
    const larger = work(engine, { ...sizes, [dimension]: 10 * sizes[dimension] });
    const [before, after] = await race(usual, larger);
    yield [
      dimension,
      milliseconds(before),
      times(after / before),
      mebibytes(usual.memory),
      times(larger.memory / usual.memory),
    ];
  }
  await engine.close();
}

const LIVE_USUAL = { rows: 300_000, keys: 10_000, views: 2, 'join state': 10_000 };

/** Rows are a millisecond apart. Each view joins them to those of their key, over as many rows as its state is to hold. */
function liveWork(engine, { rows, keys, views, 'join state': span }) {
  const line = (_, row) => `{"t":${1_790_000_000_000 + row},"key":${row % keys},"id":${row},"v":1}`;
  const bytes = generate({ line }, rows);
  const columns = { t: 'date', key: 'number', id: 'number', v: 'number' };
  const sql = `SELECT a.key, sum(b.v) AS n FROM s a JOIN s b
    ON a.id = b.id AND b.t BETWEEN a.t - INTERVAL ${span} MILLISECONDS AND a.t GROUP BY 1`;
  const run = async () => {
    const stream = await engine.streamAsync({
      name: 's',
      format: 'ndjson',
      columns,
      keepRows: 0,
      lateness: '1s',
    });
    const all = await Promise.all(Array.from({ length: views }, () => engine.liveAsync(sql)));
    const { ms } = await timed(async () => {
      await pushAll(stream, bytes);
      run.memory = (await stream.flushAsync()).memoryBytes;
      await stream.endAsync();
    });
    const groups = await all.at(-1).readAsync();
    assert.deepEqual([groups.length, groups[0].n], [keys, rows / keys]);
    await stream.close();
    return { ms, answer: null };
  };
  return run;
}

export const scaling = () => growthOf(work, USUAL);
export const liveScaling = () => growthOf(liveWork, LIVE_USUAL);
