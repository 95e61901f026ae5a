import { textOrBytes } from '../chunks.js';
import { closedError } from '../errors.js';
import { toJson } from '../json.js';
import { wholeNumber } from '../options.js';
import type { Chunk, StreamChange, StreamOptions, StreamStats, Target, TargetFunction } from '../types.js';
import { Connection } from './connection.js';
import { CoordinatorClient } from './coordinator-client.js';
import { Dispatcher } from './dispatcher.js';
import type { Pool } from './pool.js';
import { RowSource } from './source.js';
import { View } from './view.js';

/** One growing table, though each worker holds only the rows that it decoded. */
export class Stream extends View {
  readonly #source: RowSource;
  readonly #coordinator: CoordinatorClient;
  readonly #dispatcher: Dispatcher;

  /** @internal */
  static async open(pool: Pool, options: StreamOptions): Promise<Stream> {
    const id = pool.core.nextId();
    const request = toJson({ op: 'stream.create', id, options });
    const { columns, binary } = pool.core.call<Pick<RowSource, 'columns' | 'binary'>>(request);
    const source = new RowSource(pool, id, 'stream', columns);
    source.binary = binary;
    const stream = new Stream(source, request);
    try {
      await Promise.all(pool.links.map((link) => link.ask('openStream', { id, request })));
      return stream;
    } catch (error) {
      void stream.close();
      throw error;
    }
  }

  private constructor(source: RowSource, request: string) {
    super(source);
    const { pool, id } = source;
    this.#source = source;
    this.#coordinator = new CoordinatorClient(pool, id);
    this.#dispatcher = new Dispatcher(pool, id, this.#coordinator);
    source.catchUp = () => this.#dispatcher.catchUp();
    pool.join(id, {
      notice: (notice, worker) => {
        if (notice.notice !== 'report') return;
        this.#coordinator.noteReport(worker, notice.report);
        source.changes.noteReport(worker, notice.revisions);
      },
      workerReplaced: (worker, link, cause) => {
        link.ask('openStream', { id, request });
        this.#coordinator.noteDeath(worker, cause);
        // Its windows are made again after this, and a listener may read them.
        queueMicrotask(() => source.changes.noteDeath(worker));
      },
      abandon: () => this.#dispatcher.close(closedError('engine')),
    });
  }

  /** Takes input that is cut anywhere. Awaiting it is the backpressure, and the buffer stays the caller's. */
  async push(chunk: Chunk): Promise<void> {
    this.#source.requireOpen();
    await this.#dispatcher.push(textOrBytes(chunk, 'a chunk'));
  }

  /** Has one worker open a socket or file and read it. This is the fast way in. */
  async connect(worker: number, target: Target | TargetFunction): Promise<Connection> {
    this.#source.requireOpen();
    wholeNumber(worker, 'the worker', 0, this.#source.pool.links.length - 1);
    return Connection.open(this.#source, this.#coordinator, worker, target);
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
    return this.#coordinator.collect(false);
  }

  /** Ends its connections and windows, and frees its rows. Its snapshots live on. */
  override async close(): Promise<void> {
    const { pool, id, dependents } = this.#source;
    if (!this.#source.markClosed()) return;
    this.#dispatcher.close(closedError('stream'));
    await Promise.all([...dependents].map((dependent) => dependent.close()));
    pool.leave(id);
    for (const link of pool.links) link.ask('closeStream', { id });
    await pool.release({ op: 'drop', id });
  }

  async #flush(edge: 'pause' | 'end'): Promise<StreamStats> {
    this.#source.requireOpen();
    const failure = this.#dispatcher.flush(edge);
    const stats = await this.#coordinator.collect(true);
    if (failure) throw failure;
    this.#dispatcher.throwFailure(false);
    return stats;
  }
}
