import { pushedChunk } from '../chunks.js';
import { closedError, fromFailure, ignore, MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { paramsToJson, toJson } from '../json.js';
import { onlyOptions, requireFunction, wholeNumber } from '../options.js';
import { mayUseRegex } from '../regex.js';
import { markOfText } from '../stream-options.js';
import type {
  Chunk,
  Params,
  Row,
  StreamChange,
  StreamOptions,
  StreamStats,
  Target,
  TargetFunction,
} from '../types.js';
import { Connection } from './connection.js';
import type { Pool, StreamEvent } from './pool.js';
import { PushedInput } from './pushed-input.js';
import { RowSource } from './source.js';
import { Table } from './table.js';
import { Tail } from './tail.js';
import { View } from './view.js';
import type { LiveWindow } from './window.js';

export interface ConnectOptions {
  /** Other streams of the engine, which are given the same input. */
  // biome-ignore lint/suspicious/noExplicitAny: their rows may be of any type.
  also?: readonly Stream<any>[];
  /** Is given the first 64 KiB of input as text, a message at a time. The connection can then be moved. */
  onOpening?(text: string): void;
}

/** One growing table, whose rows are spread over the workers, or else the latest row for each key. */
export class Stream<Own = Row> extends View<LiveWindow, Own> {
  readonly #source: RowSource;
  readonly #scope: Scope;
  readonly #input: PushedInput;
  readonly #format: StreamOptions['format'];
  readonly #mayHaveViews: boolean;
  readonly #tails = new Set<Tail>();

  /** @internal `scope` owns its flows. */
  static async open<Own>(pool: Pool, scope: Scope, options: StreamOptions): Promise<Stream<Own>> {
    const id = pool.engine.createStream(toJson(options));
    await pool.answer(id);
    const stream = new Stream<Own>(new RowSource(pool, id, 'stream'), scope, options);
    if (options.sql || (options.key && options.keepMs)) pool.startTicking();
    try {
      if (options.sql) await pool.answer(pool.engine.startQuery(id, Date.now()));
      return stream;
    } catch (error) {
      await stream.close();
      throw error;
    }
  }

  private constructor(source: RowSource, scope: Scope, options: StreamOptions) {
    super(source);
    const { pool, id, changes } = source;
    this.#source = source;
    this.#scope = scope;
    this.#input = new PushedInput(pool, id, markOfText(options));
    this.#format = options.format;
    this.#mayHaveViews = Boolean(options.name);
    pool.handlers.set(id, {
      onEvent: (event) => this.#onEvent(event),
      workerDied: (_index, cause) => {
        this.#endTails(cause);
        queueMicrotask(() => changes.announce('loss'));
      },
      abandon: () => this.#input.stop(closedError('engine')),
    });
  }

  /** @internal */
  get isOpen(): boolean {
    return this.#source.isOpen;
  }

  /** Takes input that is cut anywhere, or rows. Awaiting it is the backpressure, and the buffer stays the caller's. */
  async push(chunk: Chunk | readonly object[]): Promise<void> {
    this.#source.requireOpen();
    if (Array.isArray(chunk) && !['auto', 'ndjson', 'json'].includes(this.#format ?? 'auto'))
      throw new MillraceError(
        'BAD_INPUT',
        `objects are pushed as JSON, and this stream's format is '${this.#format}'`,
      );
    const { queue } = this.#source.pool;
    const given = pushedChunk(chunk);
    if (queue.isEmpty) return this.#input.push(given);
    const copy = given.slice();
    await queue.add(() => {
      this.#source.requireOpen();
      return this.#input.push(copy);
    });
  }

  /** Has one worker open a socket or file and read it. This is the fast way in. By default it is one that has the fewest. */
  connect(target: Target | TargetFunction, options?: ConnectOptions): Promise<Connection>;
  connect(
    worker: number | undefined,
    target: Target | TargetFunction,
    options?: ConnectOptions,
  ): Promise<Connection>;
  async connect(...given: unknown[]): Promise<Connection> {
    this.#source.requireOpen();
    const { pool } = this.#source;
    const namesWorker = typeof given[0] !== 'object' && typeof given[0] !== 'function';
    const [worker = pool.leastConnectedWorker(), target, options] = namesWorker
      ? given
      : [undefined, ...given];
    const index = wholeNumber(worker, 'the worker', 0, pool.links.length - 1);
    const { also = [], onOpening } = onlyOptions(options as ConnectOptions | undefined, 'connect()', [
      'also',
      'onOpening',
    ]);
    if (onOpening !== undefined) requireFunction(onOpening, "'onOpening'");
    if (!Array.isArray(also) || !also.every((each) => each instanceof Stream && each.#source.pool === pool))
      throw new MillraceError('BAD_OPTION', "'also' must be an array of this engine's streams");
    const sources = [...new Set<Stream>([this, ...also])].map((stream) => stream.#source);
    for (const source of sources) source.requireOpen();
    return Connection.open(sources, index, target as Target | TargetFunction, onOpening);
  }

  /**
   * Takes a connection over from another stream, and reads all that it has had again. It gives false, and changes
   * nothing, unless that was made with `onOpening` and is in its first attempt and its first 8 MiB.
   */
  async takeOver(connection: Connection): Promise<boolean> {
    this.#source.requireOpen();
    if (!(connection instanceof Connection))
      throw new MillraceError('BAD_OPTION', 'takeOver() needs a connection');
    return connection.moveTo(this.#source);
  }

  /** Removes the rows of a keyed stream that meet the condition, and gives their number. */
  async deleteAsync(condition: string, params?: Params): Promise<number> {
    this.#source.requireOpen();
    if (typeof condition !== 'string')
      throw new MillraceError('BAD_OPTION', "deleteAsync() needs a condition, such as 'true'");
    const { pool, id } = this.#source;
    const given = paramsToJson(params);
    const begin = () => pool.engine.deleteRows(id, condition, given);
    return (await pool.query(begin, mayUseRegex(condition), undefined)).stats.groups;
  }

  /** The rows that come from this call on, in the stream's order. It ends when the stream closes. */
  tail(): Flow<Own> {
    this.#source.requireOpen();
    const { pool, id } = this.#source;
    const inTurn = (call: () => unknown) =>
      void pool.queue.add(() => this.#source.isOpen && call()).catch(ignore);
    const tail = new Tail(() => {
      this.#tails.delete(tail);
      inTurn(() => this.#tails.size === 0 && pool.answer(pool.engine.setTail(id, false)));
    });
    // Rows that are on their way to another reader came before this call.
    inTurn(() => pool.answer(pool.engine.setTail(id, true), () => tail.start()));
    this.#tails.add(tail);
    const flow = this.#scope.from(tail);
    flow.done.then(() => tail.end(), ignore);
    return flow as Flow<Own>;
  }

  /** Calls the listener after each change, which makes a stream a source for `reactiveStream`. Returns the function that stops it. */
  subscribe(listener: (change: StreamChange) => void): () => void {
    this.#source.requireOpen();
    return this.#source.changes.listeners.add(listener);
  }

  /** Decodes every whole record received so far. */
  flushAsync(): Promise<StreamStats> {
    return this.#source.pool.queue.add(() => this.#flush('pause'));
  }

  /** Also takes a last line that has no line end, and views wait for no more. The next `push` begins a new input. */
  endAsync(): Promise<StreamStats> {
    return this.#source.pool.queue.add(() => this.#flush('end'));
  }

  statsAsync(): Promise<StreamStats> {
    return this.#source.pool.queue.add(() => {
      this.#source.requireOpen();
      return this.#collect();
    });
  }

  /** Ends its connections, windows and views, and frees its rows. Its snapshots live on. */
  override async close(): Promise<void> {
    const { pool, id, dependents } = this.#source;
    if (!pool.queue.isEmpty) await pool.queue.add(ignore);
    if (!this.#source.markClosed()) return;
    this.#input.stop(closedError('stream'));
    this.#endTails();
    await Promise.all([...dependents].map((dependent) => dependent.close()));
    pool.handlers.delete(id);
    await pool.release(id);
  }

  #onEvent(event: StreamEvent): void {
    if (event.kind === 'changed') this.#source.changes.announce('rows', event.windows);
    if (event.kind === 'drained') this.#input.noteDrained();
    if (event.kind === 'inputRefused') this.#input.noteRefusal(fromFailure(event.failure));
    if (event.kind !== 'rows') return;
    const table = new Table(event.columns, event.bytes, this.#source.pool.core);
    for (const tail of this.#tails) tail.add(table);
  }

  #endTails(error?: MillraceError): void {
    for (const tail of this.#tails) tail.end(error);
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
    const { pool, id } = this.#source;
    if (edge === 'end' && this.#mayHaveViews) pool.answer(pool.engine.release(id, Date.now()));
    const stats = await this.#collect();
    if (failure) throw failure;
    this.#input.throwFailure(false);
    return stats;
  }
}
