// Frames written and read straight from the documented layout, to judge the core's by.

import assert from 'node:assert/strict';

const MISSING = 0xffffffff;

export const u32 = (...values) => Buffer.from(Uint32Array.from(values).buffer);
const text = (label) => Buffer.concat([u32(Buffer.byteLength(label)), Buffer.from(label)]);
const padded = (bytes) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 7)]);

export function frame(kind, ...sections) {
  const body = Buffer.concat(sections.map(padded));
  return Buffer.concat([u32(body.length + 4, kind), body]);
}

export const schemaFrame = (columns, v = 1) =>
  frame(1, text(JSON.stringify({ v, columns: Object.entries(columns) })));
export const endFrame = frame(3);

function integerSections(integers) {
  const bitmap = Buffer.alloc(integers.includes(null) ? Math.ceil(integers.length / 8) : 0);
  for (const [row, value] of integers.entries()) if (value !== null) bitmap[row >> 3] |= 1 << (row & 7);
  return [
    u32(bitmap.length, 0),
    bitmap,
    Buffer.from(BigInt64Array.from(integers, (value) => value ?? 0n).buffer),
  ];
}

/** A column is an array of numbers, `{ integers }`, or `{ labels, codes }` with only the new labels. */
export function batchFrame(...columns) {
  const sections = columns.flatMap((column) => {
    if (column.integers) return integerSections(column.integers);
    return column.codes
      ? [
          u32(column.labels.length, 0),
          Buffer.concat(column.labels.map(text)),
          u32(...column.codes.map((code) => code ?? MISSING)),
        ]
      : [Buffer.from(Float64Array.from(column, (value) => value ?? Number.NaN).buffer)];
  });
  return frame(2, u32((columns[0].codes ?? columns[0].integers ?? columns[0]).length, 0), ...sections);
}

/** Gives the rows, and the kind of each frame. */
export function readFrames(input) {
  const bytes = Buffer.from(input);
  const read = { rows: [], kinds: [] };
  let columns;
  let at = 0;
  const take = (count) => {
    at += count;
    return bytes.subarray(at - count, at);
  };
  const size = () => take(4).readUInt32LE();
  const align = () => assert.ok(take(-at & 7).every((byte) => byte === 0));
  while (at < bytes.length) {
    const end = size() + at;
    read.kinds.push(size());
    if (read.kinds.at(-1) === 1) {
      columns = JSON.parse(take(size())).columns.map(([name, type]) => ({
        name,
        labels: type === 'category' && [],
      }));
    } else if (read.kinds.at(-1) === 2) {
      const rows = Array.from({ length: size() }, () => ({}));
      align();
      for (const { name, labels } of columns) {
        if (labels) {
          const count = size();
          align();
          for (let i = 0; i < count; i++) labels.push(take(size()).toString());
          align();
        }
        for (const row of rows) {
          const value = labels ? (labels[size()] ?? null) : take(8).readDoubleLE();
          row[name] = Number.isNaN(value) ? null : value;
        }
        align();
      }
      for (const row of rows) read.rows.push(row);
    }
    align();
    assert.equal(at, end);
  }
  return read;
}
