// Writes a caller's batch as the core's RecordBatch::Load() reads it.

import { encoder, totalBytes } from '../chunks.js';
import type { Limits } from '../core.js';
import { MillraceError } from '../errors.js';
import type { Batch } from '../types.js';
import type { ColumnInfo } from './unpack.js';

const MISSING_CODES = [0xffffffff, -1];

type Refuse = (problem: string) => MillraceError;
type Coded = { used: string[]; coded: Uint32Array };

const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
const size = (count: number) => bytesOf(Uint32Array.of(count));

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value);

/** The parts may be views of the caller's arrays, and so must be used at once. */
export function packBatch(
  columns: readonly ColumnInfo[],
  batch: Batch,
  { maxBatchBytes }: Limits,
): Uint8Array[] {
  if (typeof batch !== 'object' || batch === null || Array.isArray(batch))
    throw new MillraceError('BAD_INPUT', 'a batch must be an object of columns, such as { price: [1, 2] }');
  const declared = new Set(columns.map(({ name }) => name));
  const unknown = Object.keys(batch).find((name) => !declared.has(name));
  if (unknown !== undefined) throw new MillraceError('BAD_INPUT', `the column '${unknown}' was not declared`);

  let rows: number | undefined;
  const parts = columns.flatMap(({ name, type }) => {
    const refuse: Refuse = (problem) => new MillraceError('BAD_INPUT', `the column '${name}' ${problem}`);
    if (!Object.hasOwn(batch, name)) throw refuse('is not in the batch');
    const given: unknown = batch[name];
    const isString = type === 'category' || type === 'text';
    const { codes, labels } = (given ?? {}) as { codes?: unknown; labels?: unknown };
    const values = isString && isList(labels) ? codes : given;
    if (!isList(values)) throw refuse(`must be an array${isString ? ' or { codes, labels }' : ''}`);
    rows ??= values.length;
    if (values.length !== rows)
      throw refuse(`has ${values.length} values, but '${columns[0]?.name}' has ${rows}`);
    if (type === 'integer') return packIntegers(values, refuse);
    if (!isString) return [bytesOf(toNumbers(values, refuse))];
    const { used, coded } = isList(labels) ? recode(values, labels, refuse) : encode(values, refuse);
    return [...packLabels(used, maxBatchBytes), bytesOf(coded)];
  });
  if (totalBytes(parts) > maxBatchBytes)
    throw new MillraceError('LIMIT_EXCEEDED', 'a batch passes the limit of 1 GiB; write it in parts');
  return [size(rows ?? 0), ...parts];
}

function toNumbers(values: ArrayLike<unknown>, refuse: Refuse): Float64Array {
  if (values instanceof Float64Array) return values;
  if (ArrayBuffer.isView(values) && typeof values[0] !== 'bigint')
    return new Float64Array(values as ArrayLike<number>);
  const numbers = new Float64Array(values.length);
  for (let row = 0; row < numbers.length; row++) {
    const value = values[row] ?? Number.NaN;
    if (
      typeof value !== 'number' &&
      typeof value !== 'boolean' &&
      typeof value !== 'bigint' &&
      !(value instanceof Date)
    )
      throw refuse(`has a ${typeof value} in row ${row}, where it needs a number`);
    const number = Number(value);
    if (typeof value === 'bigint' && !(Number.isFinite(number) && BigInt(number) === value))
      throw refuse(
        `has ${value} in row ${row}, which float64 would round; send it as an integer or a category`,
      );
    numbers[row] = number;
  }
  return numbers;
}

function packIntegers(values: ArrayLike<unknown>, refuse: Refuse): Uint8Array[] {
  if (values instanceof BigInt64Array) return [bytesOf(values), size(0)];
  const integers = new BigInt64Array(values.length);
  const nulls = new Uint8Array(values.length);
  for (let row = 0; row < integers.length; row++) {
    const value = values[row] ?? Number.NaN;
    if (Number.isNaN(value)) {
      nulls[row] = 1;
      continue;
    }
    if (typeof value !== 'number' && typeof value !== 'bigint')
      throw refuse(`has a ${typeof value} in row ${row}, where it needs an integer`);
    if (typeof value === 'number' && !Number.isInteger(value))
      throw refuse(`has ${value} in row ${row}, which is not whole; send it as a number`);
    const integer = BigInt(value);
    integers[row] = integer;
    if (integers[row] !== integer)
      throw refuse(`has ${value} in row ${row}, which passes 64 bits; send it as a number or a category`);
  }
  return [bytesOf(integers), ...(nulls.includes(1) ? [size(nulls.length), nulls] : [size(0)])];
}

function encode(values: ArrayLike<unknown>, refuse: Refuse): Coded {
  const known = new Map<unknown, number>();
  const used: string[] = [];
  const codes = new Uint32Array(values.length);
  for (let row = 0; row < codes.length; row++) {
    const value = values[row];
    let code = known.get(value);
    if (code === undefined) {
      code = addLabel(used, value, row, refuse);
      known.set(value, code);
    }
    codes[row] = code;
  }
  return { used, coded: codes };
}

/** Takes only the labels that are used, since a caller may pass one long list with every batch. */
function recode(given: ArrayLike<unknown>, labels: ArrayLike<unknown>, refuse: Refuse): Coded {
  const recoded = new Uint32Array(labels.length);
  const used: string[] = [];
  const codes = new Uint32Array(given.length);
  const learn = (place: unknown, row: number): number => {
    if (typeof place === 'number' && recoded[place] !== undefined) {
      recoded[place] = addLabel(used, labels[place], row, refuse);
      return recoded[place];
    }
    if (MISSING_CODES.includes((place as number | null) ?? -1)) return 0;
    throw refuse(`has the code ${String(place)} in row ${row}, but there are ${labels.length} labels`);
  };
  for (let row = 0, rows = codes.length; row < rows; row++) {
    const place = given[row];
    codes[row] = (typeof place === 'number' && recoded[place]) || learn(place, row);
  }
  return { used, coded: codes };
}

/** Gives its code: from 1, or 0 for missing. */
function addLabel(used: string[], label: unknown, row: number, refuse: Refuse): number {
  if (typeof label === 'string') return used.push(label);
  if (label === null || label === undefined || Number.isNaN(label)) return 0;
  throw refuse(`has a ${typeof label} in row ${row}, where it needs a string`);
}

/** It stops just past `most` bytes, which is enough to be refused. */
function packLabels(labels: string[], most: number): Uint8Array[] {
  const units = labels.reduce((sum, label) => sum + label.length, 0);
  const bytes = new Uint8Array(Math.min(3 * units, most + 4));
  let end = 0;
  const ends = Uint32Array.from(labels, (label) => {
    end += encoder.encodeInto(label, bytes.subarray(end)).written;
    return end;
  });
  return [size(ends.length), bytesOf(ends), size(end), bytes.subarray(0, end)];
}
