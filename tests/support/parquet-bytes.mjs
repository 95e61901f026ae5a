// Parquet files that no writer would make, spelt out in Thrift's compact protocol.

import { u32 } from './frames.mjs';

const bytes = (...parts) =>
  Buffer.concat(parts.map((part) => (typeof part === 'string' ? Buffer.from(part, 'hex') : part)));
const varint = (number) =>
  number < 128 ? Buffer.of(number) : bytes(Buffer.of(128 + (number % 128)), varint(Math.floor(number / 128)));
const integer = (number) => varint(2 * number);
const structs = (list) => bytes('fc', varint(list.length), Buffer.concat(list));
const MAGIC = Buffer.from('PAR1');

export const parquetFile = (footer, pages = bytes('15')) =>
  bytes(MAGIC, pages, footer, u32(footer.length), MAGIC);

export const parquetOfFields = (count) =>
  parquetFile(bytes('29', structs(Array(count + 1).fill(bytes('00'))), '00'));

/** One row of some int64 columns. They share a page of zstd, which is said to unpack to that size. */
export function parquetOfPages(columns, unpackedBytes, body) {
  const page = bytes(
    '1500',
    '15',
    integer(unpackedBytes),
    '15',
    integer(body.length),
    '2c1502150000',
    '00',
    body,
  );
  const root = bytes('480173', '15', integer(columns), '00');
  const fields = Array.from({ length: columns }, (_, index) =>
    bytes('1504', '2500', '1801', Buffer.of(97 + index), '00'),
  );
  const chunk = bytes('3c', '1504', '350c', '1602', '26', integer(page.length), '2608', '0000');
  const group = bytes('19', structs(Array(columns).fill(chunk)), '2602', '00');
  return parquetFile(bytes('29', structs([root, ...fields]), '1602', '19', structs([group]), '00'), page);
}
