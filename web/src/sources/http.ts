import { encoder } from '../chunks.js';
import { shown } from '../net.js';
import { isNode } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { gunzipped, pour } from './readable.js';
import { type Sink, socketLoss, statusLoss, type TargetOf } from './transport.js';

/** A streamed body, or server-sent events. */
export async function runHttp({ url, headers, redirect }: TargetOf<'http'>, sink: Sink): Promise<void> {
  try {
    const sent = new Headers(headers);
    // Node's fetch discards what it has not yet decompressed when a connection is lost.
    if (isNode && !sent.has('Accept-Encoding')) sent.set('Accept-Encoding', 'identity');
    // A header's value is bytes, and the standard has this one in UTF-8.
    if (sink.lastEventId)
      sent.set(
        'Last-Event-ID',
        Array.from(encoder.encode(sink.lastEventId), (byte) => String.fromCharCode(byte)).join(''),
      );
    const response = await fetch(url, { headers: sent, redirect, signal: sink.signal });
    if (!response.ok) throw statusLoss(url, response.status);

    const body = response.body ?? new Blob().stream();
    const events =
      response.body !== null && /^text\/event-stream\b/i.test(response.headers.get('content-type') ?? '');
    await pour(events ? body : gunzipped(body), sink, events ? 'events' : 'bytes');
    if (events) throw new ConnectionLoss(`the event stream of ${shown(url)} ended`);
  } catch (error) {
    throw socketLoss(url, error);
  }
}
