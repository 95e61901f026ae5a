import { decoder, encoder, joinInto, totalBytes } from './chunks.js';
import createModule, { type CoreModule } from './core-module.js';
import { describe, type Failure, fromFailure, MillraceError } from './errors.js';
import { toJson } from './json.js';
import { compileCore } from './platform.js';

export type Bytes = Uint8Array<ArrayBuffer>;

/** A call of core/runtime/rpc.h. */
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

  /**
   * Room for the next bytes of an inlet. The view is good only until the next call, but asking again for no
   * more gives the same room, with what was written there, until the inlet is fed.
   */
  reserve(inlet: number, size: number): Bytes {
    const address = this.#module._reserve(inlet, size);
    if (address === 0) throw new MillraceError('CLOSED', 'this stream is closed');
    return this.#view(address, size);
  }

  /** `request` may already be JSON. The parts of `payload` are joined. */
  call<Reply = void>(
    request: Request | string,
    payload: readonly Uint8Array[] = [],
    parse = JSON.parse,
  ): Reply {
    const text = typeof request === 'string' ? request : toJson(request);
    if (payload.length > 0) joinInto(this.reserve(PAYLOAD, totalBytes(payload)), payload);
    const module = this.#module;
    const mostBytes = 3 * text.length;
    const { written } = encoder.encodeInto(text, this.#view(module._reserveRequest(mostBytes), mostBytes));
    const size = module._call(written);
    const reply: { ok: Reply; error?: Failure } = parse(
      decoder.decode(this.#view(module._replyAddress(), size)),
    );
    if (reply.error) throw fromFailure(reply.error);
    return reply.ok;
  }

  /** The quick way to the flow machine, which must be idle. */
  flowMachine() {
    const module = this.#module;
    const address = module._flowMachine();
    // Each export is a stub until its first call.
    module._flowTell(address, 0, 0, 0, 0, 0);
    module._flowNext(address);
    const command = module._flowCommand() >>> 0;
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
    return this.#view(this.#module._outputAddress(), this.#module._outputSize());
  }

  /** The module gives an address past 2 GiB as a negative number. */
  #view(address: number, size: number): Bytes {
    return new Uint8Array(this.#module.HEAPU8.buffer, address >>> 0, size >>> 0);
  }
}
