import { cancellable } from '../cancel.js';
import { ignore } from '../errors.js';
import { toJson } from '../json.js';
import { checkWithoutRegex, mayUseRegex } from '../regex.js';
import type { WindowOptions } from '../types.js';
import type { Answer } from './pool.js';
import type { Clause, Rows } from './rows.js';
import { type FileFormat, Table } from './table.js';
import { TableHandle } from './table-handle.js';
import { LiveWindow } from './window.js';

/** The rows behind a view, spread over the workers: a stream's or a snapshot's. */
export class RowSource extends TableHandle implements Rows<LiveWindow> {
  check(query: object): void {
    this.requireOpen();
    checkWithoutRegex(() => this.pool.engine.check(this.id, toJson(query)));
  }

  async run(query: object, signal: AbortSignal | undefined): Promise<Table> {
    const { core } = this.pool;
    const { columns, bytes } = await this.#ask(query, signal, 'saved');
    return new Table(columns, bytes, core);
  }

  async runToFile(query: object, format: FileFormat, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const codecs = format === 'parquet' && this.pool.loadCodecs();
    const [, { bytes }] = await Promise.all([codecs, this.#ask(query, signal, format)]);
    return bytes;
  }

  async snapshot(derive: object | undefined, signal: AbortSignal | undefined): Promise<RowSource> {
    const options = toJson(derive);
    return this.pool.withRegex(mayUseRegex(options), () => this.#snapshot(options, signal));
  }

  async #snapshot(options: string, signal: AbortSignal | undefined): Promise<RowSource> {
    const { pool } = this;
    const id = pool.engine.takeSnapshot(this.id, options);
    const rows = new RowSource(pool, id, 'snapshot');
    const made = pool.answer(id);
    try {
      await cancellable(signal, () => made.then(ignore));
      return rows;
    } catch (error) {
      void rows.release();
      throw error;
    }
  }

  openWindow(filters: readonly Clause[], options: WindowOptions): Promise<LiveWindow> {
    return LiveWindow.open(this, filters, options);
  }

  async release(): Promise<void> {
    if (this.markClosed()) await this.pool.release(this.id);
  }

  async #ask(query: object, signal: AbortSignal | undefined, form: FileFormat | 'saved'): Promise<Answer> {
    this.requireOpen();
    const { pool } = this;
    const text = toJson(query);
    const answer = await pool.query(() => pool.engine.query(this.id, text, form), mayUseRegex(text), signal);
    this.requireOpen();
    return answer;
  }
}
