// The public options and results of flows. docs/reference/flows.md describes each in full.

import type { Duration } from '../duration.js';

export type MaybePromise<Value> = Value | PromiseLike<Value>;

export interface CallbackOptions {
  concurrent?: boolean;
}

export interface BufferOptions {
  capacity?: number;
  overflow?: 'error' | 'dropNewest' | 'dropOldest';
}

export interface QueueOptions {
  capacity?: number;
  overflow?: BufferOptions['overflow'] | 'block';
  resumeAfter?: Duration;
  replay?: number;
}

export type Grant = 'net' | 'files';

export interface ScopeOptions {
  concurrency?: number;
  timeout?: Duration;
  signal?: AbortSignal;
  grants?: readonly Grant[];
}

export interface FlowLimits {
  graceMs?: Duration;
  outstanding?: number;
  queue?: number;
  outputItems?: number;
  pulls?: number;
  chunkBytes?: number;
  streamBytes?: number;
}

export type ByteSource = ReadableStream<Uint8Array> | AsyncIterable<Uint8Array> | Iterable<Uint8Array> | Blob;

export interface WebSocketLike {
  binaryType: string;
  addEventListener(type: 'message' | 'error' | 'close', listener: (event: never) => void): void;
  removeEventListener(type: 'message' | 'error' | 'close', listener: (event: never) => void): void;
  close(code?: number): void;
}

export interface StreamHostServices {
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  openFile?: (path: string, options: { signal: AbortSignal }) => MaybePromise<ByteSource>;
  createWebSocket?: (url: string) => WebSocketLike;
}

export interface Emit<Value> {
  /** Returns whether the value was taken. */
  emit(value: Value): boolean;
  end(): void;
  fail(error: unknown): void;
}

export interface Subscribable<Value> {
  subscribe(listener: (value: Value) => void): (() => unknown) | { unsubscribe(): unknown };
}

/** The part of https://standardschema.dev that `events` uses. */
export interface StandardSchema<Output> {
  readonly '~standard': {
    readonly validate: (value: unknown) => MaybePromise<
      | { readonly value: Output; readonly issues?: undefined }
      | {
          readonly issues: readonly {
            readonly message: string;
            readonly path?: readonly unknown[] | undefined;
          }[];
        }
    >;
  };
}

export interface EventsOptions<Event> {
  schema: StandardSchema<Event>;
  /** A property's name, or a function. An event without a key is never a duplicate. */
  key?: keyof Event | ((event: Event) => unknown);
  dedup?: number;
}

export type FlowState = 'created' | 'active' | 'paused' | 'closed';

export interface FlowStatus {
  state: FlowState;
  reason: 'ended' | 'failed' | 'undecided' | 'closed' | 'aborted' | 'timeout' | null;
  pulled: number;
  pending: number;
  published: number;
  dropped: number;
  discarded: number;
  buffered: number;
  closeCount: number;
  segments: number;
  executor: 'event-loop' | 'workers';
  queued: number;
  running: number;
  maxQueued: number;
  maxRunning: number;
}

export interface ProviderStatus {
  state: FlowState;
  buffered: number;
  dropped: number;
  /** Puts that have no room yet. */
  waiting: number;
  readers: number;
}

export interface TraceEvent {
  type:
    | 'stream-open'
    | 'item-start'
    | 'item-end'
    | 'stream-publish'
    | 'stream-close'
    | 'worker-dispatch'
    | 'worker-result'
    | 'worker-failure';
  path: string;
  index?: number;
  stage?: number;
  outputIndex?: number;
  reason?: FlowStatus['reason'];
  scheduler: { queued: number; running: number };
  pool: { queued: number; running: number };
}
