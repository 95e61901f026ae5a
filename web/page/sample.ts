// Looks at the start of a feed, to infer its columns. The feed itself is then read by a worker.

import { inferColumns, MillraceError, type StreamOptions } from './millrace/index.js';
import type { View } from './view.js';

const SAMPLE_BYTES = 256 * 1024;
const MOST_BYTES = 16 * 1024 * 1024;

/** A feed's first messages may be only a greeting, so a slow one is given longer to say a few. */
const FEW_PARTS = 4;
const BRISK_MS = 400;
const SLOW_MS = 2500;

const NEW_LINE = Uint8Array.of(10);
const encoder = new TextEncoder();

type Bytes = Uint8Array<ArrayBuffer>;

export interface Sampled {
  options: StreamOptions;
  /** It is a WebSocket or an event stream, which is to be opened again if it ends. */
  endless: boolean;
}

export async function sampleFile(file: Blob, { within }: View, signal: AbortSignal): Promise<StreamOptions> {
  return infer(await gunzipped(file.stream()), within, signal);
}

export async function sampleAddress({ url, send, within }: View, signal: AbortSignal): Promise<Sampled> {
  if (/^wss?:/i.test(url))
    return { options: await infer(messages(url, send), within, signal), endless: true };
  const response = await fetch(url, { signal }).catch(() => {
    throw new Error(
      "It could not be fetched. Check the address, and that its server allows this page's origin (CORS).",
    );
  });
  if (!response.ok || !response.body)
    throw new Error(`It answered with status ${response.status}. Check the address.`);
  const type = response.headers.get('content-type') ?? '';
  if (type.startsWith('text/html')) throw new Error('That is a web page. Give the address of its data.');
  const body = await gunzipped(response.body);
  const endless = type.startsWith('text/event-stream');
  return { options: await infer(body, within, signal, endless ? eventData : undefined), endless };
}

function eventData(bytes: Bytes): string {
  return [...new TextDecoder().decode(bytes).matchAll(/^data: ?(.*)/gm)]
    .map(([, data]) => `${data}\n`)
    .join('');
}

function messages(url: string, send: string): ReadableStream<Bytes> {
  const socket = new WebSocket(url);
  socket.binaryType = 'arraybuffer';
  let framed: boolean | undefined;
  return new ReadableStream({
    start(stream) {
      socket.onopen = () => send && socket.send(send);
      socket.onmessage = ({ data }) => {
        const bytes = typeof data === 'string' ? encoder.encode(data) : new Uint8Array(data);
        framed ??= bytes.subarray(0, 8).includes(0);
        stream.enqueue(framed ? bytes : concatenated([bytes, NEW_LINE]));
      };
      socket.onclose = () =>
        framed === undefined
          ? stream.error(
              new Error(
                'It refused the connection, or closed it with nothing said. Check the address and the subscribe message.',
              ),
            )
          : stream.close();
    },
    cancel() {
      socket.onmessage = socket.onclose = null;
      socket.close();
    },
  });
}

async function gunzipped(stream: ReadableStream<Bytes>): Promise<ReadableStream<Bytes>> {
  const [peek, bytes] = stream.tee();
  const reader = peek.getReader();
  const { value } = await reader.read();
  void reader.cancel().catch(() => {});
  return value?.[0] === 0x1f && value[1] === 0x8b
    ? bytes.pipeThrough(new DecompressionStream('gzip'))
    : bytes;
}

function concatenated(parts: Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((offset, part) => {
    whole.set(part, offset);
    return offset + part.length;
  }, 0);
  return whole;
}

/** Reads until the sample is large, or old, and shows a record. */
async function infer(
  stream: ReadableStream<Bytes>,
  rows: string,
  signal: AbortSignal,
  unwrap = (bytes: Bytes): Bytes | string => bytes,
): Promise<StreamOptions> {
  const reader = stream.getReader();
  const cancel = () => reader.cancel().catch(() => {});
  signal.addEventListener('abort', cancel);
  const parts: Bytes[] = [];
  let [size, began, ended] = [0, 0, false];
  let next = reader.read();
  try {
    for (let goal = SAMPLE_BYTES; ; goal *= 2) {
      for (let fresh = false; !ended && size < goal; fresh = true) {
        const left = began + (parts.length < FEW_PARTS ? SLOW_MS : BRISK_MS) - performance.now();
        const part = await (fresh ? atMost(left, next) : next);
        if (!part) break;
        ended = part.done;
        if (part.done) break;
        began ||= performance.now();
        size += part.value.length;
        parts.push(part.value);
        next = reader.read();
      }
      signal.throwIfAborted();
      try {
        return await inferColumns(unwrap(concatenated(parts)), rows ? { rows } : {});
      } catch (error) {
        if (ended || size > MOST_BYTES || !(error instanceof MillraceError) || error.code !== 'BAD_INPUT')
          throw error;
      }
    }
  } finally {
    next.catch(() => {});
    signal.removeEventListener('abort', cancel);
    void cancel();
  }
}

function atMost<Result>(ms: number, promise: Promise<Result>): Promise<Result | undefined> {
  if (ms <= 0) return Promise.resolve(undefined);
  return Promise.race([promise, new Promise<undefined>((resolve) => setTimeout(resolve, ms))]);
}
