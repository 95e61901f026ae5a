import { asBytes } from './chunks.js';
import { type Core, sharedCore } from './core.js';
import { MillraceError } from './errors.js';
import type { Value } from './types.js';

/** Values cross into the core this many at a time. */
const BATCH_VALUES = 1024;

/** Estimates how many distinct values it has seen, as `approxDistinct` does: within about 1.6%, in 4 KiB. */
export class DistinctSketch {
  readonly #core: Core;
  readonly #id: number;
  #waiting: (Value | Date)[] = [];

  static async create(): Promise<DistinctSketch> {
    return new DistinctSketch(await sharedCore());
  }

  /** Reads what `toBytes` wrote, in this or any earlier release. */
  static async fromBytes(bytes: Uint8Array | ArrayBuffer): Promise<DistinctSketch> {
    const payload = asBytes(bytes)?.slice();
    if (!payload) throw new MillraceError('BAD_INPUT', 'a sketch must be a Uint8Array or an ArrayBuffer');
    const sketch = await DistinctSketch.create();
    sketch.#call({ load: true }, [payload]);
    return sketch;
  }

  private constructor(core: Core) {
    this.#core = core;
    this.#id = core.idOwnedBy(this);
  }

  /** Missing values are skipped. */
  add(value: Value | Date | undefined): this {
    if (value === null || value === undefined || Number.isNaN(value)) return this;
    if (value instanceof Date) return this.add(value.getTime());
    if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
      throw new MillraceError(
        'BAD_INPUT',
        `a sketch takes strings, numbers, bools and dates, not a ${typeof value}`,
      );
    }
    if (this.#waiting.push(value) === BATCH_VALUES) this.#call({});
    return this;
  }

  /** Acts as if this sketch had also seen all that `other` has. */
  merge(other: DistinctSketch): this {
    if (!(other instanceof DistinctSketch))
      throw new MillraceError('BAD_INPUT', 'only a DistinctSketch can be merged');
    other.#call({});
    this.#call({ merge: other.#id });
    return this;
  }

  estimate(): number {
    return this.#call({});
  }

  toBytes(): Uint8Array {
    this.#call({ save: true });
    return this.#core.output();
  }

  #call(fields: object, payload?: Uint8Array[]): number {
    const add = this.#waiting;
    this.#waiting = [];
    return this.#core.call({ op: 'sketch', id: this.#id, add, ...fields }, payload);
  }
}
