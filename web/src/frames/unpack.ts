// Reads rows as the core's RecordBatch::Save() writes them.

import type { Bytes } from '../core.js';
import { narrowed } from '../json.js';
import type { Columns, ResultType, Value } from '../types.js';

export interface ColumnInfo {
  name: string;
  type: ResultType;
}

// A label may itself begin with U+FEFF.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

class Unpacker {
  readonly #bytes: Bytes;
  #at = 0;

  constructor(bytes: Bytes) {
    this.#bytes = bytes;
  }

  size(): number {
    return new Uint32Array(this.#copy(4))[0] as number;
  }

  column(type: ResultType, rows: number): Float64Array | Value[] {
    if (type === 'category' || type === 'text') {
      const labels = this.#labels();
      return Array.from(new Uint32Array(this.#copy(4 * rows)), (code) => labels[code] as Value);
    }
    if (type === 'integer' || type === 'hugeint') return this.#integers(rows, type === 'hugeint' ? 2 : 1);
    const numbers = new Float64Array(this.#copy(8 * rows));
    return type === 'bool'
      ? Array.from(numbers, (flag) => (Number.isNaN(flag) ? null : flag !== 0))
      : numbers;
  }

  /** Each takes `words` of 64 bits, the lowest first. */
  #integers(rows: number, words: 1 | 2): Value[] {
    const values = new BigInt64Array(this.#copy(8 * words * rows));
    const nulls = new Uint8Array(this.#copy(this.size()));
    const word = (index: number) => values[index] as bigint;
    return Array.from({ length: rows }, (_, row) => {
      if (nulls[row]) return null;
      return narrowed(
        words === 1 ? word(row) : (word(2 * row + 1) << 64n) + BigInt.asUintN(64, word(2 * row)),
      );
    });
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

export function countRows(bytes: Bytes): number {
  return new Unpacker(bytes).size();
}

export function unpackColumns(columns: readonly ColumnInfo[], bytes: Bytes): Columns {
  const unpacker = new Unpacker(bytes);
  const rows = unpacker.size();
  return Object.fromEntries(columns.map(({ name, type }) => [name, unpacker.column(type, rows)]));
}
