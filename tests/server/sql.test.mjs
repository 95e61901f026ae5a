import assert from 'node:assert/strict';
import { request } from 'node:http';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { ORDERS, order, serve } from '../support/server.mjs';

const CONFIG = { streams: { orders: ORDERS, regions: {} }, roots: ['.'] };
const TOKENS = { MILLRACE_TOKEN: 'write', MILLRACE_READ_TOKEN: 'read' };
const JOINED = `SELECT boss, sum(price) AS revenue FROM orders JOIN regions USING (region)
  WHERE price > $least AND regexp_matches(boss, '^[A-Z]') GROUP BY 1 ORDER BY 1`;

test('the server answers SQL over its streams, with the read token, and over nothing else', async (t) => {
  const server = await serve(t, CONFIG, { env: TOKENS });
  await server.post('orders', order('EU', 1) + order('EU', 2) + order('US', 4));
  await server.post('regions', 'region,boss,rank\nEU,West,1\nUS,East,2\n');
  const post = (body, query = '', token = 'read') =>
    server.request(`/sql${query}`, { method: 'POST', body, headers: { authorization: `Bearer ${token}` } });
  const client = await server.connect({ token: 'read' });

  const expected = [
    { boss: 'East', revenue: 4 },
    { boss: 'West', revenue: 2 },
  ];
  assert.deepEqual((await post(JOINED, '?params={"least":1}')).body, expected);
  assert.deepEqual((await client.sqlAsync(JOINED, { params: { least: 1 } })).toRows(), expected);
  assert.deepEqual((await post('SELECT hour(to_timestamp(0)) AS h', '?timeZone=Asia/Tokyo')).body, [
    { h: 9 },
  ]);
  assert.equal((await post('SELECT 1', '', 'wrong')).status, 401);
  assert.equal((await server.request('/sql')).status, 405);

  server.write('secret.csv', 'a\n1\n');
  for (const [text, status, code] of [
    [`FROM '${server.path('secret.csv')}'`, 400, 'BAD_EXPRESSION'],
    ["FROM read_csv('secret.csv')", 400, 'BAD_EXPRESSION'],
    [`FROM '${server.url}/healthz'`, 400, 'BAD_EXPRESSION'],
    ['FROM stdin', 400, 'BAD_EXPRESSION'],
    ["SELECT now() AT TIME ZONE '../../../etc/localtime'", 400, 'BAD_EXPRESSION'],
    ["COPY orders TO 'out.csv'", 400, 'UNSUPPORTED'],
    [`SELECT 1${' '.repeat(2 ** 20)}`, 413, 'LIMIT_EXCEEDED'],
  ]) {
    const answer = await post(text);
    assert.deepEqual([answer.status, answer.body.error.code], [status, code], text.slice(0, 80));
    if (status === 400) await assert.rejects(client.sqlAsync(text), { code });
  }
  assert.match((await post(Buffer.from("SELECT '\xe9'", 'latin1'))).body.error.message, /UTF-8/);
});

// A server stops only once it has answered what it has begun.
test('SQL that would never end goes with the client that asked for it', async (t) => {
  const server = await serve(t, CONFIG);
  await server.post(
    'orders',
    lines(20_000, (ts) => order('EU', 1, ts).trim()),
  );
  const endless = 'SELECT sum(a.ts * b.ts * c.ts) FROM orders a, orders b, orders c';
  const client = await server.connect();
  const stop = new AbortController();
  const asked = client.sqlAsync(endless, { signal: stop.signal });
  const posted = request(`${server.url}/sql`, { method: 'POST' }).on('error', () => {});
  await new Promise((sent) => posted.end(endless, sent));
  assert.deepEqual((await client.sqlAsync('SELECT count(*) AS n FROM orders')).toRows(), [{ n: 20_000 }]);
  stop.abort();
  posted.destroy();
  await assert.rejects(asked, { code: 'CANCELLED' });
  assert.equal(await server.stop(), 0);
});
