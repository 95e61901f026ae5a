import type { Core } from '../core.js';
import type { FromWorker, MemoryNews } from '../protocol.js';

/** Carries this worker's side of core/runtime/memory_budget.h. */
export class MemoryShare {
  /** No call is to be answered while this holds. */
  conferring = false;
  readonly #core: Core;
  readonly #post: (message: FromWorker) => void;
  #toldBytes = 0;

  constructor(core: Core, post: (message: FromWorker) => void) {
    this.#core = core;
    this.#post = post;
  }

  /** Lets the other workers know of any change. */
  tell(): void {
    const heldBytes = this.#core.call<number>({ op: 'memory' });
    if (heldBytes !== this.#toldBytes) this.#post({ heldBytes });
    this.#toldBytes = heldBytes;
  }

  confer(): void {
    this.conferring = true;
    this.#post({ confer: true });
  }

  hear(news: MemoryNews): void {
    if ('confer' in news) this.conferring = false;
    else this.#core.call({ op: 'memory', ...news });
  }
}
