// What the core says of a query's text. See core/planner/dashboard.

import { type Core, sharedCore } from 'millrace/internal';

export interface OutlinedColumn {
  name: string;
  /** As it is written, without its alias. */
  text: string;
  isAggregate: boolean;
  /** Its value for several groups is the sum of theirs. */
  isAdditive: boolean;
  /** The same in terms of a table's row, if it is worked out from one. */
  origin?: { sql: string; columns: string[]; namesJoinedTable?: boolean } | null;
}

export interface Outline {
  tables: string[];
  /** Those that come first in a FROM, and so are not only joined to. */
  leadingTables: string[];
  hasOuterJoin: boolean;
  isApproximate: boolean;
  isOrdered: boolean;
  isLimited: boolean;
  /** Of the outermost SELECT, as the three clauses are. A UNION has none. */
  columns: OutlinedColumn[];
  hasStar: boolean;
  with?: string;
  from?: string;
  where?: string;
}

export interface Narrowing {
  /** A query that stands for the table. */
  rows?: string;
  /** These two go outside any window of time, so `recent` still ends at the table's newest row. */
  where?: string;
  leadingWhere?: string;
  /** This goes inside, so `recent` ends with it. Like the last, it is only for where the table leads. */
  period?: string;
}

let core: Core;

/** The functions below need this to have resolved. */
export async function loadSql(): Promise<void> {
  core = await sharedCore();
}

const outlines = new Map<string, Outline>();

/** Remembered, since every panel asks about its query and each filter whenever anything changes. */
export function outlineOf(sql: string): Outline {
  if (outlines.size > 500) outlines.clear();
  const outline = outlines.get(sql) ?? (core.module.outlineSql(sql) as Outline);
  outlines.set(sql, outline);
  return outline;
}

export const narrowed = (sql: string, tables: Record<string, Narrowing>) =>
  core.module.narrowSql(sql, JSON.stringify(tables)) as string;

export const sqlFunctions = () => core.module.listSqlFunctions() as { name: string; arguments: string }[];

/** The columns that a condition names. It throws if that is no condition on one row. */
export function columnsOf(condition: string): string[] {
  const { columns } = outlineOf(`SELECT (${condition}\n) FROM t`);
  const origin = columns.length === 1 && columns[0]?.origin;
  if (!origin) throw new Error('A filter is a condition on one row, such as status >= 500.');
  return origin.columns;
}
