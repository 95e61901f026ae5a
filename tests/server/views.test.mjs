import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { ORDERS, order, Seen, Server, serve } from '../support/server.mjs';
import { eventually } from '../support/waiting.mjs';

const START = Date.UTC(2026, 0, 31, 10);
const TOTALS = 'SELECT region, sum(price) AS revenue FROM orders GROUP BY region ORDER BY region';
const KEPT_NONE = { ...ORDERS, windows: {}, keepRows: 0 };
const rowsOf = async (server, name, query = '') => (await server.request(`/views/${name}${query}`)).body;
const statsOf = async (server, name) =>
  JSON.parse((await server.request(`/views/${name}`)).headers.get('millrace-view'));

test('a view is read over HTTP, by SQL and by a client, with the read token', async (t) => {
  const env = { MILLRACE_TOKEN: 'write', MILLRACE_READ_TOKEN: 'read' };
  const server = await serve(
    t,
    { streams: { orders: KEPT_NONE }, views: { totals: { sql: TOTALS } } },
    { env },
  );
  const client = await server.connect({ token: 'read' });
  const seen = new Seen(client.view('totals').watch());
  await server.post('orders', order('EU', 1) + order('US', 4));
  await seen.until((rows) => rows.length === 2);
  assert.deepEqual(await rowsOf(server, 'totals', '?sort=-revenue&limit=1'), [{ region: 'US', revenue: 4 }]);
  assert.deepEqual((await client.sqlAsync('SELECT sum(revenue) AS n FROM totals')).toRows(), [{ n: 5 }]);
  assert.equal((await server.request('/views/totals', { headers: { authorization: '' } })).status, 401);
  const { status, body } = await server.request('/views/total');
  assert.equal(status, 404);
  assert.match(body.error.message, /'totals'/);
});

test("a client's own view takes new parameters, outlives a restart and ends with its client", async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } });
  await server.post('orders', order('EU', 1) + order('US', 4));
  const memory = async () => (await server.stats('orders')).memoryBytes;
  const client = await server.connect();
  const view = await client.liveAsync('SELECT count(DISTINCT region) AS n FROM orders WHERE price > $least', {
    params: { least: 0 },
  });
  const seen = new Seen(view.watch());
  await seen.until(([{ n }]) => n === 2);
  await view.setParams({ least: 2 });
  await seen.until(([{ n }]) => n === 1);
  await assert.rejects(client.liveAsync('FROM ordres'), { code: 'BAD_EXPRESSION', message: /'orders'/ });
  await server.crashAndRestart();
  await server.post('orders', order('A', 5) + order('B', 5));
  await seen.until(([{ n }]) => n === 3);
  const withView = await memory();
  await client.close();
  await eventually(memory, (bytes) => bytes < withView);
});

test('an alert on a view is raised once across a crash, and clears when its row is replaced or deleted', async (t) => {
  const server = await serve(t, {
    streams: { devices: { durable: true, key: 'id' } },
    views: {
      heat: {
        sql: 'SELECT celsius, id FROM devices',
        params: { most: 80 },
        alerts: { hot: 'celsius > $most' },
      },
    },
  });
  const client = await server.connect();
  const events = new Seen(client.topic('alerts').events({ from: 1 }));
  const devices = client.stream('devices');
  const after = async (change, seq) => {
    await change;
    return (await events.until((event) => event.seq === seq)).data;
  };
  const hot = { alert: 'hot', group: { id: 'a' }, view: 'heat' };
  assert.deepEqual(
    await after(
      devices.push([
        { id: 'a', celsius: 90 },
        { id: 'b', celsius: 20 },
      ]),
      1,
    ),
    { type: 'raised', ...hot, row: { celsius: 90, id: 'a' } },
  );
  await server.crashAndRestart();
  assert.equal((await after(devices.push([{ id: 'a', celsius: 70 }]), 2)).reason, 'recovered');
  assert.deepEqual((await after(devices.push([{ id: 'b', celsius: 99 }]), 3)).group, { id: 'b' });
  assert.equal(await devices.deleteAsync('celsius > $most', { most: 80 }), 1);
  assert.equal((await after(null, 4)).reason, 'left');
});

test('the journal has the moment at which silence moved time', async (t) => {
  const columns = { t: 'date', v: 'number' };
  const steps = 'SELECT t, v - lag(v) OVER (ORDER BY t) AS step FROM ticks';
  const server = await serve(t, {
    streams: {
      ticks: { durable: true, keepRows: 0, lateness: 200, columns },
      steps: { durable: true, lateness: 200, sql: steps },
    },
    views: { bends: 'SELECT t, step - lag(step) OVER (ORDER BY t) AS bend FROM steps ORDER BY t' },
  });
  const tick = (ms, v) => `${JSON.stringify({ t: START + ms, v })}\n`;
  await server.post('ticks', tick(0, 1) + tick(10, 2) + tick(20, 5));
  const before = await eventually(
    () => rowsOf(server, 'bends'),
    (rows) => rows.length === 3,
  );
  assert.equal(before[2].bend, 2);
  await server.post('ticks', tick(15, 100));
  await server.crashAndRestart();
  assert.deepEqual(await rowsOf(server, 'bends'), before);
  assert.equal((await statsOf(server, 'bends')).pending, 0);
  const { rows, late } = await server.stats('steps');
  assert.deepEqual([rows, late], [3, 1]);
});

