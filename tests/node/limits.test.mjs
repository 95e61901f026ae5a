import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { TRIALS } from '../support/limit-trials.mjs';
import { CAPPED } from '../support/program.mjs';
import { runProgram } from '../support/waiting.mjs';

const manual = readFileSync(join(root, 'docs', 'reference', 'errors.md'), 'utf8');
const stated = [
  ...manual.slice(manual.indexOf('| Limit ')).matchAll(/^\| (.*?) +\|.*\| `?(.*?)`? *\|$/gm),
].slice(2);

test('every stated limit has its trials', () => {
  assert.deepEqual(
    stated.map(([, limit]) => limit),
    Object.keys(TRIALS),
  );
});

for (const [, limit, code] of stated) {
  test(`past its limit, and under a cap on memory and time: ${limit}`, async () => {
    const [command, ...args] = [
      ...CAPPED,
      process.execPath,
      join(root, 'tests', 'support', 'limit-trials.mjs'),
      limit,
    ];
    const refusals = JSON.parse((await runProgram(command, args)).stdout);
    TRIALS[limit].forEach(([, words], index) => {
      assert.equal(refusals[index].code, code, refusals[index].message);
      assert.ok(refusals[index].message.includes(words), refusals[index].message);
    });
  });
}
