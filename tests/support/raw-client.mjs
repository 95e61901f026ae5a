import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import { Seen } from './server.mjs';
import { nextEvent, within } from './waiting.mjs';

/** Speaks the server's protocol with no help from the package. */
export async function rawClient(t, server, path = '/ws', options = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}${path}`, options.protocols ?? [], options);
  const seen = new Seen();
  socket.on('message', (data, binary) => seen.add(binary ? data : JSON.parse(data)));
  const closed = new Promise((resolve) =>
    socket.on('close', (code, reason) => resolve({ code, reason: String(reason) })),
  );
  t.after(() => socket.terminate());
  await nextEvent(socket, 'open');
  socket.on('error', () => {});
  let lastId = 0;
  const first = async (found) => {
    await seen.until(() => seen.items.some(found), found);
    return seen.items.splice(seen.items.findIndex(found), 1)[0];
  };
  return {
    socket,
    seen,
    get closed() {
      return within(closed, 'the server to close the socket', () => seen.items.slice(-3));
    },
    /** Takes the first message that satisfies `found`. */
    first,
    /** Gives the first answer. */
    ask(request) {
      const id = ++lastId;
      socket.send(JSON.stringify({ id, ...request }));
      return first((message) => message.id === id);
    },
  };
}

/** Sends these bytes, and gives all that comes back. */
export async function rawHttp(server, text) {
  const socket = connect(server.port, '127.0.0.1');
  socket.end(text);
  return String(
    await within(buffer(socket), `the answer to ${text.slice(0, 80)}`, () => ({ bytes: socket.bytesRead })),
  );
}
