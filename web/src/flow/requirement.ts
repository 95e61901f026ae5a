import { deferred } from '../deferred.js';
import { ignore } from '../errors.js';
import type { RequireBody } from './api.js';
import { Lifetime, type Owner } from './lifetime.js';
import { Op } from './protocol.js';
import { Provider } from './providers.js';
import { isThenable, Subject, type Thrown } from './subject.js';

/** Runs a body whenever its name is provided. */
export class Requirement<Value> extends Subject {
  /** Resolves when its scope has closed, and rejects the first time that the body fails. */
  readonly done: Promise<void>;
  readonly #scope: Owner;
  readonly #body: RequireBody<Value>;
  /** The last body, until it returns. It may outlast its scope. */
  #running: PromiseLike<unknown> | undefined;
  #resolve!: () => void;
  #reject!: (error: unknown) => void;

  constructor(scope: Owner, id: number, body: RequireBody<Value>) {
    super(scope.lifetime.hostState, id);
    this.#scope = scope;
    this.#body = body;
    this.done = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    super.handle(op, step, job, slot, number);
    if (op === Op.settle) this.#resolve();
    if (op === Op.enter)
      this.#enter(new Lifetime(this.hostState, job), Provider.withId(number)).catch(this.#reject);
  }

  async #enter(lifetime: Lifetime, provider: Provider): Promise<void> {
    const scope = this.#scope.over(lifetime);
    const run = async (): Promise<Thrown | undefined> => {
      try {
        if (this.#running) {
          await this.#awaitEarlier(this.#running, lifetime);
          if (lifetime.cancelled) return undefined;
        }
        await this.#runBody(provider.flow(scope), scope);
      } catch (error) {
        // What a body throws because it was withdrawn is no failure of its own.
        if (!lifetime.cancelled) return { error };
      }
      await lifetime.done;
      return undefined;
    };
    await lifetime.close((await Promise.race([run(), lifetime.done])) ?? undefined).catch((error) => {
      // A scope that is itself closing reports its children's cleanup.
      if (!this.#scope.lifetime.cancelled) throw error;
    });
  }

  async #runBody(...given: Parameters<RequireBody<Value>>): Promise<void> {
    const running = this.#body(...given);
    if (!isThenable(running)) return;
    this.#running = running;
    try {
      await running;
    } finally {
      if (this.#running === running) this.#running = undefined;
    }
  }

  /** A body that takes no notice of its scope's close has the grace period, as any cleanup has. */
  async #awaitEarlier(earlier: PromiseLike<unknown>, lifetime: Lifetime): Promise<void> {
    const { clock, limits } = this.hostState;
    const grace = deferred();
    const timer = clock.setTimeout(grace.resolve, limits.graceMs);
    await Promise.race([earlier, grace.promise, lifetime.done]).catch(ignore);
    clock.clearTimeout(timer);
  }
}
