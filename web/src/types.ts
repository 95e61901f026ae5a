// The public options and results. docs/ describes each in full.

import type { Duration } from './duration.js';
import type { ErrorCode, MillraceError } from './errors.js';
import type { Scope } from './flow/api.js';

export type { Duration };

export type ColumnType = 'number' | 'integer' | 'date' | 'category' | 'text' | 'bool';
/** A `hugeint` has 128 bits. A sum of integers gives one, and a binary format cannot carry one. */
export type ResultType = ColumnType | 'hugeint';
export type BinaryFormat = 'vectro' | 'arrow';
export type LogFormat = 'access' | 'syslog' | 'logfmt' | 'text';
export type Format = 'auto' | 'ndjson' | 'json' | 'csv' | LogFormat | BinaryFormat | 'feather' | 'parquet';
export type Chunk = string | Uint8Array | ArrayBuffer;

/** A date is milliseconds since 1970. An integer is a bigint only from 2^53 in size. Missing is `null`. */
export type Value = number | bigint | string | boolean | null;
export type Row = Record<string, Value>;

/** Numbers and dates are typed arrays, in which missing is `NaN`. The others are plain arrays. */
export type Columns = Record<string, Float64Array | Value[]>;

/** The values of `$name`s in expressions. Only `in()` takes an array. */
export type Params = Record<string, Value | Date | readonly (Value | Date)[]>;

/** `'price'`, `'-price'` for descending, or an array of them. */
export type Sort<Name extends string = string> = Name | `-${Name}` | readonly (Name | `-${Name}`)[];

/** A column's name, an array of names, or `{ name: expression }`. */
export type Keys<Name extends string = string> = Name | readonly Name[] | Record<string, string>;

export type NameOf<Own> = keyof Own & string;

/** `{ name: aggregate }`, such as `{ vwap: 'sum(price * size) / sum(size)' }`. */
export type Aggregates = Record<string, string>;

export interface ColumnOptions {
  type: ResultType;
  path?: string;
  unit?: 'auto' | 's' | 'ms' | 'us' | 'ns' | 'serial';
  pattern?: string;
  /** For times that are written with no offset. By default they are UTC. */
  zone?: string;
  decimal?: '.' | ',' | 'auto';
  exact?: boolean;
}

export interface FormatOptions {
  format?: Format;
  encoding?: string;
  rows?: string;
  skipPrefix?: boolean;
  header?: boolean | 'auto';
  delimiter?: string;
  quote?: '"' | "'" | 'none' | 'auto';
  decimal?: '.' | ',' | 'auto';
  /** Describes a log's lines: as nginx's `log_format` does, or by a regular expression with named groups. */
  pattern?: string;
}

export type ColumnSet = Record<string, ResultType | ColumnOptions>;

interface ValueTypes {
  number: number;
  date: number;
  integer: number | bigint;
  hugeint: number | bigint;
  category: string;
  text: string;
  bool: boolean;
}

type ValueOfColumn<Column> = Column extends ResultType
  ? ValueTypes[Column]
  : Column extends ColumnOptions
    ? ValueTypes[Column['type']]
    : never;

/** A row of a stream with those columns, which may gain others if it `Infers`. */
export type RowOf<Declared extends ColumnSet, Infers extends boolean = false> = string extends keyof Declared
  ? Row
  : { -readonly [Name in keyof Declared]: ValueOfColumn<Declared[Name]> | null } & (true extends Infers
      ? Row
      : unknown);

type OneOrMore<Name> = Name | readonly Name[];

export interface StreamOptions<Declared extends ColumnSet = ColumnSet, Infers extends boolean = boolean>
  extends FormatOptions {
  /** What SQL calls it. */
  name?: string;
  /** Without these, the stream infers them from its input. */
  columns?: Declared;
  /** Whether fields beyond `columns` become columns too. */
  infer?: Infers;
  where?: string;
  params?: Params;
  /** For `where`, `deleteWhen` and `sql`. */
  timeZone?: string;
  dedup?: { key: string | readonly string[]; last: number };
  keepRows?: number;
  keepMs?: Duration;
  keepBytes?: number;
  timeColumn?: NoInfer<NameOf<RowOf<Declared, Infers>>>;
  maxAhead?: Duration | false;
  /** How long a view's watermark waits for a row that is out of order. Defaults to 5 s. */
  lateness?: Duration;
  /** It then holds the latest row for each key. */
  key?: NoInfer<OneOrMore<NameOf<RowOf<Declared, Infers>>>>;
  /** Of a key's rows, that with the highest value here stands. */
  version?: NoInfer<NameOf<RowOf<Declared, Infers>>>;
  /** A row that meets this condition removes its key. */
  deleteWhen?: string;
  /** An absent field keeps its value, and `null` clears it. */
  merge?: boolean;
  /** Its rows are then the final rows of this query, and it takes no others. */
  sql?: string;
}

