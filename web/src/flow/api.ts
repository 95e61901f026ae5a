// The public face of scopes and flows. A scope makes flows, and a flow gives its callbacks a scope, so these
// types are declared together, and the classes behind them can be layered one above another.

import type { Clock } from '../clock.js';
import type { Closeable } from '../disposable.js';
import type { Duration } from '../duration.js';
import type {
  BufferOptions,
  CallbackOptions,
  Emit,
  EventsOptions,
  FlowLimits,
  FlowState,
  FlowStatus,
  Grant,
  MaybePromise,
  ProviderStatus,
  QueueOptions,
  ScopeOptions,
  StreamHostServices,
  Subscribable,
} from './types.js';
import type { ExpectedError, Skip, Undecided } from './verdicts.js';

/** An owner. All that is started in it sits on its one stack, and is undone last in, first out. */
export interface Scope extends Closeable {
  /** Aborts as it begins to close. */
  readonly signal: AbortSignal;
  /** Cancels, and then unwinds. It rejects if some cleanup failed. */
  close(): Promise<void>;
  scope(options?: ScopeOptions): Scope;
  /** Runs `body` in a child scope, which is closed when that settles. */
  run<Result>(body: (scope: Scope) => MaybePromise<Result>): Promise<Result>;
  run<Result>(
    options: ScopeOptions | undefined,
    body: (scope: Scope) => MaybePromise<Result>,
  ): Promise<Result>;
  /** On a scope that has closed it runs `undo` at once, and throws. */
  defer(undo: () => unknown): void;
  /** If the scope closes while `open` is under way, its result is undone as it arrives. */
  acquire<Resource>(
    open: (signal: AbortSignal) => MaybePromise<Resource>,
    undo: (resource: Resource) => unknown,
  ): Promise<Resource>;
  /** Given a flow, it makes this scope that flow's owner. */
  from<Value, Open>(flow: Flow<Value, Open>): Flow<Value, Open>;
  from<Value>(items: Iterable<Value> | AsyncIterable<Value> | ReadableStream<Value>): Flow<Value>;
  /** 1, 2, 3…, each `ms` after it was asked for. */
  timerStream(ms: Duration, count?: number): Flow<number>;
  /** `setup` must return its cleanup function at once. */
  fromCallback<Value>(setup: (emit: Emit<Value>) => () => unknown, buffer?: BufferOptions): Flow<Value>;
  /** Events of one of the host's `uiTargets`: their type, or what `project` makes of them. */
  uiStream<Value = string, Given extends Event = Event>(
    key: string,
    eventName: string,
    options?: BufferOptions & { project?: (event: Given) => Value },
  ): Flow<Value>;
  reactiveStream<Value>(source: Subscribable<Value>, buffer?: BufferOptions): Flow<Value>;
  httpStream(url: string | URL): Flow<string>;
  fileStream(path: string): Flow<string>;
  /** A socket cannot be slowed, so by default its buffer is as large as one can be. */
  webSocketStream(url: string | URL, buffer?: BufferOptions): Flow<string>;
  queue<Value>(options?: QueueOptions): Queue<Value>;
  hub<Value>(...none: []): Hub<Value>;
  subscribe<Value, Open>(flow: Flow<Value, Open>): Subscription<Value, Open>;
  /** Runs `body` for each item in order. It acquires on the scope that it is given, not on this one. */
  every<Value, Open>(flow: Flow<Value, Open>, body: Callback<Value, unknown>): Promise<undefined | Open>;
  /** A concurrent `map` and `collect`, `n` at a time. */
  mapLimit<Value, Result>(
    items: Iterable<Value> | AsyncIterable<Value>,
    n: number,
    callback: Callback<Value, Result>,
  ): Promise<Result[]>;
  /** Offers a source to the whole host, until this scope closes. */
  provide(name: string, source: Queue<unknown> | Hub<unknown>): void;
  /** Runs `body` in a child scope whenever `name` is provided, and closes that scope when it is withdrawn. */
  require<Value = unknown>(name: string, body: RequireBody<Value>): { readonly done: Promise<void> };
  /** Runs a module's exports on worker threads, which end with this scope. */
  pool(moduleUrl: string | URL, options?: { workers?: number }): TaskPool;
}

export type RequireBody<Value> = (flow: Flow<Value>, scope: Scope) => unknown;

export interface Context {
  /** The item's position in its source. */
  readonly index: number;
  /** Aborts if the flow stops while this call is running. */
  readonly signal: AbortSignal;
  /** This call's own, closed when it settles. */
  readonly scope: Scope;
}

export type Callback<Value, Result> = (value: Value, context: Context) => MaybePromise<Result>;

/** Whatever a predicate may return. Naming each kind keeps `UNDECIDED` from widening to `symbol`. */
export type Verdict = boolean | Undecided | string | number | bigint | object | null | undefined;

export type AnyFlow = Flow<unknown, unknown>;
export type ValueOf<Given> = Given extends Flow<infer Value, unknown> ? Value : never;
export type OpenOf<Given> = Given extends Flow<unknown, infer Open> ? Open : never;

/**
 * An ordered, lazy, single-use sequence of values, with an owner that closes it. `Open` is `UNDECIDED`
 * if one of its predicates can return that, and so can its terminal.
 */
