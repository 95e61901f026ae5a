// Node's fetch gives up on a body that is quiet for five minutes, and knows no proxy.

import type { IncomingMessage } from 'node:http';
import type { Readable, Transform } from 'node:stream';
import { describe, ignore, MillraceError } from '../errors.js';
import { nodeModule } from '../platform.js';
import { followRedirects } from './node-dial.js';
import { decompressed, streamOf } from './readable.js';
import type { Answer, Sink, TargetOf } from './transport.js';

const MAX_CONTENT_CODINGS = 4;

/** Unlike the target's headers, `added` go to every origin. */
export async function requestInNode(
  target: TargetOf<'http'>,
  added: Record<string, string>,
  sink: Sink,
): Promise<Answer> {
  const { response, isSecure } = await followRedirects(target, sink, async (route, socket) => {
    const { protocol, host, pathname, search } = new URL(route.url);
    const usual = { host, 'user-agent': 'millrace', 'accept-encoding': 'identity', connection: 'keep-alive' };
    const request = nodeModule('node:http').request({
      createConnection: () => socket,
      path: pathname + search,
      headers: { ...usual, ...route.headers, ...added },
    });
    const [answer] = await nodeModule('node:events').once(request.on('error', ignore).end(), 'response');
    // No socket is used twice, and there may be many ranges.
    if (added.range) answer.once('close', () => socket.destroy());
    return { response: answer as IncomingMessage, isSecure: protocol === 'https:' };
  });
  const { headers } = response;
  return {
    status: response.statusCode as number,
    headers: headers as Answer['headers'],
    // Node does not say whether TLS was closed or cut.
    hasUnverifiedEnd: isSecure && !headers['content-length'] && !headers['transfer-encoding'],
    body: () => {
      const codings = headers['content-encoding']?.toLowerCase().match(/[^, ]+/g) ?? [];
      if (codings.length > MAX_CONTENT_CODINGS) throw unreadable(codings.join(', '));
      return codings.reduceRight(
        decoded,
        streamOf(chunksOf(response), () => void response.destroy()),
      );
    },
  };
}

function unreadable(coding: string): MillraceError {
  return new MillraceError('UNSUPPORTED', `its Content-Encoding '${coding}' cannot be read`);
}

function decoded(bytes: ReadableStream<Uint8Array>, coding: string): ReadableStream<Uint8Array> {
  if (coding === 'identity') return bytes;
  if (coding === 'gzip' || coding === 'x-gzip' || coding === 'zstd') return decompressed(bytes);
  const { createInflate, createBrotliDecompress } = nodeModule('node:zlib');
  if (coding === 'deflate') return streamOf(through(createInflate(), bytes));
  if (coding === 'br') return streamOf(through(createBrotliDecompress(), bytes));
  throw unreadable(coding);
}

/** Node's own iterator drops what had arrived before a failure. */
async function* chunksOf(readable: Readable): AsyncGenerator<Uint8Array, void> {
  try {
    yield* readable;
  } catch (error) {
    for (let rest = readable.read(); rest; rest = readable.read()) yield rest;
    throw error;
  }
}

/** A loss of `bytes` is thrown only after all that came before it. */
async function* through(
  decoder: Transform,
  bytes: ReadableStream<Uint8Array>,
): AsyncGenerator<Uint8Array, void> {
  let loss: unknown;
  const write = (chunk: Uint8Array) => new Promise<void>((resolve) => decoder.write(chunk, () => resolve()));
  void bytes
    .pipeTo(new WritableStream({ write }))
    .catch((error) => {
      loss = error;
    })
    .then(() => decoder.end());
  try {
    yield* chunksOf(decoder);
  } catch (error) {
    throw loss ?? new MillraceError('BAD_INPUT', `its body cannot be decompressed: ${describe(error)}`);
  }
  if (loss) throw loss;
}
