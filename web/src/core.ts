// Loads the C++ core, and is the other half of wasm/bridge.h, which says how values cross.

import { decoder, joinInto, totalBytes } from './chunks.js';
import createModule, { type Limits, type MainModule, type Rpc } from './core-module.js';
import { describe, type Failure, fromFailure, MillraceError } from './errors.js';
import { toJson } from './json.js';
import { compileCore } from './platform.js';

export type { Limits };
export type Bytes = Uint8Array<ArrayBuffer>;

/** A call of core/runtime/rpc.h. */
export interface Request {
  op: string;
  [field: string]: unknown;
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

/** What wasm/bridge.cc calls. None of it may throw, since C++ frames are below it. */
class Glue {
  #failure: Failure | undefined;

  sizeOf(input: Uint8Array | readonly Uint8Array[]): number {
    return ArrayBuffer.isView(input) ? input.length : totalBytes(input);
  }

  copy(input: Uint8Array | readonly Uint8Array[], room: Bytes): void {
    joinInto(room, ArrayBuffer.isView(input) ? [input] : input);
  }

  parse(json: Bytes): unknown {
    return JSON.parse(decoder.decode(json));
  }

  fail(failure: Failure): void {
    this.#failure = failure;
  }

  /** To be called once the core has returned. */
  throwFailure(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw fromFailure(failure);
  }
}

/** Has each bound function under `owner` throw the failure that it noted. Raw exports begin with `_`. */
function throwFailures(owner: object, glue: Glue): void {
  for (const [name, member] of Object.entries(owner)) {
    if (typeof member !== 'function' || name.startsWith('_')) continue;
    if (/^[A-Z]/.test(name)) {
      throwFailures(member, glue);
      throwFailures(member.prototype, glue);
      continue;
    }
    Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
      const result = member.apply(this, args);
      glue.throwFailure();
      return result;
    });
  }
}

/** An object in the core's memory, which is there until it is deleted. */
interface Handle {
  delete(): void;
}

const unreachable = new FinalizationRegistry<Handle>((handle) => handle.delete());

/** Deletes `handle` when `owner` is collected. It is for an owner that has no `close`. */
export function ownedBy<Owned extends Handle>(owner: object, handle: Owned): Owned {
  unreachable.register(owner, handle);
  return handle;
}

/** One instance of the C++ core, with its own memory. */
export class Core {
  /** What wasm/ binds. A call that fails throws a MillraceError. */
  readonly module: MainModule;
  readonly limits: Limits;
  readonly #rpc: Rpc;
  #lastId = PAYLOAD;

  static create(compiledModule: WebAssembly.Module, settings: CoreSettings): Promise<Core> {
    return new Promise((resolve, reject) => {
      createModule({
        instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
          WebAssembly.instantiate(compiledModule, imports).then(done).catch(reject);
          return {};
        },
      })
        .then((module) => resolve(new Core(module, settings)))
        .catch(reject);
    });
  }

  private constructor(module: MainModule, settings: CoreSettings) {
    const glue = new Glue();
    module.attach(glue);
    throwFailures(module, glue);
    this.module = module;
    this.limits = module.limits();
    this.#rpc = new module.Rpc();
    this.call({ op: 'configure', ...settings });
  }

  /** An id for a new object. An engine's workers use those of its own core. */
  nextId(): number {
    return ++this.#lastId;
  }

  /**
   * Room for the next bytes of an inlet. The view is good only until the next call, but asking again for no
   * more gives the same room, with what was written there, until the inlet is fed.
   */
  reserve(inlet: number, size: number): Bytes {
    return this.#rpc.reserve(inlet, size);
  }

  /** `request` may already be JSON. The parts of `payload` are joined. */
  call<Reply = void>(request: Request | string, payload: readonly Uint8Array[] = []): Reply {
    const text = typeof request === 'string' ? request : toJson(request);
    if (payload.length > 0) joinInto(this.reserve(PAYLOAD, totalBytes(payload)), payload);
    const reply: { ok: Reply; error?: Failure } = JSON.parse(this.#rpc.call(text));
    if (reply.error) throw fromFailure(reply.error);
    return reply.ok;
  }

  /** A copy of the last call's bytes. */
  output(): Bytes {
    return this.peekOutput().slice();
  }

  /** The last call's bytes in place. The view is good only until the next call. */
  peekOutput(): Bytes {
    return this.#rpc.output();
  }
}
