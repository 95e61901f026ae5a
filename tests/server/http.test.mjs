// The configuration, the routes, and what they refuse.

import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { BatchEncoder, connectServer } from '../../dist/index.js';
import { lines, openStream, until } from '../support/engines.mjs';
import { rawClient, rawHttp } from '../support/raw-client.mjs';
import { ORDERS, order, Seen, Server, serve } from '../support/server.mjs';
import { eventually, nextEvent, within } from '../support/waiting.mjs';

const BASIC = { streams: { orders: ORDERS }, topics: { audit: {} } };
const TOKENS = { env: { MILLRACE_TOKEN: 'write+secret/=', MILLRACE_READ_TOKEN: 'read-secret' } };
const withOrders = (more) => ({ streams: { orders: { ...ORDERS, ...more } } });
const statusOf = async (server, head) =>
  Number((await rawHttp(server, `${head}\r\nConnection: close\r\n\r\n`)).split(' ')[1]);

test('a wrong configuration is refused, with the place and the remedy', async (t) => {
  for (const [config, message, env] of [
    ['{\n"streams": {},\n"topics": {"a": 1,}\n}', /millrace.json: not JSON: .* line 3/],
    ['[]', /must be a JSON object/],
    ['{"streams": {"a": {"format": "csv", "columns": {"x": "number"}}, "a": {}}}', /two streams 'a'/],
    [{ stream: {} }, /'stream' is not an option of the server; did you mean 'streams'/],
    [{ listen: '7070' }, /'listen' must be HOST:PORT/],
    [{ listen: '0.0.0.0:0' }, /not loopback, set MILLRACE_TOKEN/],
    [{}, /MILLRACE_READ_TOKEN needs MILLRACE_TOKEN/, { MILLRACE_READ_TOKEN: 'x' }],
    [{ origins: ['*'] }, /each of 'origins' must be like/],
    [{ topics: { audit: { keepEvents: 0 } } }, /topic 'audit': 'keepEvents'/],
    [withOrders({ durabel: true }), /stream 'orders': .*did you mean 'durable'/],
    [withOrders({ where: 'prise > 1' }), /stream 'orders': .*did you mean 'price'/],
    [
      withOrders({ sources: [{ port: 1 }, { url: 'ftp://x' }] }),
      /stream 'orders': source 2: 'url' must start/,
    ],
    [withOrders({ sources: [{ path: 'a' }, { path: './a' }] }), /'a' is a source twice/],
    [
      withOrders({ windows: { w: { agg: { n: 'count()' }, every: '1s' } } }),
      /window 'w': .*both 'every' and 'last'/,
    ],
    [
      withOrders({ windows: { w: { agg: { n: 'count()' }, alerts: { a: 'm > 1' } } } }),
      /window 'w': the alert 'a': unknown name 'm'/,
    ],
  ]) {
    const server = new Server(t, {}, { env });
    server.config = typeof config === 'string' ? config : { ...server.config, ...config };
    const { status, errors } = await server.refusal();
    assert.match(errors, message);
    assert.equal(status, 2);
  }
});

test('a port that is taken is named', async (t) => {
  const { port } = await serve(t, {});
  const { status, errors } = await new Server(
    t,
    withOrders({ sources: [{ listen: `127.0.0.1:${port}` }] }),
  ).refusal();
  assert.deepEqual([status, errors.includes(`cannot listen on listen://127.0.0.1:${port}`)], [1, true]);
});

test('a POST answers with its counts, and a bad line costs only itself', async (t) => {
  const server = await serve(t, withOrders({ where: "region != 'none'" }));
  const text = `${order('EU', 2.5)}oops\n${order('none')}{"price":"much","region":"US"}\n${order('EU', 1).trim()}`;
  for (const body of [text, gzipSync(text)]) {
    const { rowsIn, badLines, filtered, badValues, bytesIn, samples } = (await server.post('orders', body))
      .body;
    assert.deepEqual([rowsIn, badLines, filtered, badValues.price, bytesIn], [3, 1, 1, 1, text.length]);
    assert.deepEqual(
      samples.map(({ text }) => text),
      ['oops', 'much'],
    );
  }
  assert.deepEqual(await server.window('orders', 'totals'), [
    { region: 'EU', n: 4, revenue: 7 },
    { region: 'US', n: 2, revenue: 0 },
  ]);
  assert.deepEqual(
    await server.window('orders', 'totals', `?sort=n&limit=1&having=${encodeURIComponent('n > 1')}`),
    [{ region: 'US', n: 2, revenue: 0 }],
  );
  assert.equal(await server.metric('rows_in_total{stream="orders"}'), 6);
  assert.equal((await server.request('/healthz')).status, 200);
  assert.match((await server.request('/')).body, /<title>Millrace/);
});

