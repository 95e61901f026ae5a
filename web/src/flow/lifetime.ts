import { deferred } from '../deferred.js';
import { closedError, MillraceError } from '../errors.js';
import type { Scope } from './api.js';
import { ask, drain } from './driver.js';
import { EventKind, Op, WHOLE } from './protocol.js';
import { type HostState, Subject, type Thrown, thrownIn } from './subject.js';

export function cancelledError(message: string, cause?: unknown): MillraceError {
  return new MillraceError('ASYNC_CANCELLED', message, cause === undefined ? undefined : { cause });
}

/** A scope, as the parts beneath it see one. */
export interface Owner extends Scope {
  readonly lifetime: Lifetime;
  /** The scope of a lifetime that the machine has begun. */
  over(lifetime: Lifetime): Owner;
}

/** A scope's state, apart from all that can be made in it. */
export class Lifetime extends Subject {
  /** Set once it is closing. It has an error if a timeout or a signal closed it. */
  cancelled: { cause: Thrown | undefined } | undefined;
  readonly #done = deferred();
  #controller: AbortController | undefined;
  #stopListening: (() => void) | undefined;
  #inEvery = false;

  /** An id of zero gives one that is closed already. */
  constructor(hostState: HostState, id: number) {
    super(hostState, id);
    if (id !== 0) return;
    this.cancelled = { cause: undefined };
    this.#done.resolve();
  }

  /** Resolves when its cleanup has finished, however that went. */
  get done(): Promise<void> {
    return this.#done.promise;
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.cancelled)
      this.#controller.abort(this.cancelled.cause?.error ?? cancelledError('the scope was closed'));
    return this.#controller.signal;
  }

  /** Asks the machine something of this scope. */
  ask<Reply = void>(what: string, fields: object = {}): Reply {
    if (this.cancelled) throw this.cancelled.cause?.error ?? closedError('scope');
    return ask(what, { scope: this.id, inEvery: this.#inEvery, ...fields });
  }

  /** Runs the body of an `every` on this scope. Past its first `await`, it cannot be told from other code. */
  runBody<Result>(body: () => Result): Result {
    const outer = this.#inEvery;
    this.#inEvery = true;
    try {
      return body();
    } finally {
      this.#inEvery = outer;
    }
  }

  follow(signal: AbortSignal): void {
    const abort = () => {
      this.give(
        EventKind.stopWithCause,
        cancelledError('the scope was cancelled by its signal', signal.reason),
      );
      drain();
    };
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort);
    this.#stopListening = () => signal.removeEventListener('abort', abort);
  }

  defer(undo: () => unknown): void {
    new Undo(this.hostState, this.ask('defer'), undo);
  }

  /** Throws `first` or else a failure of cleanup, once all is undone. */
  async close(first?: Thrown): Promise<void> {
    this.tell(EventKind.stop);
    drain();
    await this.done;
    const thrown = this.withCleanup(first);
    if (thrown) throw thrown.error;
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    super.handle(op, step, job, slot, number);
    if (op === Op.settle) this.#done.resolve();
    if (op !== Op.cancel) return;
    this.cancelled = { cause: thrownIn(slot) };
    this.#stopListening?.();
    if (this.#controller) void this.signal;
  }
}

class Undo extends Subject {
  readonly #undo: () => unknown;

  constructor(hostState: HostState, id: number, undo: () => unknown) {
    super(hostState, id);
    this.#undo = undo;
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.undo) this.clean(WHOLE, this.#undo);
    else super.handle(op, step, job, slot, number);
  }
}
