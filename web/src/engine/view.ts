import { Closeable } from '../disposable.js';
import { ignore, MillraceError } from '../errors.js';
import { frozen } from '../json.js';
import { onlyOptions, wholeNumber } from '../options.js';
import type {
  Aggregates,
  ArrowOptions,
  Columns,
  GroupOptions,
  Keys,
  NameOf,
  Params,
  QueryOptions,
  Row,
  Sort,
  WindowOptions,
} from '../types.js';
import type { Clause, Rows } from './rows.js';
import type { ColumnInfo, Table } from './table.js';
import type { LiveWindow } from './window.js';

const QUERY_OPTIONS = ['signal', 'params', 'timeZone'];

export interface Grouping {
  /** A row for each group, by default in key order. */
  aggAsync(aggregates: Aggregates, options?: GroupOptions): Promise<Table>;
}

/** The rows of a stream or snapshot that pass some filters, and the questions that they can be asked. */
export class View<Window = LiveWindow, Own = Row> extends Closeable {
  readonly #source: Rows<Window>;
  readonly #filters: readonly Clause[];

  /** @internal */
  constructor(source: Rows<Window>, filters: readonly Clause[] = []) {
    super();
    this.#source = source;
    this.#filters = filters;
  }

  get columns(): readonly ColumnInfo[] {
    return this.#source.columns;
  }

  /** A view holds nothing of its own, so there is nothing to close. */
  async close(): Promise<void> {}

