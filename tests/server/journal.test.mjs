// What a restart brings back, and what the server does with a journal that it cannot trust or write.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { lines, openStream } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { instrumented, ORDERS, order, Seen, Server, serve } from '../support/server.mjs';
import { eventually, nextEvent } from '../support/waiting.mjs';

function inJournal(server, work) {
  const database = new DatabaseSync(server.journal);
  try {
    return work(database);
  } finally {
    database.close();
  }
}

const EVERY_AGGREGATE = {
  n: 'count()',
  flagged: 'count(flag)',
  sum: 'sum(x)',
  mean: 'mean(x)',
  low: 'min(x)',
  top: 'max(note)',
  spread: 'stddev(x)',
  first: 'first(note)',
  last: 'last(x)',
  distinct: 'approxDistinct(x)',
  p95: 'p95(x)',
  rate: 'rate()',
};
const MIXED = {
  format: 'ndjson',
  columns: { ts: 'number', x: 'number', kind: 'category', note: 'text', flag: 'bool' },
  timeColumn: 'ts',
  where: "kind != 'skip'",
  dedup: { key: 'note', last: 700 },
};
const MIXED_WINDOWS = {
  sliced: { by: 'kind', every: 100, last: 1500, maxGroups: 4, agg: EVERY_AGGREGATE },
  total: { agg: EVERY_AGGREGATE },
};

function mixedLines(random, count, time) {
  const spell = random.pick([
    (x) => Math.round(x),
    (x) => Math.round(x * 100) / 100,
    (x) => x,
    (x) => x * 1e15,
  ]);
  return lines(count, (i) =>
    random.chance(0.01)
      ? 'not JSON'
      : JSON.stringify({
          ts: random.chance(0.01) ? null : time + i - (random.chance(0.02) ? 3000 : 0),
          x: random.chance(0.02) ? random.pick([null, 'much']) : spell(2000 * random.next() - 1000),
          kind: random.pick(['a', 'b', 'é', '', 'skip', null, `k${random.below(4)}`]),
          note: `n${time + i - random.below(40)}`,
          flag: random.pick([true, false, null]),
        }),
  );
}

for (const keep of [{ keepRows: 500 }, { keepRows: 0 }, {}]) {
  test(`through crashes and stops, a stream with ${JSON.stringify(keep)} equals an engine's, bit for bit`, async (t) => {
    const random = new Random(3);
    const server = await serve(t, {
      workers: 1,
      streams: { s: { ...MIXED, ...keep, durable: true, windows: MIXED_WINDOWS } },
    });
    const { stream } = await openStream(t, { ...MIXED, ...keep }, { workers: 1 });
    const windows = {};
    for (const [name, options] of Object.entries(MIXED_WINDOWS))
      windows[name] = await stream.windowAsync(options);

    for (let round = 0, time = 0; round < 8; round++) {
      let client = await server.connect();
      for (let i = 0; i < 3; i++) {
        const count = 1 + random.below(900);
        const body = mixedLines(random, count, time);
        time += count;
        await server.post('s', body);
        await stream.push(body);
        await stream.flushAsync();
        if (round % 3 !== 1 || i !== 1) continue;
        const late = { name: `late${round}`, by: 'flag', agg: { n: 'count()', sum: 'sum(x)' } };
        await client.stream('s').filter('x > 0').windowAsync(late);
        windows[late.name] = await stream.filter('x > 0').windowAsync(late);
      }
      await client.close();
      await server.stop(round % 4 === 3 ? 'SIGTERM' : 'SIGKILL');
      await server.start();

      client = await server.connect();
      const served = client.stream('s');
      assert.deepEqual(await served.toRowsAsync(), await stream.toRowsAsync());
      assert.deepEqual(await served.aggAsync({ sum: 'sum(x)' }), await stream.aggAsync({ sum: 'sum(x)' }));
      for (const [name, window] of Object.entries(windows)) {
        const read = { series: name === 'sliced' };
        assert.deepEqual(await served.window(name).readAsync(read), await window.readAsync(read), name);
        assert.deepEqual(await served.window(name).statsAsync(), await window.statsAsync(), name);
      }
      const counts = ({ batches, memoryBytes, perWorker, sources, windows, samples, ...rest }) => rest;
      assert.deepEqual(counts(await served.statsAsync()), counts(await stream.statsAsync()));
      await client.close();
    }
  });
}

