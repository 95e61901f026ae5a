// Parquet over HTTP, by range requests.

import { ignore, MillraceError } from '../errors.js';
import type { SeekableFile } from './parquet.js';
import { peek } from './readable.js';
import { type Answer, type FeedSink, statusLoss } from './transport.js';

/** A GET of the target, with some more headers. */
export type RangeRequest = (headers: Record<string, string>) => Promise<Answer>;

const TELLING_BYTES = 8;
const ATTEMPTS = 3;

const bytesOf = async (answer: Answer) => new Uint8Array(await new Response(answer.body()).arrayBuffer());
const discard = (answer: Answer) => answer.body().cancel().catch(ignore);

/**
 * Gives the file, if it is Parquet and its server has ranges, and otherwise the answer to a plain GET. Only a
 * name that says so spares that its first request.
 */
export async function findParquet(
  url: string,
  request: RangeRequest,
  sink: FeedSink,
): Promise<{ file: SeekableFile } | { answer: Answer }> {
  const isParquet = (start: Uint8Array) => sink.core.module.startsAsParquet(start);
  const probe = () => request({ range: `bytes=0-${TELLING_BYTES - 1}` });
  const fileOf = (first: Answer, size: number) => ({ file: rangesOf(url, request, first, size) });

  let answer: Answer | undefined;
  if (/\.(parquet|parq|pq)$/i.test(new URL(url).pathname)) {
    answer = await probe();
    if (answer.status === 206) {
      // Another origin may hide this header.
      const size = Number(answer.headers['content-range']?.split('/')[1]);
      if (isParquet(await bytesOf(answer)) && size > 0) return fileOf(answer, size);
      answer = undefined;
    }
  }
  answer ??= await request({});
  const size = Number(answer.headers['content-length']);
  if (answer.status !== 200 || !(size >= TELLING_BYTES) || answer.headers['content-encoding'])
    return { answer };

  // A live feed has no length, so this waits for no more than has been promised.
  const [start, body] = await peek(
    answer.body(),
    (bytes) => bytes.length === 0 || bytes[0] === 'P'.charCodeAt(0),
  );
  const whole = { ...answer, body: () => body };
  if (!isParquet(start)) return { answer: whole };
  const ranged = await probe();
  void discard(ranged.status === 206 ? whole : ranged);
  if (ranged.status !== 206) return { answer: whole };
  await bytesOf(ranged);
  return fileOf(ranged, size);
}

function rangesOf(url: string, request: RangeRequest, first: Answer, size: number): SeekableFile {
  const versionOf = ({ headers }: Answer) =>
    `${headers.etag} ${headers['last-modified']} ${headers['content-range']?.split('/')[1]}`;
  const read = async (offset: number, count: number, attempt = 1): Promise<Uint8Array> => {
    try {
      const answer = await request({ range: `bytes=${offset}-${offset + count - 1}` });
      if (answer.status === 206 && versionOf(answer) === versionOf(first)) return await bytesOf(answer);
      void discard(answer);
      if (answer.status > 206) throw statusLoss(url, answer.status);
    } catch (error) {
      if (attempt < ATTEMPTS) return read(offset, count, attempt + 1);
      throw error;
    }
    throw new MillraceError('BAD_INPUT', 'the Parquet file changed while it was being read');
  };
  return { size, read };
}
