import { Closeable } from '../disposable.js';
import { frozen, toJson } from '../json.js';
import { onlyOptions, wholeNumber } from '../options.js';
import { coreCount } from '../platform.js';
import { mayUseRegex, sqlMayUseRegex } from '../regex.js';
import type { EngineWorker } from '../start-worker.js';
import { withKnownOrder } from '../stream-options.js';
import type { EngineOptions, SqlOptions, StreamOptions } from '../types.js';
import { EngineOwner } from './owner.js';
import { Pool } from './pool.js';
import { readSqlCall } from './sql.js';
import { Stream } from './stream.js';
import { Table } from './table.js';

/** kMaxWorkers of core/base/limits.h, which is needed before the core has loaded. */
const MAX_WORKERS = 256;

/** Runs streams on several workers, whose number changes no answer. */
export class SplitEngine extends Closeable {
  readonly #pool: Pool;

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

  async streamAsync(options?: StreamOptions): Promise<Stream> {
    const given = withKnownOrder(frozen(options ?? {}));
    await this.#pool.ready;
    return this.#pool.withRegex(mayUseRegex(toJson(given)), () => Stream.open(this.#pool, given));
  }

  /** Answers DuckDB's `SELECT` over the rows that the streams with a `name` keep now. */
  async sqlAsync(text: string, given?: SqlOptions): Promise<Table> {
    const { signal, options } = readSqlCall(text, given);
    const pool = this.#pool;
    if (!pool.isReady) await pool.ready;
    const { core } = pool;
    const begin = () => pool.engine.sql(text, toJson(options), Date.now());
    const { columns, bytes } = await pool.query(begin, sqlMayUseRegex(text), signal);
    return new Table(columns, bytes, core);
  }

  /** Ends every connection, timer and worker, after which a Node process can exit by itself. */
  close(): Promise<void> {
    this.#pool.owner.close();
    return this.#pool.close();
  }
}
