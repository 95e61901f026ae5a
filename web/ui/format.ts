// Values and times as people read them.

import type { Row, Value } from 'millrace';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const MISSING = '–';

// A rate of exchange keeps its digits.
const DIGITS = {
  maximumSignificantDigits: 6,
  maximumFractionDigits: 2,
  roundingPriority: 'morePrecision',
} as const;
const figures = new Intl.NumberFormat(undefined, DIGITS);
const yearlike = new Intl.NumberFormat(undefined, { ...DIGITS, useGrouping: 'min2' });
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 4 });

/** Unless it is a count or a sum, four digits may be a year, which has no separator. */
export const formatFigure = (value: number | bigint, isAdditive = true): string =>
  (isAdditive ? figures : yearlike).format(value);

/** For an axis whose ticks are `step` apart. */
export function formatTick(value: number, step: number): string {
  const size = Math.abs(value);
  return size >= 10_000 && step >= size / 100 ? compact.format(value) : formatFigure(value, false);
}

export function counted(count: number, noun: string): string {
  return `${formatFigure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function sentence(message: string): string {
  const text = message.charAt(0).toUpperCase() + message.slice(1);
  return /[.?^]$/.test(text) ? text : `${text}.`;
}

export function formatLength(ms: number): string {
  const units = [
    [365 * DAY, 'year'],
    [30 * DAY, 'month'],
    [7 * DAY, 'week'],
    [DAY, 'day'],
    [HOUR, 'hour'],
    [MINUTE, 'minute'],
    [SECOND, 'second'],
  ] as const;
  const [size, unit] = units.find(([each]) => ms % each === 0 && (each !== 30 * DAY || ms !== each)) ?? [
    1,
    'millisecond',
  ];
  return `${ms / size} ${unit}${ms === size ? '' : 's'}`;
}

/** A number that stands for a time, in whichever unit makes it a likely one. */
export function epochToMs(count: number): number {
  if (Math.abs(count) < 1e11) return count * SECOND;
  return Math.abs(count) < 1e14 ? count : count / 1000;
}

const dayOf = (time: string) => time.slice(0, 10);

/** The clocks of one time zone. */
export class Zone {
  readonly name: string;
  readonly #offsets: Intl.DateTimeFormat;
  readonly #days: Intl.DateTimeFormat;
  readonly #months: Intl.DateTimeFormat;
  /** By the quarter of an hour, within which no zone changes. Asking Intl is slow. */
  readonly #known = new Map<number, number>();

  constructor(name = new Intl.DateTimeFormat().resolvedOptions().timeZone) {
    this.name = name;
    this.#offsets = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    this.#days = new Intl.DateTimeFormat(undefined, { timeZone: name, day: 'numeric', month: 'short' });
    this.#months = new Intl.DateTimeFormat(undefined, { timeZone: name, month: 'short' });
  }

  /** As 2026-01-31 10:00:05, with any milliseconds. */
  time(ms: number): string {
    return this.#wall(ms).replace('T', ' ');
  }

  isMidnight(ms: number): boolean {
    return this.time(ms).endsWith(' 00:00:00');
  }

  /** To the second, for the moment at which something happened. */
  moment(ms: number): string {
    return this.time(Math.floor(ms / SECOND) * SECOND);
  }

  /** With its offset, as in 2026-01-31T19:00:05+09:00. */
  iso(ms: number): string {
    const minutes = Math.round(this.#offset(ms) / MINUTE);
    const clock = new Date(Math.abs(minutes) * MINUTE).toISOString().slice(11, 16);
    return this.#wall(ms) + (minutes === 0 ? 'Z' : `${minutes < 0 ? '-' : '+'}${clock}`);
  }

  /** With no more said twice than must be. Of whole days, it names the last that is included. */
  stretch(from: number, to: number): string {
    const [start, end] = [this.time(from), this.time(to)];
    if (this.isMidnight(from) && this.isMidnight(to))
      return [...new Set([start, this.time(to - 1)].map(dayOf))].join(' to ');
    const unneeded = start.endsWith(':00') && end.endsWith(':00') ? /:00$/ : '';
    const [first, last] = [start.replace(unneeded, ''), end.replace(unneeded, '')];
    return `${first} to ${dayOf(first) === dayOf(last) ? last.slice(11) : last}`;
  }

  /** Labels for ticks that are `step` apart. A second line has the day or the year, wherever that changes. */
  ticks(times: number[], step: number, from: number): string[] {
    let earlier = '';
    return times.map((ms) => {
      if (ms < from) return '';
      const wall = this.#wall(ms);
      const year = wall.slice(0, 4);
      const label =
        step < DAY
          ? wall.slice(11, step < MINUTE ? undefined : 16)
          : (step < 28 * DAY ? this.#days : this.#months).format(ms);
      const context = step < DAY ? `${this.#days.format(ms)} ${year}` : year;
      const isNew = context !== earlier;
      earlier = context;
      return isNew ? `${label}\n${context}` : label;
    });
  }

  #wall(ms: number): string {
    const text = new Date(ms + this.#offset(ms)).toJSON() ?? String(ms);
    return text.replace(/(\.000)?Z$/, '');
  }

  #offset(ms: number): number {
    const quarter = Math.floor(ms / (15 * MINUTE));
    let offset = this.#known.get(quarter);
    if (offset === undefined) {
      const named = Math.abs(ms) < 8e15 ? this.#offsets.format(ms) : '';
      const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(named) ?? [];
      offset = (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
      if (this.#known.size > 4096) this.#known.clear();
      this.#known.set(quarter, offset);
    }
    return offset;
  }
}

export interface Formatted {
  type: string;
  /** It was worked out, so it may be rounded. Keys and a row's own values keep every digit. */
  isFigure?: boolean;
  /** A count or a sum, whose groups can be taken as one. */
  isAdditive?: boolean;
  /** A number that its table takes for a time. */
  isEpoch?: boolean;
  /** Dates that all lack a time of day. */
  isDay?: boolean;
}

export function formatValue(value: Value | undefined, column: Formatted, zone: Zone): string {
  if (value === null || value === undefined) return MISSING;
  if (typeof value !== 'number' && typeof value !== 'bigint') return value === '' ? '""' : String(value);
  if (column.type === 'date')
    return column.isDay ? dayOf(zone.time(Number(value))) : zone.time(Number(value));
  if (column.isEpoch) return zone.time(epochToMs(Number(value)));
  if (column.isFigure) return formatFigure(value, column.isAdditive === true);
  // The last digits of a sum such as 0.1 + 0.2 are noise.
  return String(
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(15)) : value,
  );
}

export function withDays<Each extends Formatted & { name: string }>(
  columns: Each[],
  rows: readonly Row[],
  zone: Zone,
): Each[] {
  const hasOnlyDays = (name: string) =>
    rows.every((row) => row[name] === null || zone.isMidnight(Number(row[name])));
  return columns.map((column) => ({ ...column, isDay: column.type === 'date' && hasOnlyDays(column.name) }));
}
