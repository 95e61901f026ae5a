import type { Bytes } from '../core.js';
import type { Columns, ColumnType, Row, Value } from '../types.js';

export interface ColumnInfo {
  name: string;
  type: ColumnType;
}

// A label may itself begin with U+FEFF.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** Reads what Frame::Save() wrote. */
class FrameReader {
  readonly #bytes: Bytes;
  #at = 0;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
  }

  size(): number {
    return new Uint32Array(this.#copy(4))[0] as number;
  }

  column(type: ColumnType, rows: number): Float64Array | Value[] {
    if (type === 'category' || type === 'text') {
      const labels = this.#labels();
      return Array.from(new Uint32Array(this.#copy(4 * rows)), (code) => labels[code] as Value);
    }
    const numbers = new Float64Array(this.#copy(8 * rows));
    return type === 'bool'
      ? Array.from(numbers, (flag) => (Number.isNaN(flag) ? null : flag !== 0))
      : numbers;
  }

  #labels(): Value[] {
    const ends = new Uint32Array(this.#copy(4 * this.size()));
    const bytes = new Uint8Array(this.#copy(this.size()));
    const all = decoder.decode(bytes);
    const ascii = all.length === bytes.length;
    const labels: Value[] = [null];
    let start = 0;
    for (const end of ends) {
      labels.push(ascii ? all.slice(start, end) : decoder.decode(bytes.subarray(start, end)));
      start = end;
    }
    return labels;
  }

  #copy(length: number): ArrayBuffer {
    this.#at += length;
    return this.#bytes.slice(this.#at - length, this.#at).buffer;
  }
}

/** A finished result. It owns its bytes, and so outlives its stream and engine. */
export class Table {
  readonly numRows: number;
  /** In the order of the result. */
  readonly columns: readonly ColumnInfo[];
  readonly #bytes: Bytes;

  /** @internal */
  constructor(columns: readonly ColumnInfo[], bytes: Bytes) {
    this.columns = columns;
    this.#bytes = bytes;
    this.numRows = new FrameReader(bytes).size();
  }

  toColumns(): Columns {
    const reader = new FrameReader(this.#bytes);
    const rows = reader.size();
    return Object.fromEntries(this.columns.map(({ name, type }) => [name, reader.column(type, rows)]));
  }

  toRows(): Row[] {
    // Copying a blank row gives all one shape, and makes even `__proto__` an ordinary key.
    const blank: Row = Object.fromEntries(this.columns.map(({ name }) => [name, null]));
    const rows = Array.from({ length: this.numRows }, () => ({ ...blank }));
    for (const [name, values] of Object.entries(this.toColumns())) {
      rows.forEach((row, index) => {
        const value = values[index] as Value;
        if (!Number.isNaN(value)) row[name] = value;
      });
    }
    return rows;
  }
}