test('windows by arrival time read the same after a crash', async (t) => {
  const windows = { arrivals: { every: 1, last: '90s', idle: false, agg: { n: 'count()' } } };
  const server = await serve(t, { streams: { orders: { ...ORDERS, keepRows: 3, windows } } });
  for (let i = 0; i < 20; i++) await server.post('orders', order('EU'));
  const before = await server.window('orders', 'arrivals', '?series');
  await server.crashAndRestart();
  assert.deepEqual(await server.window('orders', 'arrivals', '?series'), before);
});

test('a stream that is not durable starts empty, with its windows', async (t) => {
  const server = await serve(t, { streams: { orders: { ...ORDERS, durable: false } } });
  await (await server.connect()).stream('orders').windowAsync({ name: 'made', agg: { n: 'count()' } });
  await server.post('orders', order('EU'));
  await server.crashAndRestart();
  assert.deepEqual(await server.window('orders', 'totals'), []);
  await server.post('orders', order('EU'));
  assert.deepEqual(await server.window('orders', 'made'), [{ n: 1 }]);
});

test('windows keep their totals through a change of the configuration', async (t) => {
  const count = { agg: { n: 'count()' } };
  const windows = { same: count, changed: count, alerted: count, gone: count, dropped: count };
  const server = await serve(t, { streams: { orders: { ...ORDERS, keepRows: 4, windows } } });
  await server.post(
    'orders',
    lines(10, (i) => order('EU', i).trim()),
  );
  await (await server.connect()).stream('orders').window('dropped').drop();
  await server.stop('SIGKILL');

  server.config.streams.orders = {
    ...ORDERS,
    keepRows: 4,
    columns: { region: 'text', added: 'bool', price: 'number' },
    windows: {
      same: count,
      changed: { agg: { n: 'count()', sum: 'sum(price)' } },
      alerted: { alerts: { many: 'n > 100' }, ...count },
      dropped: count,
    },
  };
  server.flags = ['--discard-totals=orders/gone'];
  for (let start = 0; start < 2; start++) {
    await server.start();
    assert.deepEqual(await server.window('orders', 'same'), [{ n: 10 }]);
    assert.deepEqual(await server.window('orders', 'alerted'), [{ n: 10 }]);
    assert.deepEqual(await server.window('orders', 'changed'), [{ n: 10, sum: null }]);
    assert.deepEqual(Object.keys((await server.stats('orders')).windows), ['alerted', 'changed', 'same']);
    assert.deepEqual(await (await server.connect()).stream('orders').toRowsAsync(1), [
      { region: 'EU', added: null, price: 6 },
    ]);
    await server.stop('SIGKILL');
  }

  server.config.streams.orders = { ...ORDERS, columns: { price: 'category' }, windows: {} };
  assert.match(
    (await server.refusal()).errors,
    /'price' of the stream 'orders' is stored as number and cannot become category/,
  );
});

test('the journal holds what is retained, and not all that ever came', async (t) => {
  const server = await serve(t, {
    streams: { orders: { ...ORDERS, keepRows: 1000 } },
    topics: { audit: { keepEvents: 10 } },
  });
  const random = new Random(1);
  const rows = instrumented ? 500 : 20_000;
  const body = lines(rows, (i) => order('EU', random.next(), i).trim());
  for (let i = 0; i < 40; i++) await server.post('orders', body);
  await (await server.connect()).topic('audit').append(Array.from({ length: 100 }, (_, i) => i));
  await server.stop('SIGKILL');
  const count = (sql) => inJournal(server, (database) => database.prepare(sql).get().n);
  assert.ok(count('SELECT sum(length(packed)) AS n FROM parcels') < 2 * 2 ** 20);
  assert.equal(count('SELECT count(*) AS n FROM events'), 10);
  assert.equal(count('SELECT user_version AS n FROM pragma_user_version'), 2);
  await server.start();
  assert.equal((await server.window('orders', 'totals'))[0].n, 40 * rows);
});

