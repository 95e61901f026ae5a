import { concatBytes } from '../chunks.js';
import { type Compression, compressionOf, type Inflater } from '../codecs/inflater.js';
import { loadInflater } from '../codecs/load.js';
import { MillraceError } from '../errors.js';
import type { Arrival } from '../worker/backlog.js';
import type { Sink } from './transport.js';

/** Runs a transport of messages, and decompresses each one that is gzip or zstd. */
export async function withDecompressedMessages(
  sink: Sink,
  run: (sink: Sink) => Promise<void>,
): Promise<void> {
  const inflaters = new Map<Compression, () => Inflater>();
  /** While one of those loads, messages wait behind this in their order. */
  let queue = Promise.resolve();
  let waiting = 0;

  const received = (message: Arrival) => {
    const compression = typeof message === 'string' ? undefined : compressionOf(message);
    const isLacking = () => compression !== undefined && !inflaters.has(compression);
    const pass = () => {
      const create = compression && inflaters.get(compression);
      sink.received(create ? inflate(create(), message as Uint8Array, sink.maxMessageBytes) : message);
    };
    if (waiting === 0 && !isLacking()) return pass();
    waiting++;
    queue = queue.then(async () => {
      // If it does not load, the message is counted as bad.
      const create = compression && isLacking() && (await loadInflater(compression).catch(() => undefined));
      if (create) inflaters.set(compression, create);
      waiting--;
      pass();
    });
  };
  await run({ ...sink, received }).finally(() => queue);
}

/** A message that only starts as a compressed one does is left to its format, which will count it as bad. */
function inflate(reader: Inflater, message: Uint8Array, maxBytes: number): Uint8Array {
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
  return concatBytes(parts);
}
