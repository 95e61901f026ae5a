import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MillraceError, SplitEngine } from '../../dist/index.js';
import { lines, openStream } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { checkIdentities } from '../support/rig.mjs';
import { runProgramSync } from '../support/waiting.mjs';

const ORDERS = { format: 'csv', columns: { id: 'number', price: 'number', region: 'category' } };
const orders = (count) => lines(count, (id) => `${id},${id % 100},${['EU', 'US', '€'][id % 3]}`);

test('pushes cut anywhere reach every worker, header included', async (t) => {
  const { stream, engine } = await openStream(t, ORDERS, { workers: 3 });
  const bytes = Buffer.from(`region;price;id\n${lines(90_000, (id) => `€;1,5;${id}`)}`);
  for (const piece of new Random(1).cut(bytes, 150_000)) await stream.push(piece);
  const stats = checkIdentities(await stream.flushAsync());
  assert.equal(engine.workers.length, 3);
  assert.ok(stats.perWorker.every(({ rows }) => rows > 0));
  assert.deepEqual(
    [stats.rows, stats.bytesIn, stats.unparsedBytes, stats.skippedLines],
    [90_000, bytes.length, 0, 1],
  );
  assert.deepEqual(
    await stream.aggAsync({ ids: 'countDistinct(id)', sum: 'sum(price)', region: 'max(region)' }),
    { ids: 90_000, sum: 135_000, region: '€' },
  );
});

test('push takes strings, views and buffers, and leaves them to the caller', async (t) => {
  const { stream } = await openStream(t, { format: 'csv', columns: { v: 'text' } }, { workers: 1 });
  const view = Buffer.from('..b\n..').subarray(2, 4);
  const buffer = new TextEncoder().encode('c\n').buffer;
  const pushes = [
    stream.push('a\ud83d'),
    stream.push('\ude00\n'),
    stream.push(view),
    stream.push(buffer),
    stream.push('d'),
  ];
  view.fill(0);
  await Promise.all(pushes);
  assert.equal(buffer.byteLength, 2);
  assert.equal((await stream.flushAsync()).unparsedBytes, 1);
  await stream.endAsync();
  assert.deepEqual(await stream.toColumnsAsync(), { v: ['a😀', 'b', 'c', 'd'] });
  await assert.rejects(stream.push(7), { code: 'BAD_INPUT' });
});

test('push waits above 4 MiB until 1 MiB is left', async (t) => {
  const { stream } = await openStream(t, ORDERS);
  const chunk = Buffer.from(orders(900_000));
  assert.ok(chunk.length > 8 << 20);
  await stream.push(chunk);
  assert.ok((await stream.countAsync()) > 800_000);
});

test('pushes that pile up behind a busy worker keep their order', async (t) => {
  const { stream } = await openStream(t, ORDERS, { workers: 1 });
  const [random, text] = [new Random(2), orders(900_000)];
  for (let at = 0; at < text.length; ) {
    const part = text.slice(at, at + 1 + random.below(random.pick([300, 700_000])));
    await stream.push(random.chance(0.5) ? part : Buffer.from(part));
    at += part.length;
  }
  const stats = checkIdentities(await stream.flushAsync());
  assert.deepEqual([stats.rows, stats.bytesIn, stats.badLines], [900_000, Buffer.byteLength(text), 0]);
  const { id } = await stream.toColumnsAsync();
  assert.equal(
    id.findIndex((value, row) => value !== row),
    -1,
  );
});

test('the query calls', async (t) => {
  const { stream } = await openStream(t, ORDERS);
  await stream.push(orders(300));
  await stream.flushAsync();
  const cheap = stream.filter('price < $most', { most: 10 }).filter('region != "US"');
  assert.equal(await cheap.countAsync(), 20);
  assert.deepEqual(
    await Promise.all([
      stream.sumAsync('price * 2'),
      stream.meanAsync('price'),
      stream.minAsync('id'),
      stream.maxAsync('id'),
    ]),
    [29_700, 49.5, 0, 299],
  );
  assert.equal(await stream.filter('id < 0').meanAsync('price'), null);
  assert.deepEqual(await cheap.toRowsAsync(1), [{ id: 0, price: 0, region: 'EU' }]);
  assert.equal((await cheap.toRowsAsync({ limit: 3 })).length, 3);
  assert.deepEqual(
    (await stream.topAsync(2, ['-price', '-id'])).toColumns().id,
    new Float64Array([299, 199]),
  );
  assert.equal((await cheap.sortAsync('-id')).toRows()[0].id, 209);
  const groups = await stream
    .groupBy('region')
    .aggAsync({ n: 'count(id >= $from)' }, { having: 'n > 0', sort: '-region', params: { from: 298 } });
  assert.equal(groups.numRows, 2);
  assert.deepEqual(groups.toRows(), [
    { region: '€', n: 1 },
    { region: 'US', n: 1 },
  ]);

  await stream.push('300,1,EU\n');
  await stream.flushAsync();
  assert.equal(await cheap.countAsync(), 21);
});