test('an Idempotency-Key stores a body once, at the same time, later, and after a crash', async (t) => {
  const server = await serve(t, BASIC);
  const send = () => server.post('orders', order('EU'), 'once');
  const answers = await Promise.all([send(), send(), send()]);
  await server.crashAndRestart();
  for (const { body } of answers) assert.deepEqual(body, (await send()).body);
  assert.equal((await server.post('orders', order('US'), 'once')).status, 422);
  assert.deepEqual(await server.window('orders', 'totals'), [{ region: 'EU', n: 1, revenue: 1 }]);
});

test('a malformed, cut or oversized request gets an error and changes nothing', async (t) => {
  const columns = { n: 'number' };
  const server = await serve(t, {
    streams: {
      orders: ORDERS,
      frames: { format: 'vectro', columns },
      sheet: { format: 'csv', header: true, columns },
    },
    limits: { bodyBytes: 100_000 },
  });
  const encoder = await BatchEncoder.create({ columns });
  const frames = Buffer.concat([encoder.schema(), encoder.encode({ n: [1] }), encoder.encode({ n: [2] })]);
  const post = 'POST /streams/orders HTTP/1.1\r\nHost: localhost';
  for (const [answer, status] of [
    [server.post('frames', frames.subarray(0, -1)), 400],
    [server.post('sheet', 'm\n1\n'), 400],
    [server.post('orders', gzipSync(order('EU').repeat(100)).subarray(0, -9)), 400],
    [server.post('orders', 'PK\x03\x04 an archive'), 415],
    [server.post('orders', order('EU').repeat(10_000)), 413],
    [server.post('orders', order('EU'), 'k'.repeat(300)), 400],
    [server.post('order', order('EU')), 404],
    [server.request('/streams/orders'), 405],
    [server.request('/streams/orders/windows/total'), 404],
    [server.request('/streams/orders/windows/totals?limit=-1'), 400],
    [server.request('/streams/%ff%00/windows/x'), 404],
    [server.request('/streams/orders/rows'), 426],
    [server.request('/streams/orders/rows?part=2&of=2'), 400],
    [server.request('/ws?protocol=2'), 400],
    [server.request('/state/journal.sqlite'), 404],
  ]) {
    const { status: given, body } = await answer;
    assert.equal(given, status, body.error?.message);
    assert.match(body.error.code, /^[A-Z_]+$/);
  }
  assert.equal(await statusOf(server, 'NONSENSE'), 400);
  assert.equal(await statusOf(server, `GET / HTTP/1.1\r\nX: ${'x'.repeat(20_000)}`), 431);
  assert.match(
    await rawHttp(server, `${post}\r\nContent-Length: 999\r\n\r\n${order('EU')}`),
    /^HTTP\/1.1 400/,
  );
  const chunk = (text) => `${text.length.toString(16)}\r\n${text}\r\n`;
  const chunked = `${post}\r\nTransfer-Encoding: chunked\r\n\r\n`;
  assert.match(await rawHttp(server, `${chunked}${chunk(order('EU'))}zz\r\n`), /^HTTP\/1.1 400/);
  assert.match(
    await rawHttp(server, `${chunked}${chunk(order('EU').repeat(9000))}0\r\n\r\n`),
    /^HTTP\/1.1 413/,
  );
  for (const name of ['orders', 'frames', 'sheet']) assert.equal((await server.stats(name)).bytesIn, 0);

  const twice = await rawHttp(server, `${chunked}${chunk(order('EU'))}0\r\n\r\n`.repeat(2));
  assert.equal(twice.match(/HTTP\/1.1 200/g).length, 2);
});

