import { asBytes } from '../chunks.js';
import { type Core, sharedCore } from '../core.js';
import { MillraceError } from '../errors.js';
import { optionsObject } from '../options.js';
import type { ColumnType, FrameReaderOptions } from '../types.js';
import { type ColumnInfo, countRows, unpackColumns } from './unpack.js';

type Event =
  | { event?: 'batch' | 'end' }
  | { event: 'schema'; columns: (ColumnInfo & { type: ColumnType })[]; skipped: string[] };

/** Reads a binary feed on the caller's thread, with no columns declared. */
export class FrameReader {
  readonly #core: Core;
  readonly #id: number;
  readonly #listeners: FrameReaderOptions;
  #columns: ColumnInfo[] = [];
  #failure: unknown;

  static async create(options: FrameReaderOptions): Promise<FrameReader> {
    return new FrameReader(await sharedCore(), options);
  }

  private constructor(core: Core, given: FrameReaderOptions) {
    const { onSchema, onBatch, onEnd, ...options } = optionsObject(given, 'a FrameReader');
    this.#listeners = { onSchema, onBatch, onEnd };
    for (const [name, listener] of Object.entries(this.#listeners)) {
      if (listener !== undefined && typeof listener !== 'function')
        throw new MillraceError('BAD_OPTION', `'${name}' must be a function`);
    }
    this.#core = core;
    this.#id = core.idOwnedBy(this);
    core.call({ op: 'reader.create', id: this.#id, options });
  }

  /** Takes bytes cut anywhere, and calls the listeners before it returns. After a fault in them it always throws. */
  push(chunk: Uint8Array | ArrayBuffer): void {
    const bytes = asBytes(chunk);
    if (!bytes) throw new MillraceError('BAD_INPUT', 'frames must be a Uint8Array or an ArrayBuffer');
    const { onSchema, onBatch, onEnd } = this.#listeners;
    for (let next = this.#next({}, [bytes]); next.event; next = this.#next({})) {
      if (next.event === 'schema') {
        this.#columns = next.columns;
        onSchema?.(Object.fromEntries(next.columns.map(({ name, type }) => [name, type])), next.skipped);
      } else if (next.event === 'batch') {
        const rows = this.#core.peekOutput();
        onBatch?.(unpackColumns(this.#columns, rows), countRows(rows));
      } else {
        onEnd?.();
      }
    }
  }

  /** Says that there are no more bytes, and throws if they stopped inside a frame. */
  end(): void {
    this.push(new Uint8Array());
    this.#next({ last: true });
  }

  #next(fields: object, payload?: Uint8Array[]): Event {
    if (this.#failure) throw this.#failure;
    try {
      return this.#core.call({ op: 'reader', id: this.#id, ...fields }, payload);
    } catch (error) {
      this.#failure = error;
      this.#core.call({ op: 'drop', id: this.#id });
      throw error;
    }
  }
}
