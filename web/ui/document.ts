// A dashboard as it is kept: in a link, a file or a server's configuration. docs/reference/dashboard.md describes it.

import type { ColumnSet, Format, WindowOptions } from 'millrace';

export const PANEL_KINDS = [
  'line',
  'area',
  'bars',
  'candles',
  'histogram',
  'heatmap',
  'number',
  'table',
  'rows',
] as const;
export type PanelKind = (typeof PANEL_KINDS)[number];

export interface FeedOptions {
  /** A WebSocket or HTTP address. */
  src?: string;
  /** The name of a file, which whoever opens the document is asked for. */
  file?: string;
  send?: string;
  /** Parts of `src` or `send` were left out when it was shared, so it waits to be completed. */
  withheld?: boolean;
  format?: Format;
  pattern?: string;
  /** By default any array of records in its messages. `''` keeps each message whole. */
  rows?: string;
  columns?: ColumnSet;
  key?: string[];
  deleteWhen?: string;
  /** The column that ranges go by. By default the first date. */
  time?: string;
  /** Rows that have the same value here count once. */
  dedup?: string;
  /** A filter on its columns reaches the other tables that have this one. */
  joinOn?: string;
}

/** What the simple boxes hold. */
export interface Boxes {
  table: string;
  filter: string;
  by: string;
  agg: string;
}

/** With a `name` it is a server's, and otherwise it is made in the tab. */
export interface WindowSource extends Partial<WindowOptions> {
  stream: string;
  where?: string;
}

export interface PanelOptions {
  kind: PanelKind;
  title?: string;
  /** One of these three gives its rows. */
  sql?: string;
  view?: string;
  window?: WindowSource;
  /** The column to draw, if not the first figure. */
  value?: string;
  sort?: string;
  /** Those that wrote `sql`. */
  boxes?: Boxes;
  /** On a grid of twelve columns. */
  x?: number;
  y?: number;
  w?: number;
  h?: number;
}

export interface Filter {
  label?: string;
  /** A condition in SQL, for each table that has the columns that it names. */
  where: string;
}

/** In milliseconds. `to` is not included. */
export type Range = 'all' | { last: number } | { from: number; to: number };

export interface Focus {
  filters?: Filter[];
  range?: Range;
  timeZone?: string;
}

export interface DashboardDocument extends Focus {
  version: 1;
  title?: string;
  server?: string;
  feeds?: Record<string, FeedOptions>;
  /** Without these, they are made from the tables' columns. */
  panels?: PanelOptions[];
}
