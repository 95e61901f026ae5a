// Of all that a page has, only an EventSource may send Last-Event-ID to an origin that answers no
// preflight. It cannot be told an id, nor hear a name that it was not given, so it is a last resort.

import { encoder } from '../chunks.js';
import { MillraceError } from '../errors.js';
import { shown } from '../net.js';
import type { EventProgress } from '../protocol.js';
import type { FeedSink, TargetOf } from './transport.js';

/** Reads events, through the browser's own reconnections, until that gives up. */
export function runEventSource({ url, events: wanted }: TargetOf<'http'>, sink: FeedSink): Promise<void> {
  const progress = sink.events as EventProgress;
  const warn = (message: string) =>
    sink.warn(new MillraceError('CONNECT_FAILED', `${shown(url)} ${message}`));
  const names = new Set(wanted.length > 0 ? wanted : ['message', ...progress.names]);
  if (wanted.length === 0)
    warn(
      `answers no preflight, so only events named ${[...names].join(', ')} are read; 'events' can name others`,
    );
  const isNew = findPlace(progress, () =>
    warn('answers no preflight, so events may have been missed or repeated when it was first cut'),
  );

  return new Promise((resolve) => {
    sink.signal.throwIfAborted();
    const source = new EventSource(url);
    sink.signal.addEventListener('abort', () => source.close());
    source.addEventListener('open', () => sink.opened('events', {}), { once: true });
    source.addEventListener('error', (event) => {
      if (event instanceof MessageEvent) return;
      if (source.readyState === EventSource.CLOSED) resolve();
      else warn('was lost, and the browser is asking again');
    });
    for (const name of names) {
      source.addEventListener(name, (event) => {
        if (!(event instanceof MessageEvent) || !isNew(event.lastEventId)) return;
        const id = event.lastEventId && `id: ${event.lastEventId}\n`;
        sink.received(
          encoder.encode(`event: ${name}\n${id}data: ${event.data.replaceAll('\n', '\ndata: ')}\n\n`),
        );
      });
    }
  });
}

/** Gives the test of whether each event, by its id, comes after those that have been read. */
function findPlace({ firstId, lastId = '' }: EventProgress, lost: () => void): (id: string) => boolean {
  const isCount = (id: string) => /^\d+$/.test(id);
  let place: 'unknown' | 'replaying' | 'found' = 'unknown';
  return (id) => {
    if (place === 'found' || id === '') return place !== 'replaying';
    const ahead = isCount(id) && isCount(lastId) ? BigInt(id) - BigInt(lastId) : undefined;
    if (id === lastId || (ahead === undefined ? place === 'replaying' || id === firstId : ahead < 0n)) {
      place = id === lastId ? 'found' : 'replaying';
      return false;
    }
    if (place === 'unknown' && ahead !== 1n) lost();
    place = 'found';
    return true;
  };
}
