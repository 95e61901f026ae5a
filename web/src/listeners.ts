import { MillraceError } from './errors.js';

/** A set of callbacks, of which one that throws does not keep the others from being called. */
export class Listeners<Value> {
  readonly #listeners = new Set<{ call: (value: Value) => void }>();

  /** Returns the function that removes it. */
  add(call: (value: Value) => void): () => void {
    if (typeof call !== 'function') throw new MillraceError('BAD_OPTION', 'a listener must be a function');
    const listener = { call };
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Like `add`, and tells it the present value at once. */
  subscribe(call: (value: Value) => void, present: Value): () => void {
    const remove = this.add(call);
    try {
      call(present);
    } catch (error) {
      remove();
      throw error;
    }
    return remove;
  }

  notify(value: Value): void {
    for (const listener of [...this.#listeners]) {
      try {
        if (this.#listeners.has(listener)) listener.call(value);
      } catch (error) {
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}
