import type { Core, Request } from '../core.js';
import type { Notice, Revisions } from '../protocol.js';
import type { MemoryShare } from './memory.js';

/** How soon a change is reported. Retention over several workers lags by as much. */
const REPORT_DELAY_MS = 50;

/** What the core says after it has decoded a batch. */
export interface Progress {
  reportDue: boolean;
  mustConfer: boolean;
}

/** This worker's share of one stream, which keeps the engine told of it. */
export class WorkerShard {
  readonly id: number;
  /** What the core cannot count, since it happens before bytes reach it. */
  readonly counters = { bytesIn: 0, unparsedBytes: 0, droppedBytes: 0 };
  readonly #core: Core;
  readonly #memory: MemoryShare;
  readonly #notify: (notice: Notice) => void;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(core: Core, id: number, memory: MemoryShare, notify: (notice: Notice) => void) {
    this.#core = core;
    this.id = id;
    this.#memory = memory;
    this.#notify = notify;
  }

  /** Makes a call that changes the stream. */
  change<Reply>(request: Request | string, payload?: Uint8Array[]): Reply {
    this.#timer ??= setTimeout(() => this.report(), REPORT_DELAY_MS);
    const reply = this.#core.call<Reply & (Progress | null)>(request, payload);
    if (reply?.reportDue) this.report();
    else if (reply?.mustConfer) this.#memory.tell();
    return reply;
  }

  /** So that rows which a query has counted are also counted if this worker dies. */
  reportIfChanged(): void {
    if (this.#timer !== undefined) this.report();
  }

  report(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const revisions = this.#core.call<Revisions>({ op: 'stream.report', id: this.id, host: this.counters });
    this.#notify({ notice: 'report', id: this.id, report: this.#core.output(), revisions });
    this.#memory.tell();
  }

  close(): void {
    clearTimeout(this.#timer);
    this.#core.call({ op: 'drop', id: this.id });
    this.#memory.tell();
  }
}
