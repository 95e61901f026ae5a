// A panel's result, and the part that each of its columns plays.

import type { ColumnInfo, Row, Table } from 'millrace';
import type { PanelKind } from '../document.js';
import type { Formatted } from '../format.js';
import type { OutlinedColumn } from '../sql/outline.js';
import type { PanelQuery } from './panel-query.js';
import { isNumeric } from './sample.js';

export interface Column extends Formatted {
  name: string;
  /** As the query's own FROM would take it. */
  text?: string;
  /** As a table would, if a filter can be made of it. */
  origin?: string;
  /** The tables' columns that it is worked out from. */
  sources?: string[];
}

export interface Answer {
  /** If it cannot be drawn as its panel asks. */
  kind?: PanelKind;
  columns: Column[];
  rows: Row[];
  /** Of the whole result, of which `rows` may be only the first. */
  total: number;
  /** The length of a point in time, if that is known. */
  step?: number;
  /** What a window covers. */
  span?: { from: number; to: number };
  /** Only if it lacks earlier rows: where it begins, or null if that is not known. */
  partialFrom?: number | null;
  late: number;
  noTime: number;
  warnings: string[];
  /** Its columns may yet change, so it is too soon to say that they do not suit. */
  awaitsFields?: boolean;
  isApproximate: boolean;
  /** Its query has said in which order its rows come. */
  isOrdered: boolean;
  /** All of it, for an export. */
  whole(): Promise<Table>;
}

/** With no more to go by than their types and order. */
export function plainColumns(columns: readonly ColumnInfo[]): Column[] {
  const isFigure = (type: string, index: number) => isNumeric(type) && (index > 0 || columns.length === 1);
  return columns.map(({ name, type }, index) => ({ name, type, isFigure: isFigure(type, index) }));
}

export function describeColumns(
  columns: readonly ColumnInfo[],
  { outline, tables, leader }: PanelQuery,
): Column[] {
  const find = (name: string) => tables.find((table) => table.column(name))?.column(name);
  const itemOf = ({ name }: ColumnInfo, index: number): OutlinedColumn | undefined => {
    if (!outline.hasStar) return outline.columns[index];
    const sql = `"${name.replaceAll('"', '""')}"`;
    const asStar = {
      name,
      text: sql,
      isAggregate: false,
      isAdditive: false,
      origin: { sql, columns: [name] },
    };
    return outline.columns.find((item) => item.name === name) ?? asStar;
  };
  return columns.map((column, index): Column => {
    const item = itemOf(column, index);
    const sources = item?.origin?.columns ?? [];
    const isOfRow = sources.length > 0 && sources.every(find);
    // A filter would take it for the leading table's column of that name.
    const isMistakable = item?.origin?.namesJoinedTable && sources.some((name) => leader?.column(name));
    const isColumnItself =
      sources.length === 1 && !/[\s(+*/-]/.test(item?.origin?.sql.replace(/"[^"]*"/, '') ?? '');
    return {
      ...column,
      text: item?.isAggregate ? undefined : item?.text,
      origin:
        isOfRow && !isMistakable && !item?.origin?.sql.includes('$step') ? item?.origin?.sql : undefined,
      sources: isOfRow ? sources : undefined,
      isAdditive: item?.isAdditive,
      isFigure:
        isNumeric(column.type) && !isOfRow && (index > 0 || columns.length === 1 || item?.isAggregate),
      isEpoch: column.type === 'number' && isColumnItself && find(sources[0] as string)?.type === 'date',
    };
  });
}

export interface Roles {
  /** What goes along the bottom of a chart. */
  x: Column | undefined;
  keys: Column[];
  figures: Column[];
}

/** Where nothing was worked out, as in a list of readings, the numbers after the first column are the figures. */
export function rolesOf(columns: Column[], hasAxis: boolean, chosen?: string): Roles {
  const worked = columns.filter(({ isFigure }) => isFigure);
  const all =
    worked.length > 0 ? worked : columns.slice(1).filter(({ type, isEpoch }) => isNumeric(type) && !isEpoch);
  const others = columns.filter((column) => !all.includes(column));
  const x = hasAxis
    ? (others.find(({ type, isEpoch }) => type === 'date' || isEpoch) ?? others[0])
    : undefined;
  const picked = all.filter(({ name }) => name === chosen);
  return { x, keys: others.filter((column) => column !== x), figures: picked.length > 0 ? picked : all };
}
