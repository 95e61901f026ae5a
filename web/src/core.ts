// Loads the C++ core, and is the other half of wasm/bridge.h, which says how values cross.

import { decoder, joinInto, totalBytes } from './chunks.js';
import createModule, { type Limits, type MainModule } from './core-module.js';
import { describe, type Failure, fromFailure, MillraceError } from './errors.js';
import { fromJson } from './json.js';
import { compileModule } from './platform.js';
import { Re2 } from './regex.js';

export type { Limits };
export type Bytes = Uint8Array<ArrayBuffer>;

let compiled: Promise<WebAssembly.Module> | undefined;
let shared: Promise<Core> | undefined;

/** The module, compiled once for all engines and their workers. */
export function coreModule(): Promise<WebAssembly.Module> {
  compiled ??= compileModule(new URL('./core-module.wasm', import.meta.url)).catch((cause) => {
    compiled = shared = undefined;
    throw new MillraceError('UNSUPPORTED', `Millrace's WebAssembly module did not load: ${describe(cause)}`, {
      cause,
    });
  });
  return compiled;
}

/** An instance for work that belongs to no engine. */
export function sharedCore(): Promise<Core> {
  shared ??= coreModule().then((module) => Core.create(module));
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
    return fromJson(decoder.decode(json));
  }

  /** Gives the zone's offset at an instant, or null if there is no such zone. */
  zone(timeZone: string): ((instant: number) => number) | null {
    try {
      const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
      return (instant) => {
        const [, sign, hours = 0, minutes = 0, seconds = 0] =
          /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(instant)) ?? [];
        return (sign === '-' ? -1000 : 1000) * (3600 * +hours + 60 * +minutes + +seconds);
      };
    } catch {
      return null;
    }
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
  #regex: Promise<void> | undefined;
  #codecs: Promise<void> | undefined;

  static create(compiledModule: WebAssembly.Module): Promise<Core> {
    return new Promise((resolve, reject) => {
      createModule({
        instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
          WebAssembly.instantiate(compiledModule, imports).then(done).catch(reject);
          return {};
        },
      })
        .then((module) => resolve(new Core(module)))
        .catch(reject);
    });
  }

  private constructor(module: MainModule) {
    const glue = new Glue();
    module.attach(glue);
    throwFailures(module, glue);
    this.module = module;
    this.limits = module.limits();
  }

  /** `compiled` is from `regexModule()`. It may be called again, and then only waits. */
  useRegex(compiled: WebAssembly.Module): Promise<void> {
    this.#regex ??= Re2.create(compiled).then((re2) => this.module.attachRe2(re2));
    return this.#regex;
  }

  /** Fetches them, for Parquet and compressed Arrow. It may be called again, and then only waits. */
  useCodecs(): Promise<void> {
    this.#codecs ??= import('./codecs/blocks.js')
      .then(async ({ loadCodecs }) => this.module.attachCodecs(await loadCodecs()))
      .catch((cause) => {
        this.#codecs = undefined;
        throw new MillraceError('UNSUPPORTED', `the codecs did not load: ${describe(cause)}`, { cause });
      });
    return this.#codecs;
  }
}
