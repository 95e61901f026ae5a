// A stream's rows on their way to brokers, webhooks and files.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { duckdbPath } from '../../tools/toolchain.mjs';
import { Kafka } from '../support/brokers/kafka.mjs';
import { Mosquitto } from '../support/brokers/mosquitto.mjs';
import { Nats } from '../support/brokers/nats.mjs';
import { firstOfEachId, startReceiver } from '../support/brokers/receiver.mjs';
import { lines } from '../support/engines.mjs';
import { Server, serve } from '../support/server.mjs';
import { eventually, runProgramSync } from '../support/waiting.mjs';

const rowOf = (n) => ({ n, name: `é"${n % 7}` });
const rowsOf = (first, end) => Array.from({ length: end - first }, (_, i) => rowOf(first + i));
const streamOf = (sinks, more) => ({
  format: 'ndjson',
  columns: { n: 'integer', name: 'text' },
  durable: true,
  keepRows: 0,
  sinks,
  ...more,
});
const configOf = (sinks, more) => ({ streams: { s: streamOf(sinks, more) } });
const drained = (server, stream = 's') =>
  server.until(stream, ({ sinks }) => sinks?.every((each) => each.heldRows === 0 && each.state === 'online'));
const parsed = (messages) => messages.map(({ id, body }) => ({ id, row: JSON.parse(body) }));

async function post(server, first, end) {
  const { body } = await server.post(
    's',
    lines(end - first, (i) => JSON.stringify(rowOf(first + i))),
  );
  assert.equal(body.rowsIn, end - first, JSON.stringify(body));
}

/** Each gives a sink, what can `stop()` and `start()` its far end, and what that has `received()`. */
const ENDS = {
  async JetStream(t) {
    const nats = await Nats.start(t);
    await nats.addStream('OUT', ['out']);
    return {
      sink: { url: `nats://${nats.hosts}/out?stream=OUT` },
      far: nats,
      received: async () => parsed(await nats.stored('OUT')),
    };
  },
  async Kafka(t) {
    const kafka = await Kafka.start(t);
    await kafka.addTopic('out', 1);
    return {
      sink: { url: `kafka://${kafka.hosts}/out` },
      far: kafka,
      received: async () => parsed(await kafka.stored('out')),
    };
  },
  async MQTT(t) {
    const mosquitto = await Mosquitto.start(t);
    const client = await mosquitto.connect({
      clientId: 'reader',
      clean: false,
      properties: { sessionExpiryInterval: 600 },
    });
    const messages = [];
    client.on('message', (_, body, { properties }) =>
      messages.push({ id: properties.userProperties['millrace-id'], body }),
    );
    await client.subscribeAsync('out', { qos: 1 });
    return {
      sink: { url: `mqtt://${mosquitto.hosts}/out` },
      far: mosquitto,
      received: () => parsed(messages),
    };
  },
  async 'a webhook'(t) {
    const receiver = await startReceiver(t);
    const far = {
      stop: () => Object.assign(receiver, { status: 503 }),
      start: () => Object.assign(receiver, { status: 200 }),
    };
    return { sink: { url: receiver.url }, far, received: () => receiver.posts.flatMap(({ body }) => body) };
  },
};

for (const [name, startEnd] of Object.entries(ENDS)) {
  test(`${name} that is down for a while, across a crash and checkpoints, then gets every row in order`, async (t) => {
    const { sink, far, received } = await startEnd(t);
    const server = await serve(t, configOf([sink]));
    const arrived = (count) =>
      eventually(
        async () => firstOfEachId(await received()),
        (all) => all.length >= count,
      );
    await post(server, 0, 100);
    await arrived(100);
    await far.stop();
    await post(server, 100, 3000);
    const { sinks } = await server.until(
      's',
      (stats) => stats.sinks[0].state === 'offline' && stats.sinks[0].heldRows >= 2900,
    );
    assert.equal(sinks[0].error.code, 'CONNECT_FAILED');
    await server.crashAndRestart();
    await post(server, 3000, 3500);
    assert.equal(await server.stop(), 0);
    await far.start();
    await server.start();
    await post(server, 3500, 3600);
    await drained(server);
    const all = await arrived(3600);
    assert.deepEqual(
      all.map(({ row }) => row),
      rowsOf(0, 3600),
    );
    assert.deepEqual(
      all.map(({ id }) => id),
      all.map((_, i) => all[0].id.replace(/-1$/, `-${i + 1}`)),
    );
  });
}

test('input waits once a sink holds its sinkBytes, and says why; a corrected address gets what was held', async (t) => {
  const receiver = await startReceiver(t);
  receiver.status = 404;
  const server = await serve(
    t,
    configOf([{ url: `${receiver.url}/s3cr3t?key=s3cr3t` }], { sinkBytes: 10_000 }),
  );
  await post(server, 0, 2000);
  const stats = await server.until(
    's',
    ({ sinks }) => sinks[0].heldRows === 2000 && sinks[0].state === 'offline',
  );
  const { status, body } = await server.post('s', '{"n":-1}');
  assert.equal(status, 507);
  assert.match(body.error.message, /sink 1 of the stream 's' has yet to take its sinkBytes of 10000/);
  assert.match((await server.request('/healthz')).body, /input waits for a sink in 's'/);
  assert.match(stats.sinks[0].error.message, /status 404/);
  assert.doesNotMatch(
    JSON.stringify(stats) + server.errors + (await server.request('/metrics')).body,
    /s3cr3t/,
  );

  await server.stop();
  assert.doesNotMatch(readFileSync(server.journal, 'latin1'), /s3cr3t/);
  receiver.status = 200;
  server.config.streams.s.sinks = [{ url: `${receiver.url}/right`, headers: { Authorization: 'Bearer x' } }];
  await server.start();
  await eventually(() => receiver.posts.flatMap((each) => each.body).length === 2000);
  await drained(server);
  await post(server, 2000, 2001);
  assert.equal(receiver.posts[0].headers.authorization, 'Bearer x');
});

