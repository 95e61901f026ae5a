import { type Deferred, deferred } from '../deferred.js';
import { Closeable } from '../disposable.js';
import type * as api from './api.js';
import { drain } from './driver.js';
import { EventKind } from './protocol.js';
import type { Outcome, Run, Terminal } from './run.js';
import type { FlowState, FlowStatus } from './types.js';
import { UNDECIDED } from './verdicts.js';

export class Subscription<Value, Open = never> extends Closeable implements api.Subscription<Value, Open> {
  readonly #run: Run;
  readonly #waiting: Deferred<IteratorResult<Value, Open | undefined>>[] = [];
  #cancelled = false;
  /** Its error is taken out once someone has been told of it. */
  #outcome: Outcome | undefined;
  readonly #settled: Promise<void>;

  /** @internal An `impatient` one answers as soon as it is cancelled, rather than after its cleanup. */
  constructor(launch: (terminal: Terminal) => Run, impatient: boolean) {
    super();
    this.#run = launch({
      impatient,
      publish: (value) => this.#waiting.shift()?.resolve({ done: false, value: value as Value }),
      cancel: () => {
        this.#cancelled = impatient;
        if (impatient) this.#answerAll();
      },
    });
    this.#settled = this.#run.outcome.then((outcome) => {
      this.#outcome = { ...outcome };
      this.#answerAll();
    });
  }

  get state(): FlowState {
    return this.status().state;
  }

  status(): FlowStatus {
    return this.#run.status();
  }

  async next(): Promise<IteratorResult<Value, Open | undefined>> {
    const answer = deferred<IteratorResult<Value, Open | undefined>>();
    this.#waiting.push(answer);
    if (this.#outcome || this.#cancelled) this.#answerAll();
    this.#run.tell(EventKind.demand);
    drain();
    return answer.promise;
  }

  async close(): Promise<void> {
    this.#run.stop();
    await this.#settled;
    const thrown = this.#run.cleanupErrors.length > 0 ? this.#takeThrown() : undefined;
    if (thrown) throw thrown.error;
  }

  async return(): Promise<IteratorResult<Value, undefined>> {
    await this.close();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #takeThrown(): Outcome['thrown'] {
    const thrown = this.#outcome?.thrown;
    if (this.#outcome) this.#outcome.thrown = undefined;
    return thrown;
  }

  #answerAll(): void {
    for (const answer of this.#waiting.splice(0)) {
      const thrown = this.#cancelled ? undefined : this.#takeThrown();
      if (thrown) answer.reject(thrown.error);
      else answer.resolve({ done: true, value: this.#outcome?.undecided ? (UNDECIDED as Open) : undefined });
    }
  }
}
