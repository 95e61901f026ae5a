import { BufferPool } from '../buffer-pool.js';
import { encoder, HalfCharacter } from '../chunks.js';
import type { Bytes, Limits } from '../core.js';
import { type Deferred, deferred } from '../deferred.js';
import { MillraceError } from '../errors.js';
import type { CoordinatorClient } from './coordinator-client.js';
import type { Link } from './link.js';
import type { Pool } from './pool.js';

/** Keeps arrival times apart within one millisecond, so that they give the order of pushes. */
const TICK_MS = 1 / 1024;

/**
 * The way in for `push`. This thread's core finds where records end, and each batch of them goes
 * to the worker with the least to do. Pushes are gathered, in the core's inlet, while the workers are busy.
 */
export class Dispatcher {
  readonly #pool: Pool;
  readonly #stream: number;
  readonly #coordinator: CoordinatorClient;
  readonly #limits: Limits;
  readonly #inlet: number;
  readonly #buffers: BufferPool;
  readonly #maxBatchBytes: number;

  #batchSize = 0;
  #gatheredSize = 0;
  readonly #half = new HalfCharacter();
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** The bytes dealt to each worker and not yet decoded. */
  readonly #loads: number[];
  #lastWorker = -1;
  #lastTime = 0;
  #room: Deferred<void> | undefined;

  /** Refuses pushes until this input is ended. */
  #failure: { error: MillraceError; thrown: boolean } | undefined;

  constructor(pool: Pool, stream: number, coordinator: CoordinatorClient) {
    this.#pool = pool;
    this.#stream = stream;
    this.#coordinator = coordinator;
    this.#limits = pool.core.limits;
    this.#buffers = new BufferPool(this.#limits);
    this.#loads = pool.links.map(() => 0);
    this.#inlet = pool.core.nextId();
    this.#maxBatchBytes = pool.core.call({ op: 'inlet.open', id: this.#inlet, stream });
  }

