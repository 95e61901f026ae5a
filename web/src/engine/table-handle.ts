import { closedError } from '../errors.js';
import type { ColumnInfo } from '../frames/unpack.js';
import { Changes } from './changes.js';
import type { Pool } from './pool.js';

/** A stream or snapshot of an engine, as its views, windows and connections share it. */
export class TableHandle {
  readonly pool: Pool;
  readonly id: number;
  readonly kind: 'stream' | 'snapshot';
  readonly columns: readonly ColumnInfo[];
  /** What must be closed with it. */
  readonly dependents = new Set<{ close(): Promise<void>; flush?(): Promise<void> }>();
  readonly changes = new Changes();
  #closed = false;

  constructor(pool: Pool, id: number, kind: 'stream' | 'snapshot') {
    this.pool = pool;
    this.id = id;
    this.kind = kind;
    this.columns = pool.engine.columns(id);
  }

  requireOpen(): void {
    if (this.pool.closed) throw closedError('engine');
    if (this.#closed) throw closedError(this.kind);
  }

  /** Returns false if it was closed already. */
  markClosed(): boolean {
    const wasOpen = !this.#closed;
    this.#closed = true;
    return wasOpen;
  }
}
