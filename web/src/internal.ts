// For the project's own tests. The package does not export this.

export { Table } from './client/table.js';
export { Core, coreModule } from './core.js';
export { fromFailure } from './errors.js';
export { ask, values } from './flow/driver.js';
export { END } from './flow/source.js';
export { toJson } from './json.js';
export { Intake } from './worker/intake.js';
export { WorkerShard } from './worker/shard.js';
