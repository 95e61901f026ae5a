import { MillraceError } from './errors.js';
import { nextTask } from './platform.js';

/** `now` is in milliseconds, and never goes back. */
export interface Clock {
  now(): number;
  setTimeout(callback: () => void, ms: number): unknown;
  clearTimeout(timer: unknown): void;
}

export const realClock: Clock = {
  now: () => performance.now(),
  setTimeout: (callback, ms) => setTimeout(callback, ms),
  clearTimeout: (timer) => clearTimeout(timer as number),
};

/** A clock for tests, which moves only when it is told to. */
export class FakeClock implements Clock {
  readonly #timers = new Map<number, { due: number; callback: () => void }>();
  #now: number;
  #lastTimer = 0;

  constructor(start = 0) {
    this.#now = start;
  }

  /** The number of timers that are set. */
  get pending(): number {
    return this.#timers.size;
  }

  readonly now = (): number => this.#now;

  readonly setTimeout = (callback: () => void, ms = 0): number => {
    this.#timers.set(++this.#lastTimer, { due: this.#now + Math.max(0, ms), callback });
    return this.#lastTimer;
  };

  readonly clearTimeout = (timer: unknown): void => {
    this.#timers.delete(timer as number);
  };

  /** Fires the timers that fall due, in order, and lets what each has started come to rest before the next. */
  async advance(ms: number): Promise<void> {
    if (!Number.isFinite(ms) || ms < 0)
      throw new MillraceError('BAD_OPTION', 'a clock can only advance by 0 ms or more');
    const end = this.#now + ms;
    do {
      // The second turn is for a flow that gave way in the first.
      await nextTask();
      await nextTask();
    } while (this.#fireNext(end));
    this.#now = Math.max(this.#now, end);
  }

  #fireNext(end: number): boolean {
    let next: [number, { due: number; callback: () => void }] | undefined;
    for (const entry of this.#timers)
      if (entry[1].due <= end && (!next || entry[1].due < next[1].due)) next = entry;
    if (!next) return false;
    this.#timers.delete(next[0]);
    this.#now = Math.max(this.#now, next[1].due);
    next[1].callback();
    return true;
  }
}
