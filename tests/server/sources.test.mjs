// Each kind of source, against mocks on loopback.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, truncateSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { WebSocketServer } from 'ws';
import { Emitter } from '../../dist/index.js';
import { lines } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { ORDERS, order, Seen, Server, serve } from '../support/server.mjs';
import { httpFeed, tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { eventually, nextEvent, write } from '../support/waiting.mjs';

const reading = (sources, more) => ({ streams: { orders: { ...ORDERS, sources, ...more } } });

async function regions(server, rows) {
  await server.until('orders', ({ rowsIn }) => rowsIn >= rows);
  return Object.fromEntries((await server.window('orders', 'totals')).map(({ region, n }) => [region, n]));
}

test('each sender to a listening source is an input of its own, cut anywhere', async (t) => {
  const server = await serve(t, reading([{ listen: '127.0.0.1:0' }], { format: 'csv' }));
  const port = await server.sourcePort('orders');
  const random = new Random(1);
  const texts = [
    `region,price,ts\n${lines(500, (i) => `a,1,${i}`)}`,
    `ts;region;price\r\n${lines(500, (i) => `${i};é;0,5`)}`.trim(),
  ];
  await Promise.all(
    texts.map(async (text) => {
      const socket = connect(port, '127.0.0.1').setNoDelay();
      for (const piece of random.cut(Buffer.from(text), 90)) await write(socket, piece);
      socket.end();
    }),
  );
  await server.until('orders', ({ rowsIn }) => rowsIn >= 1000);
  assert.deepEqual(await server.window('orders', 'totals'), [
    { region: 'a', n: 500, revenue: 500 },
    { region: 'é', n: 500, revenue: 250 },
  ]);
});

test('a TCP source reconnects after a reset and after a clean end, and says its piece each time', async (t) => {
  const heard = new Seen();
  const port = await tcpFeed(t, async (number, socket) => {
    heard.add(String((await once(socket, 'data'))[0]));
    if (number === 1) socket.resetAndDestroy();
    else if (number === 2) socket.end(order('second').trim());
    else socket.write(order('third'));
  });
  const server = await serve(t, reading([{ port, send: 'subscribe\n' }]));
  assert.deepEqual(await regions(server, 2), { second: 1, third: 1 });
  assert.deepEqual(heard.items, Array(3).fill('subscribe\n'));
  const { sources, errors } = await server.stats('orders');
  assert.deepEqual(sources, [
    { source: `tcp://127.0.0.1:${port}`, state: 'online', attempt: 3, error: null },
  ]);
  assert.equal(errors[0].code, 'CONNECT_FAILED');
});

for (const [transport, format] of [
  ['tcp', 'vectro'],
  ['ws', 'arrow'],
]) {
  test(`an Emitter's ${format} over ${transport}`, async (t) => {
    const emitter = await Emitter.listen({ port: 0, columns: ORDERS.columns, format, transport });
    const source = transport === 'tcp' ? { port: emitter.port } : { url: `ws://127.0.0.1:${emitter.port}` };
    const server = await serve(t, reading([source], { format }));
    for (const region of ['a', 'b', 'a'])
      await emitter.write({ ts: [1, 2], price: [1, 2], region: [region, 'c'] });
    await emitter.close();
    assert.deepEqual(await regions(server, 6), { a: 2, b: 1, c: 3 });
  });
}

test('a WebSocket source retries a failed first attempt and a silence, and gives up on a refusal', async (t) => {
  const statuses = [503, 0, 0, 404];
  const heard = new Seen();
  const url = await webSocketFeed(
    t,
    (number, socket, request) => {
      assert.match(request.headers['user-agent'], /^millrace\//);
      assert.equal(socket.protocol, 'feed.v2');
      socket.send(order(`text ${number}`).trim());
      socket.send(Buffer.from(order('binary') + order('binary').trim()));
      socket.on('message', (message) => {
        heard.add(String(message));
        if (number === 2 && String(message) === 'ping') socket.close(1000);
      });
    },
    (request) => (request.status ??= statuses.shift()),
  );
  const source = {
    url: `${url}?key=secret`,
    protocols: 'feed.v2',
    send: [{ op: 'sub' }],
    ping: { every: 50, message: 'ping' },
    staleAfter: 1000,
  };
  const server = await serve(t, reading([source]));
  const stats = await server.until('orders', ({ sources }) => sources[0].state === 'error');
  assert.deepEqual(await regions(server, 6), { 'text 1': 1, 'text 2': 1, binary: 4 });
  assert.deepEqual(
    stats.errors.map(({ message }) => message.replace(`${url}: `, '')),
    ['it answered with status 503', 'nothing arrived for 1000 ms', 'it answered with status 404'],
  );
  assert.equal(heard.items.filter((message) => message === '{"op":"sub"}').length, 2);
  assert.doesNotMatch(server.errors + JSON.stringify(stats), /secret/);
});

test('HTTP: a gzip body behind a redirect, and events that resume by their id', async (t) => {
  const requests = [];
  const elsewhere = await httpFeed(t, (_, request, response) => {
    requests.push(['elsewhere', request.headers.authorization]);
    response.end(gzipSync(order('body').repeat(20_000)));
  });
  const url = await httpFeed(t, (_, request, response) => {
    if (request.url === '/moved') {
      requests.push(['moved', request.headers.authorization]);
      return response.writeHead(302, { location: elsewhere }).end();
    }
    const last = request.headers['last-event-id'];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (last) response.write(`data: ${order(`after ${last}`)}\n`);
    else response.end(`: hello\nid: 7\ndata: ${order('event')}\n`);
  });
  const moved = { url: `${url}moved`, headers: { authorization: 'Bearer feed' }, reconnect: false };
  const server = await serve(t, reading([moved, { url }]));
  assert.deepEqual(await regions(server, 20_002), { body: 20_000, event: 1, 'after 7': 1 });
  assert.deepEqual(requests, [
    ['moved', 'Bearer feed'],
    ['elsewhere', undefined],
  ]);
});

test('TLS: a certificate must be trusted and for that host, and a bad one is final', async (t) => {
  const server = new Server(t, {});
  const [key, cert] = [server.path('key.pem'), server.path('cert.pem')];
  const subject = ['-subj', '/CN=feed', '-addext', 'subjectAltName=DNS:localhost'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject],
    { stdio: 'ignore' },
  );
  const feed = createHttpsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
    response.write(order('https')),
  );
  const sockets = new WebSocketServer({ server: feed }).on('connection', (socket) =>
    socket.on('error', () => {}).send(order('wss')),
  );
  t.after(() => sockets.close(feed.close().closeAllConnections()));
  await nextEvent(feed.listen(0, '127.0.0.1'), 'listening');
  const hosts = ['https://localhost', 'wss://localhost', 'https://127.0.0.1', 'wss://127.0.0.1'];
  Object.assign(server.config, reading(hosts.map((host) => ({ url: `${host}:${feed.address().port}/` }))));
  const settled = async () => {
    const { sources } = await server.until('orders', (stats) =>
      stats.sources.every(({ state }) => state !== 'connecting'),
    );
    return sources.map(({ state, error }) =>
      error ? `${state}: ${/accepted: (.*);/.exec(error.message)?.[1]}` : state,
    );
  };

  await server.start();
  for (const outcome of await settled()) assert.match(outcome, /^error: (self-signed|IP address mismatch)/);
  await server.stop();
  server.env = { SSL_CERT_FILE: cert };
  await server.start();
  assert.deepEqual(await settled(), [
    'online',
    'online',
    'error: IP address mismatch',
    'error: IP address mismatch',
  ]);
  assert.deepEqual(await regions(server, 2), { https: 1, wss: 1 });
});

