// Everything here sets text, never markup: what a feed says stays text.

import type { ResultType, Row, Value } from './millrace/index.js';

export interface Heading {
  name: string;
  type: ResultType;
  /** Its numbers are keys or raw values, to be shown in full. */
  exact?: boolean;
}

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const large = new Intl.NumberFormat(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const small = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });

export function element<Kind extends HTMLElement = HTMLInputElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Leaves it alone if it is the same, so that a screen reader does not say it again. */
export function setText(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Shows a message beside a control, or with none takes it away. */
export function setProblem(control: string, message = ''): void {
  setText(`${control}-problem`, message);
  element(`${control}-problem`).hidden = message === '';
  element(control).ariaInvalid = message === '' ? null : 'true';
}

/** Each choice is a value and its label. */
export function setChoices(id: string, choices: [string, string][], chosen: string): void {
  const select = element<HTMLSelectElement>(id);
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  if (choices.some(([value]) => value === chosen)) select.value = chosen;
}

export const isFigure = (type: ResultType) => ['number', 'integer', 'hugeint'].includes(type);

/** With `fractional`, a whole number is written as those beside it are. */
export function asText(value: Value, { type, exact }: Partial<Heading> = {}, fractional = false): string {
  if (typeof value === 'bigint' && !exact) return whole.format(value);
  if (typeof value !== 'number') return String(value ?? '–');
  if (type === 'date') return new Date(value).toJSON()?.replace('T', ' ') ?? String(value);
  if (exact) return String(value);
  if (Number.isInteger(value) && !fractional) return whole.format(value);
  return (Math.abs(value) < 1 ? small : large).format(value);
}

/** With `sort`, each heading is a button whose value is its column. Headings keep their focus while rows change. */
export function showTable(id: string, headings: readonly Heading[], rows: Row[], sort?: string): void {
  const table = element<HTMLTableElement>(id);
  const alignment = ({ type }: Heading) => ({ className: isFigure(type) ? 'number' : '' });
  const shape = JSON.stringify(headings);
  if (table.dataset.shape !== shape) {
    const label = ({ name }: Heading) => (sort === undefined ? name : make('button', { value: name }, name));
    const cells = headings.map((each) => make('th', { scope: 'col', ...alignment(each) }, label(each)));
    table.replaceChildren(make('thead', {}, make('tr', {}, ...cells)), make('tbody'));
    table.dataset.shape = shape;
  }
  table.querySelectorAll('th').forEach((cell, index) => {
    const name = headings[index]?.name;
    cell.ariaSort = sort === name ? 'ascending' : sort === `-${name}` ? 'descending' : null;
  });
  const fractional = headings.filter(({ name }) => rows.some((row) => Number(row[name]) % 1));
  const line = (row: Row) =>
    make(
      'tr',
      {},
      ...headings.map((each) =>
        make('td', alignment(each), asText(row[each.name] ?? null, each, fractional.includes(each))),
      ),
    );
  table.tBodies[0]?.replaceChildren(...rows.map(line));
}

/** Each figure is a name, a value, and whether it is a cause for alarm. */
export function showFigures(id: string, figures: [string, Value, boolean?][]): void {
  element(id).replaceChildren(
    ...figures.map(([name, value, alarming]) =>
      make(
        'div',
        {},
        make('dt', {}, name),
        make('dd', { className: alarming ? 'alarming' : '' }, asText(value)),
      ),
    ),
  );
}
