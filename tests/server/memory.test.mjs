// Whose memory is whose, and how a server that has filled it recovers.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { rawClient } from '../support/raw-client.mjs';
import { serve } from '../support/server.mjs';
import { eventually } from '../support/waiting.mjs';

const MiB = 1 << 20;
const PAIRS = { format: 'csv', header: false, columns: { t: 'number', k: 'number' } };
/** Their time never moves, so only the clock can make them leave. */
const pairs = (first, count) => lines(count, (i) => `0,${first + i}`);
const TOTAL = { agg: { n: 'count()', sum: 'sum(k)' } };

/** Posts until the stream is refused, and gives that answer. */
const fill = (server, stream) =>
  eventually(
    () => server.post(stream, pairs(0, 20_000)),
    ({ status }) => status !== 200,
  );

const logged = (server, pattern) => eventually(() => pattern.test(server.errors));

const FILLERS = {
  'rows under keepMs': { keepMs: 300 },
  "a window's totals": {
    keepRows: 0,
    windows: { keys: { by: 'k', every: 100, last: 300, agg: { n: 'count()' } } },
  },
};

for (const [what, options] of Object.entries(FILLERS)) {
  const streamOf = (more) => ({
    ...PAIRS,
    timeColumn: 't',
    durable: true,
    ...options,
    windows: { ...options.windows, total: TOTAL },
    ...more,
  });

  test(`a stream that is full of ${what} recovers by itself, through a restart too`, async (t) => {
    const server = await serve(t, { streams: { s: streamOf() }, memoryBytes: MiB, workers: 2 });
    assert.equal((await server.post('s', pairs(0, 70_000))).status, 200);
    await logged(server, /the stream 's' has filled its part of the memoryBytes/);
    await server.crashAndRestart();
    await eventually(
      () => server.post('s', pairs(70_000, 1)),
      ({ status }) => status === 200,
    );
    assert.equal((await server.request('/healthz')).body, 'ok\n');
    assert.deepEqual(await server.window('s', 'total'), [{ n: 70_001, sum: (70_000 * 70_001) / 2 }]);
  });

  test(`a followed log goes on, with no row lost, after ${what} have filled memory`, async (t) => {
    const sources = [{ path: 'app.log', follow: true }];
    const server = await serve(t, { streams: { s: streamOf({ sources }) }, memoryBytes: MiB, workers: 2 });
    server.write('app.log', pairs(0, 70_000));
    await logged(server, /the stream 's' has filled/);
    server.write('app.log', pairs(70_000, 70_000), { flag: 'a' });
    await server.until('s', ({ rowsIn }) => rowsIn === 140_000);
    assert.deepEqual(await server.window('s', 'total'), [{ n: 140_000, sum: (139_999 * 140_000) / 2 }]);
  });
}

test('a stream with no keep option fills only its own part, and all can see that it has', async (t) => {
  const server = await serve(
    t,
    { streams: { hog: PAIRS, kept: { ...PAIRS, keepRows: 10_000 } }, memoryBytes: 4 * MiB, workers: 2 },
    { env: { MILLRACE_TOKEN: 'secret' } },
  );
  const { status, headers, body } = await fill(server, 'hog');
  assert.deepEqual([status, headers.get('retry-after'), body.error.memoryFull], [507, '1', true]);
  assert.match(body.error.message, /the stream 'hog' has filled/);
  for (let round = 0; round < 10; round++)
    assert.equal((await server.post('kept', pairs(0, 5000))).status, 200);

  const health = (headers) => server.request('/healthz', { headers });
  assert.deepEqual(
    [(await health()).status, (await health()).body, (await health({ authorization: '' })).body],
    [200, "memory is full for 'hog'\n", 'memory is full for a stream\n'],
  );
  assert.deepEqual(
    [await server.metric('memory_full{stream="hog"}'), await server.metric('memory_full{stream="kept"}')],
    [1, 0],
  );
  assert.deepEqual([(await server.stats('hog')).full, (await server.stats('kept')).full], [true, undefined]);
  await logged(server, /the stream 'hog' has filled/);
  assert.doesNotMatch(server.errors, /'kept'/);
});

