import { closedError, MillraceError } from '../errors.js';
import type { ColumnInfo } from '../frames/unpack.js';
import { Changes } from './changes.js';
import type { Pool } from './pool.js';

/** A stream or snapshot of an engine, as its views, windows and connections share it. */
export class TableHandle {
  readonly pool: Pool;
  readonly id: number;
  readonly kind: 'stream' | 'snapshot';
  /** What must be closed with it. */
  readonly dependents = new Set<{ close(): Promise<void>; flush?(): Promise<void> }>();
  readonly changes = new Changes();
  #columns: readonly ColumnInfo[] = [];
  #closed = false;

  constructor(pool: Pool, id: number, kind: 'stream' | 'snapshot') {
    this.pool = pool;
    this.id = id;
    this.kind = kind;
  }

  /** A stream's may change with its input. The last that were seen outlive the table. */
  get columns(): readonly ColumnInfo[] {
    if (!this.isOpen) return this.#columns;
    try {
      const latest = this.pool.engine.columns(this.id);
      if (JSON.stringify(latest) !== JSON.stringify(this.#columns)) this.#columns = latest;
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
    }
    return this.#columns;
  }

  get isOpen(): boolean {
    return !this.pool.closed && !this.#closed;
  }

  requireOpen(): void {
    if (this.pool.closed) throw closedError('engine');
    if (this.#closed) throw closedError(this.kind);
  }

  /** Returns false if it was closed already. */
  markClosed(): boolean {
    const wasOpen = !this.#closed;
    this.#columns = this.columns;
    this.#closed = true;
    return wasOpen;
  }
}
