// From the simple boxes to SQL.

import type { Boxes, PanelKind } from '../document.js';
import { enclosed, splitList, splitNamed, sqlName } from './text.js';

const NEWEST_ROWS = 100;

export interface BoxContext {
  /** The table's time column, if it has one. */
  time: string | undefined;
  /** For a histogram. */
  binWidth?: number;
}

function items(text: string): string[] {
  return splitList(text).map((item) => {
    const { name, expression } = splitNamed(item);
    return name ? `${expression} AS ${sqlName(name)}` : item;
  });
}

export function newestRows(time: string | undefined): string {
  return `ORDER BY ${time ? sqlName(time) : 'row_number() OVER ()'} DESC LIMIT ${NEWEST_ROWS}`;
}

function candleFigures(price: string, time: string): string[] {
  return [
    `first(${price} ORDER BY ${time}) AS open`,
    `max(${price}) AS high`,
    `min(${price}) AS low`,
    `last(${price} ORDER BY ${time}) AS close`,
  ];
}

function bins(box: string, width: number): string {
  const { name, expression } = splitNamed(box.trim());
  const label = name ?? (/^\w+$/.test(expression) ? expression : expression.replace(/^"([^"]*)"$/, '$1'));
  const quotient = `${enclosed(expression)} / ${width}`;
  // 0.3 / 0.1 is a little less than 3.
  return `floor(${Number.isInteger(width) ? quotient : `round(${quotient}, 9)`}) * ${width} AS ${sqlName(label)}`;
}

/** Throws if the boxes cannot make a panel of that kind. */
export function writeSql(kind: PanelKind, boxes: Boxes, { time, binWidth = 1 }: BoxContext): string {
  const source = [`FROM ${sqlName(boxes.table)}`, boxes.filter.trim() && `WHERE ${boxes.filter.trim()}`];
  const lines = (columns: string[], last: string) =>
    [`SELECT ${columns.join(', ')}`, ...source, last].filter(Boolean).join('\n');
  const keys = items(boxes.by);
  if (kind === 'rows') return lines(keys.length > 0 ? keys : ['*'], newestRows(time));

  const figures = boxes.agg.trim() ? items(boxes.agg) : ['count(*) AS rows'];
  if (kind === 'histogram') {
    if (keys.length !== 1) throw new Error('Give one number to count by.');
    return lines([bins(boxes.by, binWidth), ...figures], 'GROUP BY 1');
  }
  if (kind === 'bars' || kind === 'table' || (kind === 'number' && !time))
    return lines([...keys, ...figures], keys.length > 0 ? 'GROUP BY ALL' : '');

  if (!time) throw new Error(`This kind needs a time, and ${boxes.table} has no date column.`);
  if (kind === 'candles' && !boxes.agg.trim()) throw new Error('Give the column of the price.');
  const bucket = `time_bucket($step, ${sqlName(time)}) AS ${sqlName(time)}`;
  const shown = kind === 'candles' ? candleFigures(boxes.agg.trim(), sqlName(time)) : figures;
  return lines([bucket, ...keys, ...shown], 'GROUP BY ALL');
}

/** A round width that gives about thirty bins from `low` to `high`. */
export function binWidthFor(low: number, high: number, isWhole: boolean): number {
  const rough = (high - low) / 30;
  if (!(rough > 0)) return 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const width = Number((([1, 2, 5].find((n) => n * power >= rough) ?? 10) * power).toPrecision(1));
  return isWhole ? Math.max(1, width) : width;
}
