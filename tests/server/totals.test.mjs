// A stream's time and its windows' totals, through restarts, changed definitions and backups.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { copyFileSync, readdirSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { lines } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { ORDERS, order, Seen, Server, serve, serverProgram } from '../support/server.mjs';
import { countRight, csvOf, SKEWED, skewedRows } from '../support/skewed-feed.mjs';

const DAY = 86_400_000;
const run = (...args) => promisify(execFile)(serverProgram, args, { timeout: 60_000 });

async function look(server, stream, name, read) {
  const client = await server.connect();
  const window = client.stream(stream).window(name);
  const { groups, ...stats } = await window.statsAsync();
  const rows = await window.readAsync(read);
  await client.close();
  return { rows, ...stats };
}

test('wrong times cost a durable stream no right row, and it reads the same after each restart', async (t) => {
  const random = new Random(4);
  const windows = { w: { every: '1s', last: '30s', agg: { right: 'sum(right)' } } };
  const server = await serve(t, {
    workers: 2,
    streams: { s: { ...SKEWED, keepMs: '1m', durable: true, windows } },
  });
  const rows = [[1e15, 0], ...skewedRows(random, 3000)];
  const state = async () => [await look(server, 's', 'w'), (await server.stats('s')).rows];
  // Some restarts come while a run of wrong rows has the upper hand.
  const stops = [
    1,
    4,
    100,
    ...rows.keys().filter((i) => i > 100 && rows[i][1] && !rows[i - 20]?.[1] && !rows[i - 1][1]),
  ];
  let sent = 0;
  for (const [round, end] of [...stops.slice(0, 7), rows.length].entries()) {
    await server.post('s', csvOf(rows.slice(sent, end)));
    sent = end;
    const before = await state();
    await server.stop(round % 3 === 2 ? 'SIGKILL' : 'SIGTERM');
    await server.start();
    assert.deepEqual(await state(), before, `after ${end} rows`);
  }
  assert.deepEqual(await server.window('s', 'w'), [{ right: countRight(rows, 30_000, 1000) }]);
  assert.deepEqual(await (await server.connect()).stream('s').aggAsync({ right: 'sum(right)' }), {
    right: countRight(rows, 60_000),
  });
});

test('when a live feed dies, its watchers see it, its alerts clear, and one on no rows is raised', async (t) => {
  const alerts = { busy: 'n > 0', silent: 'n == 0' };
  const windows = { live: { last: '2s', agg: { n: 'count()' }, alerts } };
  const server = await serve(t, { streams: { orders: { ...ORDERS, timeColumn: 'ts', windows } } });
  const client = await server.connect();
  const raised = new Seen(client.alerts());
  const readings = new Seen(client.stream('orders').window('live').watch());
  const only = (name) => raised.until((all) => all.length === 1 && all[0].alert === name, name);
  await only('silent');
  let fed = false;
  const feeding = (async () => {
    while (!fed) await server.post('orders', order('EU', 1, Date.now()));
  })();
  await Promise.all([only('busy'), readings.until(([{ n }]) => n > 0)]);
  fed = true;
  await feeding;
  await Promise.all([only('silent'), readings.until(([{ n }]) => n === 0)]);
});

const YEAR = { every: '1d', last: '365d', by: 'region', agg: { n: 'count()', top: 'max(price)' } };

/** Ten orders on each of some days, of which the last five days' are kept. `change` restarts it with a new window. */
async function history(t, days, window = YEAR) {
  const orders = { ...ORDERS, timeColumn: 'ts', keepRows: 50, windows: { year: window } };
  const server = await serve(t, { workers: 2, streams: { orders } });
  const post = (from, to) =>
    server.post(
      'orders',
      lines(10 * (to - from), (i) => order('EU', 2, from * DAY + Math.floor(i / 10) * DAY + (i % 10)).trim()),
    );
  await post(0, days - 3);
  await post(days - 3, days);
  const redefine = async (changes) => {
    await server.stop('SIGKILL');
    orders.windows.year = { ...orders.windows.year, ...changes };
  };
  return {
    server,
    post,
    redefine,
    change: (changes) => redefine(changes).then(() => server.start()),
    read: (options) => look(server, 'orders', 'year', options),
  };
}

