import { asBytes } from '../chunks.js';
import { type Core, ownedBy, sharedCore } from '../core.js';
import type * as bound from '../core-module.js';
import { MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import { optionsObject } from '../options.js';
import type { ColumnType, FrameReaderOptions } from '../types.js';
import { type ColumnInfo, countRows, unpackColumns } from './unpack.js';

/** Reads a binary feed on the caller's thread, with no columns declared. */
export class FrameReader {
  readonly #reader: bound.FrameReader;
  readonly #listeners: FrameReaderOptions;
  #columns: ColumnInfo[] = [];
  #failure: unknown;

  static async create(options: FrameReaderOptions): Promise<FrameReader> {
    const core = await sharedCore();
    // A push cannot wait for them.
    if (options?.format !== 'vectro') await core.useCodecs();
    return new FrameReader(core, options);
  }

  private constructor(core: Core, given: FrameReaderOptions) {
    const { onSchema, onBatch, onEnd, ...options } = optionsObject(given, 'a FrameReader');
    this.#listeners = { onSchema, onBatch, onEnd };
    for (const [name, listener] of Object.entries(this.#listeners)) {
      if (listener !== undefined && typeof listener !== 'function')
        throw new MillraceError('BAD_OPTION', `'${name}' must be a function`);
    }
    this.#reader = ownedBy(this, core.module.FrameReader.create(toJson(options, "'options'")));
  }

  /** Takes bytes cut anywhere, and calls the listeners before it returns. After a fault in them it always throws. */
  push(chunk: Uint8Array | ArrayBuffer): void {
    const bytes = asBytes(chunk);
    if (!bytes) throw new MillraceError('BAD_INPUT', 'frames must be a Uint8Array or an ArrayBuffer');
    const { onSchema, onBatch, onEnd } = this.#listeners;
    this.#read((reader) => reader.append(bytes));
    const next = () => this.#read((reader) => reader.next());
    for (let event = next(); event !== 'nothing'; event = next()) {
      if (event === 'schema') {
        this.#columns = this.#reader.columns();
        const types = Object.fromEntries(this.#columns.map(({ name, type }) => [name, type as ColumnType]));
        onSchema?.(types, this.#reader.unreadable() as string[]);
      } else if (event === 'batch') {
        const rows = this.#reader.batch();
        onBatch?.(unpackColumns(this.#columns, rows), countRows(rows));
      } else {
        onEnd?.();
      }
    }
  }

  /** Says that there are no more bytes, and throws if they stopped inside a frame. */
  end(): void {
    this.push(new Uint8Array());
    this.#read((reader) => reader.checkEnd());
  }

  #read<Result>(step: (reader: bound.FrameReader) => Result): Result {
    if (this.#failure) throw this.#failure;
    try {
      return step(this.#reader);
    } catch (error) {
      this.#failure = error;
      throw error;
    }
  }
}
