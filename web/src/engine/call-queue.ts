import { type Deferred, deferred } from '../deferred.js';

interface Waiting {
  prepare: (() => Promise<unknown>) | undefined;
  call(): unknown;
  result: Deferred<unknown>;
}

/** Keeps calls in their order while one of them waits for something to be fetched. */
export class CallQueue {
  readonly #waiting: Waiting[] = [];

  get isEmpty(): boolean {
    return this.#waiting.length === 0;
  }

  /** Makes `call` after all earlier ones and after any `prepare`, and so usually before this returns. */
  async add<Value>(call: () => Value | Promise<Value>, prepare?: () => Promise<unknown>): Promise<Value> {
    if (this.isEmpty && !prepare) return call();
    const result = deferred<unknown>();
    if (this.#waiting.push({ prepare, call, result }) === 1) void this.#run();
    return result.promise as Promise<Value>;
  }

  async #run(): Promise<void> {
    for (; !this.isEmpty; this.#waiting.shift()) {
      const { prepare, call, result } = this.#waiting[0] as Waiting;
      try {
        if (prepare) await prepare();
        result.resolve(call());
      } catch (error) {
        result.reject(error);
      }
    }
  }
}
