import { type Clock, realClock } from './clock.js';
import { type Core, sharedCore } from './core.js';
import type { ReconnectPolicy } from './core-module.js';
import { describe, type ErrorCode, MillraceError } from './errors.js';
import { Listeners } from './listeners.js';
import type { ConnectionState, ConnectionStatus } from './types.js';

/** One attempt's link to its supervisor. Once `signal` has aborted, its calls are ignored. */
export interface Attempt {
  readonly number: number;
  /** Aborts when the transport must close. */
  readonly signal: AbortSignal;
  /** Whether to try again after this attempt. Unset, a loss is retried and a clean end is not. */
  reconnect?: boolean | undefined;
  opened(options?: {
    staleAfter?: number | undefined;
    ping?: { every: number; send(): void } | undefined;
  }): void;
  /** Something has arrived. */
  heard(): void;
  /** Silence does not count while the transport is paused. */
  setPaused(paused: boolean): void;
}

export interface SupervisorOptions {
  /** Runs one transport. It resolves on a clean end, and rejects on any other. */
  run(attempt: Attempt): Promise<void>;
  /** Called as each attempt ends, before the state changes. What it throws is final. */
  ended?(clean: boolean): void;
  retryFirstAttempt?: boolean;
  clock?: Clock;
  random?(): number;
}

/** A loss that trying again may mend, unless it is `final` or its `httpStatus` says not. */
export class ConnectionLoss extends MillraceError {
  readonly final: boolean;
  readonly httpStatus: number | undefined;
  /** That header of the answer, which the next attempt waits for. */
  readonly retryAfter: string | undefined;

  constructor(
    message: string,
    options: {
      final?: boolean;
      httpStatus?: number | undefined;
      retryAfter?: string | undefined;
      code?: ErrorCode;
    } = {},
  ) {
    super(options.code ?? 'CONNECT_FAILED', message);
    this.final = options.final ?? false;
    this.httpStatus = options.httpStatus;
    this.retryAfter = options.retryAfter;
  }
}

const OPEN_TIMEOUT_MS = 30_000;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Owns one connection: opens its transport, watches it, and retries as the core's policy says. */
export class ConnectionSupervisor {
  readonly #core: Core;
  /** Deleted once the connection has finished. */
  readonly #policy: ReconnectPolicy;
  readonly #options: SupervisorOptions;
  readonly #clock: Clock;
  readonly #listeners = new Listeners<ConnectionStatus>();
  readonly #timers = new Set<unknown>();
  #status: ConnectionStatus = { state: 'idle', attempt: 0, error: null };
  #current: AbortController | undefined;

  static async create(options: SupervisorOptions): Promise<ConnectionSupervisor> {
    return new ConnectionSupervisor(await sharedCore(), options);
  }

  /** @internal */
  constructor(core: Core, options: SupervisorOptions) {
    this.#core = core;
    this.#policy = new core.module.ReconnectPolicy(options.retryFirstAttempt === true);
    this.#options = options;
    this.#clock = options.clock ?? realClock;
  }

  get state(): ConnectionState {
    return this.#status.state;
  }

  /** Reports the status at once and on each change. Returns the function that stops it. */
  subscribe(listener: (status: ConnectionStatus) => void): () => void {
    return this.#listeners.subscribe(listener, this.#status);
  }

  start(): void {
    if (this.state === 'idle') this.#try();
  }

  /** Makes no further attempt, and leaves no timer. */
  close(): void {
    if (this.#finished) return;
    const error = this.#stop(false);
    this.#advance((policy) => policy.close(), error);
  }

  /** Ends the connection for good, in the state `error`. */
  fail(error: MillraceError): void {
    if (this.#current) this.#end(this.#current, error);
  }

  /** @internal Tells the policy what the peer has said or done. */
  advise(tell: (policy: ReconnectPolicy) => void): void {
    if (!this.#finished) tell(this.#policy);
  }

  get #finished(): boolean {
    return this.state === 'closed' || this.state === 'error';
  }

  #try(): void {
    const controller = new AbortController();
    this.#current = controller;
    this.#advance((policy) => policy.beginAttempt(), this.#status.error);
    if (controller.signal.aborted) return;
    const lose = (message: string) => this.#end(controller, new ConnectionLoss(message), attempt);
    const attempt = this.#watch(controller.signal, lose);
    this.#after(OPEN_TIMEOUT_MS, () => lose(`no answer within ${OPEN_TIMEOUT_MS / 1000} s`));
    (async () => this.#options.run(attempt))().then(
      () => this.#end(controller, null, attempt),
      (error) =>
        this.#end(
          controller,
          error instanceof MillraceError ? error : new ConnectionLoss(describe(error)),
          attempt,
        ),
    );
  }

