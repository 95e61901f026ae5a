// A server behind each broker, and a cluster. The brokers share the machine with it.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startMember, untilShared } from '../tests/support/brokers/cluster.mjs';
import { Kafka } from '../tests/support/brokers/kafka.mjs';
import { Mosquitto, mosquittoTool } from '../tests/support/brokers/mosquitto.mjs';
import { Nats } from '../tests/support/brokers/nats.mjs';
import { faultyProxy } from '../tests/support/proxy.mjs';
import { Server } from '../tests/support/server.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { answerOf, assertAgree, median, race, share, timed } from './measure.mjs';

const FEED = FEEDS['orders, JSON lines'];
const POLL_MS = 5;
const PARTS = 8;

const ordersOf = (rows) => Buffer.from(generate(FEED, rows)).toString().trimEnd().split('\n');
const perSecond = (count, ms) => `${Math.round(count / ms).toLocaleString('en')},000`;

function expectedOf(lines) {
  const orders = lines.map((line) => JSON.parse(line));
  return answerOf(
    orders.map(({ region }) => region),
    orders.map(({ price }) => price),
  );
}

function configOf(source, more) {
  const agg = { n: 'count()', sum: 'sum(price)' };
  const windows = {
    live: { by: 'region', every: '1s', last: '60s', agg },
    total: { by: { key: 'region' }, agg },
  };
  const orders = {
    format: 'ndjson',
    columns: FEED.columns,
    keepRows: 0,
    durable: true,
    sources: [source],
    windows,
    ...more,
  };
  return { streams: { orders } };
}