test('with a token, every route but the page and /healthz needs it, and it is never shown', async (t) => {
  const server = await serve(t, BASIC, TOKENS);
  for (const authorization of ['', 'Bearer wrong', `Basic ${TOKENS.env.MILLRACE_TOKEN}`]) {
    const ask = async (path, method) =>
      (await server.request(path, { method, headers: { authorization } })).status;
    for (const path of [
      '/metrics',
      '/streams',
      '/streams/orders/windows/totals',
      '/streams/none/rows',
      '/ws',
    ])
      assert.equal(await ask(`${path}?token=${encodeURIComponent(TOKENS.env.MILLRACE_TOKEN)}`), 401, path);
    assert.deepEqual(
      [await ask('/streams/orders', 'POST'), await ask('/healthz'), await ask('/')],
      [401, 200, 200],
    );
  }
  for (const token of [undefined, 'wrong']) {
    await assert.rejects(connectServer(server.url, { token, retryFirstAttempt: true }), {
      code: 'CONNECT_FAILED',
      message: /401/,
    });
  }
  await assert.rejects(rawClient(t, server, '/streams/orders/rows'), /401/);
  assert.equal((await server.post('orders', order('EU'))).status, 200);
  assert.equal(await (await server.connect()).stream('orders').countAsync(), 1);
  assert.doesNotMatch(server.errors + (await server.request('/metrics')).body, /secret/);
});

test('the read token reads, and can change nothing', async (t) => {
  const server = await serve(t, { ...BASIC, roots: ['.'] }, TOKENS);
  await server.post('orders', order('EU'));
  await (await server.connect()).topic('audit').append(['a']);
  const commits = await server.metric('journal_commits_total');

  const headers = { authorization: 'Bearer read-secret' };
  assert.equal((await server.request('/streams/orders/windows/totals', { headers })).status, 200);
  assert.equal(
    (await server.request('/streams/orders', { method: 'POST', body: order('US'), headers })).status,
    403,
  );
  const client = await server.connect({ token: 'read-secret' });
  const orders = client.stream('orders');
  assert.deepEqual(await orders.window('totals').watch().first(), [{ region: 'EU', n: 1, revenue: 1 }]);
  assert.equal((await client.topic('audit').events({ from: 1 }).first()).data, 'a');
  for (const write of [
    () => orders.push(order('US')),
    () => orders.windowAsync({ name: 'w', agg: { n: 'count()' } }),
    () => orders.window('totals').drop(),
    () => client.topic('audit').append(['b']),
    () => client.topic('audit').events({ cursor: 'billing' }).first(),
    () => client.command('load', { stream: 'orders', paths: ['millrace.json'] }),
  ])
    await assert.rejects(write, { code: 'FORBIDDEN' });
  assert.equal(await server.metric('journal_commits_total'), commits);
});

test('a foreign Host or Origin gets 403, and an allowed origin can read the answer', async (t) => {
  const server = await serve(t, { ...BASIC, origins: ['https://App.example:443'], hosts: ['stats.example'] });
  const own = `127.0.0.1:${server.port}`;
  for (const [headers, status] of [
    [`Host: ${own}`, 200],
    ['Host: localhost:1', 200],
    ['Host: [::1]', 200],
    ['Host: stats.example\r\nOrigin: https://stats.example', 200],
    [`Host: ${own}\r\nOrigin: http://${own}`, 200],
    [`Host: ${own}\r\nOrigin: https://app.example`, 200],
    ['Host: evil.example', 403],
    ['Host: 127.0.0.1.evil.example', 403],
    ['Host: evil.example@localhost', 403],
    ['Host: 192.0.2.1', 403],
    ['Accept: */*', 400],
    [`Host: ${own}\r\nOrigin: null`, 403],
    [`Host: ${own}\r\nOrigin: http://127.0.0.1:1`, 403],
    [`Host: ${own}\r\nOrigin: https://app.example.evil.example`, 403],
  ])
    assert.equal(await statusOf(server, `GET /metrics HTTP/1.1\r\n${headers}`), status, headers);
  await assert.rejects(rawClient(t, server, '/ws', { origin: 'https://evil.example' }), /403/);
  const post = (origin) =>
    server.request('/streams/orders', { method: 'POST', body: order('EU'), headers: { origin } });
  assert.equal((await post('https://evil.example')).status, 403);
  assert.equal(
    (await post('https://app.example')).headers.get('access-control-allow-origin'),
    'https://app.example',
  );
  assert.equal((await server.stats('orders')).rowsIn, 1);
});

