// connectServer(), directly and through a proxy that cuts and stalls.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { BatchEncoder, connectServer, createHost } from '../../dist/index.js';
import { root } from '../../tools/paths.mjs';
import { lines, openStream } from '../support/engines.mjs';
import { faultyProxy } from '../support/proxy.mjs';
import { Random } from '../support/random.mjs';
import { rawClient } from '../support/raw-client.mjs';
import { instrumented, ORDERS, order, Seen, serve } from '../support/server.mjs';
import { closedPort, webSocketFeed } from '../support/servers.mjs';
import { runProgram } from '../support/waiting.mjs';

const BASIC = { streams: { orders: ORDERS }, topics: { audit: {} }, roots: ['.'] };
const QUICK_TO_NOTICE = { limits: { silence: instrumented ? '4s' : '1500ms' } };
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

test("a server's stream answers each query as an engine's does", async (t) => {
  const options = { format: 'ndjson', columns: { ...ORDERS.columns, ts: 'date', paid: 'bool' } };
  const served = (await (await serve(t, { streams: { orders: options } })).connect()).stream('orders');
  const { stream } = await openStream(t, options, { workers: 1 });
  const random = new Random(1);
  const row = (ts) => ({
    ts,
    price: random.pick([null, -0.5, 1e300, random.next()]),
    region: random.pick(['é', '', null, 'b']),
    paid: random.pick([true, false, null]),
  });
  const text = lines(3000, (i) => JSON.stringify(row(i)));
  for (const each of [served, stream]) {
    for (const piece of random.cut(Buffer.from(text), 9000)) each.push(piece);
    await each.endAsync();
  }
  for (const ask of [
    (s) => s.columns,
    (s) => s.toRowsAsync(),
    (s) => s.filter('price > $p', { p: 0.5 }).toColumnsAsync({ limit: 7 }),
    (s) => s.filter('price > 1e301').meanAsync('price'),
    (s) => s.aggAsync({ n: 'countDistinct(region)', huge: 'sum(price * price)' }),
    async (s) =>
      (await s.groupBy(['region', 'paid']).aggAsync({ p: 'p90(price)' }, { sort: '-p', limit: 5 })).toRows(),
    async (s) => (await s.topAsync(3, ['-price', 'ts'])).toRows(),
    async (s) => JSON.stringify(tableFromIPC(await s.toArrowAsync()).toArray()),
    async (s) => {
      const snapshot = await (await s.filter('paid').snapshotAsync()).deriveAsync({ double: '2 * price' });
      await s.push(order('later'));
      await s.flushAsync();
      const rows = await snapshot.filter('double < 1').toRowsAsync();
      await snapshot.close();
      await assert.rejects(snapshot.countAsync(), { code: 'CLOSED' });
      return rows;
    },
  ])
    assert.deepEqual(await ask(served), await ask(stream), String(ask));
  assert.throws(() => served.filter('prise > 1'), { code: 'BAD_EXPRESSION', position: 0 });
  await assert.rejects(served.window('none').watch().first(), { code: 'BAD_OPTION' });
  await assert.rejects(served.countAsync({ signal: AbortSignal.abort() }), { code: 'CANCELLED' });
});

test('frames hold only the rows that changed, and revisions rise by one', async (t) => {
  const server = await serve(t, BASIC);
  await server.post('orders', order('a') + order('c'));
  const client = await rawClient(t, server);
  const { snapshot } = await client.ask({ op: 'watch', stream: 'orders', window: 'totals' });
  assert.equal(snapshot.rows.length, 2);
  await server.post('orders', order('c') + order('b'));
  assert.deepEqual((await client.first(({ frame }) => frame)).frame, {
    generation: snapshot.generation,
    revision: snapshot.revision + 1,
    left: [1],
    rows: [
      [1, { region: 'b', n: 1, revenue: 1 }],
      [2, { region: 'c', n: 2, revenue: 2 }],
    ],
  });
  await client.ask({
    op: 'command',
    name: 'createWindow',
    key: 'k',
    args: { stream: 'orders', name: 'totals', agg: { n: 'count()' } },
  });
  const next = (await client.first((message) => message.snapshot)).snapshot;
  assert.deepEqual([next.generation === snapshot.generation, next.rows], [false, [{ n: 4 }]]);
  await client.ask({
    op: 'command',
    name: 'dropWindow',
    key: 'd',
    args: { stream: 'orders', name: 'totals' },
  });
  assert.equal((await client.first(({ id, error }) => id === 1 && error)).error.code, 'CLOSED');
});

