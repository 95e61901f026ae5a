import { asBytes } from './chunks.js';
import { type Core, ownedBy, sharedCore } from './core.js';
import type * as bound from './core-module.js';
import { MillraceError } from './errors.js';
import type { Value } from './types.js';

const HALF_CHARACTERS = /\p{Surrogate}/gu;

/** Estimates how many distinct values it has seen, as `approxDistinct` does: within about 1.6%, in 4 KiB. */
export class DistinctSketch {
  readonly #sketch: bound.DistinctSketch;

  static async create(): Promise<DistinctSketch> {
    return new DistinctSketch(await sharedCore());
  }

  /** Reads what `toBytes` wrote, in this or any earlier release. */
  static async fromBytes(bytes: Uint8Array | ArrayBuffer): Promise<DistinctSketch> {
    const payload = asBytes(bytes)?.slice();
    if (!payload) throw new MillraceError('BAD_INPUT', 'a sketch must be a Uint8Array or an ArrayBuffer');
    const sketch = await DistinctSketch.create();
    sketch.#sketch.load(payload);
    return sketch;
  }

  private constructor(core: Core) {
    this.#sketch = ownedBy(this, new core.module.DistinctSketch());
  }

  /** Missing values are skipped. */
  add(value: Value | Date | undefined): this {
    if (value === null || value === undefined || Number.isNaN(value)) return this;
    if (value instanceof Date) return this.add(value.getTime());
    if (!['string', 'number', 'bigint', 'boolean'].includes(typeof value)) {
      throw new MillraceError(
        'BAD_INPUT',
        `a sketch takes strings, numbers, bools and dates, not a ${typeof value}`,
      );
    }
    if (typeof value === 'string') this.#sketch.addText(value.replace(HALF_CHARACTERS, '\ufffd'));
    else if (typeof value === 'bigint') this.#sketch.addInteger(String(value));
    else this.#sketch.addNumber(Number(value));
    return this;
  }

  /** Acts as if this sketch had also seen all that `other` has. */
  merge(other: DistinctSketch): this {
    if (!(other instanceof DistinctSketch))
      throw new MillraceError('BAD_INPUT', 'only a DistinctSketch can be merged');
    this.#sketch.merge(other.#sketch);
    return this;
  }

  estimate(): number {
    return this.#sketch.estimate();
  }

  toBytes(): Uint8Array {
    return this.#sketch.toBytes();
  }
}
