import { type Core, sharedCore } from '../core.js';
import type { Batch, EncoderOptions } from '../types.js';
import { packBatch } from './pack.js';
import type { ColumnInfo } from './unpack.js';

/** Turns column batches into the bytes of one binary feed, which must be read in the order they were made. */
export class BatchEncoder {
  readonly #core: Core;
  readonly #id: number;
  readonly #columns: ColumnInfo[];

  static async create(options: EncoderOptions): Promise<BatchEncoder> {
    return new BatchEncoder(await sharedCore(), options);
  }

  private constructor(core: Core, options: EncoderOptions) {
    this.#core = core;
    this.#id = core.idOwnedBy(this);
    this.#columns = core.call({ op: 'encoder.create', id: this.#id, options });
  }

  /** What must come first. Calling it again begins a new feed, which has had no labels. */
  schema(): Uint8Array {
    return this.#write('schema');
  }

  /** One frame, or more for a long batch. */
  encode(batch: Batch): Uint8Array {
    return this.#write('rows', packBatch(this.#columns, batch, this.#core.limits));
  }

  end(): Uint8Array {
    return this.#write('end');
  }

  #write(part: string, payload?: Uint8Array[]): Uint8Array {
    this.#core.call({ op: 'encoder', id: this.#id, part }, payload);
    return this.#core.output();
  }
}
