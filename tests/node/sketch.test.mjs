import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DistinctSketch } from '../../dist/index.js';
import { lines, openStream } from '../support/engines.mjs';

async function sketchOf(from, to, value = (n) => n) {
  const sketch = await DistinctSketch.create();
  for (let n = from; n < to; n++) sketch.add(value(n));
  return sketch;
}

test('the estimate of 1…n is within 5% from 500 to 20,000', async () => {
  for (const value of [(n) => n, String]) {
    const sketch = await DistinctSketch.create();
    for (let n = 1; n <= 20_000; n++) {
      sketch.add(value(n));
      if (n >= 500 && n % 10 === 0) assert.ok(Math.abs(sketch.estimate() / n - 1) < 0.05, `${n}`);
    }
  }
});

test('merging gives the sketch of the union, which is what approxDistinct keeps', async (t) => {
  const whole = await sketchOf(0, 9000, (n) => `u${n}`);
  const merged = (await sketchOf(0, 100, (n) => `u${n}`)).merge(await sketchOf(50, 9000, (n) => `u${n}`));
  assert.deepEqual(merged.merge(merged).add(null).toBytes(), whole.toBytes());
  assert.ok(whole.toBytes().length <= 4096);

  const { stream } = await openStream(t, { format: 'csv', columns: { user: 'text' } });
  await stream.push(lines(9000, (n) => `u${n}`));
  await stream.flushAsync();
  assert.deepEqual(await stream.aggAsync({ n: 'approxDistinct(user)' }), { n: whole.estimate() });
});

test('bytes survive a round trip, and damaged ones are refused', async () => {
  for (const count of [0, 3, 5000]) {
    const sketch = await sketchOf(0, count);
    const bytes = sketch.toBytes();
    assert.equal((await DistinctSketch.fromBytes(bytes)).estimate(), sketch.estimate());
    await assert.rejects(DistinctSketch.fromBytes(bytes.subarray(0, -1)), { code: 'BAD_INPUT' });
    await assert.rejects(DistinctSketch.fromBytes(bytes.with(3, 9)), {
      code: 'UNSUPPORTED',
      message: /version 9/,
    });
  }
  await assert.rejects(DistinctSketch.fromBytes('text'), { code: 'BAD_INPUT' });
});

// A stored sketch must keep merging with new ones, so neither its layout nor the hashes may change.
test('a sketch of format version 1 still opens, and knows its values', async () => {
  const stored = await DistinctSketch.fromBytes(
    Buffer.from('4d5244010300000005a1923d82b474ce82b1dad6', 'hex'),
  );
  assert.equal(stored.estimate(), 3);
  assert.equal(stored.add(1.5).add('tea').add('a text of more than eight bytes').estimate(), 3);
});
