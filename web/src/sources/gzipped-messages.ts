import { joinInto } from '../chunks.js';
import { ignore, MillraceError } from '../errors.js';
import type { Arrival } from '../worker/backlog.js';
import type { Gunzip } from './gzip.js';
import { startsAsGzip } from './readable.js';
import type { Sink } from './transport.js';

/** Runs a transport of messages, and decompresses each one that is gzip. */
export async function withGunzippedMessages(sink: Sink, run: (sink: Sink) => Promise<void>): Promise<void> {
  let Reader: typeof Gunzip | undefined;
  /** While the reader loads, messages wait behind this in their order. */
  let queue: Promise<void> | undefined;
  let waiting = 0;
  const pass = (message: Arrival) =>
    sink.received(Reader && isGzip(message) ? gunzip(new Reader(), message, sink.maxMessageBytes) : message);

  const received = (message: Arrival) => {
    if (waiting === 0 && (Reader || !isGzip(message))) return pass(message);
    waiting++;
    // If it does not load, those messages are counted as bad.
    queue ??= import('./gzip.js').then((loaded) => {
      Reader = loaded.Gunzip;
    }, ignore);
    queue = queue.then(() => {
      waiting--;
      pass(message);
    });
  };
  await run({ ...sink, received }).finally(() => queue);
}

function isGzip(message: Arrival): message is Uint8Array {
  return typeof message !== 'string' && startsAsGzip(message);
}

/** A message that only starts as gzip does is left to its format, which will count it as bad. */
function gunzip(reader: Gunzip, message: Uint8Array, maxBytes: number): Uint8Array {
  const parts: Uint8Array[] = [];
  let length = 0;
  try {
    for (const part of reader.push(message)) {
      parts.push(part);
      length += part.length;
      if (length > maxBytes) return message;
    }
    reader.end();
  } catch (error) {
    if (error instanceof MillraceError) return message;
    throw error;
  }
  const text = new Uint8Array(length);
  joinInto(text, parts);
  return text;
}
