// Memory under labels that never repeat, in a process of its own so that its size is the engine's.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { SplitEngine } from '../dist/index.js';
import { mebibytes } from './measure.mjs';

const KEEP_ROWS = 1_000_000;
const ROWS_PER_PUSH = 10_000;
const LINE = '000000000,session-000000000\n';

/** Counts in place, so that the sender leaves no garbage to be measured. */
function writeRows(buffer, first) {
  for (let row = 0; row < ROWS_PER_PUSH; row++) {
    for (let digit = 8, rest = first + row; digit >= 0; digit--, rest = Math.floor(rest / 10)) {
      buffer[row * LINE.length + digit] = buffer[row * LINE.length + 18 + digit] = 48 + (rest % 10);
    }
  }
}

async function measure(marks) {
  const engine = new SplitEngine({ workers: 2 });
  const stream = await engine.streamAsync({
    format: 'csv',
    columns: { t: 'number', session: 'category' },
    timeColumn: 't',
    keepRows: KEEP_ROWS,
  });
  const window = await stream.windowAsync({
    by: 'session',
    every: 10_000,
    last: 100_000,
    agg: { n: 'count()' },
  });
  const buffer = Buffer.from(LINE.repeat(ROWS_PER_PUSH));
  const found = [];
  for (let sent = 0; found.length < marks.length; ) {
    writeRows(buffer, sent);
    await stream.push(buffer);
    sent += ROWS_PER_PUSH;
    if (!marks.includes(sent)) continue;
    const { rows, rowsIn, memoryBytes } = await stream.flushAsync();
    assert.deepEqual([rows, rowsIn, (await window.statsAsync()).groups], [KEEP_ROWS, sent, 100_000]);
    found.push([memoryBytes, process.memoryUsage.rss()]);
  }
  await engine.close();
  return found;
}

const script = fileURLToPath(import.meta.url);
if (process.argv[1] === script) console.log(JSON.stringify(await measure([5_000_000, 50_000_000])));

export async function* endurance() {
  yield ['Memory', 'After 5M rows', 'After 50M rows', 'Change'];
  const [early, late] = JSON.parse(execFileSync(process.execPath, [script]));
  for (const [index, name] of ['`memoryBytes`', 'The whole process (resident)'].entries()) {
    yield [
      name,
      mebibytes(early[index]),
      mebibytes(late[index]),
      `${(100 * (late[index] / early[index] - 1)).toFixed(1)}%`,
    ];
  }
}
