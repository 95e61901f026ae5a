// Moves bytes as core/protocol/http_feed.h says.

import { binaryString } from '../chunks.js';
import type { HttpFeed } from '../core-module.js';
import { describe, type Failure, fromFailure, ignore, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import { isNode } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { runEventSource } from './event-source.js';
import { requestInNode } from './node-request.js';
import { drainParquet, type SeekableFile } from './parquet.js';
import { findParquet, type RangeRequest } from './ranges.js';
import { decompressed, openAndDrain } from './readable.js';
import {
  type Answer,
  type FeedSink,
  openGated,
  socketLoss,
  statusLoss,
  type TargetOf,
  withoutCredentials,
} from './transport.js';

/** A download, a streamed body, or server-sent events. */
export async function runHttp(target: TargetOf<'http'>, sink: FeedSink): Promise<void> {
  try {
    await exchange(target, sink.http, sink);
  } catch (error) {
    throw socketLoss(target.url, error);
  }
}

async function exchange(target: TargetOf<'http'>, feed: HttpFeed, sink: FeedSink): Promise<void> {
  const added = feed.request(toJson(target), sink.events?.lastId ?? '') as Record<string, string>;
  // A header's value is bytes, and the standard has this one in UTF-8.
  if (added['last-event-id']) added['last-event-id'] = binaryString(added['last-event-id']);
  const request: RangeRequest = (headers) =>
    (isNode ? requestInNode : requestInBrowser)(target, { ...added, ...headers }, sink);
  let answer: Answer;
  try {
    const found = added.range ? { answer: await request({}) } : await findParquet(target.url, request, sink);
    if ('file' in found) return await readByRanges(found.file, sink);
    answer = found.answer;
  } catch (error) {
    if (!added['last-event-id'] || !(await lacksPreflight(target, added, sink))) throw error;
    await runEventSource(target, sink);
    // An EventSource does not say why it has given up.
    const { status, headers } = await peek(target, sink);
    if (status >= 300) throw statusLoss(target.url, status, headers['retry-after']);
    return sink.asksAgain(false);
  }

  // The feed is deleted when its connection closes.
  sink.signal.throwIfAborted();
  const { status, headers } = answer;
  if (!feed.accepts(status)) throw statusLoss(target.url, status, headers['retry-after']);
  const content = feed.answered(status, toJson(headers));
  if (content === 'events') await openAndDrain(answer.body(), sink, 'events');
  else if (content === 'nothing') sink.opened('body', {});
  else await readBody(answer, content === 'body', feed, sink);
  if (!sink.signal.aborted) sink.asksAgain(feed.asksAgain());
}

/** To begin again would repeat its rows, so a loss is final. */
async function readByRanges(file: SeekableFile, sink: FeedSink): Promise<void> {
  try {
    await drainParquet(file, sink, openGated(sink));
  } catch (error) {
    const isOfInput = error instanceof MillraceError && error.code !== 'CONNECT_FAILED';
    throw isOfInput
      ? error
      : new ConnectionLoss(`a part of the Parquet file did not come: ${describe(error)}`, { final: true });
  }
  sink.asksAgain(false);
}

async function readBody(answer: Answer, isFromStart: boolean, feed: HttpFeed, sink: FeedSink): Promise<void> {
  /** After a failure, what had been read of the body goes no further. */
  const tell = <Result>(step: () => Result): Result => {
    sink.signal.throwIfAborted();
    try {
      const result = step();
      const warning = feed.takeWarning() as Failure | null;
      if (warning) sink.warn(fromFailure(warning));
      return result;
    } catch (error) {
      sink.startOver('cut');
      throw error;
    }
  };
  const received = (arrival: string | Uint8Array) => {
    const text = arrival as Uint8Array;
    const repeated = tell(() => feed.read(text));
    if (feed.isOther()) {
      sink.startOver('cut');
      sink.received(feed.lead());
    }
    sink.received(text.subarray(repeated));
  };
  const body = isFromStart
    ? decompressed(answer.body(), () => tell(() => feed.forgetValidator()))
    : answer.body();
  await openAndDrain(body, { ...sink, received }, 'body');
  tell(() => {
    feed.ended();
    if (answer.hasUnverifiedEnd) feed.noteUnverifiedEnd();
  });
  sink.startOver(answer.hasUnverifiedEnd ? 'cut' : 'end');
}

async function requestInBrowser(
  target: TargetOf<'http'>,
  added: Record<string, string>,
  { signal }: FeedSink,
): Promise<Answer> {
  const { url, headers: given, redirect } = withoutCredentials(target);
  const response = await fetch(url, { headers: { ...given, ...added }, redirect, signal, cache: 'no-store' });
  const headers = Object.fromEntries(response.headers as unknown as Iterable<[string, string]>);
  // Another origin may hide its Content-Encoding, and If-Range would need a preflight. So its
  // validators are made too weak for a Range.
  if (response.type === 'cors') {
    if (headers.etag) headers.etag = `W/${headers.etag}`;
    delete headers.date;
  }
  return {
    status: response.status,
    headers,
    isCrossOrigin: response.type === 'cors',
    // Only a page's own origin shows these.
    hasUnverifiedEnd:
      response.url.startsWith('https:') &&
      headers.connection === 'close' &&
      !headers['content-length'] &&
      !headers['transfer-encoding'],
    body: () => response.body ?? new Blob().stream(),
  };
}

/** Asks with no Last-Event-ID, and reads no body. */
async function peek(target: TargetOf<'http'>, sink: FeedSink): Promise<Answer> {
  const answer = await requestInBrowser(target, { accept: 'text/event-stream' }, sink);
  answer.body().cancel().catch(ignore);
  return answer;
}

/** A browser does not say why a request failed. The header is to blame if all goes well without it. */
async function lacksPreflight(
  target: TargetOf<'http'>,
  added: Record<string, string>,
  sink: FeedSink,
): Promise<boolean> {
  // An EventSource sends no headers of ours, and follows any redirect.
  if (isNode || target.redirect || Object.keys(withoutCredentials(target).headers).length > 0) return false;
  const { status, isCrossOrigin } = await peek(target, sink);
  if (status !== 200 || !isCrossOrigin) return false;
  // The server may merely have come back between the two requests.
  return requestInBrowser(target, added, sink).then(
    () => false,
    () => true,
  );
}
