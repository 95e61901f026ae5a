// RE2 is a WebAssembly module of its own, which only a question with a regular expression fetches.

import { decoder } from './chunks.js';
import { describe, MillraceError } from './errors.js';
import { compileModule } from './platform.js';

/** What wasm/regex/regex_module.cc exports. */
interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(size: number): number;
  compile(): number;
  release(regex: number): void;
  groups(regex: number): number;
  fault(regex: number): number;
  faultSize(regex: number): number;
  match(regex: number, start: number, whole: number, count: number): number;
}

/** Up to this length, a loop copies faster than a view can be made. */
const SHORT_BYTES = 48;

let compiled: Promise<WebAssembly.Module> | undefined;

export function regexModule(): Promise<WebAssembly.Module> {
  compiled ??= compileModule(new URL('./regex-module.wasm', import.meta.url)).catch((cause) => {
    compiled = undefined;
    throw new MillraceError('UNSUPPORTED', `regular expressions did not load: ${describe(cause)}`, { cause });
  });
  return compiled;
}

/** By the words alone, since a column that is yet to come can put off the binding of an expression. */
export const mayUseRegex = (options: string): boolean => /regexp/.test(options);
export const sqlMayUseRegex = (sql: string): boolean => /regexp|~|similar/i.test(sql);
export const patternUsesRegex = (pattern: unknown): boolean => /\(\?P?</.test(`${pattern}`);

/** For a check that cannot wait for RE2. What it would have found shows when the question is asked. */
export function checkWithoutRegex<Value>(check: () => Value): Value | undefined {
  try {
    return check();
  } catch (error) {
    if ((error as { code?: string }).code === 'REGEX_NOT_LOADED') return undefined;
    throw error;
  }
}

/** What wasm/regex.cc calls. None of it may throw, since C++ frames are below it. */
export class Re2 {
  readonly compile: Exports['compile'];
  readonly release: Exports['release'];
  readonly groups: Exports['groups'];
  readonly #exports: Exports;
  #bytes = new Uint8Array();
  #words = new Int32Array();

  static async create(module: WebAssembly.Module): Promise<Re2> {
    // It asks the system only for a clock and a place for its log, and can do without both.
    const imports: Record<string, WebAssembly.ModuleImports> = {};
    for (const { module: from, name } of WebAssembly.Module.imports(module))
      imports[from] = { ...imports[from], [name]: () => 0 };
    return new Re2((await WebAssembly.instantiate(module, imports)).exports as unknown as Exports);
  }

  private constructor(exports: Exports) {
    exports._initialize();
    this.#exports = exports;
    ({ compile: this.compile, release: this.release, groups: this.groups } = exports);
  }

  fault(regex: number): string {
    const start = this.#exports.fault(regex) >>> 0;
    this.#renewViews();
    return decoder.decode(this.#bytes.subarray(start, start + this.#exports.faultSize(regex)));
  }

  setText(heap: Uint8Array, start: number, size: number): void {
    const room = this.#exports.reserve(size) >>> 0;
    this.#renewViews();
    const bytes = this.#bytes;
    if (size > SHORT_BYTES) bytes.set(heap.subarray(start, start + size), room);
    else for (let i = 0; i < size; i++) bytes[room + i] = heap[start + i] as number;
  }

  match(regex: number, start: number, whole: number, heap: Int32Array, to: number, count: number): boolean {
    const spans = this.#exports.match(regex, start, whole, count) >>> 2;
    if (spans === 0) return false;
    this.#renewViews();
    for (let i = 0; i < 2 * count; i++) heap[to + i] = this.#words[spans + i] as number;
    return true;
  }

  /** They are emptied when the memory grows. */
  #renewViews(): void {
    if (this.#bytes.length > 0) return;
    this.#bytes = new Uint8Array(this.#exports.memory.buffer);
    this.#words = new Int32Array(this.#exports.memory.buffer);
  }
}