  #watch(signal: AbortSignal, lose: (message: string) => void): Attempt {
    let lastHeard = 0;
    let paused = false;
    const heard = () => {
      lastHeard = this.#clock.now();
    };
    const checkSilence = (staleAfter: number) => {
      const left = paused ? staleAfter : lastHeard + staleAfter - this.#clock.now();
      if (left > 0) this.#after(left, () => checkSilence(staleAfter));
      else lose(`nothing arrived for ${staleAfter} ms`);
    };
    const keepPinging = (ping: { every: number; send(): void }) =>
      this.#after(ping.every, () => {
        keepPinging(ping);
        ping.send();
      });
    return {
      number: this.#status.attempt,
      signal,
      heard,
      setPaused(value) {
        paused = value;
        heard();
      },
      opened: ({ staleAfter, ping } = {}) => {
        if (signal.aborted) return;
        this.#clearTimers();
        heard();
        if (staleAfter) checkSilence(staleAfter);
        if (ping) keepPinging(ping);
        this.#advance((policy) => policy.opened(this.#clock.now()), null);
      },
    };
  }

  #end(controller: AbortController, cause: MillraceError | null, attempt?: Attempt): void {
    if (controller !== this.#current) return;
    const error = this.#stop(cause === null) ?? cause;
    const ending = this.#endingOf(error);
    const reconnect = typeof attempt?.reconnect === 'boolean' ? attempt.reconnect : undefined;
    const retryAfter = error instanceof ConnectionLoss && error.retryAfter;
    if (retryAfter)
      this.advise((policy) => policy.holdOff(this.#core.module.retryAfterMs(retryAfter, Date.now())));
    const random = (this.#options.random ?? Math.random)();
    this.#advance((policy) => policy.ended(ending, reconnect, this.#clock.now(), random), error);
  }

  #endingOf(error: MillraceError | null) {
    if (error === null) return 'clean';
    if (!(error instanceof ConnectionLoss) || error.final) return 'refused';
    if (error.httpStatus === undefined) return 'lost';
    return this.#core.module.ReconnectPolicy.endingOfHttpStatus(error.httpStatus);
  }

  /** Closes the transport, if there is one. Returns what `ended` threw. */
  #stop(clean: boolean): MillraceError | null {
    this.#clearTimers();
    const controller = this.#current;
    this.#current = undefined;
    controller?.abort();
    try {
      if (controller) this.#options.ended?.(clean);
      return null;
    } catch (error) {
      if (error instanceof MillraceError) return error;
      throw error;
    }
  }

  /** `tell` gives the policy an event, and returns any wait before the next attempt. */
  #advance(tell: (policy: ReconnectPolicy) => unknown, error: MillraceError | null): void {
    if (this.#finished) return;
    const waitMs = tell(this.#policy);
    this.#status = { state: this.#policy.state(), attempt: this.#policy.attempt(), error };
    if (typeof waitMs === 'number') this.#after(waitMs, () => this.#try());
    if (this.#finished) this.#policy.delete();
    this.#listeners.notify(this.#status);
  }

  #after(ms: number, callback: () => void): void {
    const timer = this.#clock.setTimeout(
      () => {
        this.#timers.delete(timer);
        callback();
      },
      Math.min(ms, LONGEST_TIMER_MS),
    );
    this.#timers.add(timer);
  }

  #clearTimers(): void {
    for (const timer of this.#timers) this.#clock.clearTimeout(timer);
    this.#timers.clear();
  }
}