test('a window keeps its slices when it grows, shrinks or gets longer slices', async (t) => {
  const { server, change, read } = await history(t, 300);
  await change({ last: '730d' });
  const grown = await read();
  assert.deepEqual([grown.rows, grown.partial], [[{ region: 'EU', n: 3000, top: 2 }], undefined]);
  await server.crashAndRestart();
  assert.deepEqual(await read(), grown);

  await change({ every: '10d', last: '100d' });
  const { rows } = await read({ series: true });
  assert.deepEqual(
    rows.map(({ t, n }) => [t / DAY, n]),
    Array.from({ length: 10 }, (_, i) => [200 + 10 * i, 100]),
  );

  await change({ last: '730d' });
  const { partial, start, rows: totals } = await read();
  assert.ok(partial && start > 0 && start <= 200 * DAY, `it starts at ${start}`);
  assert.equal(totals[0].n, 10 * (300 - start / DAY));
});

test('a window with no `every` keeps its slices when it grows', async (t) => {
  const orders = { ...ORDERS, timeColumn: 'ts', keepRows: 1, windows: {} };
  const server = new Server(t, { streams: { orders } });
  let n = 0;
  for (const last of ['2h', '6h', '12h', '1d']) {
    orders.windows.w = { last, agg: { n: 'count()' } };
    await server.start();
    await server.post('orders', order('EU', 1, 1000).repeat(10));
    await server.crashAndRestart();
    n += 10;
    assert.deepEqual(await server.window('orders', 'w'), [{ n }], last);
    await server.stop();
  }
});

test('a new aggregate is null where it lacks history, and the others keep theirs', async (t) => {
  const { server, post, change, read } = await history(t, 300);
  await change({ agg: { revenue: 'sum(price)', orders: 'count()', each: 'revenue / orders' } });
  await server.crashAndRestart();
  const own = { start: 296 * DAY };
  const { rows, aggregates } = await read();
  assert.deepEqual(rows, [{ region: 'EU', revenue: null, orders: 3000, each: null }]);
  assert.deepEqual(aggregates, { revenue: own, each: own });
  assert.deepEqual(
    (await read({ series: true })).rows.slice(-6).map(({ revenue }) => revenue),
    [null, null, 20, 20, 20, 20],
  );

  await post(300, 661);
  const later = await read();
  assert.deepEqual(later.rows, [{ region: 'EU', revenue: 7300, orders: 3650, each: 2 }]);
  assert.equal(later.aggregates, undefined);
});

test('any change is simply made while the rows kept can rebuild the window', async (t) => {
  const { change, read } = await history(t, 5);
  await change({ agg: { revenue: 'sum(price)' } });
  assert.deepEqual((await read()).rows, [{ region: 'EU', revenue: 100 }]);
  await change({ by: 'price' });
  assert.deepEqual((await read()).rows, [{ price: 2, revenue: 100 }]);
});

for (const changes of [{ by: 'price' }, { every: '1h' }, { where: 'price > 1' }, { timeColumn: 'price' }]) {
  test(`a change of ${Object.keys(changes)} that would lose totals is refused, until they are discarded`, async (t) => {
    const { server, redefine, read } = await history(t, 300);
    await redefine(changes);
    server.flags = ['--discard-totals=orders/other'];
    const { status, errors } = await server.refusal();
    assert.notEqual(status, 0);
    assert.match(errors, /the window 'year' of 'orders' .* --discard-totals=orders\/year/);

    const { orders } = server.config.streams;
    const changed = orders.windows;
    orders.windows = { year: YEAR };
    await server.start();
    assert.equal((await read()).rows[0].n, 3000);
    await server.stop();

    orders.windows = changed;
    server.flags = [changes.by ? '--discard-totals' : '--discard-totals=orders/year'];
    await server.start();
    const { rows, partial } = await read();
    assert.deepEqual([rows[0].n, partial], [50, true]);
  });
}

test('a renamed window keeps its totals, and a removed one loses them only when told to', async (t) => {
  const { server } = await history(t, 300);
  const { orders } = server.config.streams;
  await server.stop('SIGKILL');
  orders.windows = { annual: YEAR };
  await server.start();
  await server.crashAndRestart();
  assert.deepEqual(Object.keys((await server.stats('orders')).windows), ['annual']);
  assert.equal((await server.window('orders', 'annual'))[0].n, 3000);

  await server.stop();
  orders.windows = {};
  const { errors } = await server.refusal();
  assert.match(errors, /'annual' of 'orders' would be dropped .* --discard-totals=orders\/annual/);
  server.flags = ['--discard-totals=orders/annual'];
  await server.start();
  assert.deepEqual((await server.stats('orders')).windows, {});
});

