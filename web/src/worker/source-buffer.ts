import { encoder, joinInto } from '../chunks.js';
import type { Limits } from '../core.js';
import { MillraceError } from '../errors.js';
import { nextTask } from '../platform.js';
import type { Overflow } from '../types.js';
import { type Arrival, Backlog } from './backlog.js';
import type { Fed, WorkerInput } from './input.js';

const LINE_FEED = 0x0a;

/** A body is bytes whose input outlasts a loss, and is ended by its transport. */
export type Framing = 'bytes' | 'body' | 'messages' | 'events';

export interface SourceBufferOptions {
  framing: Framing;
  wantedEvents?: string[];
  overflow: Overflow;
  stopsAtEndMark: boolean;
  /** It has an end, and so can be refused as a whole. */
  isFile: boolean;
  /** Absent if the source cannot be paused, in which case it can overflow. */
  setPaused: ((paused: boolean) => void) | undefined;
  fed(result: Fed): void;
  /** Nothing more is decoded after this. */
  failed(error: MillraceError): void;
}

/** Batches what one transport receives into the core, and holds the sender back. */
export class SourceBuffer {
  readonly #limits: Limits;
  readonly #input: WorkerInput;
  readonly #options: SourceBufferOptions;
  readonly #backlog = new Backlog();
  /** The usual size of a batch, and the most that the core allows. */
  readonly #batchBytes: number;
  readonly #maxBatchBytes: number;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pumping = false;
  #paused = false;
  /** When decoding of borrowed bytes must next give way. */
  #turnEnd: number | undefined;
  #failed = false;

