// A stream's columns, and the user's corrections to them.

import { element, type Heading, make } from './dom.js';
import type { ColumnOptions, ColumnType, ResultType, StreamOptions, StreamStats } from './millrace/index.js';

const TYPES: ResultType[] = ['number', 'integer', 'hugeint', 'date', 'category', 'text', 'bool'];
const UNITS = ['s', 'ms', 'us', 'ns'];

/** By column: its type, and for a date a pattern or a unit. */
type Corrections = Record<string, [ColumnType, string]>;

export function inFull(column: ResultType | ColumnOptions): ColumnOptions {
  return typeof column === 'string' ? { type: column } : column;
}

function parsed(json: string): Corrections {
  try {
    return Object(JSON.parse(json));
  } catch {
    return {};
  }
}

/** A column that has been corrected is a declared one. */
export function corrected(options: StreamOptions, json: string): StreamOptions {
  const declared = Object.entries(parsed(json))
    .filter(([name]) => options.infer || Object.hasOwn(options.columns ?? {}, name))
    .filter(([, correction]) => Array.isArray(correction))
    .map(([name, [type, detail]]) => {
      const spelling = type === 'date' && detail && { [UNITS.includes(detail) ? 'unit' : 'pattern']: detail };
      return [name, { type, ...spelling }];
    });
  return { ...options, columns: { ...options.columns, ...Object.fromEntries(declared) } };
}

/** The corrections so far, and that of the column whose control has just changed. */
export function withCorrection(json: string, control: EventTarget | null): string {
  const row = (control as HTMLElement).closest<HTMLElement>('.column');
  const correction = [row?.querySelector('select')?.value, row?.querySelector('input')?.value.trim()];
  return JSON.stringify({ ...parsed(json), [row?.dataset.name ?? '']: correction });
}

export function showColumns(columns: readonly Heading[], { columns: declared = {} }: StreamOptions): void {
  const focused = element('columns').contains(document.activeElement) && document.activeElement?.ariaLabel;
  const rows = columns.map(({ name, type }) => {
    const { pattern, unit } = inFull((Object.hasOwn(declared, name) && declared[name]) || type);
    const types = TYPES.map((each) => new Option(each, each, false, each === type));
    const spelling = make('input', {
      ariaLabel: `Pattern of ${name}`,
      placeholder: 'Pattern (%d/%m/%Y) or unit (s)',
      value: pattern ?? unit ?? '',
      hidden: type !== 'date',
    });
    const choice = make('select', { ariaLabel: `Type of ${name}` }, ...types);
    const row = make(
      'div',
      { className: 'column' },
      make('span', {}, name),
      choice,
      spelling,
      make('p', { className: 'problem', hidden: true }),
    );
    row.dataset.name = name;
    return row;
  });
  element('columns').replaceChildren(...rows);
  [...element('columns').querySelectorAll<HTMLElement>('[aria-label]')]
    .find(({ ariaLabel }) => ariaLabel === focused)
    ?.focus();
}

/** Says beside each column why its values could not be read. */
export function showBadValues({ badValues, samples }: StreamStats): void {
  for (const row of element('columns').querySelectorAll<HTMLElement>('.column')) {
    const name = row.dataset.name ?? '';
    const sample = samples.findLast(({ column }) => column === name);
    const note = row.querySelector('p');
    if (!sample || !note) continue;
    if (note.hidden) element<HTMLDetailsElement>('columns-panel').open = true;
    note.hidden = false;
    note.textContent = `${badValues[name]} unreadable, such as '${sample.text.slice(0, 40)}': ${sample.reason}`;
  }
}