test('a load takes only files under the roots, links resolved, and otherwise none at all', async (t) => {
  const server = await serve(t, { ...BASIC, roots: ['imports'] });
  for (const name of ['imports/good', 'secret', 'imports-not/secret']) server.write(name, order('EU'));
  symlinkSync(server.path('secret'), server.path('imports/link'));
  symlinkSync(server.folder, server.path('imports/folder'));
  symlinkSync('good', server.path('imports/alias'));
  const client = await server.connect();
  const progress = new Seen();
  client.onProgress('refused', progress.add);
  for (const path of [
    'secret',
    'imports/../secret',
    server.path('secret'),
    'imports-not/secret',
    'imports/link',
    'imports/folder/secret',
    'imports/missing',
    'imports',
    'imports/good\0',
    '-',
    `${server.url}/healthz`,
    `tcp://127.0.0.1:${server.port}`,
  ]) {
    const paths = ['imports/good', path];
    await assert.rejects(
      client.command('load', { stream: 'orders', paths }, { id: 'refused' }),
      { code: 'FORBIDDEN' },
      path,
    );
  }
  assert.deepEqual([await client.stream('orders').countAsync(), progress.items], [0, []]);
  const paths = ['imports/good', 'good', 'imports/alias', server.path('imports/good')];
  assert.equal((await client.command('load', { stream: 'orders', paths })).rowsIn, 4);
});

test('a malformed message gets an error, and the connection goes on', async (t) => {
  const server = await serve(t, BASIC);
  const client = await rawClient(t, server);
  for (const junk of ['', '{', '[]', '7', '{"op":"stats"}', '{"op":7,"id":-1}', Buffer.of(255, 0, 10)]) {
    client.socket.send(junk);
    assert.equal((await client.first((message) => message.error)).error.code, 'BAD_OPTION');
  }
  const ops = [
    'command',
    'push',
    'ack',
    'stats',
    'query',
    'read',
    'snapshot',
    'watch',
    'progress',
    'events',
    'nothing',
  ];
  for (const op of ops) {
    for (const fields of [
      {},
      { stream: 'orders', topic: 'audit', key: 7, window: [], query: 3, from: -1, snapshot: {} },
    ]) {
      if (op !== 'stats' || !fields.stream) assert.ok((await client.ask({ op, ...fields })).error, op);
    }
  }
  for (const [name, args] of [
    ['append', { topic: 'audit', events: 'a' }],
    ['append', { topic: 'alerts', events: [1] }],
    ['createWindow', { stream: 'orders', name: 'totals', agg: { n: 'sum(nothing)' } }],
    ['dropWindow', { stream: 'orders', name: 'other' }],
    ['load', null],
    ['explode', {}],
  ])
    assert.ok((await client.ask({ op: 'command', name, args, key: 'k' })).error, name);
  assert.deepEqual((await client.ask({ op: 'replay', key: 'k' })).result, []);
  assert.deepEqual((await client.ask({ op: 'read', stream: 'orders', window: 'totals' })).result.rows, []);

  client.socket.send(Buffer.alloc(5 * 2 ** 20));
  assert.equal((await client.closed).code, 1009);
  await assert.rejects((await server.connect()).topic('audit').append(['x'.repeat(5 * 2 ** 20)]), {
    code: 'LIMIT_EXCEEDED',
  });
});

test('a silent client is dropped, and past the limit on connections a new one is told', async (t) => {
  const server = await serve(t, { ...BASIC, limits: { connections: 3, silence: '2s' } });
  const open = async (text) => {
    const socket = connect(server.port, '127.0.0.1');
    await nextEvent(socket, 'connect');
    socket.write(text);
    return socket;
  };
  const deaf = await rawClient(t, server, '/ws', { autoPong: false });
  const silent = [
    await open(''),
    await open(
      `POST /streams/orders HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n${order('EU')}`,
    ),
  ];
  assert.equal((await server.request('/healthz')).status, 503);
  await Promise.all([
    deaf.closed,
    ...silent.map((socket) => within(buffer(socket), 'a silent socket to be closed')),
  ]);
  await eventually(
    () => server.request('/healthz'),
    ({ status }) => status === 200,
  );
  assert.equal((await server.stats('orders')).rowsIn, 0);
});

