// `sqlAsync` with real workers, and RE2, which they fetch on first use.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SplitEngine } from '../../dist/index.js';
import { lines, openStream } from '../support/engines.mjs';
import { eventually } from '../support/waiting.mjs';

const LOG = { name: 'log', format: 'ndjson', columns: { path: 'text', ms: 'number' } };
const requests = (count) => lines(count, (ms) => JSON.stringify({ path: `/users/${ms}`, ms }));

test('sqlAsync gives a table of the rows pushed before it, and not of those after', async (t) => {
  const { engine, stream } = await openStream(t, LOG);
  void stream.push(requests(10));
  const asked = engine.sqlAsync('SELECT count(*) AS n, $big + 1 AS next FROM log', {
    params: { big: 2n ** 60n },
  });
  await stream.push(requests(5));
  const table = await asked;
  assert.deepEqual(table.toRows(), [{ n: 10, next: 2n ** 60n + 1n }]);
  assert.ok(table.toArrow().length > 0);
});

test('sqlAsync needs no stream, checks its arguments, and ends with its engine', async () => {
  const engine = new SplitEngine({ workers: 2 });
  const noon = await engine.sqlAsync("SELECT TIMESTAMPTZ '2026-07-01 12:00' AS t", {
    timeZone: 'Asia/Tokyo',
  });
  assert.deepEqual(noon.toRows(), [{ t: Date.parse('2026-07-01T03:00Z') }]);
  for (const call of [[5], ['SELECT 1', { zone: 'UTC' }], ['SELECT 1', { timeZone: 'Paris' }]])
    await assert.rejects(engine.sqlAsync(...call), { code: 'BAD_OPTION' });
  await engine.close();
  await assert.rejects(engine.sqlAsync('SELECT 1'), { code: 'CLOSED' });
});

test('a signal stops SQL that would never end', async (t) => {
  const { engine, stream } = await openStream(t, LOG);
  await stream.push(requests(20_000));
  const stop = new AbortController();
  const endless = engine.sqlAsync('SELECT sum(a.ms * b.ms * c.ms) FROM log a, log b, log c', {
    signal: stop.signal,
  });
  assert.equal(await stream.countAsync(), 20_000);
  stop.abort();
  await assert.rejects(endless, { code: 'CANCELLED' });
  assert.equal((await engine.sqlAsync('FROM log ORDER BY ms LIMIT 3')).numRows, 3);
});

const ROUTE = "regexpReplace(path, '[0-9]+', ':id')";
const FIRST_USES = {
  SQL: async (engine) =>
    (await engine.sqlAsync("SELECT count(*) AS n FROM log WHERE path ~ '.*/[12]'")).toRows()[0].n,
  filter: (_, stream) => stream.filter("regexpMatches(path, '/[12]$')").countAsync(),
  window: async (_, stream) =>
    (await (await stream.windowAsync({ by: { route: ROUTE }, agg: { n: 'count(ms < 2)' } })).readAsync())[0]
      .n,
  having: async (_, stream) => {
    const window = await stream.windowAsync({ by: 'path', agg: { n: 'count()' } });
    return (await window.watch({ having: "regexpMatches(path, '/[12]$')" }).first()).length;
  },
  derive: async (_, stream) =>
    (await (await stream.snapshotAsync({ newest: 2 })).deriveAsync({ route: ROUTE }))
      .filter("route == '/users/:id'")
      .countAsync(),
  where: async (engine) => {
    const inferred = await engine.streamAsync({ where: "regexpMatches(path, '/[12]$')" });
    await inferred.push(requests(30));
    return inferred.countAsync();
  },
};

for (const [name, use] of Object.entries(FIRST_USES)) {
  test(`SQL's regular expressions are fetched by the first use: ${name}`, async (t) => {
    const { engine, stream } = await openStream(t, LOG);
    await stream.push(requests(30));
    assert.equal(await use(engine, stream), 2);
  });
}

test("the worker that replaces a dead one has SQL's regular expressions", async (t) => {
  const { engine, stream } = await openStream(t, LOG, { workers: 1 });
  const [first] = engine.workers;
  await FIRST_USES.SQL(engine);
  await first.terminate();
  await eventually(() => engine.workers[0] !== first);
  await stream.push(requests(30));
  assert.equal(await FIRST_USES.SQL(engine), 2);
});

test('a call that must first fetch RE2 or the codecs is not overtaken by later pushes', async (t) => {
  const { engine, stream } = await openStream(t, { ...LOG, key: 'path' });
  const bytes = Buffer.from(requests(3));
  const [deleted, table, , parquet] = await Promise.all([
    stream.deleteAsync("regexpMatches(path, 'users')"),
    engine.sqlAsync("SELECT count(*) AS n FROM log WHERE regexp_matches(path, 'users')"),
    stream.push(bytes),
    stream.toParquetAsync(),
    bytes.fill(0),
    stream.push(requests(5)),
  ]);
  const copy = await engine.streamAsync();
  await copy.push(parquet);
  assert.deepEqual(
    [deleted, table.toRows(), (await copy.endAsync()).rows, await stream.countAsync()],
    [0, [{ n: 0 }], 3, 5],
  );
});

test('sumAsync takes a-b for a column that the last push has brought', async (t) => {
  const { stream } = await openStream(t, {});
  await stream.push([{ a: 10, b: 1, 'a-b': 500 }]);
  assert.deepEqual(await Promise.all(['a-b', 'a+b'].map((of) => stream.sumAsync(of))), [500, 11]);
});

test('a bigint changes nothing else in a pushed row', async (t) => {
  const { stream } = await openStream(t, {});
  await stream.push([
    { id: 2n ** 60n, amount: { toJSON: () => 1.5 }, url: new URL('https://a.test/'), act() {} },
  ]);
  assert.deepEqual(await stream.toRowsAsync(), [{ id: 2n ** 60n, amount: 1.5, url: 'https://a.test/' }]);
});

test("a star has the input's order, whichever columns a stream's options name", async (t) => {
  const { engine, stream } = await openStream(t, { name: 'a', where: 'k > t' });
  await stream.push([{ n: 1, t: 2, k: 3 }]);
  await (await engine.streamAsync({ name: 'b' })).push([{ p: 4, q: 5, r: 6 }]);
  assert.equal(
    JSON.stringify((await engine.sqlAsync('FROM b UNION ALL FROM a')).toRows()),
    '[{"p":4,"q":5,"r":6},{"p":1,"q":2,"r":3}]',
  );
});

test('a close or a tail does not overtake the calls that wait for RE2', async (t) => {
  const { engine, stream } = await openStream(t, LOG);
  const waiting = engine.sqlAsync("SELECT regexp_matches('a', 'a')");
  const [, , snapshot] = [
    stream.push(requests(2)),
    stream.flushAsync().catch(() => {}),
    stream.snapshotAsync(),
  ];
  const tail = stream.tail().count();
  await Promise.all([waiting, stream.close()]);
  assert.deepEqual([await (await snapshot).countAsync(), await tail], [2, 0]);
});
