import { Closeable } from '../disposable.js';
import { frozen, toJson } from '../json.js';
import { onlyOptions, wholeNumber } from '../options.js';
import { coreCount } from '../platform.js';
import { mayUseRegex, patternUsesRegex, sqlMayUseRegex } from '../regex.js';
import type { EngineWorker } from '../start-worker.js';
import { withKnownOrder } from '../stream-options.js';
import type {
  ColumnSet,
  EngineOptions,
  Row,
  RowOf,
  SqlOptions,
  StreamOptions,
  ViewOptions,
} from '../types.js';
import { LiveView } from './live-view.js';
import { LocalView } from './local-view.js';
import { EngineOwner } from './owner.js';
import { Pool } from './pool.js';
import { readSqlCall, readViewCall } from './sql.js';
import { Stream } from './stream.js';
import { Table } from './table.js';

/** kMaxWorkers of core/base/limits.h, which is needed before the core has loaded. */
const MAX_WORKERS = 256;

/** Runs streams on several workers, whose number changes no answer. */
export class SplitEngine extends Closeable {
  readonly #pool: Pool;
  #named = new Map<string, Stream>();

  constructor(options?: EngineOptions) {
    super();
    const { workers, memoryBytes, host } = onlyOptions(options, 'an engine', [
      'workers',
      'memoryBytes',
      'host',
    ]);
    const settings = {
      workers: wholeNumber(workers ?? Math.min(coreCount(), MAX_WORKERS), "'workers'", 1, MAX_WORKERS),
      memoryBytes: memoryBytes === undefined ? undefined : wholeNumber(memoryBytes, "'memoryBytes'", 1),
    };
    const owner = new EngineOwner(host);
    this.#pool = new Pool(settings, owner);
    owner.whenClosed(() => this.#pool.close());
  }

  /** One entry a worker. One that dies is replaced. */
  get workers(): readonly EngineWorker[] {
    return this.#pool.workers;
  }

  async streamAsync<const Declared extends ColumnSet = ColumnSet, const Infers extends boolean = false>(
    options?: StreamOptions<Declared, Infers>,
  ): Promise<Stream<RowOf<Declared, Infers>>> {
    const given = withKnownOrder(frozen<object>(options ?? {}) as StreamOptions);
    const pool = this.#pool;
    const [scope] = await Promise.all([pool.owner.scope(), pool.ready]);
    const usesRegex =
      mayUseRegex(`${given.where} ${given.deleteWhen}`) ||
      sqlMayUseRegex(given.sql ?? '') ||
      patternUsesRegex(given.pattern);
    const stream = await pool.withRegex(usesRegex, () => Stream.open<Row>(pool, scope, given));
    if (given.name) this.#named = new Map([...this.streams, [given.name, stream]]);
    return stream as Stream<RowOf<Declared, Infers>>;
  }

  /** The open streams that have a `name`, by that. */
  get streams(): ReadonlyMap<string, Stream> {
    return new Map([...this.#named].filter(([, stream]) => stream.isOpen));
  }

  /** Answers DuckDB's `SELECT` over the rows that the streams with a `name` keep now. */
  async sqlAsync<Result = Row>(text: string, given?: SqlOptions): Promise<Table<Result>> {
    const { signal, options } = readSqlCall(text, given);
    const pool = this.#pool;
    if (!pool.isReady) await pool.ready;
    const { core } = pool;
    const json = toJson(options);
    const begin = () => pool.engine.sql(text, json, Date.now());
    const { columns, bytes } = await pool.query(begin, sqlMayUseRegex(text), signal);
    return new Table(columns, bytes, core);
  }

  /** The same query, kept current. */
  async liveAsync<Result = Row>(text: string, given?: ViewOptions): Promise<LiveView<Result>> {
    const options = readViewCall(text, given);
    const pool = this.#pool;
    if (!pool.isReady) await pool.ready;
    const source = await pool.withRegex(sqlMayUseRegex(text), () => LocalView.open(pool, text, options));
    return new LiveView(source, (await pool.owner.scope()).scope());
  }

  /** Ends every connection, timer and worker, after which a Node process can exit by itself. */
  close(): Promise<void> {
    this.#pool.owner.close();
    return this.#pool.close();
  }
}
