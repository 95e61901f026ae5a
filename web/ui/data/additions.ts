// What becomes of a dashboard when it is given another feed.

import type { DashboardDocument, FeedOptions, PanelOptions } from '../document.js';
import { sqlName } from '../sql/text.js';
import type { LiveTable } from './live-table.js';
import { isNumeric } from './sample.js';

/** All that can be undone. Files are by their feeds' names. */
export interface State {
  document: DashboardDocument;
  files: Record<string, File | undefined>;
}

export interface Join {
  table: LiveTable;
  on: string;
  /** The file's other columns. */
  columns: { name: string; type: string }[];
}

/** The tables that a file with these columns has a column in common with. */
export function findJoins(tables: LiveTable[], columns: Join['columns']): Join[] {
  return tables.flatMap((table) =>
    columns
      .filter(({ name, type }) => type !== 'date' && table.column(name))
      .map(({ name }) => ({ table, on: name, columns: columns.filter((column) => column.name !== name) })),
  );
}

/** Rows that match nothing are kept, as a group of their own. */
export function joinPanel(name: string, { table, on, columns }: Join): PanelOptions {
  const label = (columns.find(({ type }) => !isNumeric(type) && type !== 'date') ?? columns[0])?.name ?? on;
  const shown = `${table.column(label) ? `${sqlName(name)}.` : ''}${sqlName(label)}`;
  const sql = `SELECT ${shown}, count(*) AS rows\nFROM ${sqlName(table.name)} LEFT JOIN ${sqlName(name)} USING (${sqlName(on)})\nGROUP BY ALL`;
  return { kind: 'bars', title: `${table.name} by ${label}`, sql, x: 0, y: 0, w: 12, h: 4 };
}

export function withFeed({ document, files }: State, name: string, feed: FeedOptions, file?: File): State {
  return {
    document: { ...document, feeds: { ...document.feeds, [name]: feed } },
    files: { ...files, [name]: file },
  };
}

export function withoutFeed({ document, files }: State, name: string): State {
  const { [name]: _, ...feeds } = document.feeds ?? {};
  return { document: { ...document, feeds }, files: { ...files, [name]: undefined } };
}

/** Nothing that was asked of the old feeds is asked of the new one. */
export function afresh({ document: { server, timeZone } }: State): State {
  return { document: { version: 1, server, timeZone }, files: {} };
}
