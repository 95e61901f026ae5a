// Ten times the rows, groups, columns or record length, each of which should cost no more than ten times.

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

export async function* scaling() {
  yield ['Ten times the', 'Usual time', 'Growth', 'Usual memory', 'Growth'];
  const engine = new SplitEngine({ workers: 1 });
  const usual = work(engine, USUAL);
  for (const dimension of Object.keys(USUAL)) {
    const larger = work(engine, { ...USUAL, [dimension]: 10 * USUAL[dimension] });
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
