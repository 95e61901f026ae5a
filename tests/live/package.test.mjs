// Views and keyed streams through the package, on real workers.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, openStream, until } from '../support/engines.mjs';
import { Seen } from '../support/server.mjs';
import { tcpFeed } from '../support/servers.mjs';
import { eventually } from '../support/waiting.mjs';

const ORDERS = { name: 'orders', columns: { region: 'category', price: 'number' } };

test("a view's statistics count the rows of its result, after its own LIMIT", async (t) => {
  const { engine, stream } = await openStream(t, ORDERS);
  await stream.push(['EU', 'US', 'UK', 'CH'].map((region, price) => ({ region, price })));
  const view = await engine.liveAsync(
    'SELECT region, sum(price) AS total FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2 OFFSET 1',
  );
  const { table, stats } = await view.readings().first();
  assert.deepEqual(table.toRows(), [
    { region: 'UK', total: 2 },
    { region: 'US', total: 1 },
  ]);
  assert.equal(stats.groups, 2);
  assert.equal((await view.statsAsync()).groups, 2);
});

test('a view is read, watched and given new parameters', async (t) => {
  const { engine, stream } = await openStream(t, ORDERS);
  await stream.push([
    { region: 'EU', price: 1 },
    { region: 'US', price: 5 },
  ]);
  const sql = 'SELECT region, sum(price) AS total FROM orders WHERE price > $least GROUP BY 1 ORDER BY 1';
  const view = await engine.liveAsync(sql, { name: 'totals', params: { least: 0 } });
  const seen = new Seen(view.watch({ interval: 1 }));
  await seen.until((rows) => rows.length === 2);
  await stream.push([{ region: 'EU', price: 7 }]);
  await seen.until((rows) => rows[0].total === 8);
  assert.deepEqual(await view.readAsync({ sort: '-total', limit: 1 }), [{ region: 'EU', total: 8 }]);
  assert.deepEqual(await view.readAsync({ having: "regexp_matches(region, '^U')" }), [
    { region: 'US', total: 5 },
  ]);
  assert.deepEqual((await engine.sqlAsync('SELECT sum(total) AS n FROM totals')).toRows(), [{ n: 13 }]);

  await view.setParams({ least: 6 });
  assert.deepEqual(await seen.until((rows) => rows.length === 1), [{ region: 'EU', total: 7 }]);
  await assert.rejects(view.setParams({ least: 'many' }), { code: 'BAD_EXPRESSION' });
  assert.equal((await view.statsAsync()).groups, 1);

  await stream.close();
  await assert.rejects(
    seen.until(() => false),
    { code: 'CLOSED', message: /'totals'.*'orders'/ },
  );
  await view.close();
  await assert.rejects(view.readAsync(), { code: 'CLOSED' });
});

test('a keyed stream merges, deletes, and leaves no residue in a sum', async (t) => {
  const { engine, stream } = await openStream(t, { name: 'devices', key: 'id', merge: true });
  const view = await engine.liveAsync('SELECT sum(load) AS load, count(fault) AS faults FROM devices');
  await stream.push([
    { id: 'a', load: 1e15, fault: 'hot' },
    { id: 'b', load: 0.1 },
  ]);
  await stream.push([{ id: 'a', load: 0 }]);
  assert.deepEqual(await view.readAsync(), [{ load: 0.1, faults: 1 }]);
  await stream.push([{ id: 'a', fault: null }]);
  assert.equal(await stream.deleteAsync('load > $least', { least: 0 }), 1);
  assert.deepEqual(await stream.toRowsAsync(), [{ id: 'a', load: 0, fault: null }]);
  await assert.rejects(stream.deleteAsync('lode > 0'), { code: 'BAD_EXPRESSION' });
  await assert.rejects(stream.windowAsync({ agg: { n: 'count()' } }), { code: 'UNSUPPORTED' });
});

test("a CSV's first rows are seen by the very next query, and by a lookup in another stream", async (t) => {
  const { engine, stream } = await openStream(t, ORDERS);
  const regions = await engine.streamAsync({ name: 'regions', key: 'region' });
  const view = await engine.liveAsync('SELECT boss, price FROM orders JOIN regions USING (region)');
  regions.push('region,boss,rank\nEU,West,1\n');
  stream.push([{ region: 'EU', price: 1 }]);
  assert.deepEqual(await view.readAsync(), [{ boss: 'West', price: 1 }]);
  const plain = await engine.streamAsync();
  plain.push('a,b\n1,2\n');
  assert.equal(await plain.countAsync(), 1);
});

test('a tail gives the rows that come after it, and ends with its stream', async (t) => {
  const { engine, stream } = await openStream(t, ORDERS);
  await stream.push([{ region: 'EU', price: 100 }]);
  const large = await engine.streamAsync({
    name: 'large',
    sql: 'SELECT price FROM orders WHERE price > 1',
    keepRows: 0,
  });
  const tails = [stream.tail().collect(), large.tail().collect()];
  for (const price of [1, 2, 3]) await stream.push([{ region: 'US', price }]);
  await stream.flushAsync();
  await large.close();
  await stream.close();
  assert.deepEqual(
    (await Promise.all(tails)).map((rows) => rows.map(({ price }) => price)),
    [
      [1, 2, 3],
      [2, 3],
    ],
  );
});

test('one connection feeds two streams, and silence releases their join', async (t) => {
  const of = (name) => ({
    name,
    lateness: 50,
    where: `kind == '${name}'`,
    columns: { kind: 'category', t: 'date', v: 'number' },
  });
  const { engine, stream: trades } = await openStream(t, of('trades'));
  const quotes = await engine.streamAsync(of('quotes'));
  const view = await engine.liveAsync(
    'SELECT count(*) AS n, sum(a.v - b.v) AS gap FROM trades a ASOF JOIN quotes b ON a.t >= b.t',
  );
  const feed = lines(200, (v) =>
    JSON.stringify({ kind: v % 2 ? 'trades' : 'quotes', t: 1_700_000_000_000 + v, v }),
  );
  const port = await tcpFeed(t, (_, socket) => socket.write(feed));
  await trades.connect({ host: '127.0.0.1', port }, { also: [quotes] });
  await until(quotes, ({ rows }) => rows === 100);
  assert.deepEqual(await new Seen(view.watch()).until(([{ n }]) => n === 100), [{ n: 100, gap: 100 }]);
});

test('when its worker dies, a view starts again from the rows that are left, and says so', async (t) => {
  const { engine, stream } = await openStream(t, ORDERS);
  const view = await engine.liveAsync('SELECT count(*) AS n FROM orders');
  for (let i = 0; i < 4; i++) await stream.push([{ price: i }]).then(() => stream.flushAsync());
  await engine.workers[0].terminate();
  const { rows } = await eventually(
    () => stream.flushAsync().catch(() => ({})),
    ({ lostRows }) => lostRows > 0,
  );
  await stream.push([{ price: 9 }]);
  assert.deepEqual(await view.readAsync(), [{ n: rows + 1 }]);
  assert.equal((await view.statsAsync()).partial, true);
});
