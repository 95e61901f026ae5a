// A window's or a view's readings as a flow, and as a store.

import type { Flow } from '../flow/api.js';
import { ask } from '../flow/driver.js';
import type { Scope } from '../flow/scope.js';
import { Listeners } from '../listeners.js';
import type { Duration, Row } from '../types.js';

const WATCH_INTERVAL_MS = 100;

interface Comparable {
  equals(other: this): boolean;
}

export interface Watched<Reading> {
  /** Owns the flow. */
  scope: Scope;
  interval: Duration | undefined;
  /** A reading can change with no new row, so it must be polled. */
  followsClock: boolean;
  onChange(listener: () => void): () => void;
  read(signal: AbortSignal): Promise<Reading>;
}

/** A reading is made only when one is wanted, so none can queue, and it is given only if it differs. */
export function followReadings<Reading extends Comparable>({
  scope,
  interval = WATCH_INTERVAL_MS,
  followsClock,
  onChange,
  read,
}: Watched<Reading>): Flow<Reading> {
  const ms = ask<number>('delay', { name: 'interval', options: { interval } });
  const { clock } = scope.lifetime.hostState;
  let due = -Infinity;
  let last: Reading | undefined;
  return scope
    .reactiveStream<void>(
      {
        subscribe(listener) {
          listener();
          return onChange(() => listener());
        },
      },
      { capacity: 1, overflow: 'dropNewest' },
    )
    .merge(...(followsClock ? [scope.timerStream(ms)] : []))
    .map(async (_change, call) => {
      const wait = Math.ceil(due - clock.now());
      if (wait > 0) await call.scope.timerStream(wait, 1).count();
      // The worker that replaces a dead one is itself a change, and brings another reading.
      const table = await read(call.signal).catch((error) =>
        error.code === 'WORKER_DIED' ? last : Promise.reject(error),
      );
      due = clock.now() + ms;
      if (!table || last?.equals(table)) return undefined;
      last = table;
      return table;
    })
    .filter((reading) => reading !== undefined);
}

export function watchReadings<Result>(watched: Watched<Comparable & { toRows(): Result[] }>): Flow<Result[]> {
  return followReadings(watched).map((reading) => reading.toRows());
}

const NO_ROWS: never[] = [];

/** The latest reading, for React's `useSyncExternalStore` and for Svelte. It works only while it has a listener. */
export class WindowStore<Result = Row> {
  readonly #watch: () => Flow<Result[]> | undefined;
  readonly #listeners = new Listeners<Result[]>();
  #count = 0;
  #flow: Flow<Result[]> | undefined;
  #rows: Result[] = NO_ROWS;
  #failure: unknown;

  /** @internal `watch` gives nothing once the window has closed. */
  constructor(watch: () => Flow<Result[]> | undefined) {
    this.#watch = watch;
  }

  /** Calls the listener at once, and on each change. Returns the function that stops it. */
  readonly subscribe = (listener: (rows: Result[]) => void): (() => void) => {
    let remove: (() => void) | undefined = this.#listeners.subscribe(listener, this.#rows);
    if (++this.#count === 1) this.#start();
    return () => {
      if (remove && --this.#count === 0) void this.#flow?.close();
      remove?.();
      remove = undefined;
    };
  };

  /** The same array until it changes, and empty before the first reading. It throws if a reading has failed. */
  readonly getSnapshot = (): Result[] => {
    if (this.#failure) throw this.#failure;
    return this.#rows;
  };

  #start(): void {
    this.#failure = undefined;
    this.#flow = this.#watch();
    this.#flow
      ?.forEach((rows) => {
        this.#rows = rows;
        this.#listeners.notify(rows);
      })
      .catch((error) => {
        this.#failure = error;
        this.#listeners.notify(this.#rows);
      });
  }
}