test('a gap in the revisions brings a new snapshot, and frames of an old generation are dropped', async (t) => {
  const frame = (generation, revision, n) => ({
    frame: { generation, revision, left: [0], rows: [[0, { n }]] },
  });
  const sockets = new Seen();
  const url = await webSocketFeed(t, (_, socket) => {
    socket.send(JSON.stringify({ protocol: 1, beatMs: 1e6, streams: { s: { columns: [] } }, topics: [] }));
    socket.on('message', (text) =>
      sockets.add({
        ...JSON.parse(text),
        send: (message) => socket.send(JSON.stringify({ id: 1, ...message })),
      }),
    );
  });
  const client = await connectServer(url.replace('ws', 'http'));
  t.after(() => client.close());
  const seen = new Seen(client.stream('s').window('w').watch({ interval: 1 }));
  const { send } = await sockets.until(({ op }) => op === 'watch');
  const expect = (n, ...messages) => {
    messages.forEach(send);
    return seen.until((rows) => rows[0].n === n);
  };
  await expect(2, frame('a', 5, 'covered'), frame('a', 6, 2), {
    snapshot: { generation: 'a', revision: 5, rows: [{ n: 1 }] },
  });
  await expect(3, frame('old', 7, 'foreign'), frame('a', 6, 'repeated'), frame('a', 7, 3));
  send(frame('a', 9, 'after a gap'));
  await sockets.until(({ op }) => op === 'pull');
  await expect(4, frame('a', 10, 'old'), { snapshot: { generation: 'b', revision: 9, rows: [{ n: 4 }] } });
  await expect(5, frame('a', 10, 'old'), frame('b', 10, 5));
  assert.deepEqual(
    seen.items.map(([{ n }]) => n),
    [2, 3, 4, 5],
  );
});

test("through cuts, stalls, redefinitions and restarts, a watched window always comes to equal the server's", async (t) => {
  const define = (generation) => ({
    by: 'region',
    every: 10,
    last: 40,
    timeColumn: 'ts',
    agg: { [`n${generation}`]: 'count()' },
  });
  const server = await serve(t, {
    ...BASIC,
    ...QUICK_TO_NOTICE,
    streams: { orders: { ...ORDERS, windows: { live: define(0) } } },
  });
  const proxy = await faultyProxy(t, server.port);
  const [direct, client] = [await server.connect(), await server.connect({}, proxy.url)];
  const reads = [{}, { sort: '-region', limit: 4 }, { series: true }];
  const watchers = reads.map(
    (read) =>
      new Seen(
        client
          .stream('orders')
          .window('live')
          .watch({ interval: 1, ...read }),
      ),
  );
  const [status, events] = [
    new Seen(client.status()),
    new Seen(client.topic('audit').events({ cursor: 'c' })),
  ];
  const random = new Random(7);
  const faults = {
    cut: () => proxy.cut(),
    'cut in a message': () => proxy.cutAfter(random.below(400)),
    stall: () => proxy.stall(),
    'lose the answers': () => proxy.stall('down'),
    restart: () => server.crashAndRestart(),
    redefine: (step) => direct.stream('orders').windowAsync({ name: 'live', ...define(step) }),
  };

  let rows = 0;
  const script = [...random.shuffled(Object.keys(faults)), 'redefine', 'cut in a message'];
  for (const [index, fault] of script.entries()) {
    const step = index + 1;
    await faults[fault](step);
    const appended = client.topic('audit').append([step]);
    for (let i = 0; i < 3; i++, rows += 20)
      await server.post(
        'orders',
        lines(20, () => order(`r${2 * step + random.below(8)}`, 1, 15 * step).trim()),
      );
    assert.deepEqual(await appended, { first: step, last: step }, fault);
    for (const [i, read] of reads.entries()) {
      const truth = await direct.stream('orders').window('live').readAsync(read);
      await watchers[i].until((latest) => isDeepStrictEqual(latest, truth));
    }
    await status.until(({ orders }) => orders.rowsIn === rows);
    await events.until(({ seq }) => seq === step);
  }

  assert.ok(proxy.count >= 6);
  assert.deepEqual(
    events.items.map(({ data }) => data),
    range(1, script.length),
  );
  for (const { items } of watchers) {
    const generations = items.map((reading) => [...new Set(reading.map((row) => Object.keys(row).at(-1)))]);
    assert.ok(
      generations.every((names) => names.length <= 1),
      'a reading mixes generations',
    );
    assert.deepEqual(generations.flat(), generations.flat().sort());
  }
});

