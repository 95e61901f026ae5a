// Mock feeds on loopback, each closed when its test ends. A handler gets the number of its connection.

import { mkdtempSync, rmSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { nextEvent } from './waiting.mjs';

/** Gives the port. */
export async function listen(t, server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => socket.destroy())));
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await nextEvent(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

function numbered(handler) {
  let count = 0;
  return (...args) => handler(++count, ...args);
}

/** Gives the port. */
export const tcpFeed = (t, handler) => listen(t, createTcpServer(numbered(handler)));

export const httpFeed = async (t, handler) =>
  `http://127.0.0.1:${await listen(t, createHttpServer(numbered(handler)))}/`;

/** `refuse(request)` may give a status with which to refuse the upgrade. */
export async function webSocketFeed(t, handler, refuse) {
  const server = createHttpServer();
  const verifyClient = ({ req }, done) => done(!refuse?.(req), refuse?.(req));
  new WebSocketServer({ server, verifyClient }).on('connection', numbered(handler));
  return `ws://127.0.0.1:${await listen(t, server)}/`;
}

/** A port on which nothing listens. */
export async function closedPort() {
  const server = createTcpServer();
  await nextEvent(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await nextEvent(server.close(), 'close');
  return port;
}

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
