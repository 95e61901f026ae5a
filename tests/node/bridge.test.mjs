// The conventions of wasm/bridge.h.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MillraceError } from '../../dist/index.js';
import { Core, coreModule } from '../../dist/internal.js';

const open = async () => Core.create(await coreModule());
const bytes = (text) => new TextEncoder().encode(text);
const memoryBytes = (core) => {
  const worker = new core.module.Worker(0, 1, undefined);
  const size = worker.viewAttachment().buffer.byteLength;
  worker.delete();
  return size;
};

test('a failure is thrown by functions, static methods and methods, and then forgotten', async () => {
  const { module } = await open();
  const sketch = new module.DistinctSketch();
  assert.throws(() => module.checkTarget('{}', false), MillraceError);
  assert.throws(() => module.Encoder.create('{}'), { code: 'BAD_OPTION', message: /'columns' is needed/ });
  assert.throws(() => sketch.load(bytes('no sketch')), { code: 'BAD_INPUT' });
  assert.equal(sketch.estimate(), 0);
});

test('failing calls leak neither stack nor heap', async () => {
  const core = await open();
  const sketch = new core.module.DistinctSketch();
  const junk = new Uint8Array(1000);
  const before = memoryBytes(core);
  for (let i = 0; i < 100_000; i++) assert.throws(() => sketch.load(junk), MillraceError);
  assert.equal(memoryBytes(core), before);
});

test('input in parts is joined, though making room for it grows the memory', async () => {
  const core = await open();
  const before = memoryBytes(core);
  const parts = [bytes('{"n":'), bytes('1}\n'), new Uint8Array(2 * before).fill(10)];
  assert.deepEqual(core.module.inferColumns(parts, 'null').columns, { n: 'number' });
  assert.ok(memoryBytes(core) > before);
});

test('values cross at addresses past 2 GiB', async () => {
  const core = await open();
  const filler = new Uint8Array(2 ** 28);
  while (memoryBytes(core) < 2 ** 31 + 2 ** 29) core.module.FrameReader.create('null').append(filler);
  // Too long for any gap that is left lower down.
  const name = 'n'.repeat(2 ** 22 - 1000);
  const encoder = core.module.Encoder.create(
    JSON.stringify({ format: 'arrow', columns: { [name]: 'number' } }),
  );
  assert.deepEqual(encoder.columns(), [{ name, type: 'number' }]);
  const reader = core.module.FrameReader.create('null');
  reader.append(encoder.begin());
  assert.equal(reader.next(), 'schema');
  assert.deepEqual(reader.columns(), encoder.columns());
});
