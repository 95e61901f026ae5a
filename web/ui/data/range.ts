// Ranges of time, and the steps in which charts cut them.

import type { Range } from '../document.js';
import { DAY, formatLength, HOUR, MINUTE, SECOND } from '../format.js';

export const USUAL_RANGES = [
  MINUTE,
  5 * MINUTE,
  15 * MINUTE,
  HOUR,
  6 * HOUR,
  DAY,
  7 * DAY,
  30 * DAY,
  365 * DAY,
];

const MONTH = 30 * DAY;
const STEPS = [
  ...[1, 10, 100],
  ...[1, 2, 5, 10, 30].flatMap((n) => [n * SECOND, n * MINUTE]),
  ...[1, 3, 6, 12].map((n) => n * HOUR),
  ...[DAY, 7 * DAY, MONTH, 3 * MONTH, 365 * DAY],
].sort((a, b) => a - b);

/** `to` is not included. */
export interface Stretch {
  from: number;
  to: number;
}

export const isFixed = (range: Range | undefined): range is Stretch =>
  typeof range === 'object' && 'from' in range;
export const isSliding = (range: Range | undefined): range is { last: number } =>
  typeof range === 'object' && 'last' in range;

/** The shortest that cuts `length` into no more than `most` parts. */
export function stepFor(length: number, most: number, least: number): number {
  return STEPS.find((step) => step >= least && length / step <= most) ?? 365 * DAY;
}

/** As SQL takes it. Months and years follow the calendar. */
export const asInterval = (step: number): string => (step === MONTH ? '1 month' : formatLength(step));

/** Programs write year 1, the start of 1970 or year 9999 for a time that they do not have. This says that `time` is none. */
export const isRealTime = (time: string): string =>
  `${time} BETWEEN TIMESTAMPTZ '0002-01-01' AND TIMESTAMPTZ '9999-01-01' ` +
  `AND ${time} NOT BETWEEN TIMESTAMPTZ '1969-12-31' AND TIMESTAMPTZ '1970-01-02'`;
