// `millrace serve`, fed over loopback. The sender and the clients share the machine with it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { Server } from '../tests/support/server.mjs';
import { FEEDS, generate, generateFrames } from './feeds.mjs';
import { mebibytes, race, rate, share, timed } from './measure.mjs';

const { columns, rows: ROWS } = FEEDS['orders, JSON lines'];
const WATCHERS = 200;
const POST_BYTES = 2 ** 20;
const POSTERS = 4;

const percent = (share) => `${Math.round(100 * share)}%`;

/** Runs `work` with a server that keeps a million orders, a sliding window and a total. */
async function withServer({ server: settings, ...options }, work) {
  const cleanups = [];
  const agg = { n: 'count()', sum: 'sum(price)' };
  const windows = {
    live: { by: 'region', every: '1s', last: '60s', agg: { ...agg, top: 'max(price)' } },
    total: { by: { key: 'region' }, agg },
  };
  const orders = { columns, keepRows: 1_000_000, sources: [{ listen: '127.0.0.1:0' }], windows, ...options };
  const server = new Server(
    { after: (cleanup) => cleanups.push(cleanup) },
    { streams: { orders }, ...settings },
  );
  try {
    return await work(await server.start());
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

async function overTcp(server, bytes, repeats) {
  const { rowsIn } = await server.stats('orders');
  const socket = connect(await server.sourcePort('orders'), '127.0.0.1');
  for (let i = 0; i < repeats; i++) await new Promise((sent) => socket.write(bytes, sent));
  await once(socket.end().resume(), 'close');
  while ((await server.stats('orders')).rowsIn < rowsIn + repeats * ROWS) await sleep(1);
}

const byFetch = (url, body) => fetch(url, { method: 'POST', body }).then((response) => response.json());

async function byHttp(url, body) {
  const [response] = await once(request(url, { method: 'POST' }).end(body), 'response');
  return readJson(response);
}

async function inPosts(server, bytes, post) {
  let next = 0;
  const poster = async () => {
    while (next < bytes.length) {
      const start = next;
      next = bytes.indexOf('\n', start + POST_BYTES) + 1 || bytes.length;
      const counts = await post(`${server.url}/streams/orders`, bytes.subarray(start, next));
      assert.equal(counts.badLines, 0);
    }
  };
  await Promise.all(Array.from({ length: POSTERS }, poster));
}

/** A contender: from the first byte until the last row can be read, on a new server. */
const ingest = (options, send, attend) => () =>
  withServer(options, async (server) => {
    const check = await attend?.(server);
    const { ms } = await timed(() => send(server));
    await check?.();
    return { ms, answer: await server.window('orders', 'total') };
  });

export async function* durable() {
  yield ['Input', 'Not durable', 'Durable', 'Share'];
  const json = generate(FEEDS['orders, JSON lines']);
  const csv = generate(FEEDS['orders, CSV']);
  const frames = await generateFrames('vectro', 65_536);
  for (const [name, format, repeats, send] of [
    ['JSON lines over TCP', 'ndjson', 2, (server) => overTcp(server, json, 2)],
    ['CSV over TCP', 'csv', 2, (server) => overTcp(server, csv, 2)],
    ['Frames over TCP', 'vectro', 3, (server) => overTcp(server, frames, 3)],
    ['JSON lines, four POSTs of 1 MiB at a time', 'ndjson', 1, (server) => inPosts(server, json, byFetch)],
  ]) {
    const [plain, kept] = await race(ingest({ format }, send), ingest({ format, durable: true }, send));
    yield [name, rate(repeats * ROWS, plain), rate(repeats * ROWS, kept), percent(plain / kept)];
  }
}

export async function* posts() {
  yield ['Sent by', 'Over TCP', 'In POSTs of 1 MiB', 'Share'];
  const json = generate(FEEDS['orders, JSON lines']);
  for (const [name, post] of Object.entries({ 'node:http': byHttp, fetch: byFetch })) {
    const [tcp, posted] = await race(
      ingest({ format: 'ndjson' }, (server) => overTcp(server, json, 1)),
      ingest({ format: 'ndjson' }, (server) => inPosts(server, json, post)),
    );
    yield [name, rate(ROWS, tcp), rate(ROWS, posted), share(tcp / posted)];
  }
}

const COSTLY = { p50: 'p50(price)', p99: 'p99(price)', spread: 'stddev(price)', top: 'max(price)' };

/** Each has 50,000 groups in slices of a minute. */
const COSTLY_WORK = {
  'A window': {
    windows: {
      total: { by: { key: 'region' }, agg: { n: 'count()', sum: 'sum(price)' } },
      costly: { by: 'cust', timeColumn: 'ts', every: '1m', last: '5m', agg: COSTLY },
    },
  },
  'A view': {
    server: {
      views: {
        costly: `SELECT cust, approx_quantile(price, 0.5), approx_quantile(price, 0.99), stddev(price), max(price)
                 FROM recent(orders, ts, INTERVAL 5 MINUTES, INTERVAL 1 MINUTE) GROUP BY cust`,
      },
    },
  },
};

export async function* servedThreads() {
  yield ['With', 'One worker', 'Two', 'Gain'];
  const json = generate(FEEDS['orders, JSON lines']);
  for (const [name, work] of Object.entries(COSTLY_WORK)) {
    const on = (workers) =>
      ingest({ format: 'ndjson', ...work, server: { ...work.server, workers } }, (server) =>
        overTcp(server, json, 1),
      );
    const [one, two] = await race(on(1), on(2));
    yield [name, rate(ROWS, one), rate(ROWS, two), share(one / two)];
  }
}

/** Each watcher counts its frames. One more reads every row, and stops reading at once. */
async function attendWatchers(server) {
  const open = async (path) => {
    const socket = new WebSocket(`ws://127.0.0.1:${server.port}${path}`);
    await once(socket, 'open');
    return socket.on('error', () => {});
  };
  const watchers = [];
  for (let i = 0; i < WATCHERS; i++) {
    const watcher = { socket: await open('/ws'), frames: 0 };
    watcher.socket.on('message', (message) => {
      watcher.frames += message.includes('"frame"');
    });
    watcher.socket.send(JSON.stringify({ id: 1, op: 'watch', stream: 'orders', window: 'live' }));
    watchers.push(watcher);
  }
  const stalled = await open('/streams/orders/rows');
  stalled.pause();
  return () => {
    assert.ok(watchers.every(({ frames }) => frames > 1));
    for (const { socket } of [...watchers, { socket: stalled }]) socket.terminate();
  };
}

export async function* watchers() {
  yield ['Stream', 'Alone', `With ${WATCHERS} watchers and a stalled reader`, 'Cost'];
  const json = generate(FEEDS['orders, JSON lines']);
  const repeats = 6;
  const send = (server) => overTcp(server, json, repeats);
  for (const durable of [false, true]) {
    const options = { format: 'ndjson', durable };
    const [alone, watched] = await race(ingest(options, send), ingest(options, send, attendWatchers));
    yield [
      durable ? 'Durable' : 'Not durable',
      rate(repeats * ROWS, alone),
      rate(repeats * ROWS, watched),
      percent(1 - alone / watched),
    ];
  }
}

export async function* restart() {
  yield ['Rows that have passed', 'Restart after SIGKILL', 'On disk'];
  const json = generate(FEEDS['orders, JSON lines']);
  for (const repeats of [2, 20]) {
    yield await withServer({ format: 'ndjson', durable: true }, async (server) => {
      await overTcp(server, json, repeats);
      const folder = dirname(server.journal);
      const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
      const before = await server.window('orders', 'total');
      const [ms] = await race(async () => {
        await server.stop('SIGKILL');
        const { ms } = await timed(() => server.start());
        assert.deepEqual(await server.window('orders', 'total'), before);
        return { ms, answer: null };
      });
      return [`${(repeats * ROWS) / 1e6}M`, `${Math.round(ms)} ms`, mebibytes(bytes)];
    });
  }
}
