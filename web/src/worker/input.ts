import type { Bytes } from '../core.js';
import { type Deferred, deferred } from '../deferred.js';
import { type Failure, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import type { EventProgress } from '../protocol.js';
import type { Observer, WorkerHost } from './host.js';

/** Enough to stay busy while the stream's sequencer, on another worker, is. */
const MAX_WAITING_MORSELS = 4;

export interface Fed {
  unmatched: string[];
  events?: EventProgress;
  warning?: Failure;
  isBinary: boolean;
  /** A binary feed could not end cleanly here. */
  isUnfinished: boolean;
  /** A binary feed has given its end mark. */
  stopped: boolean;
  waitingBytes: number;
}

/** What comes of morsels that had to wait. */
export interface InputEvents {
  refused(error: MillraceError): void;
  unmatched(records: string[]): void;
}

/** One connection's input in the core, through all its transports. */
export class WorkerInput implements Observer {
  /** What has happened to bytes that the core has not seen, since it was last told. */
  readonly counts = { received: 0, waiting: 0, dropped: 0 };
  readonly #host: WorkerHost;
  readonly #id: number;
  readonly #stream: number;
  readonly #events: InputEvents;
  /** Morsels that are decoded, and wait for their place in the stream. */
  #waiting = 0;
  /** Those that have waited, and no longer do. */
  #placed = 0;
  #progress: Deferred<void> | undefined;

  constructor(host: WorkerHost, id: number, stream: number, events: InputEvents) {
    this.#host = host;
    this.#id = id;
    this.#stream = stream;
    this.#events = events;
    host.observers.add(this);
  }

  get isBackedUp(): boolean {
    return this.#waiting >= MAX_WAITING_MORSELS;
  }

  /** For each new transport. Gives the most bytes to feed at once. */
  open(events: boolean, stopsAtEndMark: boolean, isFile: boolean, wantedEvents: string[]): number {
    return this.#host.worker.openInput(
      this.#id,
      this.#stream,
      events,
      stopsAtEndMark,
      isFile,
      toJson(wantedEvents),
    );
  }

  /** Room for the next bytes, until the next call into the core. */
  reserve(size: number): Bytes {
    return this.#host.worker.reserve(this.#id, size);
  }

  feed(size: number, edge: 'more' | 'pause' | 'end' | 'cut'): Fed {
    return this.#decode(() => this.#host.worker.feed(this.#id, size, edge, Date.now()));
  }

  feedMessages(ends: Uint32Array): Fed {
    return this.#decode(() =>
      this.#host.worker.feedMessages(this.#id, new Uint8Array(ends.buffer), Date.now()),
    );
  }

  /** Resolves once it is no longer backed up. */
  async room(): Promise<void> {
    while (this.isBackedUp) await this.#nextProgress();
  }

  /** Resolves once all that has been fed so far is stored or refused, or has to wait for room. */
  async stored(): Promise<void> {
    const all = this.#placed + this.#waiting;
    while (this.#placed < all && !this.#host.worker.isInputHeldUp(this.#id)) await this.#nextProgress();
  }

  /** From now on, what a full stream cannot take is refused. */
  stopWaiting(): void {
    this.#host.worker.stopWaiting(this.#id);
    this.#host.settleAll();
  }

  async close(): Promise<void> {
    while (this.#waiting > 0) await this.#nextProgress();
    this.#host.worker.closeInput(this.#id);
    this.#host.sendNews();
    this.#host.observers.delete(this);
  }

  tellCounts(): void {
    const { counts } = this;
    if (counts.received === 0 && counts.waiting === 0 && counts.dropped === 0) return;
    this.#host.worker.countBytes(this.#stream, counts.received, counts.waiting, counts.dropped);
    counts.received = counts.waiting = counts.dropped = 0;
  }

  check(): void {
    const before = this.#waiting;
    if (before === 0) return;
    this.#waiting = this.#host.worker.countWaiting(this.#id);
    this.#placed += before - this.#waiting;
    this.#progress?.resolve();
    this.#progress = undefined;
    try {
      this.#events.unmatched(this.#host.worker.takeOutcome(this.#id, Date.now()) as string[]);
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.#events.refused(error);
    }
  }

  #nextProgress(): Promise<void> {
    this.#progress ??= deferred();
    return this.#progress.promise;
  }

  #decode(feed: () => unknown): Fed {
    this.tellCounts();
    try {
      return feed() as Fed;
    } finally {
      this.#waiting = this.#host.worker.countWaiting(this.#id);
      this.#host.settle();
    }
  }
}
