import type { Context, Scope } from './api.js';
import { ask, drain } from './driver.js';
import { cancelledError, Lifetime, type Owner } from './lifetime.js';
import { EventKind } from './protocol.js';
import { isThenable, type Subject, type Thrown } from './subject.js';
import { ExpectedError, SKIP, UNDECIDED } from './verdicts.js';

/** What to make of a callback's result. */
export type Reading = 'value' | 'test' | 'recovery' | 'total' | 'key' | 'nothing';

export type AnyCallback = (value: never, context: Context) => unknown;

/** What the steps of one running flow share. */
export interface RunState extends Subject {
  readonly scope: Owner;
  /** For `reduce`. */
  total: unknown;
  /** The timeout or signal that cancelled it. */
  readonly cause: Thrown | undefined;
}

/** One run of a callback. Its signal and scope are made only if it looks at them. */
export class Call implements Context {
  // Declared rather than defined, so that making one sets each field only once.
  declare readonly index: number;
  declare private stage: Stage;
  /** Negative once it has returned. */
  declare private job: number;
  declare private extras: { controller?: AbortController; scope?: Scope } | undefined;

  constructor(stage: Stage, job: number, index: number) {
    this.index = index;
    this.stage = stage;
    this.job = job;
    this.extras = undefined;
  }

  get signal(): AbortSignal {
    this.extras ??= {};
    if (!this.extras.controller) {
      this.extras.controller = new AbortController();
      if (this.job >= 0) this.stage.watch(this.extras.controller);
    }
    return this.extras.controller.signal;
  }

  get scope(): Scope {
    const { run } = this.stage;
    this.extras ??= {};
    this.extras.scope ??= run.scope.over(
      new Lifetime(run.hostState, Call.ask<number | null>(this, 'callScope') ?? 0),
    );
    return this.extras.scope;
  }

  /** Asks the machine about a call, unless that is over. */
  static ask<Reply>(call: Call, what: string, fields?: object): Reply | undefined {
    const { run, step } = call.stage;
    if (call.job < 0 || run.id === 0) return undefined;
    return ask(what, { flow: run.id, step, job: call.job, ...fields });
  }

  /** A call for the same item's next stage. One that has made no signal or scope can serve again. */
  static follow(ended: Call, stage: Stage, job: number): Call {
    if (ended.extras) return new Call(stage, job, ended.index);
    ended.stage = stage;
    ended.job = job;
    return ended;
  }

  /** Gives its job. */
  static end(call: Call): number {
    const job = call.job;
    call.job = -1;
    if (call.extras?.controller) call.stage.controllers.delete(call.extras.controller);
    return job;
  }
}

/** A step with a callback, in one running flow. */
export class Stage {
  readonly run: RunState;
  readonly step: number;
  /** Of the calls that are running, and have looked at their signal. */
  readonly controllers = new Set<AbortController>();
  readonly callback: AnyCallback;
  readonly reading: Reading;
  #aborted = false;

  constructor(run: RunState, step: number, callback: AnyCallback, reading: Reading) {
    this.run = run;
    this.step = step;
    this.callback = callback;
    this.reading = reading;
  }

  call(job: number, value: unknown, index: number): void {
    const call = new Call(this, job, index);
    const callback = this.callback;
    let result: unknown;
    try {
      result = callback(value as never, call);
      if (isThenable(result)) return this.#await(call, result);
    } catch (error) {
      return this.threw(call, error);
    }
    this.returned(call, result);
  }

  watch(controller: AbortController): void {
    this.controllers.add(controller);
    if (this.#aborted) this.abort();
  }

  abort(): void {
    this.#aborted = true;
    for (const controller of this.controllers) {
      this.controllers.delete(controller);
      controller.abort(this.run.cause?.error ?? cancelledError('the flow no longer needs this call'));
    }
  }

  #await(call: Call, result: PromiseLike<unknown>): void {
    Promise.resolve(result).then(
      (value) => {
        this.returned(call, value);
        drain();
      },
      (error) => {
        this.threw(call, error);
        drain();
      },
    );
  }

  returned(call: Call, result: unknown): void {
    const reading = this.reading;
    let verdict: number = EventKind.yes;
    if (reading === 'value') verdict = EventKind.value;
    else if (reading === 'test')
      verdict = result === UNDECIDED ? EventKind.undecided : result ? EventKind.yes : EventKind.no;
    else if (reading === 'total') this.run.total = result;
    else if (reading === 'recovery') verdict = result === SKIP ? EventKind.no : EventKind.value;
    else if (reading === 'key' && result !== undefined && Call.ask(call, 'repeats', { key: result }))
      verdict = EventKind.no;
    this.run.give(verdict, result, this.step, Call.end(call));
  }

  threw(call: Call, error: unknown): void {
    this.run.give(
      error instanceof ExpectedError ? EventKind.expected : EventKind.threw,
      error,
      this.step,
      Call.end(call),
    );
  }
}
