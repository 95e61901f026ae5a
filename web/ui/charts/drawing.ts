// What every kind of panel is given, and what it gives back.

import { html, type TemplateResult } from 'lit';
import type { Row, Value } from 'millrace';
import type { Answer, Column } from '../data/answer.js';
import type { Stretch } from '../data/range.js';
import type { PanelOptions } from '../document.js';
import { formatValue, type Zone } from '../format.js';
import type { Palette } from './palette.js';

/** A bar, a series or a cell, by the values that pick it out. */
export type Point = [Column, Value][];

/** What a panel remembers from one answer to the next. */
export interface Memory {
  /** The labels of the series on show. */
  shown: string[];
  /** Of a number that has no time of its own. */
  readings: number[];
  /** The pointer or the focus has been in it, so it may be scrolled. */
  isExplored: boolean;
}

export interface DrawingContext {
  panel: PanelOptions;
  zone: Zone;
  palette: Palette;
  memory: Memory;
  /** What a chart's time axis should cover, if more than its own points. */
  span: Stretch | undefined;
  /** The time up to which rows have come, if more are coming. */
  filledTo: number | undefined;
  /** The table's time column. Only a chart that goes by it can be zoomed. */
  time: string | undefined;
}

export interface Drawing {
  body: TemplateResult;
  /** An element's `data-point` is a place in these. */
  points?: Point[];
  /** What it has left out. */
  notes?: (string | false)[];
}

/** It throws if the answer's columns do not suit. */
export type Draw = (answer: Answer, context: DrawingContext) => Drawing;

export const pointOf = (row: Row, keys: Column[]): Point => keys.map((key) => [key, row[key.name] ?? null]);

export function labelOf(point: Point, zone: Zone): string {
  return point.map(([column, value]) => formatValue(value, column, zone)).join(' · ');
}

/** Long paths often differ only at their ends, so one that does not fit loses its start. */
export const elidable = (text: string) =>
  /^(\/|\w+:\/\/)/.test(text) ? html`<span class="path"><bdi>${text}</bdi></span>` : text;

export function numberIn(row: Row, { name }: Column): number | null {
  const value = row[name] ?? null;
  return value === null || !Number.isFinite(Number(value)) ? null : Number(value);
}

export const sumOf = (values: (number | null)[]): number =>
  values.reduce<number>((sum, n) => sum + (n ?? 0), 0);

export function boundsOf(values: Iterable<number | null>): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [0, 1];
}

/** The least distance between neighbours of some rising numbers. */
export function leastGap(rising: number[]): number | undefined {
  const gaps = rising.slice(1).map((value, index) => value - (rising[index] as number));
  return gaps.length > 0 ? boundsOf(gaps)[0] : undefined;
}
