// For the project's own tests. The package does not export this.

export { Core, coreModule } from './core.js';
export { Table } from './engine/table.js';
export { fromFailure } from './errors.js';
export { ask, values } from './flow/driver.js';
export { Flow } from './flow/flow.js';
export { END } from './flow/source.js';
export { toJson } from './json.js';
export { WorkerShard } from './worker/shard.js';
export { SourceBuffer } from './worker/source-buffer.js';
