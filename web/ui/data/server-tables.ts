import type { AlertEvent, Scope, ServerClient, ServerStreamStats } from 'millrace';
import { ignore, retryWhileUnreachable } from '../flows.js';
import { LiveTable } from './live-table.js';
import type { Workspace } from './workspace.js';

const TICK_MS = 500;
const KEPT_ALERTS = 200;

/** Gives the workspace a server's streams, state and alerts, until the scope closes. */
export function followServer(scope: Scope, workspace: Workspace, client: ServerClient): Promise<unknown> {
  workspace.client = client;
  scope.defer(() => {
    Object.assign(workspace, {
      client: undefined,
      serverLostAt: undefined,
      raisedAlerts: [],
      alertHistory: [],
    });
    workspace.changed();
  });
  return Promise.all([followStreams(scope, workspace, client), followAlerts(scope, workspace, client)]);
}

function followStreams(scope: Scope, workspace: Workspace, client: ServerClient): Promise<unknown> {
  const known = new Map<string, { table: LiveTable; own: Scope }>();
  let latest: Record<string, ServerStreamStats> = {};
  let failure: { message: string } | null = null;

  const take = async (name: string, stats: ServerStreamStats) => {
    const stream = client.stream(name);
    const entry = known.get(name) ?? {
      table: new LiveTable(name, client, stream, workspace),
      own: scope.scope(),
    };
    entry.table.isSocket = stats.sources.some(({ source }) => /^(wss?|tcp):/.test(source ?? ''));
    const links = failure ? [{ state: client.state, error: failure }] : stats.sources;
    // A server that has gone answers nothing, so its state must not wait for a sample.
    const updated = entry.table.update(stats, links).catch(ignore);
    if (!known.has(name)) workspace.addTable(entry.own, entry.table);
    known.set(name, entry);
    await updated;
    workspace.changed();
  };
  const takeAll = () => {
    for (const [name, { own }] of known) if (!latest[name] && known.delete(name)) void own.close();
    for (const [name, stats] of Object.entries(latest)) take(name, stats).catch(ignore);
    workspace.changed();
  };

  scope.defer(
    client.subscribe(({ state, error }) => {
      failure = state === 'online' ? null : (error ?? failure ?? { message: 'the server is out of reach' });
      workspace.serverLostAt = failure ? (workspace.serverLostAt ?? Date.now()) : undefined;
      takeAll();
    }),
  );
  return Promise.all([
    scope.every(client.status(), (all) => {
      const isFirst = known.size === 0;
      latest = all;
      if (isFirst) takeAll();
    }),
    scope.every(scope.timerStream(TICK_MS), takeAll),
  ]);
}

function followAlerts(scope: Scope, workspace: Workspace, client: ServerClient): Promise<unknown> {
  const followHistory = async (): Promise<unknown> => {
    workspace.alertHistory = [];
    const events = client.topic<AlertEvent>('alerts').events({ last: KEPT_ALERTS });
    return scope
      .every(events, ({ time, data }) => {
        workspace.alertHistory = [...workspace.alertHistory.slice(1 - KEPT_ALERTS), { ...data, time }];
        workspace.changed();
      })
      .catch((error) => {
        if (error.code === 'CURSOR_GAP') return followHistory();
        // A cluster has no topics.
        if (error.code !== 'UNSUPPORTED') throw error;
      });
  };
  return Promise.all([
    followHistory(),
    retryWhileUnreachable(scope, (own) =>
      own.every(client.alerts(), (raised) => {
        workspace.raisedAlerts = raised;
        workspace.changed();
      }),
    ),
  ]);
}
