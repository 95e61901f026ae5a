import { Listeners } from '../listeners.js';
import type { Revisions } from '../protocol.js';
import type { StreamChange } from '../types.js';

/** Works out from its workers' reports when a stream has changed, and which of its windows. */
export class Changes {
  readonly listeners = new Listeners<StreamChange>();
  /** The names of the open windows, by id. */
  readonly windows = new Map<number, string>();
  readonly #seen: (Revisions | undefined)[] = [];
  #epoch = 0;

  noteReport(worker: number, revisions: Revisions): void {
    const before = this.#seen[worker];
    this.#seen[worker] = revisions;
    const changed = [...this.windows].filter(
      ([id]) => (revisions.windows[id] ?? 0) !== (before?.windows[id] ?? 0),
    );
    if (changed.length > 0 || revisions.rows !== (before?.rows ?? 0)) this.#announce('rows', changed);
  }

  noteDeath(worker: number): void {
    this.#seen[worker] = undefined;
    this.#announce('loss', [...this.windows]);
  }

  #announce(kind: StreamChange['kind'], windows: [number, string][]): void {
    const changed = Object.freeze(windows.map(([, name]) => name));
    this.listeners.notify(Object.freeze({ kind, epoch: ++this.#epoch, changed }));
  }
}