for (const [version, workers] of [
  [1, 1],
  [1, 2],
  [2, 2],
]) {
  test(`a journal of version ${version} opens whole, with ${workers} workers`, async (t) => {
    const fixture = (name) => readFileSync(join(root, 'tests', 'stored', name), 'utf8');
    const { config, expected } = JSON.parse(fixture(`journal-${version}.json`));
    const server = new Server(t, { ...config, workers });
    server.write('app.log', expected.log);
    server.path('state/journal.sqlite');
    inJournal(server, (database) => database.exec(fixture(`journal-${version}.sql`)));
    // A command is otherwise forgotten after a day.
    inJournal(server, (database) => database.prepare('UPDATE commands SET time = ?').run(Date.now()));
    const client = await (await server.start()).connect();
    await server.until('s', ({ rowsIn }) => rowsIn >= expected.rowsIn);
    assert.deepEqual(await client.stream('s').toRowsAsync(), expected.rows);
    for (const [name, rows] of Object.entries(expected.windows))
      assert.deepEqual(await server.window('s', name), rows);
    assert.deepEqual(await client.topic('audit').append([], { id: 'first' }), { first: 1, last: 3 });
    assert.equal((await client.topic('audit').events({ cursor: 'billing' }).first()).data, 'c');
    assert.equal((await client.alerts().first()).length, 1);
    for (const [name, digits] of Object.entries(expected.ids ?? {}))
      assert.equal(String((await client.stream('ids').window('total').readAsync())[0][name]), digits, name);

    await server.stop();
    await server.start();
    for (const [name, rows] of Object.entries(expected.windows))
      assert.deepEqual(await server.window('s', name), rows, 'once it has been written again');
  });
}

test('the views, keyed streams and streams from queries in a journal of version 2 go on where they were', async (t) => {
  const fixture = (name) => readFileSync(join(root, 'tests', 'stored', name), 'utf8');
  const { config, later, expected } = JSON.parse(fixture('journal-2-views.json'));
  const server = new Server(t, config);
  server.path('state/journal.sqlite');
  inJournal(server, (database) => database.exec(fixture('journal-2-views.sql')));
  await server.start();
  for (const [stream, body] of later) await server.post(stream, body);
  for (const [name, rows] of Object.entries(expected)) {
    const { body } = await server.request('/sql', { method: 'POST', body: `FROM ${name} ORDER BY ALL` });
    assert.deepEqual(body, rows, name);
  }
});

test('the sources in a journal of version 2 keep their positions, though only their queries differ', async (t) => {
  const fixture = (name) => readFileSync(join(root, 'tests', 'stored', name), 'utf8');
  const { config, files, expected } = JSON.parse(fixture('journal-2-positions.json'));
  const site = createServer(({ url }, response) => response.end(files[url]));
  t.after(() => site.close());
  // The journal has a digest of each whole address, so the port is fixed. Another run may have it for a moment.
  const { hostname, port } = new URL(config.streams.s.sources[0].url);
  await eventually(() => nextEvent(site.listen(port, hostname), 'listening').catch(() => false));

  const server = new Server(t, config);
  server.path('state/journal.sqlite');
  inJournal(server, (database) => database.exec(fixture('journal-2-positions.sql')));
  const client = await (await server.start()).connect();
  const { errors } = await server.until(
    's',
    ({ rows, sources }) => rows >= expected.length && sources.every(({ state }) => state === 'closed'),
  );
  const values = (await client.stream('s').toRowsAsync()).map(({ n }) => n);
  assert.deepEqual([values.sort((a, b) => a - b), errors], [expected, []]);
});

test('a stream is spread over the workers, and loses nothing when their number changes', async (t) => {
  const random = new Random(5);
  const options = { ...MIXED, columns: { ...MIXED.columns, x: 'integer' }, keepRows: 1500 };
  const { spread, ...agg } = EVERY_AGGREGATE;
  const windows = { sliced: { by: 'kind', every: 100, last: 1500, agg }, total: { agg } };
  const server = new Server(t, { streams: { s: { ...options, durable: true, windows } } });
  const { stream } = await openStream(t, options, { workers: 1 });
  const expected = await Promise.all(Object.values(windows).map((window) => stream.windowAsync(window)));
  let time = 0;
  for (const workers of [3, 1, 4, 2]) {
    server.config.workers = workers;
    await server.start();
    for (let post = 0; post < 6; post++, time += 300) {
      const body = mixedLines(random, 300, time).replace(/"x":(-?\d{1,4})[\d.e+-]*/g, '"x":$1');
      await server.post('s', body);
      await stream.push(body);
    }
    await stream.flushAsync();
    const client = await server.connect();
    const served = client.stream('s');
    assert.deepEqual(await served.toRowsAsync(), await stream.toRowsAsync());
    for (const [index, name] of Object.keys(windows).entries()) {
      assert.deepEqual(await served.window(name).readAsync(), await expected[index].readAsync(), name);
      assert.deepEqual(await served.window(name).statsAsync(), await expected[index].statsAsync(), name);
    }
    await client.close();
    await server.stop(workers % 2 ? 'SIGTERM' : 'SIGKILL');
  }
});

