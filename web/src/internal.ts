// For the project's own tests and components. The package does not export this.

export { Core, coreModule, sharedCore } from './core.js';
export { Table } from './engine/table.js';
export { fromFailure } from './errors.js';
export { ask, values } from './flow/driver.js';
export { Flow } from './flow/flow.js';
export { END } from './flow/source.js';
export { fromJson, toJson } from './json.js';
export { regexModule } from './regex.js';
export { WorkerHost } from './worker/host.js';
export { WorkerInput } from './worker/input.js';
export { SourceBuffer } from './worker/source-buffer.js';
