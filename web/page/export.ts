import { make } from './dom.js';
import type { Table, Value } from './millrace/index.js';

const KEPT_MS = 60_000;

/**
 * Text that a spreadsheet would run as a formula gets an apostrophe in front. The core has this rule
 * too, but its writer of numbers would add much to the download.
 */
function cell(value: Value, isDate = false): string {
  if (typeof value === 'number' && isDate) return new Date(value).toJSON() ?? String(value);
  if (typeof value !== 'string') return String(value ?? '').replace('Infinity', '1e999');
  const text =
    /^ *[=+\-@\t\r]/.test(value) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(value)
      ? `'${value}`
      : value;
  return text === '' || /^ (.* )?$|[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv(table: Table): string {
  const { columns } = table;
  const rows = table
    .toRows()
    .map((row) => columns.map(({ name, type }) => cell(row[name] ?? null, type === 'date')));
  // A blank line would not be read back as a row.
  return [columns.map(({ name }) => cell(name)), ...rows]
    .map((cells) => `${cells.join(',') || '""'}\r\n`)
    .join('');
}

export function download(name: string, content: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart]));
  make('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