for (const [format, text] of [
  ['ndjson', lines(400, (i) => order('é😀', 1.5, i).trim())],
  ['csv', `region;ts;price\n${lines(400, (i) => `"é😀";${i};${i === 0 ? '1,5' : '1,500'}`)}`],
  [
    'json',
    JSON.stringify(
      range(0, 399).map((ts) => ({ ts, price: 1.5, region: 'é😀' })),
      null,
      2,
    ),
  ],
]) {
  test(`pushed ${format}, cut anywhere, is stored once through lost answers and a crash`, async (t) => {
    const server = await serve(t, { ...QUICK_TO_NOTICE, streams: { orders: { ...ORDERS, format } } });
    const proxy = await faultyProxy(t, server.port);
    const orders = (await server.connect({}, proxy.url)).stream('orders');
    const pieces = new Random(1).cut(Buffer.from(text), text.length / 10);
    for (const [index, piece] of pieces.entries()) {
      if (index === 3) proxy.cutAfter(1);
      if (index === 6) await server.crashAndRestart();
      await orders.push(piece);
    }
    assert.equal((await orders.endAsync()).badLines, 0);
    assert.deepEqual(await server.window('orders', 'totals'), [{ region: 'é😀', n: 400, revenue: 600 }]);
  });
}

test('a binary push that loses its connection says so, and a new input can follow', async (t) => {
  const server = await serve(t, { streams: { orders: { ...ORDERS, format: 'vectro' } } });
  const orders = (await server.connect()).stream('orders');
  const encoder = await BatchEncoder.create({ columns: ORDERS.columns });
  const batch = () => encoder.encode({ ts: [1], price: [1], region: ['EU'] });
  for (const bytes of [encoder.schema(), batch(), batch()]) await orders.push(bytes);
  await server.crashAndRestart();
  for (let i = 0; i < 2; i++)
    await assert.rejects(orders.push(batch()), { code: 'CONNECT_FAILED', message: /begin a new input/ });
  await orders.endAsync();
  await orders.push(Buffer.concat([encoder.schema(), batch()]));
  assert.equal(await orders.countAsync(), 3);
});

function writeFiles(server, count, rows) {
  return range(1, count).map((n) => {
    server.write(`${n}.ndjson`, order(`f${n}`).repeat(rows));
    return `${n}.ndjson`;
  });
}

test("progress is ordered, has no repeats, and ends as the command's result does, through cuts and a crash", async (t) => {
  const server = await serve(t, BASIC);
  const proxy = await faultyProxy(t, server.port);
  const client = await server.connect({}, proxy.url);
  const paths = writeFiles(server, 120, 300);
  const [progress, inline, sources] = [new Seen(), new Seen(), new Seen()];
  client.onProgress('big', progress.add);
  client.onSourceProgress('big', sources.add);
  const loading = client.command('load', { stream: 'orders', paths }, { id: 'big', onProgress: inline.add });
  await progress.until(({ finished }) => finished !== 0);
  proxy.cutAfter(300);
  await server.crashAndRestart();
  const result = await loading;

  assert.deepEqual(
    [result.rowsIn, result.files.length, await client.stream('orders').countAsync()],
    [36_000, 120, 36_000],
  );
  assert.deepEqual(inline.items.at(-1).result, result);
  assert.deepEqual((await progress.until(({ type }) => type !== 'progress')).result, result);
  assert.deepEqual(
    progress.items.map(({ seq }) => seq),
    range(1, progress.items.length),
  );
  assert.deepEqual(inline.items, progress.items);
  assert.deepEqual(sources.items[0], { type: 'start', total: 120 });
  const finished = sources.items.filter(({ type }) => type === 'source').map(({ path }) => path);
  assert.equal(new Set(finished).size, finished.length);
});

test('the last 200 progress events are kept whatever else is going on, and source progress is not', async (t) => {
  const server = await serve(t, BASIC);
  const client = await server.connect();
  const [live, replayed, late] = [new Seen(), new Seen(), new Seen()];
  client.onSourceProgress('many', live.add);
  const paths = writeFiles(server, 230, 1);
  const result = await client.command('load', { stream: 'orders', paths }, { id: 'many' });
  await Promise.all(range(1, 300).map((n) => client.topic('audit').append([n])));
  assert.deepEqual(
    live.items.map(({ type }) => type),
    ['start', ...Array(230).fill('source')],
  );

  client.onSourceProgress('many', late.add);
  client.onProgress('many', replayed.add);
  const { seq } = await replayed.until(({ type }) => type === 'done');
  assert.deepEqual(
    replayed.items.map((event) => event.seq),
    range(seq - 199, seq),
  );
  assert.deepEqual(await client.command('load', { stream: 'orders', paths }, { id: 'many' }), result);
  assert.deepEqual([late.items, await client.stream('orders').countAsync()], [[], 230]);
});

