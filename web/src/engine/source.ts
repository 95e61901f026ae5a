import { cancellable } from '../cancel.js';
import { closedError, ignore, MillraceError } from '../errors.js';
import { frozen, toJson } from '../json.js';
import type { WindowOptions } from '../types.js';
import { Changes } from './changes.js';
import type { Pool } from './pool.js';
import type { Clause, Rows } from './rows.js';
import { type ColumnInfo, Table } from './table.js';
import { LiveWindow } from './window.js';

/** The rows behind a view, spread over the workers: a stream's or a snapshot's. */
export class RowSource implements Rows<LiveWindow> {
  readonly pool: Pool;
  readonly id: number;
  readonly kind: 'stream' | 'snapshot';
  readonly columns: readonly ColumnInfo[];
  /** Why it can no longer be used. */
  ended: MillraceError | undefined;
  /** Whether a stream's input is of a binary format. */
  binary = false;
  /** To be called before the rows are read. */
  catchUp: () => void = ignore;
  /** What must be closed with it. */
  readonly dependents = new Set<{ close(): Promise<void> }>();
  readonly changes = new Changes();

  constructor(pool: Pool, id: number, kind: 'stream' | 'snapshot', columns: readonly ColumnInfo[]) {
    this.pool = pool;
    this.id = id;
    this.kind = kind;
    this.columns = columns;
  }

  requireOpen(): void {
    if (this.pool.closed) throw closedError('engine');
    if (this.ended) throw this.ended;
  }

  /** Returns false if it was closed already. */
  markClosed(): boolean {
    if (this.ended?.code === 'CLOSED') return false;
    this.ended = closedError(this.kind);
    return true;
  }

  check(query: object): void {
    this.requireOpen();
    this.pool.core.call({ op: 'query.check', table: this.id, query });
  }

  async run(query: object, signal: AbortSignal | undefined): Promise<Table> {
    const { core } = this.pool;
    const { reply, output } = await this.#answer(query, signal, {});
    return new Table(reply.columns, output, core);
  }

  async runToArrow(query: object, signal: AbortSignal | undefined): Promise<Uint8Array> {
    return (await this.#answer(query, signal, { arrow: true })).output;
  }

  async snapshot(derive: object | undefined, signal: AbortSignal | undefined): Promise<RowSource> {
    this.catchUp();
    const { pool } = this;
    const id = pool.core.nextId();
    const request = { op: 'snapshot', id, table: this.id, derive };
    const rows = new RowSource(pool, id, 'snapshot', pool.core.call(request));
    pool.join(id, {
      workerReplaced(_index, _link, cause) {
        rows.ended ??= new MillraceError(
          'WORKER_DIED',
          `part of this snapshot is lost, since ${cause.message}`,
        );
      },
    });
    try {
      await cancellable(signal, () => pool.callAll(request).then(ignore));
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
    if (!this.markClosed()) return;
    this.pool.leave(this.id);
    await this.pool.release({ op: 'drop', id: this.id });
  }

  #answer(query: object, signal: AbortSignal | undefined, form: object) {
    this.check(query);
    this.catchUp();
    const { pool, id: table } = this;
    const id = pool.core.nextId();
    const request = toJson({ op: 'query.start', id, table, query });
    const fixed = frozen(query);
    const work = async () => {
      const answers = await Promise.all(pool.links.map((link) => link.ask('scan', { id, request })));
      this.requireOpen();
      const partials = answers.map(({ output }) => output);
      return pool.merge<{ columns: ColumnInfo[] }>(
        { op: 'query.finish', table, query: fixed, ...form },
        partials,
      );
    };
    return cancellable(signal, work, () => void pool.release({ op: 'drop', id }));
  }
}