test('derived columns count toward memory, and too many are refused', async (t) => {
  const env = { MILLRACE_TOKEN: 'write', MILLRACE_READ_TOKEN: 'read' };
  const server = await serve(t, { streams: { s: PAIRS }, memoryBytes: 16 * MiB, workers: 2 }, { env });
  await server.post('s', pairs(0, 50_000));
  const snapshot = await (await server.connect({ token: 'read' })).stream('s').snapshotAsync();
  const columns = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`d${i}`, `k + ${i}`]));
  await assert.rejects(snapshot.deriveAsync(columns(600)), { code: 'LIMIT_EXCEEDED', message: /snapshots/ });
  assert.equal(await server.metric('snapshot_bytes'), 0);

  const derived = await snapshot.deriveAsync(columns(5));
  assert.equal(await derived.maxAsync('d4'), 50_003);
  const bytes = await server.metric('snapshot_bytes');
  assert.ok(bytes >= 5 * 8 * 50_000 && bytes < 6 * 8 * 50_000, `${bytes}`);
  await derived.close();
  await eventually(async () => (await server.metric('snapshot_bytes')) === 0);
});

test('snapshots that hold evicted rows are freed before a writer is shut out', async (t) => {
  const server = await serve(t, {
    streams: { s: { ...PAIRS, keepRows: 150_000 } },
    memoryBytes: 4 * MiB,
    workers: 2,
  });
  const stream = (await server.connect()).stream('s');
  await server.post('s', pairs(0, 150_000));
  const snapshot = await stream.snapshotAsync();
  for (let round = 0; round < 6; round++) {
    await eventually(
      () => server.post('s', pairs(0, 30_000)),
      ({ status }) => status === 200,
    );
  }
  await assert.rejects(snapshot.countAsync(), { code: 'LIMIT_EXCEEDED', message: /was freed/ });
  assert.equal(await (await stream.snapshotAsync()).countAsync(), 150_000);
});

test('writers go on, and every reader gets its answer, while a large window is read many times', async (t) => {
  const windows = { keys: { by: 'k', agg: { n: 'count()' } } };
  const server = await serve(t, { streams: { big: { ...PAIRS, windows }, small: PAIRS }, workers: 2 });
  await server.post('big', pairs(0, 5000) + pairs(7, 1));
  const readings = Array.from({ length: 40 }, () => server.window('big', 'keys', '?sort=-n&limit=1'));
  for (let post = 0; post < 20; post++)
    assert.equal((await server.post('small', pairs(post, 1))).status, 200);
  assert.deepEqual(await Promise.all(readings), Array(40).fill([{ k: 7, n: 2 }]));
  assert.equal((await server.stats('small')).rows, 20);
});

test('a small writer is answered while the workers are in the middle of a query', async (t) => {
  const server = await serve(t, { streams: { big: PAIRS, small: PAIRS }, workers: 1 });
  await server.post('big', pairs(0, 300_000));
  const client = await rawClient(t, server);
  // It is a billion logarithms, and is withdrawn long before its end.
  const slow = Array(400).fill('log(k + t)').join('+');
  const agg = Object.fromEntries(Array.from({ length: 8 }, (_, i) => [`s${i}`, `sum(${slow} + ${i})`]));
  client.socket.send(JSON.stringify({ id: 99, op: 'query', stream: 'big', query: { agg } }));
  await client.ask({ op: 'stats', stream: 'big' });
  for (let post = 0; post < 6; post++) assert.equal((await server.post('small', pairs(post, 1))).status, 200);
  assert.deepEqual(
    client.seen.items.filter(({ id }) => id === 99),
    [],
  );
  client.socket.send(JSON.stringify({ op: 'cancel', of: 99 }));
});
