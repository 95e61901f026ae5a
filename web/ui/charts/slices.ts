// An answer's rows, arranged by slice of time and by group.

import type { Row, Value } from 'millrace';
import { type Answer, type Column, rolesOf } from '../data/answer.js';
import type { Stretch } from '../data/range.js';
import { isNumeric } from '../data/sample.js';
import { counted, DAY, epochToMs, formatFigure, SECOND } from '../format.js';
import { type DrawingContext, labelOf, leastGap, numberIn, type Point, pointOf, sumOf } from './drawing.js';

/** A group stays on show until another is this much larger, so that near ties do not flicker. */
const STICKINESS = 1.25;

export interface Group {
  label: string;
  point: Point;
  /** For each slice that it has. */
  rows: Map<number, Row>;
}

export class Slices {
  readonly x: Column;
  readonly keys: Column[];
  readonly figures: [Column, ...Column[]];
  readonly isTime: boolean;
  /** Only if the bottom axis is neither a time nor a number. Slices are then numbered from 0. */
  readonly labels: string[] | undefined;
  /** Rising. */
  readonly starts: number[];
  readonly step: number;
  readonly span: Stretch;
  readonly groups: Group[];
  readonly notes: string[] = [];
  readonly #values: Value[];
  readonly #context: DrawingContext;

  constructor(answer: Answer, context: DrawingContext) {
    const { x, keys, figures } = rolesOf(answer.columns, true, context.panel.value);
    if (!x || !figures[0]) throw new Error('This kind needs a time, and then a number to draw.');
    this.x = x;
    this.keys = keys;
    this.figures = [figures[0], ...figures.slice(1)];
    this.isTime = x.type === 'date' || x.isEpoch === true;
    this.#context = context;

    // Only a placeholder, such as year 1, is far outside the table's extent.
    const { span } = context;
    const reach = Math.max(365 * DAY, 2 * (answer.step ?? 0));
    const isAstray = (time: number) =>
      x.type === 'date' &&
      this.canZoom &&
      span &&
      (time < span.from - reach || time > Math.max(span.to, Date.now()) + reach);
    const placed = answer.rows.filter((row) => row[x.name] !== null && !isAstray(Number(row[x.name])));
    const values = [...new Set(placed.map((row) => row[x.name] as Exclude<Value, null>))].sort((a, b) =>
      a < b ? -1 : 1,
    );
    // The oldest slice of an answer that was cut short may lack some of its groups.
    const isCut = answer.total > answer.rows.length;
    this.#values = values.slice(Number(isCut));
    const isOrdinal = !this.isTime && !isNumeric(x.type);
    this.labels = isOrdinal ? this.#values.map(String) : undefined;
    this.starts = this.#values.map((value, i) =>
      isOrdinal ? i : x.isEpoch ? epochToMs(Number(value)) : Number(value),
    );
    const asked = this.isTime ? answer.step : undefined;
    this.step = asked ?? leastGap(this.starts) ?? (this.isTime ? SECOND : 1);
    this.groups = this.#group(placed);

    const own = { from: this.starts[0] ?? 0, to: this.endOf(this.starts.length - 1) };
    const wanted = answer.span ?? (this.canZoom ? context.span : undefined) ?? own;
    this.span =
      this.starts.length === 0
        ? wanted
        : { from: Math.min(own.from, wanted.from), to: Math.max(own.to, wanted.to) };
    if (isCut) this.notes.push(`Only the newest ${formatFigure(answer.rows.length)} points`);
    if (placed.length < answer.rows.length)
      this.notes.push(`Without the rows that have no ${this.isTime ? 'real ' : ''}${x.name}`);
  }

  /** A range is on the table's time column, so a chart of another would be cut at the wrong rows. */
  get canZoom(): boolean {
    const { time } = this.#context;
    const isOfTime = (name: string) => name.toLowerCase() === time?.toLowerCase();
    return this.isTime && time !== undefined && (this.x.sources?.some(isOfTime) ?? true);
  }

  /** A day or a month may be a little longer or shorter than its step. */
  endOf(index: number): number {
    const [start = 0, next = Infinity] = [this.starts[index], this.starts[index + 1]];
    return next - start < 1.2 * this.step ? next : start + this.step;
  }

  isFilling(index: number): boolean {
    const { filledTo } = this.#context;
    return (
      this.isTime &&
      filledTo !== undefined &&
      index === this.starts.length - 1 &&
      this.endOf(index) >= filledTo
    );
  }

  pointAt(index: number): Point {
    return [[this.x, this.#values[index] ?? null]];
  }

  valuesOf(group: Group, figure = this.figures[0]): (number | null)[] {
    return this.starts.map((_, index) => {
      const row = group.rows.get(index);
      return row ? numberIn(row, figure) : null;
    });
  }

  /** The `most` largest groups, in the order of their labels. It says so if there are more. */
  largest(most: number, size = (group: Group) => this.#sizeOf(group)): Group[] {
    const { memory } = this.#context;
    const ranked = this.groups
      .map((group) => ({ group, size: size(group) * (memory.shown.includes(group.label) ? STICKINESS : 1) }))
      .sort((a, b) => b.size - a.size);
    const shown = ranked.slice(0, most).map(({ group }) => group);
    memory.shown = shown.map(({ label }) => label);
    if (ranked.length > most) this.notes.push(`${most} of ${counted(ranked.length, 'group')}`);
    return shown.sort((a, b) => a.label.localeCompare(b.label, undefined, { numeric: true }));
  }

  #sizeOf(group: Group): number {
    const sizes = [...group.rows.values()].map((row) => Math.abs(numberIn(row, this.figures[0]) ?? 0));
    return sumOf(sizes) / (this.figures[0].isAdditive ? 1 : sizes.length);
  }

  #group(rows: Row[]): Group[] {
    const places = new Map(this.#values.map((value, index) => [value, index]));
    const groups = new Map<string, Group>();
    let repeats = 0;
    for (const row of rows) {
      const place = places.get(row[this.x.name] ?? null);
      if (place === undefined) continue;
      const point = pointOf(row, this.keys);
      const id = point.map(([, value]) => `${typeof value}${value}`).join('\0');
      const group = groups.get(id) ?? { label: labelOf(point, this.#context.zone), point, rows: new Map() };
      groups.set(id, group);
      repeats += Number(group.rows.has(place));
      group.rows.set(place, row);
    }
    if (repeats > 0)
      this.notes.push(`${counted(repeats, 'row')} hidden by another at the same ${this.x.name}`);
    return [...groups.values()];
  }
}