  /** A narrower view, as live as this one. A bad expression throws here. */
  filter(where: string, params?: Params): View<Window, Own> {
    const clause = frozen({ where, params });
    this.#source.check({ filters: [clause] });
    return new View(this.#source, [...this.#filters, clause]);
  }

  async aggAsync(aggregates: Aggregates, options?: QueryOptions): Promise<Row> {
    const table = await this.#ask({ agg: aggregates ?? {} }, options);
    return table.toRows()[0] as Row;
  }

  async countAsync(options?: QueryOptions): Promise<number> {
    return (await this.aggAsync({ count: 'count()' }, options)).count as number;
  }

  /** `of` is a column or an expression. The sum of nothing is 0. */
  sumAsync(of: string, options?: QueryOptions): Promise<number> {
    return this.#reduce('sum', of, options) as Promise<number>;
  }

  meanAsync(of: string, options?: QueryOptions): Promise<number | null> {
    return this.#reduce('mean', of, options);
  }

  minAsync(of: string, options?: QueryOptions): Promise<number | null> {
    return this.#reduce('min', of, options);
  }

  maxAsync(of: string, options?: QueryOptions): Promise<number | null> {
    return this.#reduce('max', of, options);
  }

  groupBy(keys: Keys<NameOf<Own>>): Grouping {
    this.#source.requireOpen();
    return {
      aggAsync: async (aggregates, options) => {
        if (keys === undefined || keys === null) throw new MillraceError('BAD_OPTION', 'groupBy needs a key');
        return this.#ask({ by: keys, agg: aggregates }, options, ['having', 'sort', 'limit']);
      },
    };
  }

  /** The first `k` rows in that order. Missing values come last. */
  async topAsync(k: number, sort: Sort<NameOf<Own>>, options?: QueryOptions): Promise<Table<Own>> {
    return this.#ask({ limit: wholeNumber(k, 'k', 0), sort: required(sort) }, options);
  }

  async sortAsync(sort: Sort<NameOf<Own>>, options?: QueryOptions & { limit?: number }): Promise<Table<Own>> {
    return this.#ask({ sort: required(sort) }, options, ['limit']);
  }

  /** In the stream's order. */
  async toRowsAsync(
    limit?: number | (QueryOptions & { limit?: number }),
    options?: QueryOptions,
  ): Promise<Own[]> {
    const given = typeof limit === 'object' ? limit : { ...options, limit };
    return (await this.#ask<Own>({}, given, ['limit'])).toRows();
  }

  async toColumnsAsync(options?: QueryOptions & { limit?: number }): Promise<Columns> {
    return (await this.#ask({}, options, ['limit'])).toColumns();
  }

  /** The rows as an Arrow IPC stream, or file. */
  async toArrowAsync(options?: QueryOptions & ArrowOptions & { limit?: number }): Promise<Uint8Array> {
    const { signal, file, ...rest } = onlyOptions(options, 'this query', [...QUERY_OPTIONS, 'limit', 'file']);
    return this.#source.runToFile({ ...rest, filters: this.#filters }, file ? 'feather' : 'arrow', signal);
  }

  async toParquetAsync(options?: QueryOptions & { limit?: number }): Promise<Uint8Array> {
    const { signal, ...rest } = onlyOptions(options, 'this query', [...QUERY_OPTIONS, 'limit']);
    return this.#source.runToFile({ ...rest, filters: this.#filters }, 'parquet', signal);
  }

  /** The rows kept now, as a fixed table. It shares the stream's blocks rather than copying them. With `newest`, it has only that many of the last, before any filter. */
  async snapshotAsync(options?: QueryOptions & { newest?: number }): Promise<Snapshot<Window, Own>> {
    const { signal, newest } = onlyOptions(options, 'a snapshot', [...QUERY_OPTIONS, 'newest']);
    return this.#snapshot(newest === undefined ? undefined : { newest }, signal);
  }

  /** A snapshot with more columns, each of which may use those before it. */
  async deriveAsync(columns: Record<string, string>, options?: QueryOptions): Promise<Snapshot<Window>> {
    this.#source.requireOpen();
    if (this.#source.kind === 'stream') {
      throw new MillraceError(
        'UNSUPPORTED',
        'a live stream cannot gain columns; call snapshotAsync() and derive from that',
      );
    }
    const { signal, params, timeZone } = onlyOptions(options, 'derive', QUERY_OPTIONS);
    return this.#snapshot({ columns, params, timeZone }, signal);
  }

  /** Aggregates that stay current as rows arrive, starting from those already kept. */
  async windowAsync(options: WindowOptions<NameOf<Own>>): Promise<Window> {
    this.#source.requireOpen();
    if (this.#source.kind === 'snapshot') {
      throw new MillraceError(
        'UNSUPPORTED',
        "a snapshot never changes, so it has no windows; group by { t: 'bucket(time, ms)' } instead",
      );
    }
    return this.#source.openWindow(this.#filters, options);
  }

  #ask<Result = Row>(
    query: object,
    options: QueryOptions | undefined,
    more: string[] = [],
  ): Promise<Table<Result>> {
    const { signal, ...rest } = onlyOptions(options, 'this query', [...more, ...QUERY_OPTIONS]);
    return this.#source.run({ ...rest, ...query, filters: this.#filters }, signal) as Promise<Table<Result>>;
  }

  async #reduce(aggregate: string, of: string, options: QueryOptions | undefined): Promise<number | null> {
    if (typeof of !== 'string')
      throw new MillraceError('BAD_OPTION', `${aggregate}Async needs a column or an expression`);
    const ask = async (argument: string) =>
      (await this.aggAsync({ value: `${aggregate}(${argument})` }, options)).value as number | null;
    const quoted = `\`${of.replace(/[`\\]/g, '\\$&')}\``;
    if (this.columns.some(({ name }) => name === of)) return ask(quoted);
    if (/^\w+$/.test(of) || this.#source.kind === 'snapshot') return ask(of);
    // Input that is still being decoded may bring a column of that name, such as a-b.
    const [asName, asExpression] = [ask(quoted), ask(of)];
    asExpression.catch(ignore);
    return asName.catch(() => asExpression);
  }

  async #snapshot<Result>(
    derive: object | undefined,
    signal: AbortSignal | undefined,
  ): Promise<Snapshot<Window, Result>> {
    this.#source.requireOpen();
    return new Snapshot(await this.#source.snapshot(derive, signal), this.#filters);
  }
}

/** A fixed table. It holds its rows' memory until it or its engine is closed. */
export class Snapshot<Window = LiveWindow, Own = Row> extends View<Window, Own> {
  readonly #source: Rows<Window>;

  /** @internal */
  constructor(source: Rows<Window>, filters: readonly Clause[]) {
    super(source, filters);
    this.#source = source;
  }

  override close(): Promise<void> {
    return this.#source.release();
  }
}

function required(sort: Sort): Sort {
  if (sort?.length > 0) return sort;
  throw new MillraceError('BAD_OPTION', "a sort is needed, such as '-price'");
}
