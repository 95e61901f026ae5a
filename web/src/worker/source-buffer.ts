import { encoder, joinInto } from '../chunks.js';
import type { Core } from '../core.js';
import { MillraceError } from '../errors.js';
import { nextTask } from '../platform.js';
import type { Overflow } from '../types.js';
import { type Arrival, Backlog } from './backlog.js';
import type { WorkerShard } from './shard.js';

const LINE_FEED = 0x0a;

export type Framing = 'bytes' | 'messages' | 'events';

export interface Fed {
  unmatched: string[];
  lastEventId?: string;
  /** A binary feed has given its end mark. */
  stopped: boolean;
  waitingBytes: number;
}

export interface SourceBufferOptions {
  /** The id of its inlet in the core, which outlives it. */
  id: number;
  framing: Framing;
  overflow: Overflow;
  stopsAtEndMark: boolean;
  /** Absent if the source cannot be paused, in which case it can overflow. */
  setPaused: ((paused: boolean) => void) | undefined;
  fed(result: Fed): void;
  /** Nothing more is decoded after this. */
  failed(error: MillraceError): void;
}

/** Batches what one transport receives into the core, and holds the sender back. */
export class SourceBuffer {
  readonly #core: Core;
  readonly #shard: WorkerShard;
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

  constructor(core: Core, shard: WorkerShard, options: SourceBufferOptions) {
    this.#core = core;
    this.#shard = shard;
    this.#options = options;
    this.#maxBatchBytes = core.call({
      op: 'inlet.open',
      id: options.id,
      stream: shard.id,
      resumes: true,
      events: options.framing === 'events',
      stopsAtEndMark: options.stopsAtEndMark,
    });
    this.#batchBytes = Math.min(core.limits.decodeBytes, this.#maxBatchBytes);
  }

  accept(arrival: Arrival): void {
    const { decodeBytes, decodeDelayMs, pauseBytes, maxBacklogBytes } = this.#core.limits;
    const { counters } = this.#shard;
    counters.bytesIn += arrival.length;
    const overflows = !this.#options.setPaused && this.#backlog.bytes + arrival.length > maxBacklogBytes;
    if (overflows && !this.#makeRoom(arrival.length)) return;
    if (this.#options.framing === 'messages' || typeof arrival === 'string') {
      this.#backlog.add(arrival);
    } else {
      for (let at = 0; at < arrival.length; at += this.#batchBytes)
        this.#backlog.add(arrival.subarray(at, at + this.#batchBytes));
    }
    counters.unparsedBytes += arrival.length;

    this.#timer ??= setTimeout(() => this.#expire(), decodeDelayMs);
    if (this.#backlog.bytes >= decodeBytes && !this.#pumping) void this.#pump();
    if (this.#backlog.bytes > pauseBytes) this.#setPaused(true);
  }

  /** Decodes a read that makes a batch where it lies, which saves a copy. Any other joins the backlog. */
  borrow(bytes: Uint8Array): void {
    const { decodeBytes, decodeDelayMs } = this.#core.limits;
    const makesBatch = bytes.length >= decodeBytes / 8 && bytes.length <= this.#maxBatchBytes;
    if (!makesBatch || this.#failed) return this.accept(bytes.slice());
    this.#shard.counters.bytesIn += bytes.length;
    this.#timer ??= setTimeout(() => this.#expire(), decodeDelayMs);
    this.#turnEnd ??= this.#beginTurn();
    while (!this.#backlog.empty) this.#decodeBatch();
    if (this.#failed) this.#shard.counters.droppedBytes += bytes.length;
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

  /** Gives the time at which decoding must let sockets and queries in. */
  #beginTurn(): number {
    nextTask().then(() => {
      this.#turnEnd = undefined;
      if (this.#backlog.bytes <= this.#core.limits.resumeBytes) this.#setPaused(false);
    });
    return performance.now() + this.#core.limits.timeSliceMs;
  }

  /** Returns whether the newcomer is to be kept. */
  #makeRoom(bytes: number): boolean {
    const { overflow } = this.#options;
    const { maxBacklogBytes } = this.#core.limits;
    const { counters } = this.#shard;
    if (overflow === 'dropOldest' && bytes <= maxBacklogBytes) {
      const dropped = this.#backlog.take(this.#backlog.bytes + bytes - maxBacklogBytes).bytes;
      counters.unparsedBytes -= dropped;
      counters.droppedBytes += dropped;
      return true;
    }
    counters.droppedBytes += bytes;
    if (overflow === 'error') {
      const message =
        "the feed is faster than its worker, and passed the backlog's limit of 64 MiB; filter or split the feed, or set 'overflow'";
      this.#options.failed(new MillraceError('LIMIT_EXCEEDED', message));
    }
    return false;
  }

  #expire(): void {
    if (this.#pumping) this.#timer = setTimeout(() => this.#expire(), this.#core.limits.decodeDelayMs);
    else this.flush('pause');
  }

  async #pump(): Promise<void> {
    this.#pumping = true;
    const hasBatch = () => this.#backlog.bytes >= this.#core.limits.decodeBytes;
    while (hasBatch()) {
      await nextTask();
      const turnEnd = performance.now() + this.#core.limits.timeSliceMs;
      while (hasBatch() && performance.now() < turnEnd) this.#decodeBatch();
    }
    this.#pumping = false;
  }

  #decodeBatch(): void {
    const { items, bytes } = this.#backlog.take(this.#batchBytes);
    this.#shard.counters.unparsedBytes -= bytes;
    if (this.#failed) {
      this.#shard.counters.droppedBytes += bytes;
    } else if (this.#options.framing === 'messages') {
      this.#feed(() => this.#writeMessages(items, bytes));
    } else {
      this.#feed(() => this.#writeBytes(items as Uint8Array[], bytes, 'more'));
    }
    if (this.#backlog.bytes <= this.#core.limits.resumeBytes) this.#setPaused(false);
  }

  #writeBytes(chunks: Uint8Array[], size: number, edge: string): Fed {
    const { id } = this.#options;
    joinInto(this.#core.reserve(id, size), chunks);
    return this.#shard.change({ op: 'inlet.feed', id, size, edge, now: Date.now() });
  }

  #writeMessages(messages: Arrival[], units: number): Fed {
    const { id } = this.#options;
    const hasText = messages.some((message) => typeof message === 'string');
    const room = this.#core.reserve(id, units * (hasText ? 3 : 1) + messages.length);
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
    this.#shard.counters.bytesIn += size - messages.length - units;
    return this.#shard.change({ op: 'inlet.feed', id, messages: true, now: Date.now() }, [
      new Uint8Array(ends.buffer),
    ]);
  }

  #feed(write: () => Fed): void {
    try {
      this.#options.fed(write());
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      this.#failed = true;
      this.#options.failed(error);
    }
  }

  #setPaused(paused: boolean): void {
    if (paused !== this.#paused) this.#options.setPaused?.(paused);
    this.#paused = paused;
  }
}
