import { cancellable } from '../cancel.js';
import { Closeable } from '../disposable.js';
import { closedError, ignore, MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { frozen, toJson } from '../json.js';
import { optionsObject } from '../options.js';
import { checkWithoutRegex, mayUseRegex } from '../regex.js';
import type { ReadOptions, Row, WatchOptions, WindowOptions, WindowStats } from '../types.js';
import type { Answer } from './pool.js';
import type { Clause } from './rows.js';
import { Table } from './table.js';
import type { TableHandle } from './table-handle.js';
import { WindowStore, watchReadings } from './watch.js';

/** Aggregates over the latest stretch of a stream. Reading merges slices, and never scans rows. */
export class LiveWindow extends Closeable {
  /** What its stream's changes call it. */
  readonly name: string;
  readonly #scope: Scope;

  readonly #source: TableHandle;
  readonly #id: number;
  #closed = false;

  /** @internal */
  static async open(
    source: TableHandle,
    filters: readonly Clause[],
    given: WindowOptions,
  ): Promise<LiveWindow> {
    const { pool } = source;
    const { name, ...options } = optionsObject(given, 'a window');
    if (name !== undefined && typeof name !== 'string')
      throw new MillraceError('BAD_OPTION', "a window's 'name' must be a string");
    const text = toJson({ ...options, filters });
    return pool.withRegex(mayUseRegex(text), () => LiveWindow.#add(source, text, name));
  }

  static async #add(source: TableHandle, options: string, name: string | undefined): Promise<LiveWindow> {
    const { pool } = source;
    const id = pool.engine.addWindow(source.id, options, Date.now());
    const made = pool.answer(id);
    let window: LiveWindow | undefined;
    try {
      const owner = await pool.owner.scope();
      source.requireOpen();
      window = new LiveWindow(source, id, name ?? `window-${id}`, owner.scope());
      await made;
      return window;
    } catch (error) {
      void (window?.close() ?? pool.release(id));
      throw error;
    }
  }

  private constructor(source: TableHandle, id: number, name: string, scope: Scope) {
    super();
    this.name = name;
    this.#scope = scope;
    this.#source = source;
    this.#id = id;
    source.changes.windows.set(id, name);
    source.dependents.add(this);
  }

  /** A row for each group in key order or, with `series`, for each slice and group. */
  async readAsync(options?: ReadOptions): Promise<Row[]> {
    return (await this.tableAsync(options)).toRows();
  }

  async tableAsync(options?: ReadOptions): Promise<Table> {
    return (await this.#table(options)).table;
  }

  /** The current reading at once, and then one after each change. It ends when the window closes. */
  watch(options?: WatchOptions): Flow<Row[]> {
    const { interval, ...given } = optionsObject(options, 'watch()');
    const read = frozen(given);
    this.#requireOpen();
    const followsClock =
      checkWithoutRegex(() => this.#source.pool.engine.followsClock(this.#id, toJson(read))) ?? true;
    // The last reading, while neither a change nor the clock can have outdated it.
    let steady: { table: Table; from: number; until: number } | undefined;
    let changes = 0;
    return watchReadings({
      scope: this.#scope,
      interval,
      followsClock,
      onChange: (listener) =>
        this.#source.changes.listeners.add(() => {
          changes++;
          steady = undefined;
          listener();
        }),
      read: async (signal) => {
        const [from, seen] = [Date.now(), changes];
        if (steady && from >= steady.from && from < steady.until) return steady.table;
        const { table, steadyMs } = await this.#table({ ...read, signal });
        steady = seen === changes ? { table, from, until: from + steadyMs } : undefined;
        return table;
      },
    });
  }

  store(options?: WatchOptions): WindowStore {
    const fixed = options && frozen(options);
    this.watch(fixed); // So that bad options throw now.
    return new WindowStore(() =>
      this.#closed || this.#scope.signal.aborted ? undefined : this.watch(fixed),
    );
  }

  async statsAsync(): Promise<WindowStats> {
    this.#requireOpen();
    return (await this.#read({ limit: 1 })).stats;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#source.dependents.delete(this);
    this.#source.changes.windows.delete(this.#id);
    // Not awaited, since a watcher's own callback may be the caller.
    this.#scope.close().catch(ignore);
    await this.#source.pool.release(this.#id);
  }

  #requireOpen(): void {
    this.#source.requireOpen();
    if (this.#closed) throw closedError('window');
  }

  async #table(options: ReadOptions | undefined): Promise<{ table: Table; steadyMs: number }> {
    const { signal, ...read } = optionsObject(options, "a window's reading");
    this.#requireOpen();
    const { core } = this.#source.pool;
    const { columns, bytes, steadyMs } = await cancellable(signal, () => this.#read(read));
    return { table: new Table(columns, bytes, core), steadyMs };
  }

  #read(read: ReadOptions): Promise<Answer> {
    const { pool } = this.#source;
    const text = toJson(read);
    return pool.withRegex(mayUseRegex(text), () => pool.answer(pool.engine.read(this.#id, text, Date.now())));
  }
}
