// The sources that need no authority.

import { ignore, MillraceError } from '../errors.js';
import { requireFunction } from '../options.js';
import { nextTask } from '../platform.js';
import { END, type Port, type Source } from './source.js';
import type { HostState } from './subject.js';
import type { Emit, Subscribable } from './types.js';

type AnyIterator = Iterator<unknown> | AsyncIterator<unknown>;
type Pullable = Partial<
  Iterable<unknown> & AsyncIterable<unknown> & ReadableStream<unknown> & Iterator<unknown>
>;

/** Gives nothing for what cannot be iterated. */
export function iteratorOpener(given: unknown): { open(): AnyIterator; isAsync: boolean } | undefined {
  const from = given as Pullable | null | undefined;
  if (typeof from?.getReader === 'function')
    return { open: () => streamIterator(given as ReadableStream), isAsync: true };
  if (isNodeStream(given)) return { open: () => nodeStreamIterator(given), isAsync: true };
  const open = from?.[Symbol.asyncIterator] ?? from?.[Symbol.iterator];
  if (typeof open !== 'function') return undefined;
  return {
    open: () => (open as () => AnyIterator).call(from),
    isAsync: open === from?.[Symbol.asyncIterator],
  };
}

/** A stream's own iterator would wait for a pending read before it cancelled. */
function streamIterator(stream: ReadableStream): AsyncIterator<unknown> {
  const reader = stream.getReader();
  return {
    async next() {
      const result = await reader.read().catch((error) => {
        reader.releaseLock();
        throw error;
      });
      if (result.done) reader.releaseLock();
      return result as IteratorResult<unknown>;
    },
    async return() {
      await reader.cancel().finally(() => reader.releaseLock());
      return { done: true, value: undefined };
    },
  };
}

type NodeStream = AsyncIterable<unknown> & { pipe: unknown; destroy(): void };

function isNodeStream(given: unknown): given is NodeStream {
  const stream = given as Partial<NodeStream> | null | undefined;
  return [stream?.pipe, stream?.destroy, stream?.[Symbol.asyncIterator]].every(
    (member) => typeof member === 'function',
  );
}

/** Its own would likewise wait, and does nothing on return before it has been started. */
function nodeStreamIterator(stream: NodeStream): AsyncIterator<unknown> {
  const own = stream[Symbol.asyncIterator]();
  return {
    next: () => own.next(),
    async return() {
      stream.destroy();
      await own.return?.();
      return { done: true, value: undefined };
    },
  };
}

class IteratorSource implements Source {
  readonly #open: () => AnyIterator;

  /** It is a stream or an iterator, which holds what it holds whether or not it is read. */
  readonly #isLive: boolean;

  #iterator: AnyIterator | undefined;
  #pulling = false;
  #finished = false;
  readonly take: (() => unknown) | undefined;

  constructor(given: unknown) {
    const opener = iteratorOpener(given);
    if (!opener)
      throw new MillraceError(
        'BAD_OPTION',
        'from() needs an iterable, an async iterable or a ReadableStream',
      );
    this.#open = opener.open;
    this.take = opener.isAsync ? undefined : () => this.#take();
    this.#isLive =
      isNodeStream(given) ||
      typeof ((given as Pullable).getReader ?? (given as Pullable).next) === 'function';
  }

