// A server's stream that is given no columns.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { Seen, serve } from '../support/server.mjs';

const FEED = {
  durable: true,
  timeColumn: 'ts',
  windows: { totals: { by: 'sym', agg: { n: 'count()', ids: 'sum(id)', last: 'last(note)' } } },
};
const TOTALS = [
  { sym: 'A', n: 2, ids: 3, last: 'late' },
  { sym: null, n: 2, ids: 0, last: null },
];

for (const restart of ['never', 'SIGTERM', 'SIGKILL']) {
  test(`it gains columns and keeps its totals, when the server is stopped by ${restart}`, async (t) => {
    const server = await serve(t, { streams: { feed: FEED } });
    const bodies = [
      '{"type":"hello","note":null}\n',
      '{"type":"ack"}\n',
      '{"ts":1769853600,"sym":"A","id":1,"amount":"1.200,5"}\n',
      '{"ts":1769853601,"sym":"A","id":2,"amount":"1.000","note":"late"}\n',
    ];
    for (const body of bodies) {
      assert.equal((await server.post('feed', body)).status, 200);
      if (restart === 'never') continue;
      await server.stop(restart);
      await server.start();
    }
    assert.deepEqual(await server.window('feed', 'totals'), TOTALS);
    const stream = (await server.connect()).stream('feed');
    assert.deepEqual((await stream.toRowsAsync()).slice(1), [
      { ts: null, type: 'ack', note: null, sym: null, id: null, amount: null },
      { ts: 1769853600000, type: null, note: null, sym: 'A', id: 1, amount: 1200.5 },
      { ts: 1769853601000, type: null, note: 'late', sym: 'A', id: 2, amount: 1000 },
    ]);
    const { body } = await server.request('/sql', { method: 'POST', body: 'FROM feed LIMIT 1' });
    assert.deepEqual(Object.keys(body[0]), ['type', 'note', 'ts', 'sym', 'id', 'amount']);
  });
}

test('empty records that come before any column are kept, and counted by a view', async (t) => {
  const count = 'SELECT count(*) AS n FROM feed';
  const server = await serve(t, { streams: { feed: { durable: true } }, views: { seen: count } });
  const counted = async () => {
    const { body } = await server.request('/sql', { method: 'POST', body: count });
    assert.deepEqual((await server.request('/views/seen')).body, body);
    return body[0].n;
  };
  await server.post('feed', '{}\n{}\n');
  assert.equal(await counted(), 2);
  await server.crashAndRestart();
  assert.equal(await counted(), 2);
  await server.post('feed', '{"a":1}\n');
  await server.stop();
  await server.start();
  assert.equal(await counted(), 3);
  const stream = (await server.connect()).stream('feed');
  assert.deepEqual(await stream.toRowsAsync(), [{ a: null }, { a: null }, { a: 1 }]);
});

test('an uptime stays in milliseconds through a restart', async (t) => {
  const streams = { up: { format: 'ndjson', columns: { t: 'date' }, durable: true } };
  const server = await serve(t, { streams });
  await server.post('up', '{"t":5000}\n');
  await server.crashAndRestart();
  await server.post('up', '{"t":1769853600}\n');
  assert.equal(await (await server.connect()).stream('up').maxAsync('t'), 1769853600);
});

test('a watcher follows a key that has no type at first, and a client learns of new columns', async (t) => {
  const server = await serve(t, { streams: { feed: FEED } });
  const stream = (await server.connect()).stream('feed');
  const seen = new Seen(stream.window('totals').watch());
  await stream.push('{"type":"hello"}\n');
  await seen.until((rows) => rows[0]?.n === 1);
  await stream.push('{"sym":"A","id":9007199254740993}\n');
  assert.deepEqual((await seen.until((rows) => rows.length === 2))[0], {
    sym: 'A',
    n: 1,
    ids: 9007199254740993n,
    last: null,
  });
  const { warnings } = await stream.flushAsync();
  assert.deepEqual(stream.columns.at(-1), { name: 'id', type: 'integer' });
  assert.match(warnings.join('\n'), /no record has a value for 'ts'[\s\S]*no record has a value for 'note'/);
});

test('bodies that bring different fields at once lose none of them', async (t) => {
  const server = await serve(t, { streams: { feed: { durable: true } } });
  const body = (sender) => lines(3000, (i) => `{"n":1,"from${sender}_${Math.floor(i / 1000)}":${i}}`);
  await Promise.all([0, 1, 2, 3].map((sender) => server.post('feed', body(sender))));
  await server.crashAndRestart();
  const stream = (await server.connect()).stream('feed');
  const counts = Object.fromEntries(stream.columns.map(({ name }) => [name, `count(${name})`]));
  assert.deepEqual(Object.values(await stream.aggAsync(counts)), [12_000, ...Array(12).fill(1000)]);
});

test('a declared column that no record has is reported, with the nearest field', async (t) => {
  const server = await serve(t, { streams: { feed: { format: 'ndjson', columns: { prize: 'number' } } } });
  await server.post('feed', '{"price":1}\n');
  assert.match((await server.stats('feed')).warnings[0], /'prize'; did you mean 'price'/);
});

test('an alert may compare with text a key or a value that is yet to come', async (t) => {
  const agg = { n: 'count()', state: 'last(state)' };
  const windows = { w: { by: 'route', agg, alerts: { down: "route == '/pay' && state == 'down'" } } };
  const server = await serve(t, { streams: { s: { windows } } });
  const having = `?having=${encodeURIComponent(windows.w.alerts.down)}`;
  assert.deepEqual(await server.window('s', 'w', having), []);
  await server.post('s', '{"route":"/pay","state":"down"}\n{"route":"/cart","state":"down"}\n');
  assert.deepEqual(await server.window('s', 'w', having), [{ route: '/pay', n: 1, state: 'down' }]);
  const raised = new Seen((await server.connect()).alerts());
  await raised.until((all) => all.length === 1 && all[0].alert === 'down');
});
