// An Emitter's sockets, in Node.

import type { AddressInfo, Server, Socket } from 'node:net';
import { describe, ignore, MillraceError } from '../errors.js';
import { NORMAL_CLOSURE } from '../net.js';
import { loadWs, nodeModule } from '../platform.js';

/** The sending end of one connection. What the peer sends is ignored. */
export interface Outlet {
  readonly socket: Socket;
  /** Calls `sent` once the system has the message, and not if that fails. */
  send(message: Uint8Array, sent?: () => void): void;
  finish(): void;
}

export interface Address {
  host: string;
  port: number;
  transport: 'tcp' | 'ws';
}

/** Keeps the pages of other sites from taking rows. */
export interface Screen {
  allowsOrigin(origin: string): boolean;
  isHttp(greeting: Uint8Array): boolean;
}

export interface Listener {
  port: number;
  /** Takes no more connections, and leaves the outlets to their owner. */
  stop(): void;
}

export async function listen(
  { host, port, transport }: Address,
  screen: Screen,
  accept: (outlet: Outlet) => void,
): Promise<Listener> {
  const strangers = new Set<Socket>();
  const welcome = (outlet: Outlet) => {
    strangers.delete(outlet.socket);
    accept(outlet);
  };
  const server = transport === 'ws' ? webSocketServer(screen, welcome) : tcpServer(screen, welcome);
  server.prependListener('connection', (socket) => {
    strangers.add(socket.on('error', ignore).on('close', () => strangers.delete(socket)));
  });
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(port, host, resolve)).catch(
    (cause) => {
      throw new MillraceError('CONNECT_FAILED', `cannot listen on ${host}:${port}: ${describe(cause)}`, {
        cause,
      });
    },
  );
  return {
    port: (server.address() as AddressInfo).port,
    stop() {
      server.close();
      for (const socket of strangers) socket.destroy();
    },
  };
}

function unlessFailed(socket: Socket, sent: (() => void) | undefined): (error?: Error | null) => void {
  // A write that its socket's end overtook is called back without an error.
  return (error) => !error && !socket.destroyed && sent?.();
}

function tcpServer(screen: Screen, accept: (outlet: Outlet) => void): Server {
  return nodeModule('node:net').createServer({ noDelay: true, keepAlive: true }, (socket) =>
    accept({
      socket: socket.once('data', (greeting: Buffer) => screen.isHttp(greeting) && socket.destroy()).resume(),
      send: (message, sent) => socket.write(message, unlessFailed(socket, sent)),
      finish: () => socket.end(),
    }),
  );
}

function webSocketServer(screen: Screen, accept: (outlet: Outlet) => void): Server {
  const upgrader = new (loadWs().WebSocketServer)({
    noServer: true,
    clientTracking: false,
    maxPayload: 1 << 20,
    verifyClient: ({ origin }, judge) => judge(origin === undefined || screen.allowsOrigin(origin), 403),
  });
  return nodeModule('node:http')
    .createServer((_request, response) => response.writeHead(426).end('This feed is a WebSocket.\n'))
    .on('upgrade', (request, _socket, head) =>
      upgrader.handleUpgrade(request, request.socket, head, (webSocket) => {
        webSocket.on('error', ignore);
        accept({
          socket: request.socket,
          send: (message, sent) => webSocket.send(message, unlessFailed(request.socket, sent)),
          finish: () => webSocket.close(NORMAL_CLOSURE),
        });
      }),
    );
}
