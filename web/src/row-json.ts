// Pushed objects, which are written as `JSON.stringify` writes them, and with a bigint's digits.

import { describe, MillraceError } from './errors.js';

/** Goes before a bigint's digits while they pass for a string. No row can know it. */
const BIGINT_MARK = `bigint-${Math.random().toString(36).slice(2)}:`;
const MARKED_BIGINT = new RegExp(`"${BIGINT_MARK}(-?\\d+)"`, 'g');

function withBigInts(row: object): string {
  try {
    const marked = JSON.stringify(row, (_key, value) =>
      typeof value === 'bigint' ? BIGINT_MARK + value : value,
    );
    return marked.replace(MARKED_BIGINT, '$1');
  } catch (cause) {
    throw new MillraceError('BAD_INPUT', `a row cannot be written as JSON: ${describe(cause)}`, { cause });
  }
}

/** With no replacer it is much quicker, but refuses a bigint. */
function rowToJson(row: object): string {
  try {
    return JSON.stringify(row);
  } catch {
    return withBigInts(row);
  }
}

export function rowsToJsonLines(rows: readonly unknown[]): string {
  let lines = '';
  for (const row of rows) {
    if (typeof row !== 'object' || row === null || Array.isArray(row))
      throw new MillraceError('BAD_INPUT', 'each row of an array that is pushed must be an object');
    lines += `${rowToJson(row)}\n`;
  }
  return lines;
}