test('a file is read once, and after a restart only what is new in it', async (t) => {
  const server = new Server(t, reading([{ path: 'a.ndjson' }, { path: 'b.gz' }, { path: 'missing' }]));
  server.write('a.ndjson', order('a').repeat(3));
  server.write('b.gz', gzipSync(order('b').repeat(2)));
  const readAll = async () => {
    const { sources } = await server.until('orders', (stats) =>
      stats.sources.every(({ state }) => /closed|error/.test(state)),
    );
    assert.match(sources[2].error.message, /No such file/);
    return regions(server, 0);
  };
  await server.start();
  assert.deepEqual(await readAll(), { a: 3, b: 2 });
  await server.crashAndRestart();
  assert.deepEqual(await readAll(), { a: 3, b: 2 });
  appendFileSync(server.path('b.gz'), gzipSync(order('more')));
  server.write('a.ndjson', order('other').repeat(9));
  await server.crashAndRestart();
  assert.deepEqual(await readAll(), { a: 3, b: 2, more: 1, other: 9 });
});

test('a followed CSV keeps its header, decimal mark and half a line through a crash', async (t) => {
  const server = new Server(t, reading([{ path: 'orders.csv', follow: true }], { format: 'csv' }));
  const path = server.path('orders.csv');
  server.write('orders.csv.1', 'region;price;ts\nolder;1;1\n');
  await server.start();
  await server.until('orders', ({ sources }) => sources[0].state === 'offline');
  appendFileSync(path, 'region;price;ts\na;1,5;1\n"b\nc";1,');
  await regions(server, 1);
  await server.stop('SIGKILL');
  appendFileSync(path, '250;2\n');
  renameSync(path, `${path}-20261225`);
  appendFileSync(path, 'headless;2;3\n');
  await server.start();
  await regions(server, 3);
  await server.stop('SIGKILL');
  appendFileSync(path, 'headless;4;4\n');
  await server.start();
  await regions(server, 4);
  assert.deepEqual(await server.window('orders', 'totals'), [
    { region: 'a', n: 1, revenue: 1.5 },
    { region: 'b\nc', n: 1, revenue: 1.25 },
    { region: 'headless', n: 2, revenue: 6 },
  ]);
});

