import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { ignore } from '../errors.js';
import { NORMAL_CLOSURE, shown } from '../net.js';
import { isNode, loadWs } from '../platform.js';
import type { Outgoing } from '../protocol.js';
import { ConnectionLoss, LONGEST_TIMER_MS } from '../supervisor.js';
import { followRedirects, type Route } from './node-dial.js';
import { SocketWriter } from './socket-writer.js';
import { Gate, type Sink, socketLoss, statusLoss, type TargetOf } from './transport.js';

const NO_CODE = 1005;

interface Closure {
  code: number | null;
  reason: string;
}

/** A browser's WebSocket that can be paused. Not every browser has it. */
declare const WebSocketStream:
  | undefined
  | (new (
      url: string,
      options: { protocols: string[]; signal: AbortSignal },
    ) => {
      opened: Promise<{
        readable: ReadableStream<string | Uint8Array | ArrayBuffer>;
        writable: WritableStream<Outgoing>;
      }>;
      closed: Promise<{ closeCode: number | null; reason: string }>;
      close(options: { closeCode: number }): void;
    });

/**
 * Chromium's tab can crash if a WebSocketStream is reset during a write, so one that is written to all the time must
 * not ask to be paused.
 */
export async function runWebSocket(target: TargetOf<'websocket'>, sink: Sink, pauses = true): Promise<void> {
  const inBrowser = pauses && typeof WebSocketStream !== 'undefined' ? runPausable : runUnpausable;
  const run = isNode ? runInNode : inBrowser;
  const { code, reason } = await run(target, sink).catch((error) =>
    Promise.reject(socketLoss(target.url, error)),
  );
  const ending = sink.core.module.ReconnectPolicy.endingOfCloseCode(code ?? NO_CODE);
  if (ending === 'clean') return;
  throw new ConnectionLoss(`${shown(target.url)} closed with code ${code}${reason && `: ${reason}`}`, {
    final: ending === 'refused',
  });
}

async function runInNode(target: TargetOf<'websocket'>, sink: Sink): Promise<Closure> {
  const { response, closure } = await followRedirects(target, sink, (route, wire) =>
    converse(route, wire, sink),
  );
  if (closure) return closure;
  throw statusLoss(target.url, response?.statusCode, response?.headers['retry-after']);
}

/** Gives how the WebSocket closed, or else the answer with which it was not opened. */
function converse(
  { url, protocols, headers, keepAlive }: Route,
  wire: Socket,
  sink: Sink,
): Promise<{ closure?: Closure; response?: IncomingMessage }> {
  return new Promise((resolve, reject) => {
    // The core checks UTF-8 line by line, so that a bad byte costs only its own.
    const socket = new (loadWs().WebSocket)(url, protocols, {
      createConnection: (() => wire) as never,
      headers,
      skipUTF8Validation: true,
      maxPayload: sink.maxMessageBytes,
    });
    const pulse = new sink.core.module.Pulse();
    const beats = setInterval(
      () => {
        const verdict = pulse.beat(wire.bytesRead, socket.readyState === socket.OPEN && !socket.isPaused);
        if (verdict === 'ping') socket.ping();
        if (verdict === 'gone') reject(new Error('it answers no pings'));
      },
      Math.min(keepAlive, LONGEST_TIMER_MS),
    );
    sink.signal.addEventListener('abort', () => {
      clearInterval(beats);
      pulse.delete();
      socket.close(NORMAL_CLOSURE);
      socket.terminate();
    });
    socket
      .on('open', () =>
        sink.opened('messages', {
          send: (message) => socket.send(message),
          setPaused: (paused) => (paused ? socket.pause() : socket.resume()),
        }),
      )
      .on('message', (data) => sink.received(data as Uint8Array))
      .on('ping', () => sink.pinged?.())
      .on('unexpected-response', (_request, response) => resolve({ response }))
      .on('error', reject)
      .on('close', (code, reason) => resolve({ closure: { code, reason: reason.toString() } }));
  });
}

async function runPausable({ url, protocols }: TargetOf<'websocket'>, sink: Sink): Promise<Closure> {
  const socket = new (WebSocketStream as NonNullable<typeof WebSocketStream>)(url, {
    protocols,
    signal: sink.signal,
  });
  socket.closed.catch(ignore);
  const { readable, writable } = await socket.opened;
  const { send, close } = new SocketWriter(writable, () => socket.close({ closeCode: NORMAL_CLOSURE }));
  const gate = new Gate();
  const hangUp = () => {
    gate.setPaused(false);
    close();
  };
  sink.signal.addEventListener('abort', hangUp);
  if (sink.signal.aborted) hangUp();
  else sink.opened('messages', { send, setPaused: gate.setPaused });
  // It is read to its end even then, since the peer's answer to a close comes after its messages.
  const reader = readable.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    if (sink.signal.aborted) continue;
    sink.received(next.value instanceof ArrayBuffer ? new Uint8Array(next.value) : next.value);
    if (gate.opened) await gate.opened;
  }
  const { closeCode, reason } = await socket.closed;
  return { code: closeCode, reason };
}

function runUnpausable({ url, protocols }: TargetOf<'websocket'>, sink: Sink): Promise<Closure> {
  return new Promise((resolve) => {
    const socket = new WebSocket(url, protocols);
    socket.binaryType = 'arraybuffer';
    sink.signal.addEventListener('abort', () => socket.close(NORMAL_CLOSURE));
    socket.onopen = () => sink.opened('messages', { send: (message) => socket.send(message) });
    socket.onmessage = ({ data }) => sink.received(typeof data === 'string' ? data : new Uint8Array(data));
    socket.onclose = resolve;
  });
}