test('a signal stops a load on the server, for good', async (t) => {
  const server = await serve(t, BASIC);
  const client = await server.connect();
  const paths = Array(10_000).fill(writeFiles(server, 1, 100)[0]);
  const [stop, progress] = [new AbortController(), new Seen()];
  const load = (options) => client.command('load', { stream: 'orders', paths }, { id: 'long', ...options });
  const loading = assert.rejects(load({ signal: stop.signal, onProgress: progress.add }), {
    code: 'CANCELLED',
  });
  await progress.until(({ finished }) => finished > 0);
  stop.abort();
  await loading;
  const { type, result } = progress.items.at(-1);
  assert.ok(type === 'cancelled' && result.rowsIn < 1_000_000);
  await server.crashAndRestart();
  await assert.rejects(load(), { code: 'CANCELLED' });
  assert.equal(await client.stream('orders').countAsync(), result.rowsIn);
});

test('a damaged file fails its load by name, and costs the other files nothing', async (t) => {
  const server = await serve(t, BASIC);
  const client = await server.connect();
  server.write('bad.gz', gzipSync(order('bad')).subarray(0, 12));
  const progress = new Seen();
  const args = { stream: 'orders', paths: ['bad.gz', ...writeFiles(server, 5, 2)] };
  const message = 'bad.gz: the gzip data is cut short';
  await assert.rejects(client.command('load', args, { onProgress: progress.add }), {
    code: 'BAD_INPUT',
    message,
  });
  const { type, error, result } = progress.items.at(-1);
  assert.deepEqual(
    [type, error.message, result.rowsIn, await client.stream('orders').countAsync()],
    ['failed', message, 10, 10],
  );
});

test('what retrying cannot mend is final, and fails what was waiting', async (t) => {
  await assert.rejects(connectServer(`http://127.0.0.1:${await closedPort()}`), { code: 'CONNECT_FAILED' });
  await assert.rejects(connectServer('127.0.0.1:7070'), { code: 'BAD_OPTION' });
  const newer = await webSocketFeed(t, (_, socket) => socket.send('{"protocol":2}'));
  await assert.rejects(connectServer(newer.replace('ws', 'http'), { retryFirstAttempt: true }), {
    message: /version 2 of the protocol/,
  });

  const server = await serve(t, BASIC, { env: { MILLRACE_TOKEN: 'old' } });
  const client = await server.connect();
  const [states, rows] = [new Seen(), new Seen(client.stream('orders').window('totals').watch())];
  client.subscribe(({ state }) => states.add(state));
  await rows.until(Boolean);
  await server.stop();
  const waiting = assert.rejects(client.topic('audit').append([1]), {
    code: 'CONNECT_FAILED',
    message: /401/,
  });
  server.env = { MILLRACE_TOKEN: 'new' };
  await server.start();
  await waiting;
  await assert.rejects(
    rows.until(() => false),
    /401/,
  );
  assert.deepEqual(
    [...states.items.slice(0, 2), ...states.items.slice(-2)],
    ['online', 'offline', 'connecting', 'error'],
  );
});

test('a host must allow the connection, and owns the client', async (t) => {
  const server = await serve(t, BASIC);
  await using ungranted = await createHost();
  await assert.rejects(server.connect({ host: ungranted }), { code: 'ASYNC_STREAM_PERMISSION' });
  const host = await createHost({ grants: ['net'] });
  const client = await server.connect({ host });
  const store = client.stream('orders').window('totals').store();
  const seen = new Seen();
  store.subscribe(seen.add);
  await server.post('orders', order('EU'));
  await seen.until((rows) => rows.length === 1);
  await host.close();
  assert.equal(client.state, 'closed');
  assert.throws(() => client.stream('orders'), { code: 'CLOSED' });
});

test('closing ends its flows quietly, and then a process exits by itself', async (t) => {
  const server = await serve(t, BASIC);
  const code = `
    import { connectServer } from 'millrace';
    const client = await connectServer('${server.url}');
    const drain = async (flow) => { for await (const _ of flow); };
    const others = [client.status(), client.alerts(), client.topic('audit').events()].map(drain);
    for await (const rows of client.stream('orders').window('totals').watch()) await client.close();
    await Promise.all(others);
    console.log(client.state);`;
  const { stdout } = await runProgram(process.execPath, ['--input-type=module', '-e', code], {
    cwd: root,
  });
  assert.equal(stdout, 'closed\n');
});
