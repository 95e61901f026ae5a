import type { RequireBody } from './api.js';
import { Lifetime, type Owner } from './lifetime.js';
import { Op } from './protocol.js';
import { Provider } from './providers.js';
import { Subject, type Thrown } from './subject.js';

/** Runs a body whenever its name is provided. */
export class Requirement<Value> extends Subject {
  /** Resolves when its scope has closed, and rejects the first time that the body fails. */
  readonly done: Promise<void>;
  readonly #scope: Owner;
  readonly #body: RequireBody<Value>;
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

  override obey(op: number, step: number, job: number, slot: number, number: number): void {
    super.obey(op, step, job, slot, number);
    if (op === Op.settle) this.#resolve();
    if (op === Op.enter)
      this.#enter(new Lifetime(this.hostState, job), Provider.withId(number)).catch(this.#reject);
  }

  async #enter(lifetime: Lifetime, provider: Provider): Promise<void> {
    const scope = this.#scope.over(lifetime);
    const run = async (): Promise<Thrown | undefined> => {
      try {
        await this.#body(provider.flow(scope), scope);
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
}