export interface Flow<out Value, out Open = never> extends Closeable, AsyncIterable<Value> {
  map<Result>(callback: Callback<Value, Result>, options?: CallbackOptions): Flow<Result, Open>;
  filter<Kept extends Value>(
    predicate: (value: Value, context: Context) => value is Kept,
    options?: CallbackOptions,
  ): Flow<Kept, Open>;
  filter<Result extends Verdict>(
    predicate: Callback<Value, Result>,
    options?: CallbackOptions,
  ): Flow<Value, Open | Extract<Result, Undecided>>;
  /** Handles an `ExpectedError` thrown earlier in the region, with a replacement or `SKIP`. */
  recover<Result extends Verdict | Skip>(
    handler: Callback<ExpectedError, Result>,
    options?: CallbackOptions,
  ): Flow<Value | Exclude<Result, Skip>, Open>;
  take(n: number): Flow<Value, Open>;
  drop(n: number): Flow<Value, Open>;
  chunk(n: number): Flow<Value[], Open>;
  window(size: number, step?: number): Flow<Value[], Open>;
  /** True ends the chunk after this item. */
  chunkBy<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): Flow<Value[], Open | Extract<Result, Undecided>>;
  merge<Others extends AnyFlow[]>(
    ...others: Others
  ): Flow<Value | ValueOf<Others[number]>, Open | OpenOf<Others[number]>>;
  timeout(ms: Duration): Flow<Value, Open>;
  debounce(ms: Duration): Flow<Value, Open>;
  throttle(ms: Duration, options?: { trailing?: boolean }): Flow<Value, Open>;
  /** Keeps pulling while the consumer is busy, and holds only the newest. */
  latest(): Flow<Value, Open>;
  /** As `map`, but a new item aborts the running call, whose result is never published. */
  switchMap<Result>(callback: Callback<Value, Result>): Flow<Result, Open>;
  events<Event>(options: EventsOptions<Event>): Flow<Event, Open>;
  lines(this: Flow<string, Open>): Flow<string, Open>;
  collect(): Promise<Value[] | Open>;
  count(): Promise<number | Open>;
  first(): Promise<Value | undefined | Open>;
  find<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): Promise<Value | undefined | Open | Extract<Result, Undecided>>;
  all<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): Promise<boolean | Open | Extract<Result, Undecided>>;
  reduce<Total>(
    reducer: (total: Total, value: Value, context: Context) => MaybePromise<Total>,
    initial: Total,
  ): Promise<Total | Open>;
  forEach(callback: Callback<Value, unknown>, options?: CallbackOptions): Promise<undefined | Open>;
  [Symbol.asyncIterator](): AsyncIterator<Value>;
  status(): FlowStatus;
  /** Resolves once its cleanup has finished, however it ended. Its terminal reports any failure. */
  readonly done: Promise<void>;
  /** Stops it. One that has not started has its sources closed, and can no longer be run. */
  close(): Promise<void>;
}

/** A flow that is read an item at a time. Its last result's value is `UNDECIDED` if that is why it ended. */
export interface Subscription<Value, Open = never> extends Closeable {
  readonly state: FlowState;
  status(): FlowStatus;
  next(): Promise<IteratorResult<Value, Open | undefined>>;
  /** Resolves once its cleanup is done, or rejects if that failed. */
  close(): Promise<void>;
  return(): Promise<IteratorResult<Value, undefined>>;
  [Symbol.asyncIterator](): this;
}

interface HotSource {
  /** Readers get what is buffered, and then the end. */
  end(): void;
  fail(error: unknown): void;
  status(): ProviderStatus;
}

/** Holds items for one reader at a time. */
export interface Queue<Value> extends HotSource {
  /** Returns whether it was taken. */
  offer(value: Value): boolean;
  /** Waits for room, if the policy is `'block'`. Rejects if the queue has ended, failed or overflowed. */
  put(value: Value): Promise<void>;
  /** `replay` begins with that many of the items that earlier readers took. */
  flow(options?: { replay?: number }): Flow<Value>;
}

/** Gives each item to every reader that is running, through a buffer of the reader's own. */
export interface Hub<Value> extends HotSource {
  publish(value: Value): void;
  flow(buffer?: BufferOptions): Flow<Value>;
}

/** Threads that run one module's exports. They start as they are needed, and end with their scope. */
export interface TaskPool {
  /** A concurrent callback that calls the export `name` with a clone of the value, and `{ index }`. */
  task<Value = unknown, Result = unknown>(
    name: string,
  ): (value: Value, context?: Partial<Context>) => Promise<Result>;
}

export interface AuthorizationRequest {
  kind: 'http' | 'websocket' | 'file' | 'tcp';
  /** The URL, the path, or HOST:PORT. */
  reference: string;
  /** It is asked as a flow is built, and again as that opens; and before each attempt of an engine's `connect`. */
  context: { scope: Scope; phase: 'build' | 'open' | 'connect' };
}

export interface Authority {
  authorize?: ((request: AuthorizationRequest) => boolean) | undefined;
  services?: StreamHostServices | undefined;
}

export interface HostOptions extends Authority {
  clock?: Clock;
  limits?: FlowLimits;
  uiTargets?: Record<string, EventTarget> | ReadonlyMap<string, EventTarget>;
  grants?: readonly Grant[];
  trace?: boolean;
}
