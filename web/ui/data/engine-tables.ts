import type { Scope, SplitEngine } from 'millrace';
import { ticks } from '../flows.js';
import { LiveTable } from './live-table.js';
import type { Workspace } from './workspace.js';

const POLL_MS = 500;

/** Makes a table of each named stream of an engine that is the page's own, until the scope closes. */
export function followEngine(scope: Scope, workspace: Workspace, engine: SplitEngine): Promise<unknown> {
  const known = new Map<LiveTable, Scope>();
  return scope.every(ticks(scope, POLL_MS), async () => {
    const { streams } = engine;
    for (const [table, own] of known) {
      if (streams.get(table.name) !== table.stream && known.delete(table)) await own.close();
    }
    for (const [name, stream] of streams) {
      if (workspace.table(name) || workspace.unavailableFeeds.has(name)) continue;
      const [table, own] = [new LiveTable(name, engine, stream, workspace), scope.scope()];
      known.set(table, own);
      workspace.addTable(own, table);
    }
    // A stream may be closed meanwhile, which the next round sees.
    await Promise.allSettled(
      [...known.keys()].map(async (table) => table.update(await table.stream.statsAsync(), [])),
    );
    workspace.changed();
  });
}
