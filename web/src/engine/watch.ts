// A window's readings as a flow, and as a store.

import type { Flow } from '../flow/api.js';
import { ask } from '../flow/driver.js';
import type { Scope } from '../flow/scope.js';
import { Listeners } from '../listeners.js';
import type { Duration, Row } from '../types.js';

const WATCH_INTERVAL_MS = 100;

interface Reading {
  equals(other: this): boolean;
  toRows(): Row[];
}

export interface Watched<Table extends Reading> {
  /** Owns the flow. */
  scope: Scope;
  interval: Duration | undefined;
  /** A reading can change with no new row, so it must be polled. */
  followsClock: boolean;
  onChange(listener: () => void): () => void;
  read(signal: AbortSignal): Promise<Table>;
}

/** A reading is made only when one is wanted, so none can queue, and it is given only if it differs. */
export function watchReadings<Table extends Reading>({
  scope,
  interval = WATCH_INTERVAL_MS,
  followsClock,
  onChange,
  read,
}: Watched<Table>): Flow<Row[]> {
  const ms = ask<number>('delay', { name: 'interval', options: { interval } });
  const { clock } = scope.lifetime.hostState;
  let due = -Infinity;
  let last: Table | undefined;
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
      return table.toRows();
    })
    .filter((rows) => rows !== undefined);
}

const NO_ROWS: Row[] = [];

/** The latest reading, for React's `useSyncExternalStore` and for Svelte. It works only while it has a listener. */
export class WindowStore {
  readonly #watch: () => Flow<Row[]> | undefined;
  readonly #listeners = new Listeners<Row[]>();
  #count = 0;
  #flow: Flow<Row[]> | undefined;
  #rows = NO_ROWS;
  #failure: unknown;

  /** @internal `watch` gives nothing once the window has closed. */
  constructor(watch: () => Flow<Row[]> | undefined) {
    this.#watch = watch;
  }

  /** Calls the listener at once, and on each change. Returns the function that stops it. */
  readonly subscribe = (listener: (rows: Row[]) => void): (() => void) => {
    let remove: (() => void) | undefined = this.#listeners.subscribe(listener, this.#rows);
    if (++this.#count === 1) this.#start();
    return () => {
      if (remove && --this.#count === 0) void this.#flow?.close();
      remove?.();
      remove = undefined;
    };
  };

  /** The same array until it changes, and empty before the first reading. It throws if a reading has failed. */
  readonly getSnapshot = (): Row[] => {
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
