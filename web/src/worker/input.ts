import type { Bytes } from '../core.js';
import type { FileScanner } from '../core-module.js';
import { type Deferred, deferred } from '../deferred.js';
import { type Failure, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import type { EventProgress, InputAddress } from '../protocol.js';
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

/** The file that the next bytes are of. */
export interface FilePart {
  name: string;
  modifiedMs: number;
  /** Files that are read by turns each have a number, under which they keep their place. */
  part: number;
  /** Whether it owes nothing to what last had that number. */
  isNew: boolean;
}

/** What comes of morsels that had to wait. */
export interface InputEvents {
  refused(error: MillraceError): void;
  unmatched(records: string[]): void;
}

/** One connection's input in the core, through all its transports. Any streams after the first are given copies. */
export class WorkerInput implements Observer {
  /** What has happened to bytes that the core has not seen, since it was last told. */
  readonly counts = { received: 0, waiting: 0, dropped: 0 };
  readonly #host: WorkerHost;
  readonly #inputs: readonly InputAddress[];
  readonly #id: number;
  readonly #events: InputEvents;
  /** Morsels that are decoded, and wait for their place in the stream. */
  #waiting = 0;
  /** Those that have waited, and no longer do. */
  #placed = 0;
  #room: Bytes = new Uint8Array();
  #progress: Deferred<void> | undefined;

  constructor(host: WorkerHost, inputs: readonly InputAddress[], events: InputEvents) {
    this.#host = host;
    this.#inputs = inputs;
    this.#id = (inputs[0] as InputAddress).id;
    this.#events = events;
    host.observers.add(this);
  }

  get isBackedUp(): boolean {
    return this.#waiting >= MAX_WAITING_MORSELS;
  }

  /** For each new transport. Gives the most bytes to feed at once. */
  open(events: boolean, stopsAtEndMark: boolean, isFile: boolean, wantedEvents: string[]): number {
    const { worker } = this.#host;
    const wanted = toJson(wantedEvents);
    return Math.min(
      ...this.#inputs.map(({ id, stream }) =>
        worker.openInput(id, stream, events, stopsAtEndMark, isFile, wanted),
      ),
    );
  }

  switchFile({ part, name, modifiedMs, isNew }: FilePart): void {
    for (const { id } of this.#inputs) this.#host.worker.switchFile(id, part, name, modifiedMs, isNew);
  }

  /** The caller must delete it. */
  scanParquet(fileBytes: number): FileScanner {
    return this.#host.worker.scanParquet(this.#id, fileBytes, this.#inputs.length > 1) as FileScanner;
  }

  /** Room for the next bytes, until the next call into the core. */
  reserve(size: number): Bytes {
    this.#room = this.#host.worker.reserve(this.#id, size);
    return this.#room;
  }

  feed(size: number, edge: 'more' | 'pause' | 'end' | 'cut'): Fed {
    return this.#decode(size, (id) => this.#host.worker.feed(id, size, edge, Date.now()));
  }

  feedMessages(ends: Uint32Array): Fed {
    return this.#decode(ends.at(-1) ?? 0, (id) =>
      this.#host.worker.feedMessages(id, new Uint8Array(ends.buffer), Date.now()),
    );
  }

  /** Resolves once it is no longer backed up. */
  async room(): Promise<void> {
    while (this.isBackedUp) await this.#nextProgress();
  }

  /** Resolves once all that has been fed so far is stored or refused, or has to wait for room. */
  async stored(): Promise<void> {
    const all = this.#placed + this.#waiting;
    const isHeldUp = () => this.#inputs.some(({ id }) => this.#host.worker.isInputHeldUp(id));
    while (this.#placed < all && !isHeldUp()) await this.#nextProgress();
  }

  /** From now on, what a full stream cannot take is refused. */
  stopWaiting(): void {
    for (const { id } of this.#inputs) this.#host.worker.stopWaiting(id);
    this.#host.settleAll();
  }

  async close(): Promise<void> {
    while (this.#waiting > 0) await this.#nextProgress();
    for (const { id } of this.#inputs) this.#host.worker.closeInput(id);
    this.#host.sendNews();
    this.#host.observers.delete(this);
  }

  tellCounts(): void {
    const { counts } = this;
    if (counts.received === 0 && counts.waiting === 0 && counts.dropped === 0) return;
    for (const { stream } of this.#inputs)
      this.#host.worker.countBytes(stream, counts.received, counts.waiting, counts.dropped);
    counts.received = counts.waiting = counts.dropped = 0;
  }

  check(): void {
    const before = this.#waiting;
    if (before === 0) return;
    this.#waiting = this.#countWaiting();
    this.#placed += before - this.#waiting;
    this.#progress?.resolve();
    this.#progress = undefined;
    try {
      this.#events.unmatched(this.#host.worker.takeOutcome(this.#id, Date.now()) as string[]);
      for (const { id } of this.#inputs.slice(1)) this.#host.worker.takeOutcome(id, Date.now());
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.#events.refused(error);
    }
  }

  #nextProgress(): Promise<void> {
    this.#progress ??= deferred();
    return this.#progress.promise;
  }

  #countWaiting(): number {
    return this.#inputs.reduce((sum, { id }) => sum + this.#host.worker.countWaiting(id), 0);
  }

  #decode(size: number, feed: (id: number) => unknown): Fed {
    const others = this.#inputs.slice(1);
    const bytes = others.length > 0 ? this.#room.slice(0, size) : this.#room;
    this.tellCounts();
    try {
      const fed = feed(this.#id) as Fed;
      for (const { id } of others) {
        this.#host.worker.reserve(id, size).set(bytes);
        feed(id);
      }
      return fed;
    } finally {
      this.#waiting = this.#countWaiting();
      this.#host.settle();
    }
  }
}
