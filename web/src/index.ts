export type { Connection } from './client/connection.js';
export { SplitEngine } from './client/engine.js';
export type { Stream } from './client/stream.js';
export type { Table } from './client/table.js';
export type { Grouping, Snapshot, View } from './client/view.js';
export type { LiveWindow } from './client/window.js';
export { type ErrorCode, MillraceError } from './errors.js';
export { Emitter } from './frames/emitter.js';
export { BatchEncoder } from './frames/encoder.js';
export { FrameReader } from './frames/reader.js';
export { inferColumns } from './infer.js';
export type { EngineWorker } from './platform.js';
export { DistinctSketch } from './sketch.js';
export {
  type Attempt,
  type Clock,
  ConnectionLoss,
  ConnectionSupervisor,
  type SupervisorOptions,
} from './supervisor.js';
export type * from './types.js';