for (const follow of [false, true]) {
  test(`rows appended to a CSV that was read to its end go by its header, follow ${follow}`, async (t) => {
    const config = (source) => reading([{ path: 'orders.csv', ...source }], { format: 'csv' });
    const server = new Server(t, config({}));
    server.write('orders.csv', 'price,ts,region\n1,1,a');
    await server.start();
    await regions(server, 1);
    await server.stop();
    appendFileSync(server.path('orders.csv'), '\n2,2,b\n');
    Object.assign(server.config, config({ follow }));
    await server.start();
    await regions(server, 2);
    assert.deepEqual(await server.window('orders', 'totals'), [
      { region: 'a', n: 1, revenue: 1 },
      { region: 'b', n: 1, revenue: 2 },
    ]);
  });
}

test('a followed file is known by its content: copied, rewritten in place, or truncated', async (t) => {
  const server = new Server(t, reading([{ path: 'app.log', follow: true }]));
  const path = server.path('app.log');
  const whileDown = async (change, rows) => {
    await server.stop('SIGKILL');
    change();
    await server.start();
    return regions(server, rows);
  };
  server.write('app.log', order('first').repeat(2));
  await regions(await server.start(), 2);

  const restore = () => {
    copyFileSync(path, server.path('backup'));
    rmSync(path);
    renameSync(server.path('backup'), path);
    appendFileSync(path, order('copied'));
  };
  assert.deepEqual(await whileDown(restore, 3), { first: 2, copied: 1 });
  assert.deepEqual(await whileDown(() => server.write('app.log', order('other').repeat(5)), 8), {
    first: 2,
    copied: 1,
    other: 5,
  });
  assert.match((await server.stats('orders')).errors[0].message, /truncated or removed/);
  truncateSync(path);
  appendFileSync(path, order('last'));
  assert.equal((await regions(server, 9)).last, 1);
});

test('a file is not read again when its source is spelt another way, or followed, or no longer', async (t) => {
  const server = new Server(t, {});
  const path = server.path('app.log');
  const sources = [
    { path: 'app.log' },
    { path: './app.log', follow: true },
    { path, follow: true },
    { path },
  ];
  for (const [index, source] of sources.entries()) {
    appendFileSync(path, order(`line ${index}`));
    Object.assign(server.config, reading([source]));
    await server.start();
    await eventually(
      () => regions(server, 0),
      (counts) => counts[`line ${index}`],
    );
    assert.deepEqual(Object.values(await regions(server, 0)), Array(index + 1).fill(1));
    await server.stop();
  }
});

test('a log that was empty is found by its inode, and rotated files by their content when they have new ones', async (t) => {
  const server = new Server(t, reading([{ path: 'logs/app.log', follow: true }]));
  const path = server.path('logs/app.log');
  server.write('logs/app.log', '');
  await server.start();
  await server.until('orders', ({ sources }) => sources[0].state === 'online');
  await server.stop();
  appendFileSync(path, order('renamed'));
  renameSync(path, `${path}.old`);
  appendFileSync(path, order('a'));
  await regions(await server.start(), 2);
  renameSync(path, `${path}.1`);
  appendFileSync(path, order('b'));
  await regions(server, 3);

  await server.stop();
  renameSync(server.path('logs'), server.path('before'));
  execFileSync('cp', ['-a', server.path('before'), server.path('logs')]);
  renameSync(path, `${path}.2`);
  appendFileSync(path, order('c'));
  await server.start();
  assert.deepEqual(
    await eventually(
      () => regions(server, 4),
      ({ c }) => c,
    ),
    { renamed: 1, a: 1, b: 1, c: 1 },
  );
});