export interface InferredOptions extends FormatOptions {
  format: Format;
  columns: ColumnSet;
}

export interface EngineOptions {
  /** It then owns the engine, and its grants and `authorize` govern `connect`. */
  host?: Scope;
  /** Defaults to the number of cores. */
  workers?: number;
  /** Defaults to 2 GiB. */
  memoryBytes?: number;
}

export interface QueryOptions {
  signal?: AbortSignal;
  params?: Params;
  /** An IANA name, such as `'Europe/Paris'`. Defaults to UTC. */
  timeZone?: string;
}

export type SqlOptions = QueryOptions;

export interface GroupOptions extends QueryOptions {
  having?: string;
  sort?: Sort;
  limit?: number;
}

export interface ViewOptions {
  /** What messages call it, and `sqlAsync` too. */
  name?: string;
  params?: Params;
  timeZone?: string;
  /** The most window times that it lists. Defaults to 10,000. */
  keepWindows?: number;
}

export interface ViewReadOptions {
  /** A condition in SQL on the view's columns. */
  having?: string;
  params?: Params;
  sort?: Sort;
  limit?: number;
  signal?: AbortSignal;
}

export interface ViewWatchOptions extends Omit<ViewReadOptions, 'signal'> {
  /** The least time between readings. Defaults to 100 ms. */
  interval?: Duration;
}

export interface ViewStats {
  /** The time from which it covers its streams, if that is not their beginning. */
  start: number | null;
  /** Only while it lacks rows that its query asks for. */
  partial?: true;
  /** The rows of its result. */
  groups: number;
  late: number;
  noTime: number;
  /** Rows that wait for the watermark. */
  pending: number;
  watermark: number | null;
  /** Otherwise it is run again over the rows kept. */
  keptUp: boolean;
  memoryBytes: number;
  /** Only if it asks: what `now()` gave. */
  now?: number;
  warnings?: string[];
}

export interface WindowOptions<Name extends string = string> {
  /** What its stream's changes call it. */
  name?: string;
  by?: Keys<Name>;
  agg: Aggregates;
  /** By default a round length that suits `last`. */
  every?: Duration;
  last?: Duration;
  timeColumn?: Name;
  /** By default a live feed moves on with the clock after a few quiet seconds, and a replay never does. */
  idle?: Duration | false;
  maxGroups?: number;
  /** Slices of a day or more follow its calendar. Defaults to UTC. */
  timeZone?: string;
  params?: Params;
}

export interface ReadOptions extends Omit<GroupOptions, 'timeZone'> {
  series?: boolean;
  fill?: boolean;
  complete?: boolean;
}

export interface WatchOptions extends Omit<ReadOptions, 'signal'> {
  /** The least time between readings. Defaults to 100 ms. */
  interval?: Duration;
}

export interface StreamChange {
  /** `'loss'` when a worker has died. */
  readonly kind: 'rows' | 'loss';
  /** Rises by one with each change. */
  readonly epoch: number;
  /** The names of the windows that changed. */
  readonly changed: readonly string[];
}

export interface WindowStats {
  start: number | null;
  end: number | null;
  /** The length of a slice. A running total has none. */
  every?: number;
  groups: number;
  late: number;
  noTime: number;
  overflow: number;
  /** Only while there are any: rows that wait for the stream's time to reach them. */
  ahead?: number;
  /** Only while it lacks rows that were evicted before it was made. `start` is where it really begins. */
  partial?: true;
  /** Only on a server: the aggregates that were added later, while they lack some of the window. */
  aggregates?: Record<string, { start: number }>;
}