test('a change that would lose what is stored needs leave, and one that would not goes through', async (t) => {
  const config = () => ({
    streams: {
      orders: { ...KEPT_NONE },
      kept: { ...ORDERS },
      latest: { durable: true, key: 'region', columns: ORDERS.columns },
      large: { durable: true, sql: 'FROM orders WHERE price > 1' },
    },
    views: { totals: TOTALS, rebuilt: 'SELECT count(*) AS n FROM kept' },
  });
  const server = await serve(t, config());
  for (const name of ['orders', 'kept', 'latest']) await server.post(name, order('EU', 1) + order('EU', 2));
  await server.stop('SIGKILL');
  const changes = [
    ['totals', ({ views }) => Object.assign(views, { totals: TOTALS.replace('sum', 'max') })],
    ['totals', ({ views }) => Object.assign(views, { totals: undefined })],
    ['latest', ({ streams }) => Object.assign(streams.latest, { key: 'ts' })],
    ['latest', ({ streams }) => Object.assign(streams.latest, { key: undefined })],
    ['large', ({ streams }) => Object.assign(streams.large, { sql: 'FROM orders' })],
  ];
  await server.start();
  assert.equal(await server.stop(), 0);
  for (const [name, change] of changes) {
    change(Object.assign(server.config, config()));
    assert.match((await server.refusal()).errors, new RegExp(`'${name}'.*--discard-totals=${name}`));
  }
  Object.assign(server.config, config()).views.rebuilt = 'SELECT sum(price) AS n FROM kept';
  await server.start();
  assert.deepEqual(await rowsOf(server, 'rebuilt'), [{ n: 3 }]);
  assert.deepEqual(await rowsOf(server, 'totals'), [{ region: 'EU', revenue: 3 }]);
  assert.equal(await server.stop(), 0);

  for (const index of [0, 2, 4]) changes[index][1](server.config);
  server.flags = ['--discard-totals'];
  await server.start();
  server.flags = [];
  await server.post('orders', order('US', 1));
  await server.crashAndRestart();
  assert.deepEqual(await rowsOf(server, 'totals'), [{ region: 'US', revenue: 1 }]);
  assert.equal((await statsOf(server, 'totals')).partial, true);
  assert.deepEqual([(await server.stats('large')).rows, (await server.stats('latest')).rows], [2, 0]);
});

test('a stream from a query has windows, takes no input, and may read one that is listed after it', async (t) => {
  const large = { sql: 'FROM orders WHERE price > 1', windows: { all: { agg: { n: 'count()' } } } };
  const server = await serve(t, { streams: { large, orders: { durable: true } } });
  const seen = new Seen((await server.connect()).stream('large').window('all').watch());
  await server.post(
    'orders',
    lines(5, (price) => order('EU', price).trim()),
  );
  await seen.until(([row]) => row?.n === 3);
  assert.equal((await server.post('large', order('EU', 9))).body.error.code, 'UNSUPPORTED');
  await server.crashAndRestart();
  assert.deepEqual(await server.window('large', 'all'), [{ n: 3 }]);
});

test('a view that its rows have made fail does so alone, and the server starts again', async (t) => {
  const alerts = { any: 'n > 0' };
  const views = {
    cast: { sql: 'SELECT sum(code::INTEGER) AS n FROM log', alerts },
    typed: 'SELECT sum(size) FROM log',
    good: 'SELECT count(*) AS n FROM log',
  };
  const server = await serve(t, {
    streams: { log: { durable: true, infer: true, columns: { code: 'text' } } },
    views,
  });
  await server.post('log', '{"code":"x","size":"large"}');
  for (const signal of ['SIGKILL', 'SIGTERM', 'SIGTERM']) {
    for (const name of ['cast', 'typed'])
      assert.match((await rowsOf(server, name)).error.message, new RegExp(`'${name}'`));
    assert.deepEqual(await rowsOf(server, 'good'), [{ n: 1 }]);
    await server.stop(signal);
    await server.start();
  }
});

test('a mistake in a view or a query stops the start, and is named', async (t) => {
  for (const [streams, views, message] of [
    [{}, { v: 'SELECT prise FROM orders' }, /view 'v'.*'price'/s],
    [{}, { v: 'SELEC 1' }, /view 'v'/],
    [{}, { orders: 'SELECT 1' }, /same name/],
    [{}, { v: { sql: TOTALS, alerts: { high: 'revenu > 1' } } }, /the alert 'high'.*'revenue'/s],
    [{ a: { sql: 'FROM b' }, b: { sql: 'FROM a' } }, {}, /circle/],
    [{ a: {}, b: { sql: 'FROM a', durable: true } }, {}, /durable only if its source 'a'/],
    [{ a: { sql: TOTALS } }, {}, /stream 'a'.*never final/],
  ]) {
    const { status, errors } = await new Server(t, {
      streams: { orders: ORDERS, ...streams },
      views,
    }).refusal();
    assert.notEqual(status, 0);
    assert.match(errors, message);
  }
});
