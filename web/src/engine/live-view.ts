import { Closeable } from '../disposable.js';
import { closedError, ignore, MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { frozen } from '../json.js';
import { onlyOptions } from '../options.js';
import type { Params, Row, ViewReadOptions, ViewStats, ViewWatchOptions } from '../types.js';
import type { Table } from './table.js';
import { followReadings, type Watched, WindowStore, watchReadings } from './watch.js';

const READ_OPTIONS = ['having', 'sort', 'limit', 'params'];

/** What is behind a view: an engine's worker, or a server. */
export interface ViewSource {
  /** Its rows can change with no new row, so a watcher must poll. */
  readonly followsClock: boolean;
  read(options: object, signal: AbortSignal | undefined): Promise<{ table: Table; stats: ViewStats }>;
  onChange(listener: () => void): () => void;
  setParams(params: Params): Promise<void>;
  close(): Promise<void>;
}

/** By the words alone. A guess that it does costs only some readings. */
export const sqlMayAskTheTime = (sql: string): boolean =>
  /\b(now|today|current_(date|timestamp))\b/i.test(sql);

export class ViewReading<Result = Row> {
  readonly table: Table<Result>;
  readonly stats: ViewStats;

  /** @internal */
  constructor(table: Table<Result>, stats: ViewStats) {
    this.table = table;
    this.stats = stats;
  }

  /** @internal */
  equals(other: ViewReading<Result>): boolean {
    return this.table.equals(other.table) && JSON.stringify(this.stats) === JSON.stringify(other.stats);
  }
}

/** A query in SQL that is kept current. */
export class LiveView<Result = Row> extends Closeable {
  readonly #source: ViewSource;
  readonly #scope: Scope;
  #closed = false;

  /** @internal It closes `scope`. */
  constructor(source: ViewSource, scope: Scope) {
    super();
    this.#source = source;
    this.#scope = scope;
  }

  async readAsync(options?: ViewReadOptions): Promise<Result[]> {
    return (await this.tableAsync(options)).toRows();
  }

  async tableAsync(options?: ViewReadOptions): Promise<Table<Result>> {
    const { signal, ...read } = onlyOptions(options, "a view's reading", [...READ_OPTIONS, 'signal']);
    this.#requireOpen();
    return (await this.#source.read(frozen(read), signal)).table as Table<Result>;
  }

  /** The current reading at once, and then one after each change. It ends when the view closes. */
  watch(options?: ViewWatchOptions): Flow<Result[]> {
    return watchReadings(this.#watched(options, ({ table }) => table));
  }

  /** Likewise, with each as a table beside its statistics, and after a change to those too. */
  readings(options?: ViewWatchOptions): Flow<ViewReading<Result>> {
    return followReadings(this.#watched(options, ({ table, stats }) => new ViewReading(table, stats)));
  }

  store(options?: ViewWatchOptions): WindowStore<Result> {
    const fixed = options && frozen(options);
    this.watch(fixed); // So that bad options throw now.
    return new WindowStore(() => (this.#scope.signal.aborted ? undefined : this.watch(fixed)));
  }

  async statsAsync(): Promise<ViewStats> {
    this.#requireOpen();
    return (await this.#source.read({ limit: 1 }, undefined)).stats;
  }

  /** It starts again from the rows kept, with these in place of those of the same names. Watchers carry on. */
  async setParams(params: Params): Promise<void> {
    if (typeof params !== 'object' || params === null)
      throw new MillraceError('BAD_OPTION', 'the parameters must be an object');
    this.#requireOpen();
    await this.#source.setParams(frozen({ params }).params);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    // Not awaited, since a watcher's own callback may be the caller.
    this.#scope.close().catch(ignore);
    await this.#source.close();
  }

  #watched<Reading>(
    options: ViewWatchOptions | undefined,
    convert: (reading: { table: Table<Result>; stats: ViewStats }) => Reading,
  ): Watched<Reading> {
    const { interval, ...given } = onlyOptions(options, 'watch()', [...READ_OPTIONS, 'interval']);
    const read = frozen(given);
    this.#requireOpen();
    return {
      scope: this.#scope,
      interval,
      followsClock: this.#source.followsClock || sqlMayAskTheTime(read.having ?? ''),
      onChange: (listener) => this.#source.onChange(listener),
      read: async (signal) => {
        this.#requireOpen();
        const { table, stats } = await this.#source.read(read, signal);
        return convert({ table: table as Table<Result>, stats });
      },
    };
  }

  #requireOpen(): void {
    if (this.#closed) throw closedError('view');
  }
}
