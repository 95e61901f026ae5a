// A page on `millrace serve`.

import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { ORDERS, order, Seen, serve } from '../tests/support/server.mjs';
import { webSocketFeed } from '../tests/support/servers.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

/** A blank page of another origin, which the server allows. */
async function pageBeside(t, orders) {
  const site = await serveFolders({ '/dist/': join(root, 'dist'), '/': join(root, 'e2e', 'blank') });
  t.after(site.close);
  const server = await serve(
    t,
    { origins: [site.url], streams: { orders } },
    { env: { MILLRACE_TOKEN: 'write', MILLRACE_READ_TOKEN: 'read' } },
  );
  return { server, page: await openPage(t, site.url) };
}

test("a page's workers read a TCP feed through the rows route", async (t) => {
  const { server, page } = await pageBeside(t, { ...ORDERS, sources: [{ listen: '127.0.0.1:0' }] });
  await page.evaluate(
    async ({ port, columns, totals }) => {
      const { SplitEngine } = await import('/dist/index.js');
      const engine = new SplitEngine({ workers: 2 });
      globalThis.stream = await engine.streamAsync({ format: 'vectro', columns });
      globalThis.totals = await stream.windowAsync(totals);
      for (const part of [0, 1])
        await stream.connect(part, {
          url: `ws://127.0.0.1:${port}/streams/orders/rows?part=${part}&of=2`,
          token: 'read',
        });
    },
    { port: server.port, columns: ORDERS.columns, totals: ORDERS.windows.totals },
  );
  connect(await server.sourcePort('orders'), '127.0.0.1').end(
    (order('EU', 0.5) + order('é', 2)).repeat(100_000),
  );

  const rows = await page.evaluate(() =>
    totals.watch().find((groups) => groups[1]?.n === 100_000 && groups[0].n === 100_000),
  );
  assert.deepEqual(rows, [
    { region: 'EU', n: 100_000, revenue: 50_000 },
    { region: 'é', n: 100_000, revenue: 200_000 },
  ]);
  const { perWorker } = await page.evaluate(() => stream.flushAsync());
  assert.ok(perWorker.every(({ rowsIn }) => rowsIn > 0));
});

test("a page's watched window recovers from a restart, and a refused token is final", async (t) => {
  const { server, page } = await pageBeside(t, ORDERS);
  const refusal = await page.evaluate(async (url) => {
    const { connectServer } = await import('/dist/index.js');
    const client = await connectServer(url, { token: 'write' });
    globalThis.states = [];
    client.subscribe(({ state }) => states.push(state));
    globalThis.orders = client.stream('orders');
    orders
      .window('totals')
      .watch()
      .forEach((rows) => {
        globalThis.n = rows[0]?.n;
      })
      .catch(() => {});
    return connectServer(url, { token: 'wrong', retryFirstAttempt: true }).catch(({ message }) => message);
  }, server.url);
  assert.match(refusal, /status 401/);

  await page.evaluate((line) => orders.push(line), order('EU'));
  await page.waitForFunction(() => globalThis.n === 1);
  await server.crashAndRestart();
  await server.post('orders', order('EU'));
  await page.waitForFunction(() => globalThis.n === 2);
  assert.equal(await page.evaluate(() => orders.countAsync()), 2);
  assert.deepEqual((await page.evaluate(() => states)).slice(0, 2), ['online', 'offline']);
});

test('a client that is closed while it writes leaves its tab alive', async (t) => {
  const { server, page } = await pageBeside(t, ORDERS);
  const states = await page.evaluate(async (url) => {
    const { connectServer } = await import('/dist/index.js');
    const states = [];
    for (let round = 0; round < 8; round++) {
      const client = await connectServer(url, { token: 'write' });
      for (let asked = 0; asked < 20; asked++)
        client
          .stream('orders')
          .countAsync()
          .catch(() => {});
      await client.close();
      states.push(client.state);
    }
    return states;
  }, server.url);
  assert.deepEqual(states, Array(8).fill('closed'));
});

test('so does one whose server dies while it writes', async (t) => {
  const { server, page } = await pageBeside(t, ORDERS);
  await page.evaluate(async (url) => {
    const { connectServer } = await import('/dist/index.js');
    const client = await connectServer(url, { token: 'write' });
    const ask = () =>
      client
        .stream('orders')
        .countAsync()
        .then((count) => Object.assign(globalThis, { count }))
        .then(ask);
    for (let asker = 0; asker < 16; asker++) void ask();
  }, server.url);
  for (let rows = 1; rows <= 4; rows++) {
    await server.crashAndRestart();
    await server.post('orders', order('EU'));
    await page.waitForFunction((count) => globalThis.count === count, rows);
  }
});

test("a worker's socket that is closed while it writes sends all that it was given, and then a clean close", async (t) => {
  const ends = new Seen();
  const url = await webSocketFeed(t, (_, socket) => {
    const sizes = [];
    socket.on('message', (message) => sizes.push(message.length));
    socket.on('close', (code) => ends.add({ code, sizes }));
  });
  const { page } = await pageBeside(t, ORDERS);
  const sizes = [1, 3_000_000, 2, 3_000_000, 3];
  await page.evaluate(
    async ({ url, sizes }) => {
      const { SplitEngine } = await import('/dist/index.js');
      const stream = await new SplitEngine({ workers: 1 }).streamAsync({ format: 'ndjson' });
      const connection = await stream.connect(0, { url, send: sizes.map((size) => 'x'.repeat(size)) });
      await connection.close();
    },
    { url, sizes },
  );
  assert.deepEqual(await ends.until(Boolean), { code: 1000, sizes });
});
