import { Listeners } from '../listeners.js';
import type { StreamChange } from '../types.js';

/** Tells a stream's listeners when it has changed, and which of its windows. */
export class Changes {
  readonly listeners = new Listeners<StreamChange>();
  /** The names of the open windows, by id. */
  readonly windows = new Map<number, string>();
  #epoch = 0;

  announce(kind: StreamChange['kind'], ids: readonly number[] = [...this.windows.keys()]): void {
    const changed = Object.freeze(ids.flatMap((id) => this.windows.get(id) ?? []));
    this.listeners.notify(Object.freeze({ kind, epoch: ++this.#epoch, changed }));
  }
}
