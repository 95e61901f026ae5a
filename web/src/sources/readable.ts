import { ignore } from '../errors.js';
import type { Arrival } from '../worker/backlog.js';
import type { Framing } from '../worker/source-buffer.js';
import { type Controls, Gate, type Sink } from './transport.js';

const GZIP_MAGIC = [0x1f, 0x8b];

/** Opens the sink and reads a stream into it, to its end. */
export async function pour(
  stream: ReadableStream<Arrival | ArrayBuffer>,
  sink: Sink,
  framing: Framing,
  controls: Controls = {},
): Promise<void> {
  const reader = stream.getReader();
  const gate = new Gate();
  const cancel = () => reader.cancel().catch(ignore);
  if (sink.signal.aborted) return cancel();
  sink.signal.addEventListener('abort', cancel);
  sink.opened(framing, { ...controls, setPaused: gate.setPaused });
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    sink.received(next.value instanceof ArrayBuffer ? new Uint8Array(next.value) : next.value);
    if (gate.opened) await gate.opened;
  }
}

export function startsAsGzip(bytes: ArrayLike<number>): boolean {
  return GZIP_MAGIC.every((byte, index) => bytes[index] === byte);
}

/** The same bytes, decompressed if they turn out to be gzip. Nothing is read until they are wanted. */
export function gunzipped(
  stream: ReadableStream<Uint8Array>,
  onGzip?: () => void,
): ReadableStream<Uint8Array> {
  const source = stream.getReader();
  const chunks = textOf(source, onGzip);
  return pulled(
    async () => (await chunks.next()).value ?? undefined,
    () => source.cancel(),
  );
}

async function* textOf(
  source: ReadableStreamDefaultReader<Uint8Array>,
  onGzip: (() => void) | undefined,
): AsyncGenerator<Uint8Array, void> {
  const peeked: Uint8Array[] = [];
  const start: number[] = [];
  while (start.length < GZIP_MAGIC.length) {
    const { value } = await source.read();
    if (!value) break;
    peeked.push(value);
    start.push(...value.subarray(0, GZIP_MAGIC.length));
  }
  if (startsAsGzip(start)) onGzip?.();
  const gunzip = startsAsGzip(start) ? new (await import('./gzip.js')).Gunzip() : undefined;
  const next = async () => peeked.shift() ?? (await source.read()).value;
  for (let chunk = await next(); chunk; chunk = await next()) yield* gunzip?.push(chunk) ?? [chunk];
  gunzip?.end();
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