  constructor(limits: Limits, input: WorkerInput, options: SourceBufferOptions) {
    this.#limits = limits;
    this.#input = input;
    this.#options = options;
    this.#maxBatchBytes = input.open(
      options.framing === 'events',
      options.stopsAtEndMark,
      options.isFile,
      options.wantedEvents ?? [],
    );
    this.#batchBytes = Math.min(limits.decodeBytes, this.#maxBatchBytes);
  }

  accept(arrival: Arrival): void {
    const { decodeBytes, decodeDelayMs, pauseBytes, maxBacklogBytes } = this.#limits;
    const { counts } = this.#input;
    counts.received += arrival.length;
    const overflows = !this.#options.setPaused && this.#backlog.bytes + arrival.length > maxBacklogBytes;
    if (overflows && !this.#makeRoom(arrival.length)) return;
    if (this.#options.framing === 'messages' || typeof arrival === 'string') {
      this.#backlog.add(arrival);
    } else {
      for (let at = 0; at < arrival.length; at += this.#batchBytes)
        this.#backlog.add(arrival.subarray(at, at + this.#batchBytes));
    }
    counts.waiting += arrival.length;

    this.#timer ??= setTimeout(() => this.#expire(), decodeDelayMs);
    if (this.#backlog.bytes >= decodeBytes && !this.#pumping) void this.#pump();
    if (this.#backlog.bytes > pauseBytes) this.#setPaused(true);
  }

  /** Decodes a read that makes a batch where it lies, which saves a copy. Any other joins the backlog. */
  borrow(bytes: Uint8Array): void {
    const { decodeBytes, decodeDelayMs } = this.#limits;
    const makesBatch = bytes.length >= decodeBytes / 8 && bytes.length <= this.#maxBatchBytes;
    if (!makesBatch || this.#failed || this.#input.isBackedUp) return this.accept(bytes.slice());
    this.#input.counts.received += bytes.length;
    this.#timer ??= setTimeout(() => this.#expire(), decodeDelayMs);
    this.#turnEnd ??= this.#beginTurn();
    while (!this.#backlog.empty) this.#decodeBatch();
    if (this.#failed) this.#input.counts.dropped += bytes.length;
    else this.#feed(() => this.#writeBytes([bytes], bytes.length, 'more'));
    if (performance.now() > this.#turnEnd) this.#setPaused(true);
  }

  /** Decodes every whole record now. 'end' and 'cut' also close the input; more may then follow as a new one. */
  flush(edge: 'pause' | 'end' | 'cut'): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    while (!this.#backlog.empty) this.#decodeBatch();
    if (!this.#failed) this.#feed(() => this.#writeBytes([], 0, edge));
  }

  /** For input that the core has refused. */
  fail(error: MillraceError): void {
    this.#failed = true;
    this.#options.failed(error);
  }

  /** Gives the time at which decoding must let sockets and queries in. */
  #beginTurn(): number {
    nextTask().then(() => {
      this.#turnEnd = undefined;
      if (this.#backlog.bytes <= this.#limits.resumeBytes) this.#setPaused(false);
    });
    return performance.now() + this.#limits.timeSliceMs;
  }

  /** Returns whether the newcomer is to be kept. */
  #makeRoom(bytes: number): boolean {
    const { overflow } = this.#options;
    const { maxBacklogBytes } = this.#limits;
    const { counts } = this.#input;
    if (overflow === 'dropOldest' && bytes <= maxBacklogBytes) {
      const dropped = this.#backlog.take(this.#backlog.bytes + bytes - maxBacklogBytes).bytes;
      counts.waiting -= dropped;
      counts.dropped += dropped;
      return true;
    }
    counts.dropped += bytes;
    if (overflow === 'error') {
      const message =
        "the feed is faster than its worker, and passed the backlog's limit of 64 MiB; filter or split the feed, or set 'overflow'";
      this.#options.failed(new MillraceError('LIMIT_EXCEEDED', message));
    }
    return false;
  }

  #expire(): void {
    if (this.#pumping || this.#input.isBackedUp)
      this.#timer = setTimeout(() => this.#expire(), this.#limits.decodeDelayMs);
    else this.flush('pause');
  }

  async #pump(): Promise<void> {
    this.#pumping = true;
    const hasBatch = () => this.#backlog.bytes >= this.#limits.decodeBytes;
    while (hasBatch()) {
      await nextTask();
      await this.#input.room();
      const turnEnd = performance.now() + this.#limits.timeSliceMs;
      while (hasBatch() && !this.#input.isBackedUp && performance.now() < turnEnd) this.#decodeBatch();
    }
    this.#pumping = false;
  }

  #decodeBatch(): void {
    const { items, bytes } = this.#backlog.take(this.#batchBytes);
    this.#input.counts.waiting -= bytes;
    if (this.#failed) {
      this.#input.counts.dropped += bytes;
    } else if (this.#options.framing === 'messages') {
      this.#feed(() => this.#writeMessages(items, bytes));
    } else {
      this.#feed(() => this.#writeBytes(items as Uint8Array[], bytes, 'more'));
    }
    if (this.#backlog.bytes <= this.#limits.resumeBytes) this.#setPaused(false);
  }

  #writeBytes(chunks: Uint8Array[], size: number, edge: 'more' | 'pause' | 'end' | 'cut'): Fed {
    joinInto(this.#input.reserve(size), chunks);
    return this.#input.feed(size, edge);
  }

  #writeMessages(messages: Arrival[], units: number): Fed {
    const hasText = messages.some((message) => typeof message === 'string');
    const room = this.#input.reserve(units * (hasText ? 3 : 1) + messages.length);
    const ends = new Uint32Array(messages.length);
    let size = 0;
    messages.forEach((message, index) => {
      if (typeof message === 'string') {
        size += encoder.encodeInto(message, room.subarray(size)).written;
      } else {
        room.set(message, size);
        size += message.length;
      }
      room[size++] = LINE_FEED;
      ends[index] = size;
    });
    this.#input.counts.received += size - messages.length - units;
    return this.#input.feedMessages(ends);
  }

  #feed(write: () => Fed): void {
    try {
      this.#options.fed(write());
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.fail(error);
    }
  }

  #setPaused(paused: boolean): void {
    if (paused !== this.#paused) this.#options.setPaused?.(paused);
    this.#paused = paused;
  }
}
