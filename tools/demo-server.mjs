// The live page, and a feed of made-up orders for it at /feed. `?format=vectro` or `arrow` makes it binary.

import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { BatchEncoder } from '../dist/index.js';
import { root } from './paths.mjs';
import { serveFolders } from './static-server.mjs';

const COLUMNS = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
const REGIONS = ['AMER', 'APAC', 'EMEA', 'LATAM', 'OCEANIA'];
const CUSTOMERS = 50_000;
const TICK_MS = 50;
const ROWS_PER_SECOND = 100_000;
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;
const POLICY_VIOLATION = 1008;

/** Each region's trade rises and falls on a cycle of its own. */
function orders(ts, count) {
  return REGIONS.flatMap((region, index) => {
    const share = (0.32 - 0.06 * index) * (1 + 0.5 * Math.sin(ts / (2500 + 900 * index) + index));
    return Array.from({ length: Math.round(count * share) }, () => ({
      ts,
      cust: Math.floor(CUSTOMERS * Math.random() ** 2),
      price: Math.round(100 * (1 - (12 + 5 * index) * Math.log(1 - Math.random()))) / 100,
      region,
    }));
  });
}

/** Sends what must come first, and gives the function that turns rows into a message. */
async function begin(socket, format) {
  if (format === 'ndjson') return (rows) => rows.map((row) => JSON.stringify(row)).join('\n');
  const encoder = await BatchEncoder.create({ columns: COLUMNS, format });
  socket.send(encoder.schema());
  return (rows) =>
    encoder.encode(
      Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, rows.map((row) => row[name])])),
    );
}

export async function serveDemo(port) {
  const route = (request, response) => request.url === '/site.json' && response.end('{"demo":true}');
  const page = await serveFolders({ '/': join(root, 'build', 'page') }, { port, route });
  const feed = new WebSocketServer({ server: page.server, path: '/feed' });
  const encoders = new WeakMap();
  feed.on('connection', (socket, request) => {
    socket.on('error', () => socket.terminate());
    begin(socket, new URL(request.url, page.url).searchParams.get('format') ?? 'ndjson').then(
      (encode) => encoders.set(socket, encode),
      () => socket.close(POLICY_VIOLATION, 'the format must be ndjson, vectro or arrow'),
    );
  });
  const timer = setInterval(() => {
    const count = (ROWS_PER_SECOND * TICK_MS) / 1000 / feed.clients.size;
    for (const socket of feed.clients) {
      const encode = encoders.get(socket);
      if (encode && socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(encode(orders(Date.now(), count)));
    }
  }, TICK_MS);
  return {
    url: page.url,
    feed,
    close() {
      clearInterval(timer);
      for (const socket of feed.clients) socket.terminate();
      page.close();
    },
  };
}
