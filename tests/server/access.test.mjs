// Who may send to a source that listens, and what the read token is shown.

import assert from 'node:assert/strict';
import { connect } from 'node:net';
import { test } from 'node:test';
import { rawClient } from '../support/raw-client.mjs';
import { ORDERS, order, Server, serve } from '../support/server.mjs';
import { eventually, within, write } from '../support/waiting.mjs';

const env = { MILLRACE_TOKEN: 'write-secret', MILLRACE_READ_TOKEN: 'read-secret' };
const listening = (source) => ({ streams: { orders: { ...ORDERS, sources: [source] } } });

/** Sends the parts one by one, and waits for the server to close. */
async function send(port, ...parts) {
  const socket = connect(port, '127.0.0.1').setNoDelay().resume();
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  for (const part of parts) await write(socket, part);
  socket.end();
  await within(closed, 'the server to close a sender');
}

const regions = async (server) => (await server.window('orders', 'totals')).map(({ region }) => region);

test('a source that listens refuses HTTP, however it is cut, and takes what only starts like it', async (t) => {
  const server = await serve(t, listening({ listen: '127.0.0.1:0' }), { env });
  const port = await server.sourcePort('orders');
  const answer = await fetch(`http://127.0.0.1:${port}/`, {
    method: 'POST',
    body: `\n${order('page')}`,
  }).then(
    ({ status }) => status,
    () => 403,
  );
  assert.equal(answer, 403);
  await send(port, 'PO', 'ST / HT', `TP/1.1\r\nHost: x\r\n\r\n${order('cut')}`);
  await send(port, `POST /${'x'.repeat(40_000)} HTTP/1.1\r\n\r\n${order('long')}`);
  await send(port, `POST /orders was slow\n${order('EU')}`);
  await send(port, `${env.MILLRACE_TOKEN}\n${order('US')}`);
  const { badLines, errors } = await server.until(
    'orders',
    (now) => now.rowsIn >= 2 && now.errors.length >= 3,
  );
  assert.deepEqual([await regions(server), badLines], [['EU', 'US'], 1]);
  assert.deepEqual(
    errors.map(({ code }) => code),
    Array(3).fill('FORBIDDEN'),
  );
});

test('beyond loopback, a sender starts with the token, unless the source is open', async (t) => {
  const { status, errors } = await new Server(t, listening({ listen: '0.0.0.0:0' })).refusal();
  assert.equal(status, 2);
  assert.match(errors, /not loopback, set MILLRACE_TOKEN .* "open": true/);

  const guarded = await serve(t, listening({ listen: '0.0.0.0:0' }), { env });
  const port = await guarded.sourcePort('orders');
  await send(port, order('none').repeat(2));
  await send(port, `${env.MILLRACE_READ_TOKEN}\n${order('reader')}`);
  await send(port, 'write-', `secret\r\n${order('EU')}`);
  const { badLines } = await guarded.until('orders', (now) => now.rowsIn > 0 && now.errors.length === 2);
  assert.deepEqual([await regions(guarded), badLines], [['EU'], 0]);

  const open = await serve(t, listening({ listen: '0.0.0.0:0', open: true }), { env });
  await send(await open.sourcePort('orders'), order('anyone'));
  await open.until('orders', ({ rowsIn }) => rowsIn === 1);
});

test('idle senders leave descriptors for clients and the journal', async (t) => {
  const wrapper = ['sh', '-c', 'ulimit -n 256 && exec "$@"', 'sh'];
  const server = await serve(t, { ...listening({ listen: '127.0.0.1:0' }), workers: 2 }, { wrapper });
  const port = await server.sourcePort('orders');
  let turnedAway = 0;
  const senders = Array.from({ length: 300 }, () =>
    connect(port, '127.0.0.1')
      .on('error', () => {})
      .on('close', () => turnedAway++)
      .resume(),
  );
  t.after(() => senders.map((sender) => sender.destroy()));
  await eventually(() => turnedAway >= 300 - 192);
  assert.equal((await server.request('/healthz')).body, 'ok\n');
  assert.equal((await server.post('orders', order('EU'))).status, 200);
  assert.match((await server.stats('orders')).errors[0].message, /turned away, near the limit of 256/);
});

test('the read token is shown no raw input and no path, by any route', async (t) => {
  const sources = [{ path: 'private-name.log', follow: true }, { path: 'private-missing.log' }];
  const server = await serve(t, { streams: { orders: { ...ORDERS, sources } }, roots: ['.'] }, { env });
  const input = `${'{"password":"private-word",\n'.repeat(5)}${order('EU')}`;
  server.write('private-name.log', input);
  server.write('private-load.ndjson', input);
  const load = { stream: 'orders', paths: ['private-load.ndjson'] };
  await (await server.connect()).command('load', load, { id: 'load' });
  await server.until('orders', ({ rowsIn, errors }) => rowsIn === 2 && errors.length > 0);

  async function everythingShownTo(token) {
    const headers = { authorization: `Bearer ${token}` };
    const client = await rawClient(t, server, '/ws', { headers });
    await client.ask({ op: 'progress', key: 'load' });
    const answers = [
      await client.first(({ item }) => item?.type === 'done'),
      await client.ask({ op: 'replay', key: 'load' }),
      await client.ask({ op: 'stats', stream: 'orders' }),
      await client.ask({ op: 'status' }),
      (await server.request('/metrics', { headers })).body,
      (await server.request('/streams', { headers })).body,
    ];
    return answers.map((answer) => JSON.stringify(answer));
  }
  for (const shown of await everythingShownTo(env.MILLRACE_TOKEN)) assert.match(shown, /private-/);
  const redacted = await everythingShownTo(env.MILLRACE_READ_TOKEN);
  for (const shown of redacted) assert.doesNotMatch(shown, /private-|password/);
  const { rowsIn, badLines, samples, sources: states } = JSON.parse(redacted.at(-1)).orders;
  assert.deepEqual([rowsIn, badLines, samples.length, states[0].state], [2, 10, 10, 'online']);
});