  pull(port: Port): void {
    if (this.take) return answer(port, this.#take());
    const result = this.#next();
    this.#finished = false;
    this.#pulling = true;
    const fail = (error: unknown) => {
      this.#finished = true;
      port.fail(error);
    };
    Promise.resolve(result).then((settled) => {
      this.#pulling = false;
      let item: unknown;
      try {
        item = this.#read(settled);
      } catch (error) {
        return fail(error);
      }
      answer(port, item);
    }, fail);
  }

  close(impatient: boolean): unknown {
    if (this.#finished || !(this.#iterator || this.#isLive)) return undefined;
    const returning = (this.#iterator ?? this.#open()).return?.();
    if (!impatient || !this.#pulling) return returning;
    // An async generator does not return until its pull has been answered, which may be never.
    Promise.resolve(returning).catch(ignore);
    return Promise.race([returning, nextTask()]);
  }

  /** One that throws has finished, as far as `for…of` is concerned. */
  #next(): ReturnType<AnyIterator['next']> {
    this.#finished = true;
    this.#iterator ??= this.#open();
    return this.#iterator.next();
  }

  #take(): unknown {
    return this.#read(this.#next() as IteratorResult<unknown>);
  }

  #read({ done, value }: IteratorResult<unknown>): unknown {
    this.#finished = Boolean(done);
    return done ? END : value;
  }
}

function answer(port: Port, item: unknown): void {
  if (item === END) port.end();
  else port.emit(item);
}

/** An array whose iterator is the usual one needs none. */
export function pullSource(given: unknown): Source {
  if (!Array.isArray(given) || given[Symbol.iterator] !== Array.prototype.values)
    return new IteratorSource(given);
  let next = 0;
  const take = () => (next < given.length ? given[next++] : END);
  return { take, pull: (port) => answer(port, take()) };
}

/** The machine keeps the time, and pulls each tick as it falls due. */
export function tickSource(): Source {
  let ticks = 0;
  return { pull: (port) => void port.emit(++ticks) };
}

export function callbackSource<Value>(setup: (emit: Emit<Value>) => unknown): Source {
  let cleanup: (() => unknown) | undefined;
  return {
    open(port) {
      // An end that comes before there is a cleanup must not hide the lack of one.
      let early: (() => void) | undefined;
      const finish = (say: () => void) => {
        if (cleanup) say();
        else early ??= say;
      };
      const returned = setup({
        emit: (value) => !early && port.emit(value),
        end: () => finish(() => port.end()),
        fail: (error) => finish(() => port.fail(error)),
      });
      if (typeof returned !== 'function') {
        // What an async setup has started is still stopped, once it says how.
        Promise.resolve(returned)
          .then((late) => typeof late === 'function' && late())
          .catch(ignore);
        throw new MillraceError(
          'ASYNC_STREAM_NO_CLEANUP',
          'the setup of fromCallback() must return its cleanup function at once',
        );
      }
      cleanup = returned as () => unknown;
      early?.();
    },
    close: () => cleanup?.(),
  };
}

export function eventSource(
  { uiTargets }: HostState,
  key: string,
  type: string,
  project: (event: never) => unknown,
): Source {
  const targets: ReadonlyMap<string, EventTarget> =
    uiTargets instanceof Map ? uiTargets : new Map(Object.entries(uiTargets));
  const target = targets.get(key);
  if (!targets.has(key)) {
    const known = [...targets.keys()].map((name) => `'${String(name)}'`).join(', ') || 'none';
    throw new MillraceError(
      'BAD_OPTION',
      `'${String(key)}' is not one of the host's uiTargets, which are ${known}`,
    );
  }
  if (typeof target?.addEventListener !== 'function')
    throw new MillraceError('BAD_OPTION', `the uiTarget '${key}' is not an EventTarget`);
  if (typeof type !== 'string' || type === '')
    throw new MillraceError('BAD_OPTION', "uiStream() needs an event's name");
  requireFunction(project, "'project'");
  return callbackSource(({ emit, fail }) => {
    const listener = (event: Event) => {
      try {
        emit(project(event as never));
      } catch (error) {
        fail(error);
      }
    };
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  });
}

export function reactiveSource<Value>(source: Subscribable<Value>): Source {
  requireFunction(source?.subscribe, "the 'subscribe' of a reactive source");
  const extras = source as { getSnapshot?(): Value; getState?(): Value };
  const isObservable =
    '@@observable' in source || ((Symbol as { observable?: symbol }).observable ?? '@@observable') in source;
  return callbackSource<Value>(({ emit, end, fail }) => {
    // A store in the manner of React or Redux says only that it has changed.
    const next = (...given: Value[]) =>
      void emit(
        (given.length > 0 ? given[0] : (extras.getSnapshot ?? extras.getState)?.call(source)) as Value,
      );
    const stop = source.subscribe(
      isObservable && !extras.getState ? ({ next, error: fail, complete: end } as never) : next,
    );
    return typeof stop === 'function' || typeof stop?.unsubscribe !== 'function'
      ? stop
      : () => stop.unsubscribe();
  });
}
