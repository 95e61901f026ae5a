// Everything here sets text, never markup: what a feed says stays text.

import type { Row, Value } from './millrace/index.js';

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const fractional = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });

export function element(id: string): HTMLElement {
  return document.getElementById(id) as HTMLElement;
}

export function make(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function asText(value: Value): string {
  if (typeof value === 'number') return (Number.isInteger(value) ? whole : fractional).format(value);
  return String(value ?? '–');
}

export function showTable(table: HTMLElement, rows: Row[]): void {
  const heading = make('tr', ...Object.keys(rows[0] ?? {}).map((name) => make('th', name)));
  const body = rows.map((row) => make('tr', ...Object.values(row).map((value) => make('td', asText(value)))));
  table.replaceChildren(make('thead', heading), make('tbody', ...body));
}

export function showFigures(list: HTMLElement, figures: Row): void {
  list.replaceChildren(
    ...Object.entries(figures).map(([name, value]) =>
      make('div', make('dt', name), make('dd', asText(value))),
    ),
  );
}
