import type { Bytes, Core } from '../core.js';
import { type ColumnInfo, countRows, unpackColumns } from '../frames/unpack.js';
import { onlyOptions } from '../options.js';
import type { ArrowOptions, Columns, Row, Value } from '../types.js';

export type { ColumnInfo };

export type FileFormat = 'arrow' | 'feather' | 'parquet';

/** A finished result. It owns its bytes, and so outlives its stream and engine. */
export class Table<Result = Row> {
  readonly numRows: number;
  /** In the order of the result. */
  readonly columns: readonly ColumnInfo[];
  readonly #bytes: Bytes;
  readonly #core: Core;

  /** @internal */
  constructor(columns: readonly ColumnInfo[], bytes: Bytes, core: Core) {
    this.columns = columns;
    this.#bytes = bytes;
    this.#core = core;
    this.numRows = countRows(bytes);
  }

  toColumns(): Columns {
    return unpackColumns(this.columns, this.#bytes);
  }

  /** @internal */
  get byteLength(): number {
    return this.#bytes.length;
  }

  /** @internal For two results of one question. */
  equals(other: Table<Result>): boolean {
    const theirs = other.#bytes;
    return this.#bytes.length === theirs.length && this.#bytes.every((byte, index) => byte === theirs[index]);
  }

  /** As an Arrow IPC stream, or file. */
  toArrow(options?: ArrowOptions): Uint8Array {
    return this.#encode(onlyOptions(options, 'toArrow()', ['file']).file ? 'feather' : 'arrow');
  }

  async toParquetAsync(): Promise<Uint8Array> {
    await this.#core.useCodecs();
    return this.#encode('parquet');
  }

  #encode(format: FileFormat): Uint8Array {
    return this.#core.module.encodeRows(format, JSON.stringify(this.columns), this.#bytes);
  }

  toRows(): Result[] {
    // Copying a blank row gives all one shape, and makes even `__proto__` an ordinary key.
    const blank: Row = Object.fromEntries(this.columns.map(({ name }) => [name, null]));
    const rows = Array.from({ length: this.numRows }, () => ({ ...blank }));
    for (const [name, values] of Object.entries(this.toColumns())) {
      rows.forEach((row, index) => {
        const value = values[index] as Value;
        if (!Number.isNaN(value)) row[name] = value;
      });
    }
    return rows as Result[];
  }
}