  /** Copies the chunk before it returns. Gives a promise if the caller should wait. */
  push(chunk: string | Uint8Array): Promise<void> | undefined {
    this.throwFailure(true);
    const wasIdle = this.#dealtBytes === 0;
    if (typeof chunk === 'string') this.#gatherText(chunk);
    else this.#gatherBytes(chunk);
    if (wasIdle || this.#isWanted) this.#dealGathered('more');
    this.throwFailure(true);

    this.#timer ??= setTimeout(() => this.flush('pause'), this.#limits.decodeDelayMs);
    if (this.#dealtBytes + this.#gatheredSize > this.#limits.pauseBytes) this.#room ??= deferred();
    return this.#room?.promise;
  }

  /**
   * Deals every whole record. With 'end', also a last line, after which a new input begins.
   * Returns what stopped the input that has ended, if no call has thrown it.
   */
  flush(edge: 'pause' | 'end'): MillraceError | undefined {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (edge === 'end') this.#gatherBytes(new Uint8Array());
    // Once a push has been refused, a last line may be only the start of one.
    this.#dealGathered(edge === 'end' && this.#failure ? 'cut' : edge);
    if (edge !== 'end' || !this.#failure) return undefined;
    const { error, thrown } = this.#failure;
    this.#failure = undefined;
    return thrown ? undefined : error;
  }

  /** Deals what has been gathered, so that a query which follows a push sees its rows. */
  catchUp(): void {
    this.#dealGathered('more');
  }

  /** Throws what stopped the input: every time with `again`, and otherwise if no call has yet. */
  throwFailure(again: boolean): void {
    if (!this.#failure || (this.#failure.thrown && !again)) return;
    this.#failure.thrown = true;
    throw this.#failure.error;
  }

  close(reason: MillraceError): void {
    clearTimeout(this.#timer);
    this.#gatheredSize = 0;
    this.#room?.reject(reason);
    if (!this.#pool.closed) this.#pool.core.call({ op: 'drop', id: this.#inlet });
  }

  get #dealtBytes(): number {
    return this.#loads.reduce((sum, load) => sum + load, 0);
  }

  /** Whether what has been gathered is worth a message to a worker that is running out. */
  get #isWanted(): boolean {
    const { decodeBytes } = this.#limits;
    return this.#gatheredSize >= decodeBytes / 4 && Math.min(...this.#loads) <= decodeBytes;
  }

  #gatherText(chunk: string): void {
    let text = this.#half.join(chunk);
    while (text.length > 0) {
      const { read, written } = encoder.encodeInto(text, this.#space());
      this.#noteGathered(written);
      text = text.slice(read);
      if (text.length > 0) this.#dealGathered('more');
    }
  }

  #gatherBytes(chunk: Uint8Array): void {
    this.#gatherText(this.#half.abandon());
    for (let at = 0; at < chunk.length; ) {
      const space = this.#space();
      const part = chunk.subarray(at, at + space.length);
      space.set(part);
      this.#noteGathered(part.length);
      at += part.length;
      if (part.length === space.length) this.#dealGathered('more');
    }
  }

  /** A message costs as much as decoding a small batch, so batches grow with the work in hand. */
  #space(): Bytes {
    if (this.#gatheredSize === 0) {
      const { decodeBytes } = this.#limits;
      const batches = Math.max(1, Math.floor(Math.min(...this.#loads) / decodeBytes));
      this.#batchSize = Math.min(batches * decodeBytes, this.#maxBatchBytes);
    }
    return this.#pool.core.reserve(this.#inlet, this.#batchSize).subarray(this.#gatheredSize);
  }

  #noteGathered(size: number): void {
    this.#gatheredSize += size;
    this.#coordinator.counters.bytesIn += size;
    this.#coordinator.counters.unparsedBytes += size;
  }

  #dealGathered(edge: string): void {
    const size = this.#gatheredSize;
    if (size === 0 && edge === 'more') return;
    this.#gatheredSize = 0;
    this.#coordinator.counters.unparsedBytes -= size;
    const { core } = this.#pool;
    const worker = this.#chooseWorker();
    core.reserve(this.#inlet, size);
    try {
      core.call({ op: 'inlet.feed', id: this.#inlet, size, edge, dealTo: worker, now: 0 });
    } catch (error) {
      this.#fail(error, false);
    }
    const pieces = core.peekOutput();
    if (pieces.length > 0) void this.#send(worker, this.#buffers.copyOf(pieces));
  }

  async #send(worker: number, pieces: Bytes): Promise<void> {
    const size = pieces.length;
    this.#lastWorker = worker;
    const { counters } = this.#coordinator;
    const addLoad = (bytes: number) => {
      this.#loads[worker] = (this.#loads[worker] as number) + bytes;
      counters.unparsedBytes += bytes;
    };
    addLoad(size);
    this.#lastTime = Math.max(Date.now(), this.#lastTime + TICK_MS);
    try {
      const link = this.#pool.links[worker] as Link;
      const { output } = await link.ask('decode', {
        stream: this.#stream,
        now: this.#lastTime,
        payload: [pieces],
      });
      this.#buffers.giveBack(output);
    } catch (error) {
      const { code } = error as MillraceError;
      if (code === 'WORKER_DIED') counters.droppedBytes += size;
      else if (code !== 'CLOSED' && !this.#pool.closed) this.#fail(error, this.#room !== undefined);
      this.#room?.reject(error);
      this.#room = undefined;
    }
    addLoad(-size);
    if (this.#dealtBytes === 0 || this.#isWanted) this.#dealGathered('more');
    if (this.#dealtBytes > this.#limits.resumeBytes) return;
    this.#room?.resolve();
    this.#room = undefined;
  }

  /** Workers with equal loads take turns. */
  #chooseWorker(): number {
    const least = Math.min(...this.#loads);
    const next = this.#loads.indexOf(least, this.#lastWorker + 1);
    return next >= 0 ? next : this.#loads.indexOf(least);
  }

  #fail(error: unknown, thrown: boolean): void {
    if (!(error instanceof MillraceError)) throw error;
    if (this.#failure) return;
    this.#failure = { error, thrown };
    this.#coordinator.noteError(error);
  }
}
