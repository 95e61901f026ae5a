// Where a panel's rows come from, as things now stand.

import type { Scope } from 'millrace';
import type { PanelOptions } from '../document.js';
import { followNamedView, followQuery, followWindow, type Reader } from './answers.js';
import type { LiveTable } from './live-table.js';
import { findTable, PanelQuery, Waiting } from './panel-query.js';
import type { Workspace } from './workspace.js';

export interface PanelSource {
  /** Another with the same would give the same answers. */
  key: string;
  tables: LiveTable[];
  /** Only for SQL. */
  query?: PanelQuery;
  follow(scope: Scope, reader: Reader): Promise<void>;
}

function open(workspace: Workspace, { kind, sql, view, window }: PanelOptions): PanelSource {
  if (sql) {
    const query = new PanelQuery(workspace, kind, sql);
    return {
      key: query.key,
      tables: query.tables,
      query,
      follow: (scope, reader) => followQuery(scope, query, reader),
    };
  }
  if (view) {
    const { client } = workspace;
    if (!client) throw new Waiting('Waiting for the server');
    return {
      key: view,
      tables: [],
      follow: (scope, reader) => followNamedView(scope, client.view(view), reader),
    };
  }
  if (!window) throw new Error('A panel needs sql, a view or a window.');
  const table = findTable(workspace, window.stream);
  if (!table) throw new Error(`There is no stream ${window.stream}.`);
  const zone = workspace.timeZone();
  return {
    key: JSON.stringify([window, table.id, zone]),
    tables: [table],
    follow: (scope, reader) => followWindow(scope, table, window, zone, reader),
  };
}

/** What keeps it from being asked is thrown by `follow`. */
export function sourceOf(workspace: Workspace, panel: PanelOptions): PanelSource {
  try {
    const source = open(workspace, panel);
    return { ...source, key: JSON.stringify([source.key, panel.kind, panel.sort, panel.value]) };
  } catch (error) {
    return { key: String(error), tables: [], follow: () => Promise.reject(error) };
  }
}
