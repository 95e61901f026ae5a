// The page, with a dashboard of a made-up market and the feeds that it reads.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { COMPANIES, orders, quotes, trades } from './demo-market.mjs';
import { root } from './paths.mjs';
import { serveFolders } from './static-server.mjs';

const FEEDS = { '/feed/trades': trades, '/feed/quotes': quotes, '/feed': orders };
const TICK_MS = 100;
const MAX_UNSENT_BYTES = 4 * 1024 * 1024;

/** What a new socket is sent first, so that the charts are full at once. */
const HISTORY_MS = 300_000;

const dashboard = JSON.parse(readFileSync(join(root, 'tools', 'demo-dashboard.json'), 'utf8'));
const FILES = {
  '/site.json': JSON.stringify({ dashboard }),
  '/companies.csv': ['symbol,company,sector', ...COMPANIES.map((row) => row.slice(0, 3).join()), ''].join(
    '\n',
  ),
};

function feed(socket, make, historyMs) {
  let sentUpTo = Date.now() - historyMs;
  const timer = setInterval(() => {
    while (sentUpTo < Date.now() && socket.bufferedAmount < MAX_UNSENT_BYTES) {
      const ms = Math.min(1000, Date.now() - sentUpTo);
      socket.send(
        make(sentUpTo, ms)
          .map((row) => JSON.stringify(row))
          .join('\n'),
      );
      sentUpTo += ms;
      if (ms < 1000) break;
    }
  }, TICK_MS);
  socket.on('error', () => socket.terminate()).on('close', () => clearInterval(timer));
}

export async function serveDemo(port) {
  const route = ({ url }, response) => Object.hasOwn(FILES, url) && response.end(FILES[url]);
  const page = await serveFolders({ '/': join(root, 'build', 'page') }, { port, route });
  const sockets = new WebSocketServer({ server: page.server });
  sockets.on('connection', (socket, { url }) =>
    Object.hasOwn(FEEDS, url)
      ? feed(socket, FEEDS[url], url === '/feed' ? 0 : HISTORY_MS)
      : socket.terminate(),
  );
  return {
    url: page.url,
    sockets,
    close() {
      for (const socket of sockets.clients) socket.terminate();
      page.close();
    },
  };
}