export interface Counters {
  rows: number;
  rowsIn: number;
  evicted: number;
  lostRows: number;
  filtered: number;
  duplicates: number;
  unmatched: number;
  skippedLines: number;
  shortRows: number;
  badLines: number;
  plainLines: number;
  future: number;
  bytesIn: number;
  batches: number;
  unparsedBytes: number;
  droppedBytes: number;
  memoryBytes: number;
}

export interface StreamStats extends Counters {
  badValues: Record<string, number>;
  perWorker: Counters[];
  errors: { code: ErrorCode; message: string }[];
  samples: { reason: string; column: string | null; text: string }[];
  /** Only while there are any: reasons to doubt its answers, such as a column that no record has had. */
  warnings?: string[];
  /** Only for a stream from a query: the rows that this left out. */
  late?: number;
  noTime?: number;
}

/** Text and bytes are sent as they are, and anything else as JSON. */
export type Message = string | Uint8Array | ArrayBuffer | object;

interface AnyTarget {
  reconnect?: boolean;
  staleAfter?: Duration;
}

interface NetworkTarget extends AnyTarget {
  /** How often a quiet peer is probed, except in a browser. Defaults to 15 s. */
  keepAlive?: Duration;
}

interface SocketTarget extends NetworkTarget {
  send?: Message | readonly Message[];
  ping?: { every: Duration; message: Message };
}

export type Overflow = 'error' | 'dropOldest' | 'dropNewest';

export type Target =
  | (SocketTarget & {
      url: string | URL;
      protocols?: string | readonly string[];
      token?: string;
      /** Not in a browser. */
      headers?: Record<string, string>;
      overflow?: Overflow;
    })
  | (NetworkTarget & {
      url: string | URL;
      headers?: Record<string, string>;
      /** The names of the server-sent events to read. By default all are. */
      events?: string | readonly string[];
    })
  | (SocketTarget & { port: number; host?: string })
  | (AnyTarget & { path: string; follow?: boolean })
  | (AnyTarget & { file: Blob });

/** Asked before every attempt, the first of which is 1. */
export type TargetFunction = (context: {
  attempt: number;
  newestTime: number | null;
}) => Target | Promise<Target>;

export type ConnectionState = 'idle' | 'connecting' | 'online' | 'offline' | 'error' | 'closed';

export interface ConnectionStatus {
  state: ConnectionState;
  attempt: number;
  /** Why the last attempt or connection failed, until the next one is online. */
  error: MillraceError | null;
}

/** One column of a batch that is sent. `null`, `undefined` and `NaN` are missing. */
export type BatchColumn =
  | ArrayLike<number | bigint | boolean | Date | null | undefined>
  | ArrayLike<string | null | undefined>
  /** Places in `labels`. Missing is `0xFFFFFFFF` or -1. */
  | { codes: ArrayLike<number>; labels: ArrayLike<string | null> };

export type Batch = Record<string, BatchColumn>;

export interface EncoderOptions {
  columns: Record<string, ColumnType | { type: ColumnType }>;
  /** Defaults to `'vectro'`. */
  format?: BinaryFormat;
}

export interface EmitterOptions extends EncoderOptions {
  /** 0 picks a free one. */
  port: number;
  /** Defaults to 127.0.0.1. */
  host?: string;
  transport?: 'tcp' | 'ws';
  /** Sites whose pages may connect, beside those on loopback. */
  origins?: string[];
}

/** Every row written is in one of the four counts of rows. */
export interface EmitterStats {
  connections: number;
  /** Dealt to no connection yet. */
  waitingRows: number;
  /** Dealt, and not yet handed to the system. */
  unsentRows: number;
  sentRows: number;
  /** Unsent when their connection ended. */
  droppedRows: number;
}

export interface FrameReaderOptions {
  /** By default it goes by the first bytes. */
  format?: BinaryFormat;
  /** `skipped` names the columns whose types are not read. */
  onSchema?(columns: Record<string, ColumnType>, skipped: string[]): void;
  onBatch?(batch: Columns, rows: number): void;
  onEnd?(): void;
}

export interface ArrowOptions {
  /** Gives Arrow's file form, which is also called Feather, in place of a stream. */
  file?: boolean;
}