/** Gives `work` what tests have as their `t`. */
async function withCleanup(work) {
  const cleanups = [];
  try {
    return await work({ after: (cleanup) => cleanups.unshift(cleanup) });
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

async function untilRead(server, rows) {
  while ((await server.stats('orders')).rowsIn < rows) await sleep(POLL_MS);
}

/** A contender: a new durable server, from its start until it has stored them all. */
const reading = (url, rows) => () =>
  withCleanup(async (t) => {
    const server = new Server(t, configOf({ url }));
    const { ms } = await timed(async () => untilRead(await server.start(), rows));
    return { ms, answer: await server.window('orders', 'total') };
  });

/** It speaks just enough of NATS to be sent them, and looks only for what it must answer. */
async function discardFromNats(port, { stream, last, subscribed }) {
  const socket = connect(port, '127.0.0.1').setNoDelay();
  socket.write(
    `CONNECT {"verbose":false,"headers":true}\r\nSUB ${stream ? 'inbox' : 'orders'} 1\r\nPING\r\n`,
  );
  if (stream) {
    const config = {
      deliver_subject: 'inbox',
      ack_policy: 'none',
      flow_control: true,
      idle_heartbeat: 1e9,
      mem_storage: true,
    };
    const body = JSON.stringify({ stream_name: stream, config });
    socket.write(`PUB $JS.API.CONSUMER.CREATE.${stream} reply ${body.length}\r\n${body}\r\n`);
  }
  let tail = '';
  for await (const bytes of socket) {
    const text = tail + bytes.latin1Slice();
    subscribed?.();
    for (const [, subject] of text.matchAll(/ (\$JS\.FC\.\S+) /g)) socket.write(`PUB ${subject} 0\r\n\r\n`);
    if (text.includes(last)) return;
    tail = text.slice(-last.length);
  }
  assert.fail('the connection was closed');
}

async function publishRaw(port, bytes) {
  const socket = connect(port, '127.0.0.1');
  socket.write('CONNECT {"verbose":false}\r\n');
  await once(socket.end(bytes).resume(), 'close');
}

const asPublications = (lines, subjectOf) =>
  Buffer.from(
    lines.map((line, i) => `PUB ${subjectOf(i)} ${Buffer.byteLength(line)}\r\n${line}\r\n`).join(''),
  );

/** A stream takes them without acknowledging, in runs short enough for it not to drop any. */
async function fill(nats, stream, lines, subjectOf) {
  const run = 20_000;
  const stored = async () => (await nats.manager.streams.info(stream)).state.messages;
  const before = await stored();
  for (let first = 0; first < lines.length; first += run) {
    await publishRaw(
      nats.port,
      asPublications(lines.slice(first, first + run), (i) => subjectOf(first + i)),
    );
    while ((await stored()) < before + Math.min(first + run, lines.length)) await sleep(POLL_MS);
  }
}

const discarding = (work) => async () => ({ ms: (await timed(work)).ms, answer: null });

async function runTool(name, args, input) {
  const child = spawn(mosquittoTool(name), args, { stdio: ['pipe', 'ignore', 'inherit'] });
  child.stdin.end(input);
  assert.deepEqual(await once(child, 'close'), [0, null]);
}

/** Each gives the two contenders for those messages. */
const BROKERS = {
  async JetStream(t, messages) {
    const nats = await Nats.start(t);
    await nats.addStream('ORDERS', ['orders']);
    await fill(nats, 'ORDERS', messages, () => 'orders');
    return [
      reading(`nats://${nats.hosts}/orders?stream=ORDERS`, messages.length),
      discarding(() => discardFromNats(nats.port, { stream: 'ORDERS', last: messages.at(-1) })),
    ];
  },
  async NATS(t, messages) {
    const nats = await Nats.start(t, { settings: 'max_pending: 1GB' });
    const bytes = asPublications(messages, () => 'orders');
    const live = () =>
      withCleanup(async (own) => {
        const server = await new Server(own, configOf({ url: `nats://${nats.hosts}/orders` })).start();
        await server.until('orders', ({ sources }) => sources[0].state === 'online');
        const { ms } = await timed(() =>
          Promise.all([publishRaw(nats.port, bytes), untilRead(server, messages.length)]),
        );
        return { ms, answer: await server.window('orders', 'total') };
      });
    const discard = async () => {
      const { promise, resolve } = Promise.withResolvers();
      const discarded = discardFromNats(nats.port, { last: messages.at(-1), subscribed: resolve });
      await promise.then(() => nats.client.flush());
      return discarding(() => Promise.all([publishRaw(nats.port, bytes), discarded]))();
    };
    return [live, discard];
  },
  async Kafka(t, messages) {
    const kafka = await Kafka.start(t);
    // The mock keeps 5 MB of each.
    await kafka.addTopic('orders', Math.ceil(messages.join().length / 3e6));
    for (let first = 0; first < messages.length; first += 20_000)
      await kafka.store(messages.slice(first, first + 20_000).map((body) => ['orders', body]));
    return [
      reading(`kafka://${kafka.hosts}/orders`, messages.length),
      discarding(() => kafka.discard('orders')),
    ];
  },
  async MQTT(t, messages) {
    const mosquitto = await Mosquitto.start(t);
    const queue = () => mosquitto.store(messages.map((body) => ['orders', body]));
    const queued = () =>
      withCleanup(async (own) => {
        const server = await new Server(
          own,
          configOf({ url: `mqtt://${mosquitto.hosts}/orders?client=millrace` }),
        ).start();
        await server.until('orders', ({ sources }) => sources[0].state === 'online');
        await server.stop();
        await queue();
        const { ms } = await timed(async () => untilRead(await server.start(), messages.length));
        const answer = await server.window('orders', 'total');
        await server.stop();
        await runTool('mosquitto_sub', [...asClient('millrace'), '-E']);
        return { ms, answer };
      });
    const asClient = (id) => [
      '-h',
      '127.0.0.1',
      '-p',
      `${mosquitto.port}`,
      '-V',
      '5',
      '-i',
      id,
      '-t',
      'orders',
      '-q',
      '1',
    ];
    const discard = async () => {
      const lasting = [...asClient('peer'), '-c', '-D', 'connect', 'receive-maximum', '65535'];
      await runTool('mosquitto_sub', [...lasting, '-E']);
      await queue();
      const outcome = await discarding(() =>
        runTool('mosquitto_sub', [...lasting, '-C', `${messages.length}`]),
      )();
      await runTool('mosquitto_sub', [...asClient('peer'), '-E']);
      return outcome;
    };
    return [queued, discard];
  },
};

const MESSAGES = { JetStream: 500_000, NATS: 1_000_000, Kafka: 1_000_000, MQTT: 50_000 };

export async function* brokers() {
  yield ['Broker', 'Messages a second', 'A client that discards them', 'Ratio'];
  for (const [name, prepare] of Object.entries(BROKERS)) {
    const lines = ordersOf(MESSAGES[name]);
    const judge = { ms: 0, answer: expectedOf(lines) };
    const [, ours, theirs] = await withCleanup(async (t) => race(() => judge, ...(await prepare(t, lines))));
    yield [name, perSecond(lines.length, ours), perSecond(lines.length, theirs), share(theirs / ours)];
  }
}

/** Microseconds of the processor so far, over all its threads. */
function processorTime(server) {
  const fields = readFileSync(`/proc/${server.running.child.pid}/stat`, 'latin1').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10_000;
}

/** One run: rows come at a steady pace, while a window is read once a second. */
async function costOfCluster(t, servers, lines) {
  const perSecondOfRun = 50_000;
  const nats = await Nats.start(t);
  await nats.addStream('ORDERS', ['orders.*']);
  const proxies = { input: await faultyProxy(t, nats.port), cluster: await faultyProxy(t, nats.port) };
  const hostOf = (name) => new URL(proxies[name].url).host;
  const config = configOf({ url: `nats://${hostOf('input')}/orders.{part}?stream=ORDERS`, parts: PARTS });
  const defaults = { lease: undefined, checkpointEvery: undefined };
  const members = await Promise.all(
    Array.from({ length: servers }, () => startMember(t, config, hostOf('cluster'), defaults)),
  );
  await untilShared(members[0], servers, PARTS);

  const meters = () => [
    members.reduce((sum, each) => sum + processorTime(each), 0),
    proxies.input.bytes,
    proxies.cluster.bytes,
  ];
  const before = meters();
  for (let first = 0; first < lines.length; first += perSecondOfRun) {
    const second = sleep(1000);
    await fill(nats, 'ORDERS', lines.slice(first, first + perSecondOfRun), (i) => `orders.${i % PARTS}`);
    await members[(first / perSecondOfRun) % servers].window('orders', 'live');
    await second;
  }
  await untilRead(members[0], lines.length);
  const spent = meters().map((now, i) => (now - before[i]) / lines.length);
  assertAgree(await members[0].window('orders', 'total'), expectedOf(lines));
  return spent;
}

export async function* cluster() {
  yield ['Servers', 'Processor for a row', 'Against one', 'Bytes of input', 'Bytes between servers'];
  const lines = ordersOf(500_000);
  const runs = new Map([1, 2, 4].map((servers) => [servers, []]));
  for (let round = 0; round < 3; round++) {
    for (const [servers, costs] of runs)
      costs.push(await withCleanup((t) => costOfCluster(t, servers, lines)));
  }
  const middle = (servers, meter) => median(runs.get(servers).map((costs) => costs[meter]));
  for (const servers of runs.keys()) {
    const time = middle(servers, 0);
    yield [
      servers,
      `${time.toFixed(2)} µs`,
      share(time / middle(1, 0)),
      middle(servers, 1).toFixed(0),
      middle(servers, 2).toFixed(2),
    ];
  }
}