test('rows are dealt over the parts, and a reader that stalls is told so and dropped', async (t) => {
  const columns = { n: 'number', text: 'text' };
  const server = await serve(t, {
    streams: { s: { format: 'csv', columns, keepRows: 0 } },
    limits: { sendQueueBytes: 2 ** 20 },
  });
  const { stream } = await openStream(t, { format: 'vectro', columns, keepRows: 0 });
  const totals = await stream.windowAsync({ agg: { rows: 'count()', sum: 'sum(n)' } });
  for (const part of [0, 1])
    await stream.connect(part, { url: `ws://127.0.0.1:${server.port}/streams/s/rows?part=${part}&of=2` });
  const stalled = await rawClient(t, server, '/streams/s/rows');
  stalled.socket.pause();

  const body = lines(500, (i) => `${i},${String(i).padEnd(1000, 'x')}`);
  let posts = 0;
  for (; (await server.metric('slow_clients_total')) === 0; posts++) {
    await server.post('s', body);
    await until(stream, ({ rowsIn }) => rowsIn === 500 * (posts + 1));
  }
  assert.deepEqual(await totals.readAsync(), [{ rows: 500 * posts, sum: 124_750 * posts }]);
  assert.ok((await stream.statsAsync()).perWorker.every(({ rowsIn }) => rowsIn > 0));
  stalled.socket.resume();
  assert.deepEqual(await stalled.closed, {
    code: 1013,
    reason: 'LIMIT_EXCEEDED: this client is too slow for its send queue',
  });
});

test('requests and answers are as RFC 9110 and RFC 9112 have them', async (t) => {
  const server = await serve(t, { ...BASIC, origins: ['https://dash.example'] });
  const host = `127.0.0.1:${server.port}`;
  for (const [head, status] of [
    ['GET /healthz HTTP/1.0', 200],
    ['GET /healthz HTTP/1.1', 400],
    [`GET /healthz HTTP/1.1\r\nHost: ${host}\r\nHost: ${host}`, 400],
    [`GET http://${host}/streams/orders/windows/totals?limit=1 HTTP/1.1\r\nHost: evil.example`, 200],
    [`GET http://evil.example/healthz HTTP/1.1\r\nHost: ${host}`, 403],
  ])
    assert.equal(await statusOf(server, head), status, head);

  const { status, headers } = await server.request('/streams/orders', {
    method: 'OPTIONS',
    headers: { origin: 'https://dash.example' },
  });
  assert.deepEqual(
    [status, headers.get('content-length'), headers.get('access-control-expose-headers')],
    [204, null, 'Retry-After, Millrace-Window, Millrace-View'],
  );
  assert.equal(new Date(headers.get('date')).toUTCString(), headers.get('date'));
  const unchanged = await server.request('/', {
    headers: { 'if-none-match': (await server.request('/')).headers.get('etag') },
  });
  assert.deepEqual([unchanged.status, unchanged.headers.get('content-length')], [304, null]);
});

test('an Idempotency-Key goes by the rows, however they are packed', async (t) => {
  const server = await serve(t, BASIC);
  const rows = order('EU').repeat(100);
  const statuses = [];
  for (const body of [
    gzipSync(rows, { level: 1 }),
    gzipSync(rows, { level: 9 }),
    rows,
    gzipSync(order('US')),
  ])
    statuses.push((await server.post('orders', body, 'key')).status);
  assert.deepEqual([statuses, (await server.stats('orders')).rowsIn], [[200, 200, 200, 422], 100]);
});

test('at its memoryBytes the server refuses input, and still answers', async (t) => {
  const server = await serve(t, { ...BASIC, memoryBytes: 300_000 });
  const refused = await eventually(
    () => server.post('orders', order('EU').repeat(5000)),
    ({ status }) => status !== 200,
  );
  assert.deepEqual([refused.status, refused.body.error.code], [507, 'LIMIT_EXCEEDED']);
  assert.equal((await server.window('orders', 'totals'))[0].n, (await server.stats('orders')).rows);
});

test('SIGTERM stores what has been read, says goodbye, and exits 0', async (t) => {
  const server = await serve(t, withOrders({ sources: [{ listen: '127.0.0.1:0' }] }));
  const client = await rawClient(t, server);
  const sender = connect(await server.sourcePort('orders'), '127.0.0.1').on('error', () => {});
  t.after(() => sender.destroy());
  sender.write(`${order('EU')}{"region":"cut sh`);
  await server.until('orders', ({ unparsedBytes }) => unparsedBytes > 0);
  assert.equal(await server.stop(), 0);
  assert.equal((await client.closed).code, 1001);
  const { rowsIn, badLines } = await (await server.start()).stats('orders');
  assert.deepEqual([rowsIn, badLines], [1, 1]);
});