test('missing is null in rows and NaN in typed arrays, and any name is just a name', async (t) => {
  const columns = JSON.parse('{"__proto__":"number","a `b`":"number","ok":"bool"}');
  const { stream } = await openStream(t, { format: 'csv', columns });
  await stream.push('1,2,yes\n,3,\n');
  await stream.flushAsync();
  assert.deepEqual((await stream.toRowsAsync()).map(Object.values), [
    [1, 2, true],
    [null, 3, null],
  ]);
  assert.deepEqual(Object.values(await stream.toColumnsAsync()), [
    new Float64Array([1, NaN]),
    new Float64Array([2, 3]),
    [true, null],
  ]);
  assert.equal(await stream.sumAsync('a `b`'), 5);
});

test('a result is intact after the module has grown, and after the engine has closed', async (t) => {
  const { stream, engine } = await openStream(t, ORDERS);
  await stream.push(orders(3));
  await stream.flushAsync();
  const table = await stream.sortAsync('id');
  const held = table.toColumns();
  await stream.push(`1,1,${'x'.repeat(15 << 20)}\n`);
  await stream.flushAsync();
  await engine.close();
  assert.deepEqual(held.id, new Float64Array([0, 1, 2]));
  assert.deepEqual(table.toColumns(), held);
});

test('a snapshot keeps its rows, and can gain columns', async (t) => {
  const { stream } = await openStream(t, { ...ORDERS, keepRows: 100 });
  await stream.push(orders(100));
  await stream.flushAsync();
  const snapshot = await stream.filter('id < 50').snapshotAsync();
  await stream.push(orders(5000));
  await stream.close();
  const derived = await snapshot.deriveAsync(
    { gross: 'price * $rate', tier: 'gross > 90 ? lower(region) : "low"' },
    { params: { rate: 2 } },
  );
  await snapshot.dispose();
  assert.deepEqual((await derived.groupBy('tier').aggAsync({ sum: 'sum(gross)' })).toRows(), [
    { tier: 'eu', sum: 96 },
    { tier: 'low', sum: 2070 },
    { tier: 'us', sum: 190 },
    { tier: '€', sum: 94 },
  ]);
  await assert.rejects(snapshot.countAsync(), { code: 'CLOSED' });
  await assert.rejects(derived.deriveAsync({ price: '1' }), { code: 'BAD_OPTION' });
});

test('a window spans the workers', async (t) => {
  const { stream } = await openStream(t, { ...ORDERS, timeColumn: 'id', keepRows: 0 });
  const window = await stream
    .filter('region == "EU"')
    .windowAsync({ every: 30_000, last: 60_000, agg: { n: 'count()', prices: 'approxDistinct(price)' } });
  await stream.push(orders(120_000));
  await stream.flushAsync();
  const readings = await Promise.all([
    window.readAsync(),
    window.tableAsync({ series: true }),
    window.statsAsync(),
  ]);
  assert.deepEqual(readings[0], [{ n: 20_000, prices: 100 }]);
  assert.deepEqual(readings[1].toColumns().t, new Float64Array([60_000, 90_000]));
  assert.deepEqual(readings[2], {
    start: 60_000,
    end: 120_000,
    every: 30_000,
    groups: 1,
    late: 0,
    noTime: 0,
    overflow: 0,
  });
  await window[Symbol.asyncDispose]();
  await assert.rejects(window.readAsync(), { code: 'CLOSED' });
});

test('a signal cancels a query, before or while it runs', async (t) => {
  const { stream } = await openStream(t, ORDERS);
  await stream.push(orders(200_000));
  await assert.rejects(stream.countAsync({ signal: AbortSignal.abort() }), { code: 'CANCELLED' });
  const controller = new AbortController();
  const running = stream.groupBy('id').aggAsync({ p: 'p99(price)' }, { signal: controller.signal });
  controller.abort('enough');
  await assert.rejects(running, { code: 'CANCELLED', cause: 'enough' });
  assert.equal(await stream.countAsync({ signal: new AbortController().signal }), 200_000);
});

