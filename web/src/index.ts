export { type Clock, FakeClock } from './clock.js';
export type { Connection } from './engine/connection.js';
export { SplitEngine } from './engine/engine.js';
export type { LiveView, ViewReading } from './engine/live-view.js';
export type { ConnectOptions, Stream } from './engine/stream.js';
export type { ColumnInfo, Table } from './engine/table.js';
export type { Grouping, Snapshot, View } from './engine/view.js';
export type { WindowStore } from './engine/watch.js';
export type { LiveWindow } from './engine/window.js';
export { type ErrorCode, MillraceError } from './errors.js';
export type {
  Authority,
  AuthorizationRequest,
  Callback,
  Context,
  Flow,
  HostOptions,
  Hub,
  Queue,
  Scope,
  Subscription,
  TaskPool,
} from './flow/api.js';
export { createHost, type Host } from './flow/host.js';
export { createStreamHostServices } from './flow/services.js';
export type * from './flow/types.js';
export { ExpectedError, SKIP, type Skip, UNDECIDED, type Undecided } from './flow/verdicts.js';
export { Emitter } from './frames/emitter.js';
export { BatchEncoder } from './frames/encoder.js';
export { FrameReader } from './frames/reader.js';
export { inferColumns } from './infer.js';
export { connectServer, type ServerClient } from './remote/client.js';
export type { ServerStream } from './remote/stream.js';
export type { Topic } from './remote/topic.js';
export type * from './remote/types.js';
export type { ServerWindow } from './remote/window.js';
export { DistinctSketch } from './sketch.js';
export type { EngineWorker } from './start-worker.js';
export {
  type Attempt,
  ConnectionLoss,
  ConnectionSupervisor,
  type SupervisorOptions,
} from './supervisor.js';
export type * from './types.js';
