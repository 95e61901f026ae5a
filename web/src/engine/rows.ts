import type { WindowOptions } from '../types.js';
import type { ColumnInfo, FileFormat, Table } from './table.js';

/** One condition of a view, with its own parameters. */
export interface Clause {
  where: string;
  params: unknown;
}

/** The rows behind a view: a stream's or a snapshot's, in an engine's workers or on a server. */
export interface Rows<Window> {
  readonly kind: 'stream' | 'snapshot';
  readonly columns: readonly ColumnInfo[];
  requireOpen(): void;
  /** Throws if the core would refuse the query. */
  check(query: object): void;
  run(query: object, signal: AbortSignal | undefined): Promise<Table>;
  runToFile(query: object, format: FileFormat, signal: AbortSignal | undefined): Promise<Uint8Array>;
  snapshot(derive: object | undefined, signal: AbortSignal | undefined): Promise<Rows<Window>>;
  openWindow(filters: readonly Clause[], options: WindowOptions): Promise<Window>;
  /** Frees a snapshot. */
  release(): Promise<void>;
}
