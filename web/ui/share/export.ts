// A result as a file.

import { html } from 'lit';
import type { Table, Value } from 'millrace';
import { icon } from '../elements/icons.js';
import type { Zone } from '../format.js';

const KEPT_MS = 60_000;
const LABELS = { csv: 'CSV', arrow: 'Arrow', parquet: 'Parquet' };

export type ExportFormat = keyof typeof LABELS;

/**
 * Text that a spreadsheet would run as a formula gets an apostrophe in front. The core has this rule too, but its
 * writer of numbers would add much to the download.
 */
function cell(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '').replace('Infinity', '1e999');
  const isFormula = /^ *[=+\-@\t\r]/.test(value) && !/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(value);
  const text = isFormula ? `'${value}` : value;
  return text === '' || /^ (.* )?$|[,;\t"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Without the mark at its start, a spreadsheet would not take it for UTF-8. */
function toCsv(table: Table, zone: Zone): string {
  const { columns } = table;
  const written = (value: Value, type: string) =>
    type === 'date' && value !== null ? zone.iso(Number(value)) : cell(value);
  const rows = table.toRows().map((row) => columns.map(({ name, type }) => written(row[name] ?? null, type)));
  // A blank line would not be read back as a row.
  const lines = [columns.map(({ name }) => cell(name)), ...rows].map(
    (cells) => `${cells.join(',') || '""'}\r\n`,
  );
  return `\uFEFF${lines.join('')}`;
}

export function download(name: string, content: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([content as BlobPart]));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

export const asFileName = (title: string): string =>
  title
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');

export async function exportTable(
  table: Table,
  format: ExportFormat,
  title: string,
  zone: Zone,
): Promise<void> {
  const write = {
    csv: () => toCsv(table, zone),
    arrow: () => table.toArrow({ file: true }),
    parquet: () => table.toParquetAsync(),
  };
  download(`${asFileName(title) || 'panel'}.${format}`, await write[format]());
}

export const exportButtons = () =>
  Object.entries(LABELS).map(
    ([format, label]) =>
      html`<button data-control="export" value=${format}>${icon('export')}${label}</button>`,
  );
