import { textOrBytes } from '../chunks.js';
import { closedError, fromFailure } from '../errors.js';
import { toJson } from '../json.js';
import { wholeNumber } from '../options.js';
import { markOfText } from '../stream-options.js';
import type { Chunk, StreamChange, StreamOptions, StreamStats, Target, TargetFunction } from '../types.js';
import { Connection } from './connection.js';
import type { Pool } from './pool.js';
import { PushedInput } from './pushed-input.js';
import { RowSource } from './source.js';
import { View } from './view.js';

/** One growing table, whose rows are spread over the workers. */
export class Stream extends View {
  readonly #source: RowSource;
  readonly #input: PushedInput;

  /** @internal */
  static async open(pool: Pool, options: StreamOptions): Promise<Stream> {
    const id = pool.engine.createStream(toJson(options));
    await pool.answer(id);
    return new Stream(new RowSource(pool, id, 'stream'), options);
  }

  private constructor(source: RowSource, options: StreamOptions) {
    super(source);
    const { pool, id, changes } = source;
    const input = new PushedInput(pool, id, markOfText(options));
    this.#source = source;
    this.#input = input;
    pool.streams.set(id, {
      hear(event) {
        if (event.kind === 'changed') changes.announce('rows', event.windows);
        else if (event.kind === 'drained') input.noteDrained();
        else input.noteRefusal(fromFailure(event.failure));
      },
      workerDied: () => queueMicrotask(() => changes.announce('loss')),
      abandon: () => input.stop(closedError('engine')),
    });
  }

  /** Takes input that is cut anywhere. Awaiting it is the backpressure, and the buffer stays the caller's. */
  async push(chunk: Chunk): Promise<void> {
    this.#source.requireOpen();
    await this.#input.push(textOrBytes(chunk, 'a chunk'));
  }

  /** Has one worker open a socket or file and read it. This is the fast way in. */
  async connect(worker: number, target: Target | TargetFunction): Promise<Connection> {
    this.#source.requireOpen();
    wholeNumber(worker, 'the worker', 0, this.#source.pool.links.length - 1);
    return Connection.open(this.#source, worker, target);
  }

  /** Calls the listener after each change, which makes a stream a source for `reactiveStream`. Returns the function that stops it. */
  subscribe(listener: (change: StreamChange) => void): () => void {
    this.#source.requireOpen();
    return this.#source.changes.listeners.add(listener);
  }

  /** Decodes every whole record received so far. */
  flushAsync(): Promise<StreamStats> {
    return this.#flush('pause');
  }

  /** Also takes a last line that has no line end. The next `push` begins a new input. */
  endAsync(): Promise<StreamStats> {
    return this.#flush('end');
  }

  async statsAsync(): Promise<StreamStats> {
    this.#source.requireOpen();
    return this.#collect();
  }

  /** Ends its connections and windows, and frees its rows. Its snapshots live on. */
  override async close(): Promise<void> {
    const { pool, id, dependents } = this.#source;
    if (!this.#source.markClosed()) return;
    this.#input.stop(closedError('stream'));
    await Promise.all([...dependents].map((dependent) => dependent.close()));
    pool.streams.delete(id);
    await pool.release(id);
  }

  async #collect(): Promise<StreamStats> {
    const { pool, id } = this.#source;
    await pool.answer(pool.engine.takeCensus(id));
    return pool.engine.statistics(id) as StreamStats;
  }

  async #flush(edge: 'pause' | 'end'): Promise<StreamStats> {
    this.#source.requireOpen();
    const failure = this.#input.flush(edge);
    const flushes = [...this.#source.dependents].flatMap((dependent) => dependent.flush?.() ?? []);
    if (flushes.length > 0) await Promise.all(flushes);
    const stats = await this.#collect();
    if (failure) throw failure;
    this.#input.throwFailure(false);
    return stats;
  }
}