test('to remove a sink costs nothing to one that has the same subject on another broker', async (t) => {
  const [gone, kept] = [await ENDS.JetStream(t), await ENDS.JetStream(t)];
  await kept.far.stop();
  const server = await serve(t, configOf([gone.sink, kept.sink]));
  await post(server, 0, 2);
  await eventually(async () => (await gone.received()).length === 2);
  await server.until('s', ({ sinks }) => sinks[0].heldRows === 0);
  await server.stop();
  await kept.far.start();
  server.config.streams.s.sinks = [kept.sink];
  await server.start();
  await post(server, 2, 3);
  const all = await eventually(kept.received, (messages) => messages.at(-1)?.row.n === 2);
  assert.deepEqual(
    all.map(({ row }) => row),
    rowsOf(0, 3),
  );
});

test('a sink that is added starts with the rows that come next, and one of a query gets its rows', async (t) => {
  const receiver = await startReceiver(t);
  const server = await serve(t, configOf([], { keepRows: 100 }));
  await post(server, 0, 10);
  await server.stop();
  server.config.streams.s.sinks = [{ url: `${receiver.url}/all` }];
  server.config.streams.odd = {
    sql: 'SELECT n FROM s WHERE n % 2 = 1 AND n > 9',
    durable: true,
    sinks: [{ url: `${receiver.url}/odd` }],
  };
  await server.start();
  await post(server, 10, 14);
  const sentTo = (path) =>
    receiver.posts.filter((each) => each.path === path).flatMap(({ body }) => body.map(({ row }) => row.n));
  await eventually(() => sentTo('/all').length + sentTo('/odd').length >= 6);
  assert.deepEqual(
    [sentTo('/all'), sentTo('/odd')],
    [
      [10, 11, 12, 13],
      [11, 13],
    ],
  );
});

test('a row that is too large for the broker is counted, and blocks none; a key keeps to one part', async (t) => {
  const nats = await Nats.start(t, { settings: 'max_payload: 4096' });
  await nats.addStream('OUT', ['out.*']);
  const server = await serve(
    t,
    configOf([{ url: `nats://${nats.hosts}/out.{part}?stream=OUT`, parts: 3, partBy: 'name' }]),
  );
  await server.post('s', JSON.stringify({ n: -1, name: 'x'.repeat(5000) }));
  await post(server, 0, 70);
  const stored = await eventually(
    () => nats.stored('OUT'),
    (all) => all.length === 70,
  );
  const { sinks, errors } = await drained(server);
  assert.equal(sinks[0].skipped, 1);
  assert.match(errors[0].message, /a row of 5018 bytes is more than the broker takes/);
  assert.equal(new Set(stored.map(({ subject, body }) => subject + JSON.parse(body).name)).size, 7);
  assert.ok(new Set(stored.map(({ subject }) => subject)).size > 1);
});

test('files roll by time, have each row once through crashes, and are read by DuckDB', async (t) => {
  const sinks = [
    { path: 'out', every: '1s' },
    { path: 'out', format: 'parquet', every: '1d' },
  ];
  const server = await serve(t, configOf(sinks));
  for (let round = 0; round < 2; round++) {
    await post(server, 100 * round, 100 * round + 50);
    await server.crashAndRestart();
    await post(server, 100 * round + 50, 100 * round + 100);
    await eventually(
      () => server.stats('s'),
      ({ sinks }) => sinks[0].heldRows === 0 && sinks[1].heldRows > 100 * round + 50,
    );
  }
  assert.equal(await server.stop(), 0);
  const names = readdirSync(server.path('out'));
  for (const name of names) assert.match(name, /^s-\d{8}T\d{6}Z-[0-9a-f]{16}-\d{12}\.(ndjson|parquet)$/);
  for (const format of ['ndjson', 'parquet']) {
    const text = runProgramSync(duckdbPath(), ['-json', '-c', `FROM '${server.path('out')}/*.${format}'`]);
    assert.deepEqual(JSON.parse(text), rowsOf(0, 200));
  }
});

test('a folder that cannot be made is shown at once', async (t) => {
  const server = await serve(t, configOf([{ path: 'millrace.json' }]));
  const { sinks } = await server.until('s', (stats) => stats.sinks?.[0].state === 'offline');
  assert.match(sinks[0].error.message, /cannot make the folder/);
});

test('mistakes in a sink stop the start', async (t) => {
  const mistakes = [
    [configOf([{ url: 'http://127.0.0.1/a' }], { durable: false }), /its stream must be durable/],
    [configOf([{ url: 'ftp://127.0.0.1/a' }]), /sink 1: a sink needs a 'path', or a 'url'/],
    [configOf([{ url: 'nats://127.0.0.1/a.*' }]), /can have no wildcard/],
    [configOf([{ url: 'nats://127.0.0.1/a.{part}', parts: 2 }]), /needs all of 'parts', 'partBy'/],
    [configOf([{ url: 'kafka://127.0.0.1/a', partBy: 'nme' }]), /'partBy' must be a column.*'name'/],
    [
      configOf([{ url: 'nats://127.0.0.1/a.b' }], { sources: [{ url: 'nats://127.0.0.1/a.*' }] }),
      /go round for ever/,
    ],
    [configOf([{ path: 'out', format: 'csv' }]), /'format'.*'ndjson'/],
    [configOf([{ path: 'out' }, { path: 'out' }]), /'out' is a sink twice/],
  ];
  for (const [config, message] of mistakes)
    assert.match((await new Server(t, config).refusal()).errors, message);
});
