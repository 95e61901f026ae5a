import type { ColumnInfo } from '../engine/table.js';
import type { Failure } from '../errors.js';
import type { Scope } from '../flow/api.js';
import type { ConnectionState, Params, Row, StreamStats, WindowOptions } from '../types.js';

export interface ServerOptions {
  token?: string;
  /** Owns the client, and must allow its connection. */
  host?: Scope;
  /** Keeps trying, where otherwise a server that is not there is `CONNECT_FAILED`. */
  retryFirstAttempt?: boolean;
  /** Gives up connecting. */
  signal?: AbortSignal;
}

export interface ServerWindowOptions extends WindowOptions {
  where?: string;
  /** Conditions on the window's rows, by name. */
  alerts?: Record<string, string>;
}

export interface ServerStreamStats extends StreamStats {
  sources: { source: string; state: ConnectionState; attempt: number; error: Failure | null }[];
  windows: Record<string, ServerWindowOptions>;
  /** Only where they are inferred: those that it has now. */
  columns?: ColumnInfo[];
}

/** Both included. */
export interface EventRange {
  first: number;
  last: number;
}

export interface LoadedFile {
  path: string;
  rowsIn: number;
  badLines: number;
  error?: Failure;
}

type Counted = 'rows' | 'rowsIn' | 'filtered' | 'duplicates' | 'unmatched' | 'skippedLines' | 'badLines';

export interface LoadResult
  extends Pick<StreamStats, Counted | 'bytesIn' | 'droppedBytes' | 'badValues' | 'samples'> {
  files: LoadedFile[];
}

interface WindowAddress {
  stream: string;
  name: string;
}

export interface Commands {
  append: { args: { topic: string; events: readonly unknown[] }; result: EventRange };
  createWindow: { args: WindowAddress & ServerWindowOptions; result: WindowAddress };
  delete: { args: { stream: string; where: string; params?: Params }; result: { rows: number | null } };
  dropWindow: { args: WindowAddress; result: WindowAddress };
  load: { args: { stream: string; paths: readonly string[] }; result: LoadResult };
}

export interface CommandOptions {
  /** The same again gives the recorded result, and does nothing. By default a random one. */
  id?: string;
  signal?: AbortSignal;
  onProgress?(event: CommandProgress): void;
}

export type CommandProgress = { seq: number } & (
  | { type: 'progress'; finished: number; total: number; rowsIn: number; bytesIn: number }
  | { type: 'done'; result: unknown }
  | { type: 'failed' | 'cancelled'; error: Failure; result?: unknown }
);

export type SourceProgress =
  { type: 'start'; total: number } | ({ type: 'source'; index: number } & LoadedFile);

export interface TopicReadOptions {
  from?: number;
  /** Starts this many events back, or at the oldest kept. */
  last?: number;
  cursor?: string;
}

export interface TopicEvent<Data = unknown> {
  seq: number;
  time: number;
  data: Data;
  /** Moves the cursor past this event and all before it. Without a cursor it does nothing. */
  ack(): Promise<void>;
}

export interface AlertEvent {
  type: 'raised' | 'cleared';
  /** Either these two, or the view. */
  stream?: string;
  window?: string;
  view?: string;
  alert: string;
  /** The group's keys. */
  group: Row;
  /** Null once the group has gone. */
  row: Row | null;
  reason?: 'recovered' | 'left' | 'removed';
}

export interface RaisedAlert extends AlertEvent {
  since: number;
}
