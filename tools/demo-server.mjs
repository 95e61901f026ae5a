// The live page, and a feed of made-up orders for it at /feed.

import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { root } from './paths.mjs';
import { serveFolders } from './static-server.mjs';

const REGIONS = ['AMER', 'APAC', 'EMEA', 'LATAM', 'OCEANIA'];
const CUSTOMERS = 50_000;
const TICK_MS = 50;
const ROWS_PER_SECOND = 100_000;
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;

/** Each region's trade rises and falls on a cycle of its own. */
function orders(now, count) {
  let lines = '';
  REGIONS.forEach((region, index) => {
    const share = (0.32 - 0.06 * index) * (1 + 0.5 * Math.sin(now / (2500 + 900 * index) + index));
    for (let n = Math.round(count * share); n > 0; n--) {
      const cust = Math.floor(CUSTOMERS * Math.random() ** 2);
      const price = (1 - (12 + 5 * index) * Math.log(1 - Math.random())).toFixed(2);
      lines += `{"ts":${now},"cust":${cust},"price":${price},"region":"${region}"}\n`;
    }
  });
  return lines;
}

export async function serveDemo(port) {
  const page = await serveFolders({ '/': join(root, 'build', 'page') }, { port });
  const feed = new WebSocketServer({ server: page.server, path: '/feed' });
  feed.on('connection', (socket) => socket.on('error', () => socket.terminate()));
  const timer = setInterval(() => {
    const count = (ROWS_PER_SECOND * TICK_MS) / 1000 / feed.clients.size;
    for (const socket of feed.clients) {
      if (socket.bufferedAmount < MAX_UNSENT_BYTES) socket.send(orders(Date.now(), count));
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