/** A stopped server with some of everything in its journal. */
async function used(t, signal = 'SIGTERM') {
  const server = await serve(t, { streams: { orders: ORDERS }, topics: { audit: {} } });
  for (let i = 0; i < 5; i++)
    await server.post(
      'orders',
      lines(3000, (j) => order(`region-${j % 50}`, j / 7).trim()),
      `key ${i}`,
    );
  await (await server.connect()).topic('audit').append(['a needle', 'b', 'c']);
  await server.stop(signal);
  return server;
}

const flip = (needle) => (server) => {
  const bytes = readFileSync(server.journal);
  for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + 1)) bytes[at + 3] ^= 1;
  writeFileSync(server.journal, bytes);
};
const sql = (statement) => (server) => inJournal(server, (database) => database.exec(statement));

for (const [name, damage, message, signal] of [
  ['is no database', (server) => writeFileSync(server.journal, 'x'.repeat(5000)), /damaged/],
  ['is empty', (server) => truncateSync(server.journal), /damaged/],
  ['is cut short', (server) => truncateSync(server.journal, statSync(server.journal).size / 2), /damaged/],
  ['has a changed row', flip('region-17'), /damaged.*checksum/],
  ['has a changed event', flip('a needle'), /damaged.*checksum/],
  ['lacks some rows', sql('DELETE FROM parcels WHERE seq = 3'), /damaged.*missing/],
  ['lacks its newest rows', sql('DELETE FROM parcels WHERE seq = 5'), /damaged.*missing/],
  ['lacks an event', sql('DELETE FROM events WHERE seq = 3'), /damaged.*missing/],
  ['lacks a table', sql('DROP TABLE cursors'), /damaged/],
  ['has lost its log', (server) => rmSync(`${server.journal}-wal`), /damaged.*commits/, 'SIGKILL'],
  [
    'has a log that is cut short',
    (server) => truncateSync(`${server.journal}-wal`, 100_000),
    /damaged.*commits/,
    'SIGKILL',
  ],
  ['is of a newer format', sql('PRAGMA user_version = 3'), /version 3, is newer/],
]) {
  test(`a journal that ${name} is refused by name, and left untouched`, async (t) => {
    const server = await used(t, signal);
    damage(server);
    const folder = dirname(server.journal);
    const files = () =>
      readdirSync(folder)
        .filter((file) => !file.endsWith('-shm'))
        .map((file) => [file, readFileSync(join(folder, file)).toString('base64')]);
    const before = JSON.stringify(files());
    const { status, errors } = await server.refusal();
    assert.equal(status, 1);
    assert.match(errors, message);
    assert.ok(errors.includes(server.journal));
    assert.ok(JSON.stringify(files()) === before, 'the folder has changed');
  });
}

test('a second server on one journal is refused, and the first goes on', async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } });
  const second = new Server(t, { data: dirname(server.journal) });
  const { status, errors } = await second.refusal();
  assert.equal(status, 1);
  assert.match(errors, /journal.sqlite: .*in use by another server/);
  assert.equal((await server.post('orders', order('EU'))).status, 200);
});

test('a load that runs out of room is resumed by its id, and never by itself', async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS }, roots: ['.'], memoryBytes: 10_000 });
  await server.post('orders', order('first'));
  server.write('a.ndjson', order('EU').repeat(10));
  const load = (client, onProgress) =>
    client.command('load', { stream: 'orders', paths: ['a.ndjson'] }, { id: 'a', onProgress });
  await assert.rejects(load(await server.connect()), { code: 'LIMIT_EXCEEDED' });
  await server.stop();
  delete server.config.memoryBytes;
  const client = await (await server.start()).connect();
  const [before, after] = [new Seen(), new Seen()];
  client.onProgress('a', before.add);
  const failure = await before.until(({ type }) => type === 'failed');
  assert.equal(await client.stream('orders').countAsync(), 1);
  assert.equal((await load(client, after.add)).rowsIn, 10);
  assert.deepEqual(
    after.items.map(({ seq }) => seq - 1),
    [...after.items.keys()],
  );
  assert.deepEqual([after.items[failure.seq - 1].error, after.items.at(-1).type], [failure.error, 'done']);
});