test('misuse is a MillraceError that names the cause', async (t) => {
  const { stream, engine } = await openStream(t, ORDERS);
  assert.throws(
    () => stream.filter('1 < prce'),
    (error) =>
      error instanceof MillraceError &&
      error.code === 'BAD_EXPRESSION' &&
      error.position === 4 &&
      /'price'/.test(error.message),
  );
  for (const options of [{ worker: 2 }, { workers: 0 }, { workers: 1.5 }, { memoryBytes: '1GB' }, 3]) {
    assert.throws(() => new SplitEngine(options), { code: 'BAD_OPTION' });
  }
  const circular = {};
  circular.self = circular;
  for (const attempt of [
    () => engine.streamAsync({ columns: {} }),
    () => engine.streamAsync({ ...ORDERS, keepRows: 10n }),
    () => engine.streamAsync({ ...ORDERS, keepRows: NaN }),
    () => engine.streamAsync({ ...ORDERS, params: circular }),
    () => stream.countAsync({ limit: 1 }),
    () => stream.aggAsync(),
    () => stream.topAsync(-1, 'id'),
    () => stream.topAsync(1),
    () => stream.toRowsAsync(1.5),
    () => stream.groupBy().aggAsync({ n: 'count()' }),
    () => stream.windowAsync({ agg: { n: 'count()' }, evry: 1 }),
    () => stream.connect(2, { port: 1 }),
    () => stream.connect(0, { url: 'ftp://localhost' }),
    () => stream.connect(0, { port: 1, folow: true }),
    () => stream.connect(0, 'ws://localhost'),
    () => stream.connect(0, { path: 'log', follow: true, staleAfter: 100 }),
    () => engine.streamAsync({ format: 'csv', header: false, columns: { id: 'text', 2024: 'number' } }),
  ]) {
    await assert.rejects(attempt, { name: 'MillraceError', code: 'BAD_OPTION' }, attempt.toString());
  }
  await assert.rejects(stream.deriveAsync({ a: '1' }), { code: 'UNSUPPORTED', message: /snapshotAsync/ });
  await assert.rejects(stream.connect(0, { file: new Blob() }), { code: 'UNSUPPORTED', message: /'file'/ });
});

test('an input that cannot be read is refused until it ends', async (t) => {
  const { stream } = await openStream(t, { ...ORDERS, header: true });
  await stream.push('id,cost,region\n1,2,EU\n');
  await assert.rejects(stream.endAsync(), { code: 'BAD_INPUT', message: /'price'.*'cost'/ });
  await assert.rejects(stream.push(Buffer.from([0x1f, 0x8b, 8])), { code: 'UNSUPPORTED', message: /gzip/ });
  await assert.rejects(stream.push('more'), { code: 'UNSUPPORTED' });
  await stream.endAsync();
  await stream.push('id,price,region\n1,2,EU\n');
  const { rows, errors, droppedBytes } = await stream.flushAsync();
  assert.deepEqual(
    [rows, errors.map(({ code }) => code), droppedBytes],
    [1, ['BAD_INPUT', 'UNSUPPORTED'], 3],
  );
});

test('closing twice is harmless, and use after it is CLOSED', async (t) => {
  const { stream, engine } = await openStream(t, ORDERS);
  const window = await stream.windowAsync({ agg: { n: 'count()' } });
  const pending = [
    stream.countAsync(),
    stream.flushAsync(),
    window.readAsync(),
    stream.push(orders(900_000)),
  ];
  const refused = pending.map((call) => assert.rejects(call, { code: 'CLOSED' }));
  await Promise.all([engine.close(), engine.dispose(), stream.close(), window.close(), ...refused]);
  await assert.rejects(engine.streamAsync(ORDERS), { code: 'CLOSED' });
  await assert.rejects(stream.push('1'), { code: 'CLOSED' });
  assert.throws(() => stream.filter('id > 1'), { code: 'CLOSED' });
});

test('a process exits by itself once its engines are closed', () => {
  const script = `
    import { SplitEngine } from '${new URL('../../dist/index.js', import.meta.url)}';
    await new SplitEngine().close();
    const engine = new SplitEngine();
    const stream = await engine.streamAsync({ format: 'csv', columns: { x: 'number' } });
    await stream.push('1\\n2');
    console.log(await stream.countAsync());
    await engine.close();`;
  assert.equal(
    runProgramSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' }),
    '1\n',
  );
});
