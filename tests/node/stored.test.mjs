// What releases have written must go on opening. The files in tests/stored are never made again.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BatchEncoder, DistinctSketch, FrameReader } from '../../dist/index.js';
import { root } from '../../tools/paths.mjs';

const stored = (name) => readFileSync(join(root, 'tests', 'stored', name));

const FEEDS = {
  'vectro-1.bin': {
    columns: { n: 'number', k: 'category' },
    batches: [
      { n: Float64Array.of(1.5, Number.NaN, -7), k: ['oak', null, 'é東'] },
      { n: Float64Array.of(1e300, 0), k: ['elm', 'oak'] },
    ],
  },
  'vectro-2.bin': {
    columns: { id: 'integer', k: 'category' },
    batches: [
      { id: [-(2n ** 63n), null, 7], k: ['oak', null, 'é東'] },
      { id: [2n ** 63n - 1n, 0], k: ['elm', 'oak'] },
    ],
  },
};

for (const [name, { columns, batches }] of Object.entries(FEEDS)) {
  test(`${name} opens, and its rows are still written as those bytes`, async () => {
    const seen = [];
    const note = (value) => seen.push(value);
    const reader = await FrameReader.create({ onSchema: note, onBatch: note });
    reader.push(stored(name));
    reader.end();
    assert.deepEqual(seen, [columns, ...batches]);

    const encoder = await BatchEncoder.create({ columns });
    const parts = [encoder.schema(), ...batches.map((batch) => encoder.encode(batch)), encoder.end()];
    assert.deepEqual(Buffer.concat(parts), stored(name));
  });
}

test('sketch-1.bin opens, and has already seen its 10,000 values', async () => {
  const sketch = await DistinctSketch.fromBytes(stored('sketch-1.bin'));
  const estimate = sketch.estimate();
  assert.ok(Math.abs(estimate / 10_000 - 1) < 0.05);
  for (let n = 0; n < 5000; n++) sketch.add(n).add(`u${n}`);
  assert.equal(sketch.estimate(), estimate);
});
