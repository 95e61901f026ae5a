import { joinInto, totalBytes } from './chunks.js';
import createModule, { type CoreModule, type Rpc } from './core-module.js';
import { describe, type Failure, fromFailure, MillraceError } from './errors.js';
import { toJson } from './json.js';
import { compileCore } from './platform.js';

export type Bytes = Uint8Array<ArrayBuffer>;

/** A call of core/engine/rpc.h. */
export interface Request {
  op: string;
  [field: string]: unknown;
}

/** The limits of core/base/limits.h that a host applies. */
export interface Limits {
  decodeBytes: number;
  decodeDelayMs: number;
  pauseBytes: number;
  resumeBytes: number;
  maxBacklogBytes: number;
  maxQueryBytes: number;
  inferenceBytes: number;
  maxErrors: number;
  lingerMs: number;
  maxFrameBytes: number;
  maxBatchBytes: number;
  timeSliceMs: number;
  maxPushBytes: number;
}

export interface CoreSettings {
  worker?: number;
  workers?: number;
  memoryBytes?: number | undefined;
}

const PAYLOAD = 0;

let compiled: Promise<WebAssembly.Module> | undefined;
let shared: Promise<Core> | undefined;

/** The module, compiled once for all engines and their workers. */
export function coreModule(): Promise<WebAssembly.Module> {
  compiled ??= compileCore().catch((cause) => {
    compiled = shared = undefined;
    throw new MillraceError('UNSUPPORTED', `Millrace's WebAssembly module did not load: ${describe(cause)}`, {
      cause,
    });
  });
  return compiled;
}

/** An instance for work that belongs to no engine. */
export function sharedCore(): Promise<Core> {
  shared ??= coreModule().then((module) => Core.create(module, {}));
  return shared;
}

const unreachable = new FinalizationRegistry<{ core: Core; id: number }>(({ core, id }) =>
  core.call({ op: 'drop', id }),
);

/** One instance of the C++ core, with its own memory. */
export class Core {
  readonly limits: Limits;
  readonly #module: CoreModule;
  readonly #rpc: Rpc;
  #lastId = PAYLOAD;

  static create(compiledModule: WebAssembly.Module, settings: CoreSettings): Promise<Core> {
    return new Promise((resolve, reject) => {
      createModule({
        instantiateWasm(imports, done) {
          WebAssembly.instantiate(compiledModule, imports).then(done).catch(reject);
          return {};
        },
      })
        .then((module) => resolve(new Core(module, settings)))
        .catch(reject);
    });
  }

  private constructor(module: CoreModule, settings: CoreSettings) {
    this.#module = module;
    this.#rpc = new module.Rpc();
    this.limits = this.call({ op: 'configure', ...settings });
  }

  /** An id for a new object. An engine's workers use those of its own core. */
  nextId(): number {
    return ++this.#lastId;
  }

  /** An id whose object is dropped when `owner` is collected. */
  idOwnedBy(owner: object): number {
    const id = this.nextId();
    unreachable.register(owner, { core: this, id });
    return id;
  }

  /** Room for the next bytes of an inlet. The view is good only until the next call. */
  reserve(inlet: number, size: number): Bytes {
    const address = this.#rpc.reserve(inlet, size) >>> 0;
    if (address === 0) throw new MillraceError('CLOSED', 'this stream is closed');
    return this.#module.HEAPU8.subarray(address, address + size);
  }

  /** `request` may already be JSON. The parts of `payload` are joined. */
  call<Reply = void>(request: Request | string, payload: readonly Uint8Array[] = []): Reply {
    const text = typeof request === 'string' ? request : toJson(request);
    if (payload.length > 0) joinInto(this.reserve(PAYLOAD, totalBytes(payload)), payload);
    const reply: { ok: Reply; error?: Failure } = JSON.parse(this.#rpc.call(text));
    if (reply.error) throw fromFailure(reply.error);
    return reply.ok;
  }

  /** The quick way to the flow machine, which must be idle. */
  flowMachine() {
    const module = this.#module;
    const address = this.#rpc.flowsAddress();
    // Each export is a stub until its first call.
    module._flowTell(address, 0, 0, 0, 0, 0);
    module._flowNext(address);
    const command = this.#rpc.commandAddress() >>> 0;
    return {
      address,
      command,
      tell: module._flowTell,
      next: module._flowNext,
      memory: () => module.HEAPU8.buffer,
    };
  }

  /** A copy of the last call's bytes. */
  output(): Bytes {
    return this.peekOutput().slice();
  }

  /** The last call's bytes in place. The view is good only until the next call. */
  peekOutput(): Bytes {
    const address = this.#rpc.outputAddress() >>> 0;
    return this.#module.HEAPU8.subarray(address, address + this.#rpc.outputSize());
  }
}