test('full memory still answers a key that it knows, and takes a time that frees some', async (t) => {
  const server = await serve(t, {
    streams: { orders: { ...ORDERS, timeColumn: 'ts', keepMs: '1h' } },
    memoryBytes: 400_000,
  });
  const send = (ts, key) => server.post('orders', order('EU', 1, ts).repeat(5000), key);
  await send(0, 'first');
  await eventually(
    () => send(0),
    ({ status }) => status === 507,
  );
  assert.deepEqual([(await send(0, 'first')).status, (await send(5 * 3_600_000)).status], [200, 200]);
  assert.equal((await server.stats('orders')).rows, 5000);
});

test('an error of SQLite that is no damage fails one write, and the server goes on', async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } });
  const overflow = 'SELECT abs(-9223372036854775807 - 1)';
  await server.stop();
  sql(`CREATE TRIGGER meddling BEFORE INSERT ON commands BEGIN ${overflow}; END`)(server);
  const { status, body } = await (await server.start()).post('orders', order('EU'), 'key');
  assert.deepEqual([status, body.error.code], [507, 'JOURNAL_FAILED']);
  assert.equal((await server.post('orders', order('EU'))).status, 200);
});

test('another time column brings its own clock', async (t) => {
  const server = await serve(t, { streams: { orders: { ...ORDERS, timeColumn: 'ts', keepMs: 1000 } } });
  await server.post('orders', order('EU', 5, 1e9).repeat(10));
  await server.stop();
  server.config.streams.orders = { ...ORDERS, timeColumn: 'price', keepMs: 1000 };
  assert.equal((await (await server.start()).stats('orders')).rows, 10);
});

test('a full disk is an error to a writer and holds a source back, and nothing is lost or doubled', async (t) => {
  const orders = { ...ORDERS, dedup: { key: 'ts', last: 100_000 }, sources: [{ listen: '127.0.0.1:0' }] };
  const server = await serve(t, { streams: { orders }, topics: { audit: {} }, roots: ['.'] });
  const limitFiles = (size) =>
    execFileSync('prlimit', [`--pid=${server.running.child.pid}`, `--fsize=${size}:`]);
  const client = await server.connect();
  const body = (region, first) => lines(100, (i) => order(region, 1, first + i).trim());
  await server.post('orders', body('before', 0));
  server.write('more.ndjson', body('loaded', 300));
  const load = () => client.command('load', { stream: 'orders', paths: ['more.ndjson'] }, { id: 'more' });

  limitFiles(statSync(`${server.journal}-wal`).size);
  const refused = await server.post('orders', body('posted', 100), 'again');
  assert.deepEqual([refused.status, refused.body.error.code], [507, 'JOURNAL_FAILED']);
  await assert.rejects(client.topic('audit').append([1]), { code: 'JOURNAL_FAILED' });
  await assert.rejects(client.stream('orders').push(body('pushed', 400)), { code: 'JOURNAL_FAILED' });
  await assert.rejects(client.stream('orders').windowAsync({ name: 'w', agg: { n: 'count()' } }), {
    code: 'JOURNAL_FAILED',
  });
  await assert.rejects(load(), { code: 'JOURNAL_FAILED' });
  connect(await server.sourcePort('orders'), '127.0.0.1').end(body('sent', 200));
  const stats = await server.until('orders', ({ errors }) => errors.length > 0);
  assert.deepEqual(
    [stats.rowsIn, stats.errors[0].code, Object.keys(stats.windows)],
    [100, 'JOURNAL_FAILED', ['totals']],
  );
  assert.match(server.errors, /the journal cannot be written/);

  limitFiles('unlimited');
  assert.equal((await server.post('orders', body('posted', 100), 'again')).body.rowsIn, 100);
  assert.deepEqual(await client.topic('audit').append([1]), { first: 1, last: 1 });
  await client.stream('orders').push(body('pushed', 400));
  assert.equal((await load()).rowsIn, 100);
  await server.until('orders', ({ rowsIn }) => rowsIn >= 500);
  await server.crashAndRestart();
  assert.deepEqual(
    (await server.window('orders', 'totals')).map(({ region, n }) => [region, n]),
    ['before', 'loaded', 'posted', 'pushed', 'sent'].map((region) => [region, 100]),
  );
});
