import { cancellable } from '../cancel.js';
import { Closeable } from '../disposable.js';
import { closedError, ignore, MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { frozen } from '../json.js';
import { optionsObject } from '../options.js';
import type { ReadOptions, Row, WatchOptions, WindowOptions, WindowStats } from '../types.js';
import type { Clause } from './rows.js';
import type { RowSource } from './source.js';
import { type ColumnInfo, Table } from './table.js';
import { WindowStore, watchReadings } from './watch.js';

type LeftOut = Pick<WindowStats, 'late' | 'noTime' | 'overflow'>;
type Finished = Pick<WindowStats, 'start' | 'end'> & { columns: ColumnInfo[] };

/** Aggregates over the latest stretch of a stream. Reading merges slices, and never scans rows. */
export class LiveWindow extends Closeable {
  /** What its stream's changes call it. */
  readonly name: string;
  readonly #scope: Scope;

  readonly #source: RowSource;
  readonly #address: { stream: number; window: number };
  /** A worker holds its slices for one reading at a time. */
  #lastReading: Promise<unknown> = Promise.resolve();
  #closed = false;

  /** @internal */
  static async open(
    source: RowSource,
    filters: readonly Clause[],
    given: WindowOptions,
  ): Promise<LiveWindow> {
    const { pool } = source;
    const address = { stream: source.id, window: pool.core.nextId() };
    const { name = `window-${address.window}`, ...rest } = optionsObject(given, 'a window');
    if (typeof name !== 'string') throw new MillraceError('BAD_OPTION', "a window's 'name' must be a string");
    const options = frozen({ ...rest, filters });
    const owner = await pool.owner.scope();
    source.requireOpen();
    const creation = () => ({ op: 'window.create', ...address, options, now: Date.now() });
    pool.core.call(creation());
    const window = new LiveWindow(source, address, {
      name,
      scope: owner.scope(),
    });
    pool.join(address.window, { workerReplaced: (_index, link) => void link.call(creation()) });
    try {
      await Promise.all([pool.callAll(creation()), pool.recountMemory()]);
      return window;
    } catch (error) {
      void window.close();
      throw error;
    }
  }

  private constructor(
    source: RowSource,
    address: { stream: number; window: number },
    { name, scope }: { name: string; scope: Scope },
  ) {
    super();
    this.name = name;
    this.#scope = scope;

    source.changes.windows.set(address.window, name);
    this.#source = source;
    this.#address = address;
    source.dependents.add(this);
  }

  /** A row for each group in key order or, with `series`, for each slice and group. */
  async readAsync(options?: ReadOptions): Promise<Row[]> {
    return (await this.tableAsync(options)).toRows();
  }

  async tableAsync(options?: ReadOptions): Promise<Table> {
    const { signal, ...read } = optionsObject(options, "a window's reading");
    return (await cancellable(signal, () => this.#readInTurn(frozen(read)))).table;
  }

  /** The current reading at once, and then one after each change. It ends when the window closes. */
  watch(options?: WatchOptions): Flow<Row[]> {
    const { interval, ...given } = optionsObject(options, 'watch()');
    const read = frozen(given);
    this.#requireOpen();
    const { followsClock } = this.#source.pool.core.call<{ followsClock: boolean }>({
      op: 'window.finish',
      ...this.#address,
      read,
      now: 0,
    });
    return watchReadings({
      scope: this.#scope,
      interval,
      followsClock,
      onChange: (listener) => this.#source.changes.listeners.add(listener),
      read: (signal) => this.tableAsync({ ...read, signal }),
    });
  }

  store(options?: WatchOptions): WindowStore {
    const fixed = options && frozen(options);
    this.watch(fixed);
    return new WindowStore(() =>
      this.#closed || this.#scope.signal.aborted ? undefined : this.watch(fixed),
    );
  }

  async statsAsync(): Promise<WindowStats> {
    const { table, start, end, leftOut } = await this.#readInTurn({});
    const total = (name: keyof LeftOut) => leftOut.reduce((sum, counts) => sum + counts[name], 0);
    return {
      start,
      end,
      groups: table.numRows,
      late: total('late'),
      noTime: total('noTime'),
      overflow: total('overflow'),
    };
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#source.dependents.delete(this);
    this.#source.changes.windows.delete(this.#address.window);
    // Not awaited, since a watcher's own callback may be the caller.
    this.#scope.close().catch(ignore);
    const { pool } = this.#source;
    pool.leave(this.#address.window);
    await Promise.all([pool.release({ op: 'window.drop', ...this.#address }), pool.recountMemory()]);
  }

  #readInTurn(read: ReadOptions) {
    const reading = this.#lastReading.then(() => this.#read(read));
    this.#lastReading = reading.catch(ignore);
    return reading;
  }

  #requireOpen(): void {
    this.#source.requireOpen();
    if (this.#closed) throw closedError('window');
  }

  async #read(read: ReadOptions) {
    this.#requireOpen();
    this.#source.catchUp();
    const { pool } = this.#source;
    const { core } = pool;
    try {
      const held = await pool.callAll({ op: 'window.hold', ...this.#address });
      const request = { ...this.#address, read, extents: held.map(({ reply }) => reply), now: Date.now() };
      const parts = await pool.callAll<LeftOut>({ op: 'window.read', ...request });
      const partials = parts.map(({ output }) => output);
      const { reply, output } = await pool.merge<Finished>(
        { op: 'window.finish', ...request },
        partials,
        read.fill,
      );
      return {
        ...reply,
        table: new Table(reply.columns, output, core),
        leftOut: parts.map((part) => part.reply),
      };
    } catch (error) {
      void pool.release({ op: 'window.release', ...this.#address });
      throw error;
    }
  }
}