test('a window that the rows kept can rebuild is simply removed', async (t) => {
  const { server } = await history(t, 5);
  await server.stop();
  server.config.streams.orders.windows = {};
  await server.start();
  assert.deepEqual((await server.stats('orders')).windows, {});
});

test('making a window again keeps its totals, while rows come and through a crash', async (t) => {
  const { server, post, read } = await history(t, 300);
  const make = async (changes) =>
    (await server.connect()).stream('orders').windowAsync({ name: 'year', ...YEAR, ...changes });
  let day = 300;
  for (const changes of [{}, { last: '730d' }, { last: '730d', agg: { n: 'count()' } }]) {
    const posting = (async () => {
      for (const end = day + 10; day < end; day++) await post(day, day + 1);
    })();
    await Promise.all([posting, make(changes)]);
    assert.equal((await read()).rows[0].n, 10 * day);
    await server.crashAndRestart();
    assert.equal((await read()).rows[0].n, 10 * day);
  }
  await make({ by: 'price' });
  const { rows, partial } = await read();
  assert.deepEqual([rows[0].n, partial], [50, true]);
});

test('a start after a crash says which sources may have lost rows', async (t) => {
  const orders = { ...ORDERS, sources: [{ listen: '127.0.0.1:0' }] };
  const server = await serve(t, { streams: { orders } });
  const restart = async (signal) => {
    await server.post('orders', order('EU'));
    await server.stop(signal);
    await server.start();
    await server.stop();
    await server.start();
    return server.errors;
  };
  assert.doesNotMatch(await restart('SIGTERM'), /cleanly/);
  assert.match(await restart('SIGKILL'), /stream 'orders': .*127.0.0.1.* did not stop cleanly/);
});

test('a window made after eviction says so, after a restart too, and so does watch', async (t) => {
  const { server } = await history(t, 300);
  await (await server.connect())
    .stream('orders')
    .windowAsync({ name: 'made', last: '365d', agg: { n: 'count()' } });
  for (const signal of ['SIGKILL', 'SIGTERM']) {
    await server.stop(signal);
    await server.start();
    const { rows, partial, start } = await look(server, 'orders', 'made');
    assert.deepEqual([rows, partial, start], [[{ n: 50 }], true, 295 * DAY]);
  }
  const { headers } = await server.request('/streams/orders/windows/made');
  assert.equal(JSON.parse(headers.get('millrace-window')).start, 295 * DAY);
  const watching = run('watch', `${server.url}/streams/orders/windows/made`);
  watching.child.stdout.once('data', () => watching.child.kill('SIGINT'));
  assert.deepEqual(JSON.parse((await watching).stdout), {
    end: 300 * DAY,
    start: 295 * DAY,
    partial: true,
    rows: [{ n: 50 }],
  });
});

test('a backup ends while rows pour in, and its copy is served even while sqlite3 reads it', async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } });
  const body = order('EU').repeat(100);
  const copy = server.path('backups/copy.sqlite');
  const backUp = () => run('backup', server.path('millrace.json'), copy);
  await server.post('orders', body);
  let copied = false;
  const writing = (async () => {
    while (!copied) assert.equal((await server.post('orders', body)).status, 200);
  })();
  await backUp().finally(() => {
    copied = true;
  });
  await writing;
  assert.deepEqual(readdirSync(server.path('backups')), ['copy.sqlite']);
  await assert.rejects(backUp(), /exists/);

  const restored = new Server(t, { streams: { orders: ORDERS } });
  copyFileSync(copy, restored.path('state/journal.sqlite'));
  await restored.start();
  const [{ n }] = await restored.window('orders', 'totals');
  assert.ok(n >= 100 && n % 100 === 0, `${n} rows`);

  const reader = new DatabaseSync(restored.journal);
  reader.exec('BEGIN; SELECT count(*) FROM parcels');
  assert.equal((await restored.post('orders', body)).status, 200);
  reader.close();
});
