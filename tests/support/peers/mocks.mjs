// What the misbehaving peers are made of. All are on loopback.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { WebSocketServer } from 'ws';
import { httpFeed, listen, scratchFolder, tcpFeed } from '../servers.mjs';
import { runProgramSync } from '../waiting.mjs';

/** From `first` to `last`, both included. */
export const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

export const record = (n) => `{"n":${n}}`;
export const records = (first, last) => Buffer.from(`${range(first, last).map(record).join('\n')}\n`);

/** Any page may read it. `handler` gets the number of its GET, and `requests` has their headers. */
export async function site(t, handler, { preflight = true } = {}) {
  const requests = [];
  const url = await httpFeed(t, (_, request, response) => {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-expose-headers', '*');
    if (request.method === 'OPTIONS')
      return response
        .writeHead(preflight ? 204 : 405, { 'access-control-allow-headers': '*, authorization' })
        .end();
    requests.push({ ...request.headers, at: performance.now() });
    handler(requests.length, request, response);
  });
  return { target: { url }, requests };
}

/** Sends `part`, and drops the connection once `taken` has resolved. */
export function cut(response, part, taken) {
  response.write(part, async () => {
    await taken?.();
    response.socket.end();
  });
}

/** Serves a file as RFC 9110 says, but only up to the byte `until`. `tag` may be a date. */
export function sendFile(request, response, body, { tag, until = body.length, taken } = {}) {
  const resumes = tag && request.headers['if-range'] === tag;
  const from = resumes ? Number(/\d+/.exec(request.headers.range)) : 0;
  if (tag) response.setHeader(tag.startsWith('"') ? 'etag' : 'last-modified', tag);
  if (resumes && from >= body.length) return response.writeHead(416).end();
  if (resumes) response.setHeader('content-range', `bytes ${from}-${body.length - 1}/${body.length}`);
  response.writeHead(resumes ? 206 : 200, { 'content-length': body.length - from });
  if (until < body.length) cut(response, body.subarray(from, until), taken);
  else response.end(body.subarray(from));
}

export const startEvents = (response) => response.writeHead(200, { 'content-type': 'text/event-stream' });

export const events = (first, last) =>
  range(first, last)
    .map((n) => `id: ${n}\ndata: ${record(n)}\n\n`)
    .join('');

/** A certificate for loopback. `env` has a client trust it. */
export function certify(t) {
  const folder = scratchFolder(t);
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const subject = ['-subj', '/CN=feed', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const request = ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert];
  runProgramSync('openssl', [...request, ...subject], { stdio: 'ignore' });
  return {
    key: readFileSync(key),
    cert: readFileSync(cert),
    env: { SSL_CERT_FILE: cert, NODE_EXTRA_CA_CERTS: cert },
  };
}

/** Answers each request with these bytes, and closes with no close_notify. */
export async function abruptTlsSite(t, answer) {
  const { env, ...identity } = certify(t);
  const server = createTlsServer(identity, (socket) =>
    socket.on('error', () => {}).once('data', () => socket.write(answer, () => socket.destroy())),
  );
  return { target: { url: `https://127.0.0.1:${await listen(t, server)}/` }, env };
}

/** Gives one record, as a body or as a WebSocket's message. */
export async function tlsSite(t) {
  const { env, ...identity } = certify(t);
  const server = createHttpsServer(identity, (_, response) => response.end(record(1)));
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('error', () => {}).send(record(1), () => socket.close(1000)),
  );
  return { port: await listen(t, server), env };
}

/** Tunnels to the one port, whatever it is asked. `heads` has the requests. */
export async function tunnelTo(t, port) {
  const heads = [];
  const own = await tcpFeed(t, async (_, socket) => {
    heads.push(String((await once(socket, 'data'))[0]));
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  return { address: `127.0.0.1:${own}`, heads };
}
