import { compressionOf, isCompressionInDoubt } from '../codecs/inflater.js';
import { loadInflater } from '../codecs/load.js';
import { ignore } from '../errors.js';
import type { Arrival } from '../worker/backlog.js';
import type { Framing } from '../worker/source-buffer.js';
import { type Controls, Gate, type Sink } from './transport.js';

type Bytes = ReadableStream<Uint8Array>;

/** Opens the sink and reads a stream into it, to its end. */
export function openAndDrain(
  stream: ReadableStream<Arrival | ArrayBuffer>,
  sink: Sink,
  framing: Framing,
  controls: Controls = {},
): Promise<void> {
  const gate = new Gate();
  if (!sink.signal.aborted) sink.opened(framing, { ...controls, setPaused: gate.setPaused });
  return drain(stream, sink, gate);
}

/** For a sink that has been opened with `gate`. */
export async function drain(
  stream: ReadableStream<Arrival | ArrayBuffer>,
  sink: Sink,
  gate: Gate,
): Promise<void> {
  const reader = stream.getReader();
  const cancel = () => reader.cancel().catch(ignore);
  if (sink.signal.aborted) return cancel();
  sink.signal.addEventListener('abort', cancel);
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    sink.received(next.value instanceof ArrayBuffer ? new Uint8Array(next.value) : next.value);
    if (gate.opened) await gate.opened;
  }
  sink.signal.removeEventListener('abort', cancel);
}

/** Reads the start of a stream for as long as it `isInDoubt`, and gives that, and then the whole stream. */
export async function peek(
  stream: Bytes,
  isInDoubt: (start: number[]) => boolean,
): Promise<[Uint8Array, Bytes]> {
  const MOST_PEEKED_BYTES = 8;
  const source = stream.getReader();
  const peeked: Uint8Array[] = [];
  const start: number[] = [];
  while (start.length < MOST_PEEKED_BYTES && isInDoubt(start)) {
    // A failure is left for the reader of the whole, whose next read has it too.
    const value = (await source.read().catch(ignore))?.value;
    if (!value) break;
    peeked.push(value);
    start.push(...value.subarray(0, MOST_PEEKED_BYTES));
  }
  const next = async () => peeked.shift() ?? (await source.read()).value;
  return [Uint8Array.from(start), pulled(next, () => source.cancel())];
}

/** The same bytes, decompressed if they turn out to be gzip or zstd. Nothing is read until they are wanted. */
export function decompressed(stream: Bytes, onCompressed?: () => void): Bytes {
  const source = stream.getReader();
  const cancel = () => source.cancel();
  async function* text(): AsyncGenerator<Uint8Array, void> {
    const all = pulled(async () => (await source.read()).value, cancel);
    const [start, bytes] = await peek(all, isCompressionInDoubt);
    const compression = compressionOf(start);
    if (compression) onCompressed?.();
    const inflater = compression && (await loadInflater(compression))();
    const reader = bytes.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read())
      yield* inflater?.push(next.value) ?? [next.value];
    inflater?.end();
  }
  return streamOf(text(), cancel);
}

export function streamOf(
  chunks: AsyncGenerator<Uint8Array, void>,
  cancel: () => void | Promise<void> = ignore,
): Bytes {
  return pulled(async () => (await chunks.next()).value ?? undefined, cancel);
}

/** A stream of what `next` gives, until that is nothing. */
export function pulled(
  next: () => Promise<Uint8Array | undefined>,
  cancel: () => void | Promise<void>,
): ReadableStream<Uint8Array> {
  return new ReadableStream(
    {
      async pull(controller) {
        const chunk = await next();
        if (chunk) controller.enqueue(chunk);
        else controller.close();
      },
      cancel,
    },
    { highWaterMark: 0 },
  );
}
