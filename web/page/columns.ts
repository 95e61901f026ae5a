// The inferred columns, and the user's corrections to them.

import { element, make } from './dom.js';
import type { ColumnOptions, ColumnType, StreamOptions, StreamStats } from './millrace/index.js';

const TYPES: ColumnType[] = ['number', 'integer', 'date', 'category', 'text', 'bool'];
const UNITS = ['s', 'ms', 'us', 'ns'];

/** By column: its type, and for a date a pattern or a unit. */
type Corrections = Record<string, [ColumnType, string]>;

export function inFull(column: ColumnType | ColumnOptions): ColumnOptions {
  return typeof column === 'string' ? { type: column } : column;
}

function parsed(json: string): Corrections {
  try {
    return Object(JSON.parse(json));
  } catch {
    return {};
  }
}

export function corrected(options: StreamOptions, json: string): StreamOptions {
  const corrections = parsed(json);
  const correct = ([name, column]: [string, ColumnType | ColumnOptions]) => {
    const correction = corrections[name];
    if (!Array.isArray(correction)) return [name, column];
    const [type, detail] = correction;
    const spelling =
      type === 'date' && detail ? { [UNITS.includes(detail) ? 'unit' : 'pattern']: detail } : {};
    return [name, { type, path: inFull(column).path, ...spelling }];
  };
  return { ...options, columns: Object.fromEntries(Object.entries(options.columns).map(correct)) };
}

/** The corrections so far, and that of the column whose control has just changed. */
export function withCorrection(json: string, control: EventTarget | null): string {
  const row = (control as HTMLElement).closest<HTMLElement>('.column');
  const correction = [row?.querySelector('select')?.value, row?.querySelector('input')?.value.trim()];
  return JSON.stringify({ ...parsed(json), [row?.dataset.name ?? '']: correction });
}

export function showColumns({ columns }: StreamOptions): void {
  const focused = element('columns').contains(document.activeElement) && document.activeElement?.ariaLabel;
  const rows = Object.entries(columns).map(([name, column]) => {
    const { type, pattern, unit } = inFull(column);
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
