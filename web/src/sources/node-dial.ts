// How Node reaches an address of HTTP or of a WebSocket: through a proxy, TLS and redirects.

import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { describe, ignore } from '../errors.js';
import { toJson } from '../json.js';
import { nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { basicAuthorization, type Sink, statusLoss, withoutCredentials } from './transport.js';

/** What a redirect may change. */
export interface Route {
  url: string;
  headers: Record<string, string>;
  protocols?: string[];
  keepAlive: number;
  redirect?: 'error';
}

/** Node takes whole seconds, and Linux no more than these. */
export function keepAliveOptions(everyMs: number) {
  return { keepAlive: true, keepAliveInitialDelay: Math.min(Math.max(everyMs, 1000), 32_767_000) };
}

/**
 * Calls `ask` with a socket to each address in turn, and gives its first answer that is no redirect.
 * That has no `response` if it has nothing to do with HTTP any more.
 */
export async function followRedirects<Answer extends { response?: IncomingMessage }>(
  first: Route,
  sink: Sink,
  ask: (route: Route, socket: Socket) => Promise<Answer>,
): Promise<Answer> {
  const { module } = sink.core;
  let route = withoutCredentials(first);
  for (let count = 1; ; count++) {
    const url = new URL(route.url);
    const socket = await dial(url, route.keepAlive, sink);
    sink.signal.throwIfAborted();
    const answer = await ask(route, socket);
    const { statusCode = 0, headers } = answer.response ?? {};
    if (!module.isRedirect(statusCode) || !headers?.location) return answer;
    if (route.redirect === 'error')
      throw new ConnectionLoss('a redirect leads to an address that its host has not allowed', {
        final: true,
      });
    socket.destroy();
    const next = new URL(headers.location, url);
    next.hash = '';
    try {
      const { headers: given, protocols } = route;
      const kept = module.redirected(toJson({ headers: given, protocols }), url.origin, next.origin, count);
      route = withoutCredentials({ ...route, ...(kept as Pick<Route, 'headers'>), url: next.href });
    } catch (error) {
      throw new ConnectionLoss(describe(error), { final: true });
    }
  }
}

/** The socket is destroyed when the sink's signal aborts. */
async function dial(url: URL, keepAlive: number, { core, signal }: Sink): Promise<Socket> {
  const { connect, isIP } = nodeModule('node:net');
  const isSecure = /^(https|wss):/.test(url.protocol);
  const host = hostOf(url);
  const port = url.port || (isSecure ? '443' : '80');
  const opened = async (socket: Socket, event: string) => {
    // A WebSocket first says that it is closing.
    const destroy = () => queueMicrotask(() => socket.destroy());
    signal.addEventListener('abort', destroy);
    socket.once('close', () => signal.removeEventListener('abort', destroy));
    if (signal.aborted) socket.destroy();
    await nodeModule('node:events').once(socket.on('error', ignore), event, { signal });
    return socket;
  };
  const open = (to: { host: string; port: number }) =>
    opened(
      connect({ ...to, ...keepAliveOptions(keepAlive), noDelay: true, autoSelectFamily: true }),
      'connect',
    );

  const { HTTPS_PROXY, https_proxy, NO_PROXY, no_proxy } = process.env;
  const variables = toJson({ HTTPS_PROXY, https_proxy, NO_PROXY, no_proxy });
  const found = isSecure && core.module.proxyFor(host, port, variables);
  const proxy = found ? new URL(found) : undefined;
  const socket = await open(
    proxy ? { host: hostOf(proxy), port: Number(proxy.port || 80) } : { host, port: Number(port) },
  );
  if (proxy) await tunnel(socket, proxy, `${url.hostname}:${port}`);
  if (!isSecure) return socket;
  const servername = isIP(host) ? undefined : host;
  return opened(nodeModule('node:tls').connect({ socket, host, servername }), 'secureConnect');
}

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

async function tunnel(socket: Socket, proxy: URL, authority: string): Promise<void> {
  const authorization = basicAuthorization(proxy);
  const request = nodeModule('node:http').request({
    createConnection: () => socket,
    method: 'CONNECT',
    path: authority,
    headers: { host: authority, ...(authorization && { 'proxy-authorization': authorization }) },
  });
  const [{ statusCode }] = await nodeModule('node:events').once(request.end(), 'connect');
  if (statusCode < 200 || statusCode > 299) throw statusLoss(`the proxy ${proxy.origin}`, statusCode);
}
