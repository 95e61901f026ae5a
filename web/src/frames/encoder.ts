import { type Core, ownedBy, sharedCore } from '../core.js';
import type { Encoder } from '../core-module.js';
import { toJson } from '../json.js';
import type { Batch, EncoderOptions } from '../types.js';
import { packBatch } from './pack.js';
import type { ColumnInfo } from './unpack.js';

/** Turns column batches into the bytes of one binary feed, which must be read in the order they were made. */
export class BatchEncoder {
  readonly #core: Core;
  readonly #encoder: Encoder;
  readonly #columns: ColumnInfo[];

  static async create(options: EncoderOptions): Promise<BatchEncoder> {
    return new BatchEncoder(await sharedCore(), options);
  }

  private constructor(core: Core, options: EncoderOptions) {
    this.#core = core;
    this.#encoder = ownedBy(this, core.module.Encoder.create(toJson(options, "'options'")));
    this.#columns = this.#encoder.columns();
  }

  /** What must come first. Calling it again begins a new feed, which has had no labels. */
  schema(): Uint8Array {
    return this.#encoder.begin();
  }

  /** One frame, or more for a long batch. */
  encode(batch: Batch): Uint8Array {
    return this.#encoder.encode(packBatch(this.#columns, batch, this.#core.limits));
  }

  end(): Uint8Array {
    return this.#encoder.end();
  }
}
