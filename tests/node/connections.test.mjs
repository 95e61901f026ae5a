import assert from 'node:assert/strict';
import { once } from 'node:events';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { SplitEngine } from '../../dist/index.js';
import { lines, openStream, until } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { closedPort, httpFeed, scratchFolder, tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { eventually, within } from '../support/waiting.mjs';

const NUMBERS = { format: 'ndjson', columns: { n: 'number' } };
const numbers = (count) => lines(count, (n) => `{"n":${n}}`);

function states(connection) {
  const seen = [];
  connection.subscribe(({ state }) => seen.push(state));
  return seen;
}

const reaches = (connection, wanted) =>
  within(
    new Promise((resolve) => connection.subscribe(({ state }) => state === wanted && resolve())),
    `the state '${wanted}'`,
    () => connection.state,
  );

describe('transports', { concurrency: true }, () => {
  test('TCP is cut anywhere, and FIN ends it cleanly with its last line', async (t) => {
    const port = await tcpFeed(t, async (_, socket) => {
      const [greeting] = await once(socket, 'data');
      for (const piece of new Random(2).cut(Buffer.from(numbers(100_000)), 9000)) socket.write(piece);
      socket.end(greeting);
    });
    const { stream } = await openStream(t, NUMBERS);
    const connections = await Promise.all(
      [0, 1].map((worker) => stream.connect(worker, { port, send: { n: 1 } })),
    );
    await Promise.all(connections.map(({ done }) => done));
    assert.deepEqual(await stream.aggAsync({ n: 'count()', sum: 'sum(n)' }), {
      n: 200_002,
      sum: 9_999_900_002,
    });
    const stats = await stream.statsAsync();
    assert.deepEqual(
      [stats.bytesIn, stats.unparsedBytes, stats.errors, connections[0].state],
      [2 * (numbers(100_000).length + 7), 0, [], 'closed'],
    );
  });

  for (const [format, messages] of [
    ['ndjson', ['{"n":1}', Buffer.from('{"n":2}\n{"n":3}\n'), '{"n":', '{"n":4}']],
    ['json', ['[{"n":1},\n{"n":2}]', '{"n":3}', '[{"n":[', '{"n":4}']],
    ['csv', ['n\n1', '2\n3\n', '"5', '"4"']],
  ]) {
    test(`a WebSocket message's end ends its last ${format} record`, async (t) => {
      const url = await webSocketFeed(t, (_, socket) => {
        for (const message of messages) socket.send(message);
        socket.close(1000);
      });
      const { stream } = await openStream(t, { ...NUMBERS, format });
      await (await stream.connect(1, { url })).done;
      assert.deepEqual([await stream.sumAsync('n'), (await stream.statsAsync()).badLines], [10, 1]);
    });
  }

  test('a WebSocket offers its protocols and token, sends, pings, and reports what matched nothing', async (t) => {
    let offered;
    const url = await webSocketFeed(t, (_, socket, request) => {
      offered = request.headers['sec-websocket-protocol'];
      socket.on('message', (message) => socket.send(`${message}` === 'ping' ? '{"pong":1}' : message));
    });
    const { stream } = await openStream(t, { ...NUMBERS, where: '!isMissing(n)' });
    const connection = await stream.connect(0, {
      url,
      protocols: 'v2',
      token: 'a b',
      send: ['{"n":1}'],
      ping: { every: 5, message: 'ping' },
    });
    assert.equal(offered, 'v2,millrace.token.YSBi');
    const unmatched = new Promise((resolve) => connection.onUnmatched(resolve));
    assert.equal(await within(unmatched, 'an unmatched record'), '{"pong":1}');
    await connection.send({ n: 2 });
    await until(stream, ({ rows }) => rows === 2);
    await Promise.all([connection.close(), connection.close(), connection.done]);
    await assert.rejects(connection.send('x'), { code: 'CLOSED' });
  });

  test('unmatched records reach the listener at a bounded rate', async (t) => {
    const url = await webSocketFeed(t, (_, socket) =>
      socket.on('message', () => {
        socket.send(lines(5000, () => '{"beat":1}'));
        socket.close(1000);
      }),
    );
    const { stream } = await openStream(t, NUMBERS);
    const connection = await stream.connect(0, { url });
    let heard = 0;
    connection.onUnmatched(() => heard++);
    await connection.send('go');
    await connection.done;
    assert.deepEqual([heard, (await stream.statsAsync()).unmatched], [16, 5000]);
  });

  test('an HTTP body is read with its headers, plain or gzip', async (t) => {
    const url = await httpFeed(t, (count, request, response) => {
      const body = `${numbers(1000)}{"n":${request.headers['x-n']}}`;
      response.end(count === 1 ? body : gzipSync(body));
    });
    const { stream } = await openStream(t, NUMBERS);
    for (const worker of [0, 1])
      await (await stream.connect(worker, { url, headers: { 'X-N': '500' } })).done;
    assert.equal(await stream.sumAsync('n'), 1_000_000);
  });

  test('a file is read plain or gzip, and a cut-off one says so', async (t) => {
    const path = join(scratchFolder(t), 'feed');
    const { stream } = await openStream(t, NUMBERS);
    const zipped = gzipSync(numbers(50_000));
    for (const bytes of [numbers(50_000), zipped, Buffer.concat([zipped, zipped]), '']) {
      writeFileSync(path, bytes);
      await (await stream.connect(0, { path })).done;
    }
    assert.equal(await stream.countAsync(), 200_000);
    writeFileSync(path, zipped.subarray(0, -100));
    await assert.rejects((await stream.connect(0, { path })).done, {
      code: 'BAD_INPUT',
      message: /cut short/,
    });
  });

  test('a followed file survives truncation and rotation', async (t) => {
    const path = join(scratchFolder(t), 'log');
    const { stream } = await openStream(t, { format: 'csv', columns: { v: 'text' } });
    const hasRows = (count) => until(stream, ({ rows }) => rows >= count);
    writeFileSync(path, 'old1\nold2\n');
    const connection = await stream.connect(0, { path, follow: true });
    await hasRows(2);
    writeFileSync(path, 's1\n');
    await hasRows(3);
    writeFileSync(path, 'longer than before\n');
    await hasRows(4);
    renameSync(path, `${path}.1`);
    appendFileSync(`${path}.1`, 'straggler');
    writeFileSync(path, 'new\n');
    await hasRows(6);
    await connection.close();
    assert.deepEqual((await stream.toColumnsAsync()).v, [
      'old1',
      'old2',
      's1',
      'longer than before',
      'straggler',
      'new',
    ]);
  });

  test('a first attempt that fails is CONNECT_FAILED, and shows no secret', async (t) => {
    const { stream } = await openStream(t, NUMBERS);
    const port = await closedPort();
    const missing = await httpFeed(t, (_, _request, response) => response.writeHead(404).end());
    for (const [target, message] of [
      [{ port }, /ECONNREFUSED/],
      [{ url: `ws://127.0.0.1:${port}/?token=secret` }, /ECONNREFUSED/],
      [{ url: `http://user:secret@127.0.0.1:${port}/` }, /ECONNREFUSED/],
      [{ url: `${missing}?token=secret` }, /status 404/],
      [{ path: join(scratchFolder(t), 'absent') }, /no such file/],
      [() => Promise.reject(new Error('no token')), /target function failed: no token/],
    ]) {
      await assert.rejects(stream.connect(0, target), { code: 'CONNECT_FAILED', message });
    }
    assert.doesNotMatch(JSON.stringify((await stream.statsAsync()).errors), /secret/);
  });

  test('input that cannot be read ends only its own connection', async (t) => {
    const port = await tcpFeed(t, (count, socket) => socket.end(count === 1 ? 'm\n1\n' : 'n\n2\n'));
    const { stream } = await openStream(t, { ...NUMBERS, format: 'csv', header: true });
    await assert.rejects((await stream.connect(0, { port, reconnect: true })).done, {
      code: 'BAD_INPUT',
      message: /no column 'n'/,
    });
    await (await stream.connect(0, { port })).done;
    assert.equal(await stream.sumAsync('n'), 2);
  });

  test('a fast sender is slowed rather than buffered', async (t) => {
    const chunk = Buffer.from(lines(20_000, () => '{"n":"slow"}'));
    const port = await tcpFeed(t, async (_, socket) => {
      for (let sent = 0; sent < 150; sent++) if (!socket.write(chunk)) await once(socket, 'drain');
      socket.end();
    });
    const { stream } = await openStream(t, { ...NUMBERS, keepRows: 0 });
    const connection = await stream.connect(0, { port });
    await eventually(
      () => stream.statsAsync(),
      ({ unparsedBytes }) => {
        assert.ok(unparsedBytes < 4.25 * 2 ** 20);
        return connection.state !== 'online';
      },
    );
    assert.equal((await stream.statsAsync()).rowsIn, 3_000_000);
  });
});

describe('totals stay right', { concurrency: true }, () => {
  // In the shape of Coinbase's market_trades channel: a snapshot of recent trades, then updates.
  test('through a drop, a silence, replayed snapshots and an expired token', async (t) => {
    const trade = (id) => ({
      trade_id: `${id}`,
      product_id: id % 2 ? 'BTC-USD' : 'ETH-USD',
      price: `${id}.25`,
      size: '2',
      side: 'BUY',
      time: new Date(id * 1000).toISOString(),
    });
    const batch = (type, from, to) =>
      JSON.stringify({
        channel: 'market_trades',
        sequence_num: to,
        events: [{ type, trades: Array.from({ length: to - from }, (_, i) => trade(from + i)) }],
      });
    let token = 'first';
    const url = await webSocketFeed(
      t,
      async (count, socket) => {
        await once(socket, 'message');
        socket.send('{"channel":"subscriptions","events":[{"subscriptions":{}}]}');
        socket.send(batch('snapshot', Math.max(0, count * 100 - 150), count * 100 - 90));
        socket.send(batch('update', count * 100 - 90, count * 100), () => {
          if (count === 1) socket.terminate();
          if (count === 3) token = 'second';
          if (count >= 3) socket.close(count === 3 ? 4001 : 1000);
        });
      },
      (request) => !request.url.endsWith(token) && 401,
    );
    const { stream } = await openStream(t, {
      format: 'ndjson',
      rows: 'events[].trades[]',
      columns: {
        trade_id: 'category',
        product_id: 'category',
        price: 'number',
        size: 'number',
        time: 'date',
      },
      dedup: { key: ['product_id', 'trade_id'], last: 1000 },
      timeColumn: 'time',
    });
    const window = await stream.windowAsync({ agg: { n: 'count()', value: 'sum(price * size)' } });
    const asked = [];
    const connection = await stream.connect(0, async (context) => {
      asked.push(context);
      return {
        url: `${url}?${token}`,
        send: [{ type: 'subscribe' }],
        staleAfter: context.attempt === 2 ? '1s' : undefined,
      };
    });
    const seen = states(connection);
    await connection.done;

    assert.deepEqual(await window.readAsync(), [{ n: 400, value: 399 * 400 + 200 }]);
    assert.deepEqual(
      asked,
      [null, 99_000, 199_000, 299_000].map((newestTime, index) => ({ attempt: index + 1, newestTime })),
    );
    assert.deepEqual(seen, [
      'online',
      ...Array(3).fill(['offline', 'connecting', 'online']).flat(),
      'closed',
    ]);
    const { duplicates, unmatched, errors } = await stream.statsAsync();
    assert.deepEqual([duplicates, unmatched], [150, 4]);
    assert.match(errors.map(({ message }) => message).join(), /1006.*nothing arrived.*4001/);
  });

  // In the shape of Wikimedia's recentchange stream.
  test('when an event stream ends or is cut, by resuming from its last id', async (t) => {
    const event = (id) =>
      `event: message\nid: [{"offset":${id}}]\ndata: {"meta":{"domain":"é.example"},"length":{"new":${id}}}\n\n`;
    const url = await httpFeed(t, (count, request, response) => {
      if (count === 4) return response.writeHead(204).end();
      const from = JSON.parse(request.headers['last-event-id'] ?? '[{"offset":0}]')[0].offset + 1;
      response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
      response.end(
        `:ok\n\n${lines(10, (i) => event(from + i))}${count === 2 ? event(from + 10).slice(0, -1) : ''}`,
      );
    });
    const { stream } = await openStream(t, {
      format: 'ndjson',
      columns: { 'meta.domain': 'category', 'length.new': 'number' },
    });
    await (await stream.connect(0, { url })).done;
    assert.deepEqual(
      [await stream.countAsync(), await stream.sumAsync('length.new'), (await stream.statsAsync()).badLines],
      [30, 465, 1],
    );
  });

  // In the shape of Caddy's access log.
  test('when a log is cut in the middle of a line', async (t) => {
    const line = (i) =>
      JSON.stringify({
        level: 'info',
        ts: 1646861401.5 + i,
        logger: 'http.log.access',
        request: { uri: '/', headers: { Accept: ['*/*'] } },
        duration: 0.25,
        status: i % 4 ? 200 : 502,
      });
    const { stream } = await openStream(t, {
      format: 'ndjson',
      columns: { ts: { type: 'date', unit: 's' }, status: 'number', duration: 'number' },
    });
    const port = await tcpFeed(t, async (count, socket) => {
      if (count === 2) return socket.end(lines(40, line));
      socket.write(lines(40, line) + line(40).slice(0, -2));
      await until(stream, ({ rows, unparsedBytes }) => rows === 40 && unparsedBytes > 0);
      socket.resetAndDestroy();
    });
    await (await stream.connect(0, { port })).done;
    assert.deepEqual(
      await stream.aggAsync({ failed: 'count(status >= 500)', time: 'sum(duration)', first: 'min(ts)' }),
      { failed: 20, time: 20, first: 1646861401500 },
    );
    assert.match((await stream.statsAsync()).samples[0].reason, /cut short/);
  });

  test('when a CSV feed resumes without its header', async (t) => {
    const url = await webSocketFeed(t, (count, socket) => {
      socket.send(['b,a\n1,2', '10,20', 'a,b\n200,100'][count - 1]);
      socket.close(count < 3 ? 1001 : 1000);
    });
    const { stream } = await openStream(t, { format: 'csv', columns: { a: 'number', b: 'number' } });
    await (await stream.connect(0, { url })).done;
    assert.deepEqual(await stream.aggAsync({ a: 'sum(a)', b: 'sum(b)' }), { a: 222, b: 111 });
  });

  test('a refusal that retrying cannot mend is final', async (t) => {
    let expired = false;
    const url = await webSocketFeed(
      t,
      (_, socket) => {
        expired = true;
        socket.close(1000);
      },
      () => expired && 401,
    );
    const { stream } = await openStream(t, NUMBERS);
    const connection = await stream.connect(0, { url, reconnect: true });
    await assert.rejects(connection.done, { code: 'CONNECT_FAILED', message: /401/ });
    assert.equal(connection.state, 'error');
  });

  test("a dead worker's download is not asked for again, since it would repeat its rows", async (t) => {
    const url = await httpFeed(t, (_, __, response) => response.write(numbers(10)));
    const { stream, engine } = await openStream(t, NUMBERS);
    const connection = await stream.connect(1, { url });
    assert.equal(connection.readsFromStart, true);
    await engine.workers[1].terminate();
    await assert.rejects(within(connection.done, 'its end'), { code: 'WORKER_DIED' });
  });

  test("a dead worker's socket is opened again", async (t) => {
    const url = await webSocketFeed(t, (count, socket) =>
      socket.on('message', () => socket.send(numbers(10 * count))),
    );
    const { stream, engine } = await openStream(t, NUMBERS);
    const connection = await stream.connect(1, { url, send: 'go' });
    await until(stream, ({ rows }) => rows === 10);
    await Promise.all([engine.workers[1].terminate(), reaches(connection, 'offline')]);
    const { lostRows } = await until(stream, ({ rows }) => rows === 20);
    assert.deepEqual([lostRows, connection.state], [10, 'online']);
    await stream.close();
    assert.equal(connection.state, 'closed');
  });
});

test('a stream takes a connection over, with all that it has had, until that is too much', async (t) => {
  const engine = new SplitEngine({ workers: 2 });
  t.after(() => engine.close());
  const sockets = [];
  const url = await webSocketFeed(t, (_, socket) => sockets.push(socket));
  const [first, second, third] = await Promise.all(
    [{ name: 'first' }, { rows: 'data[]' }, {}].map((options) => engine.streamAsync(options)),
  );
  let opening = '';
  const onOpening = (text) => {
    opening += text;
  };
  const connection = await first.connect({ url }, { onOpening });
  const message = (v) => JSON.stringify({ data: [{ v }, { v }] });
  sockets[0].send(message(1));
  await eventually(() => opening);
  assert.equal(opening, `${message(1)}\n`);

  for (let v = 2; v <= 1000; v++) sockets[0].send(message(v));
  assert.equal(await second.takeOver(connection), true);
  assert.deepEqual([...engine.streams.keys()], ['first']);
  await first.close();
  assert.deepEqual([engine.streams.size, connection.state], [0, 'online']);
  sockets[0].send(JSON.stringify({ data: [{ v: 0, long: 'x'.repeat(9 << 20) }] }));
  await eventually(async () => (await second.statsAsync()).rows === 2001);
  assert.deepEqual(await second.aggAsync({ sum: 'sum(v)' }), { sum: 1000 * 1001 });
  assert.deepEqual(
    [await third.takeOver(connection), opening.replaceAll('\n', '').length, sockets.length],
    [false, 64 * 1024, 1],
  );
  await second.close();
  assert.equal(connection.state, 'closed');
});
