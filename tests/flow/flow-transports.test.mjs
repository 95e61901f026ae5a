import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { describe, test } from 'node:test';
import { createNodeStreamHostServices } from 'millrace/node';
import { createStreamHostServices, SplitEngine } from '../../dist/index.js';
import { fakeHost } from '../support/hosts.mjs';
import { closedPort, httpFeed, scratchFolder, tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { nextEvent, within } from '../support/waiting.mjs';

const PERMISSION = { code: 'ASYNC_STREAM_PERMISSION' };
const BYTE_LIMIT = { code: 'ASYNC_STREAM_BYTE_LIMIT' };

async function hostFor(t, places, options) {
  return (
    await fakeHost(t, {
      grants: ['net', 'files'],
      services: createNodeStreamHostServices(places),
      ...options,
    })
  ).host;
}

describe('authority', () => {
  test('needs the grant on every scope, a true from authorize, and the service', async (t) => {
    const fetch = t.mock.fn(async () => new Response('hello'));
    const services = createStreamHostServices({ fetch });
    const url = 'http://127.0.0.1:9/';
    const asked = [];
    const authorize = ({ kind, reference, context }) =>
      asked.push([kind, reference, context.phase]) && (reference === url || 1);
    const { host } = await fakeHost(t, { grants: ['net', 'files'], services, authorize });

    assert.throws(
      () =>
        host
          .scope({ grants: ['files'] })
          .scope({ grants: ['net'] })
          .httpStream(url),
      { ...PERMISSION, message: /'net'/ },
    );
    assert.deepEqual(await host.scope().httpStream(url).collect(), ['hello']);
    assert.deepEqual(asked, [
      ['http', url, 'build'],
      ['http', url, 'open'],
    ]);
    assert.deepEqual(
      { ...fetch.mock.calls[0].arguments[1], signal: 0 },
      { signal: 0, redirect: 'manual', credentials: 'omit' },
    );
    assert.throws(() => host.httpStream(`${url}other`), { ...PERMISSION, message: /authorize/ });
    assert.throws(() => host.fileStream(url), { ...PERMISSION, message: /openFile/ });
    assert.throws(() => host.httpStream('file:///a'), { code: 'BAD_OPTION' });

    const built = host.httpStream(url);
    host.revoke('net');
    await assert.rejects(built.first(), PERMISSION);
    assert.equal(fetch.mock.callCount(), 1);
  });

  test('the default host has none', async (t) => {
    const { host } = await fakeHost(t);
    for (const open of [
      () => host.httpStream('http://127.0.0.1:9/'),
      () => host.webSocketStream('ws://127.0.0.1:9/'),
      () => host.fileStream('a'),
    ])
      assert.throws(open, PERMISSION);
  });

  test('a host owns its engine, and governs each attempt of connect', async (t) => {
    const port = await tcpFeed(t, (_, socket) => socket.once('data', () => socket.resetAndDestroy()));
    const url = await httpFeed(t, (_, _request, response) =>
      response.writeHead(302, { location: '/elsewhere' }).end(),
    );
    const { host } = await fakeHost(t, {
      grants: ['net'],
      authorize: ({ reference }) => [`127.0.0.1:${port}`, url].includes(reference),
    });
    const stream = await new SplitEngine({ host, workers: 1 }).streamAsync({
      format: 'csv',
      columns: { n: 'number' },
    });
    await assert.rejects(stream.connect(0, { path: 'a.csv' }), PERMISSION);
    await assert.rejects(stream.connect(0, { port: await closedPort() }), PERMISSION);
    await assert.rejects(stream.connect(0, { url }), { code: 'CONNECT_FAILED', message: /redirect/ });
    const connection = await stream.connect(0, { port });
    host.revoke('net');
    await connection.send('drop me');
    await assert.rejects(connection.done, PERMISSION);
    await host.close();
    await assert.rejects(stream.countAsync(), { code: 'CLOSED' });
  });
});

describe('HTTP', () => {
  async function serve(t, handler, options) {
    const url = await httpFeed(t, (_, request, response) => handler(response, request));
    return (await hostFor(t, { origins: [url] }, options)).httpStream(url);
  }

  test('a character may be cut in two', async (t) => {
    let finish;
    const flow = await serve(t, (response) => {
      response.write(Buffer.from('5€').subarray(0, 2));
      finish = () => response.end(Buffer.from('5€\nb').subarray(2));
    });
    const cut = flow.map((text) => {
      if (text === '5') finish();
      return text;
    });
    assert.deepEqual(await cut.lines().collect(), ['5€', 'b']);
  });

  test('text that is not UTF-8, or ends inside a character, is refused', async (t) => {
    for (const bytes of [
      [0x61, 0xff, 0x61],
      [0x61, 0xe2, 0x82],
    ])
      await assert.rejects((await serve(t, (response) => response.end(Buffer.from(bytes)))).collect(), {
        code: 'BAD_INPUT',
        message: /UTF-8/,
      });
  });

  test('a redirect is not followed, and a failing status has its body cancelled', async (t) => {
    for (const [status, message] of [
      [302, /302, a redirect/],
      [503, /503/],
    ]) {
      const closes = [];
      const flow = await serve(t, (response) => {
        closes.push(nextEvent(response, 'close'));
        response.writeHead(status, { location: '/next' }).write('never ends');
      });
      await assert.rejects(flow.collect(), { code: 'ASYNC_STREAM_HTTP', message });
      assert.equal((await Promise.all(closes)).length, 1);
    }
  });

  test('reads are cut to size, and the total has a limit', async (t) => {
    const limits = { chunkBytes: 10, streamBytes: 99 };
    const chunks = await (await serve(t, (response) => response.end('€'.repeat(33)), { limits })).collect();
    assert.ok(chunks.join('') === '€'.repeat(33) && chunks.every((chunk) => Buffer.byteLength(chunk) <= 10));
    await assert.rejects(
      (await serve(t, (response) => response.write('a'.repeat(100)), { limits })).collect(),
      BYTE_LIMIT,
    );
  });

  test('a body that arrives after cancellation is cancelled too', async (t) => {
    const [asked, closed] = [Promise.withResolvers(), Promise.withResolvers()];
    const url = await httpFeed(t, (_, _request, response) =>
      asked.resolve(response.on('close', closed.resolve)),
    );
    const deaf = createStreamHostServices({ fetch: (address) => fetch(address) });
    const flow = (await hostFor(t, {}, { services: deaf })).httpStream(url);
    const running = flow.forEach(assert.fail);
    const response = await within(asked.promise, 'the request');
    await Promise.all([flow.close(), running]);
    response.write('late');
    await within(closed.promise, 'the response to close');
    assert.equal(response.writableEnded, false);
  });

  test('an origin that is not listed is not asked', async (t) => {
    const url = await httpFeed(t, assert.fail);
    await assert.rejects(
      (await hostFor(t, { origins: [`http://127.0.0.1:${await closedPort()}`] })).httpStream(url).first(),
      PERMISSION,
    );
  });
});

test("closing does not wait for one of Node's streams that has nothing to give", async (t) => {
  const idle = new PassThrough();
  const services = createStreamHostServices({ openFile: () => idle });
  const flow = (await hostFor(t, {}, { services })).fileStream('feed');
  const first = Promise.withResolvers();
  const running = flow.forEach(first.resolve);
  idle.write('a');
  assert.equal(await within(first.promise, 'the first item'), 'a');
  await new Promise(setImmediate);
  await Promise.all([flow.close(), running]);
  assert.equal(idle.destroyed, true);
});

test('a file must really be under a root', async (t) => {
  const folder = scratchFolder(t);
  const [root, sibling] = ['data', 'data-private'].map((name) => join(folder, name));
  for (const each of [root, sibling]) {
    mkdirSync(each);
    writeFileSync(join(each, 'a.txt'), `\ufeff${'é\n'.repeat(50_000)}`);
  }
  symlinkSync(join(sibling, 'a.txt'), join(root, 'out'));
  symlinkSync(join(root, 'a.txt'), join(root, 'in'));
  const host = await hostFor(t, { roots: [root] });
  assert.equal(
    await host
      .fileStream(join(root, 'in'))
      .lines()
      .filter((line) => line === 'é')
      .count(),
    50_000,
  );
  assert.equal(await host.fileStream(join(root, 'a.txt')).lines().first(), 'é');
  for (const path of [
    join(root, 'out'),
    `${root}/../data-private/a.txt`,
    join(sibling, 'a.txt'),
    join(sibling, 'absent'),
  ])
    await assert.rejects(host.fileStream(path).first(), PERMISSION);
  await assert.rejects(host.fileStream(join(root, 'absent')).first(), {
    code: 'CONNECT_FAILED',
    message: /ENOENT/,
  });
  await assert.rejects(host.fileStream(root).first(), {
    code: 'CONNECT_FAILED',
    message: /not a plain file/,
  });
});

describe('a WebSocket', () => {
  async function serve(t, messages, code, options) {
    const closed = Promise.withResolvers();
    const url = await webSocketFeed(t, (_, socket) => {
      socket.on('close', closed.resolve);
      for (const message of messages) socket.send(message);
      if (code) socket.close(code);
    });
    return {
      flow: (await hostFor(t, { origins: [url] }, options)).webSocketStream(url),
      closed: () => within(closed.promise, 'the socket to close'),
    };
  }

  test('gives a string a message, and is closed with its flow', async (t) => {
    assert.deepEqual(await (await serve(t, ['a', Buffer.from('é'), ''], 1000)).flow.collect(), [
      'a',
      'é',
      '',
    ]);
    const { flow, closed } = await serve(t, ['a']);
    assert.deepEqual([await flow.first(), await closed()], ['a', 1000]);
  });

  test('fails by name', async (t) => {
    const limits = { chunkBytes: 4, streamBytes: 7 };
    for (const [messages, code, error] of [
      [[], 1011, { code: 'ASYNC_STREAM_WEBSOCKET', message: /1011/ }],
      [['€é'], 0, { ...BYTE_LIMIT, message: /chunkBytes/ }],
      [['abcd', 'abcd'], 0, { ...BYTE_LIMIT, message: /streamBytes/ }],
      [[Buffer.of(0xff)], 0, { code: 'BAD_INPUT' }],
    ]) {
      await assert.rejects((await serve(t, messages, code, { limits })).flow.collect(), error);
    }
    const url = `ws://127.0.0.1:${await closedPort()}`;
    const host = await hostFor(t, { origins: [url] });
    await assert.rejects(host.webSocketStream(url).first(), {
      code: 'ASYNC_STREAM_WEBSOCKET',
      message: /ECONNREFUSED/,
    });
    const opening = host.webSocketStream(url);
    await Promise.all([opening.forEach(assert.fail), opening.close()]);
  });

  test('asks for array buffers, and refuses a Blob', async (t) => {
    const socket = Object.assign(new EventTarget(), { close: t.mock.fn() });
    const host = await hostFor(t, {}, { services: { createWebSocket: () => socket } });
    const reading = host.webSocketStream('ws://127.0.0.1:9/').first();
    socket.dispatchEvent(new MessageEvent('message', { data: new Blob(['a']) }));
    await assert.rejects(reading, { code: 'ASYNC_STREAM_WEBSOCKET', message: /Blob/ });
    assert.deepEqual([socket.binaryType, socket.close.mock.callCount()], ['arraybuffer', 1]);
  });
});
