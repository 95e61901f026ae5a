import type { Clock } from '../clock.js';
import type { Authority, HostOptions } from './api.js';
import { type CommandHandler, drain, subjects, tell, values } from './driver.js';
import { EventKind, type HostLimits, Op, WHOLE } from './protocol.js';

/** What a host shares with all of its scopes. */
export interface HostState extends Authority {
  clock: Clock;
  limits: HostLimits;
  uiTargets: NonNullable<HostOptions['uiTargets']>;
  tracing: boolean;
}

/** Boxed, since anything can be thrown, `undefined` too. */
export interface Thrown {
  error: unknown;
}

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof value === 'object' && value !== null && typeof (value as PromiseLike<unknown>).then === 'function';

export const thrownIn = (slot: number): Thrown | undefined =>
  slot === 0 ? undefined : { error: values[slot] };

/** The driver's side of a scope, a running flow, a provider or an undo. */
export abstract class Subject implements CommandHandler {
  /** Zero once it has settled, after which the machine hears nothing of it. */
  id: number;
  readonly hostState: HostState;
  readonly cleanupErrors: unknown[] = [];
  #timers: Map<number, unknown> | undefined;

  constructor(hostState: HostState, id: number) {
    this.hostState = hostState;
    this.id = id;
    if (id !== 0) subjects[id] = this;
  }

  tell(what: number, step = WHOLE, job = 0, number = 0): void {
    tell(what, this.id, step, job, number);
  }

  /** For an event that carries a value. Returns whether that was taken. */
  give(what: number, value: unknown, step = WHOLE, job = 0): boolean {
    const slot = tell(what, this.id, step, job, 0);
    if (slot !== 0) values[slot] = value;
    return slot !== 0;
  }

  handle(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.setTimer || op === Op.clearTimer) {
      this.#setTimer(step, job, op === Op.setTimer ? number : undefined);
    } else if (op === Op.readClock) {
      this.tell(EventKind.clock, step, 0, this.#now());
    } else if (op === Op.cleanupError) {
      this.cleanupErrors.push(values[slot]);
    } else if (op === Op.settle) {
      this.id = 0;
    }
  }

  /** Runs a cleanup, which may be async, and reports how it went. */
  protected clean(step: number, cleanup: () => unknown): void {
    const report = (thrown?: Thrown) => {
      if (thrown) this.give(EventKind.cleanupFailed, thrown.error, step);
      this.tell(EventKind.closed, step);
    };
    try {
      const result = cleanup();
      if (!isThenable(result)) return report();
      Promise.resolve(result)
        .then(
          () => undefined,
          (error) => ({ error }),
        )
        .then((thrown) => {
          report(thrown);
          drain();
        });
    } catch (error) {
      report({ error });
    }
  }

  /** The first error, with the failures of cleanup hanging on it. */
  withCleanup(first: Thrown | undefined): Thrown | undefined {
    if (this.cleanupErrors.length === 0) return first;
    const { error } = first ?? { error: this.cleanupErrors[0] };
    if (typeof error === 'object' && error !== null) {
      const known = (error as { cleanupErrors?: unknown }).cleanupErrors;
      const others = new Set([...(Array.isArray(known) ? known : []), ...this.cleanupErrors]);
      others.delete(error);
      Reflect.set(error, 'cleanupErrors', [...others].slice(0, this.hostState.limits.cleanupErrors));
    }
    return { error };
  }

  /** A clock that throws is one that is not finite. */
  #now(): number {
    try {
      return this.hostState.clock.now();
    } catch {
      return Number.NaN;
    }
  }

  #setTimer(step: number, serial: number, ms: number | undefined): void {
    const { clock } = this.hostState;
    this.#timers ??= new Map();
    const timers = this.#timers;
    if (timers.has(step)) clock.clearTimeout(timers.get(step));
    timers.delete(step);
    if (ms === undefined) return;
    const fire = () => {
      timers.delete(step);
      this.tell(EventKind.timer, step, serial, this.#now());
      drain();
    };
    timers.set(step, clock.setTimeout(fire, Math.ceil(ms)));
  }
}
