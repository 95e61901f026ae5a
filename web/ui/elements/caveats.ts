// What a panel must say beside its answer.

import type { Mark } from '../charts/chart.js';
import type { Answer } from '../data/answer.js';
import type { LiveTable } from '../data/live-table.js';
import type { PanelQuery } from '../data/panel-query.js';
import { isFixed, isSliding } from '../data/range.js';
import type { SourceState } from '../data/source-state.js';
import type { AlertChange, Workspace } from '../data/workspace.js';
import type { Filter } from '../document.js';
import { counted, type Zone } from '../format.js';

export function describeState({ name, since }: SourceState, zone: Zone): string {
  const moment = zone.moment(since);
  return {
    connecting: 'connecting',
    live: 'live',
    silent: `no rows since ${moment}`,
    offline: `out of reach since ${moment}`,
    failed: `failed at ${moment}`,
    ended: 'read to its end',
    stopped: `stopped at ${moment}`,
  }[name];
}

/** Only if what is shown may no longer be so. A feed that is merely silent is not cut off. */
export function staleness(
  workspace: Workspace,
  tables: LiveTable[],
): { text: string; isCutOff: boolean } | undefined {
  const { serverLostAt, client, zone } = workspace;
  const isServers = tables.length === 0 || tables.some(({ runner }) => runner === client);
  if (serverLostAt && isServers) return { text: `Stale since ${zone.moment(serverLostAt)}`, isCutOff: true };
  const stale = tables.map(({ state }) => state).filter(({ isStale }) => isStale);
  const state = stale.find(({ name }) => name !== 'silent') ?? stale[0];
  const isCutOff = state?.name !== 'silent';
  return state && { text: `${isCutOff ? 'Stale' : 'No rows'} since ${zone.moment(state.since)}`, isCutOff };
}

function coverage({ partialFrom }: Answer, query: PanelQuery | undefined, zone: Zone): string | false {
  if (partialFrom === undefined) return false;
  if (partialFrom === null) return 'Lacks older rows, which are no longer kept';
  const range = query?.range;
  const wanted = isFixed(range) ? range.from : isSliding(range) ? Date.now() - range.last : -Infinity;
  return partialFrom > wanted && `Covers only from ${zone.moment(partialFrom)}`;
}

/** Those that cast doubt on the answer. */
export function doubtsAbout(answer: Answer, query: PanelQuery | undefined, workspace: Workspace): string[] {
  const missed = query ? query.unfiltered : workspace.filters;
  const partly = query?.partlyFiltered ?? [];
  const listed = (filters: readonly Filter[]) => filters.map(({ label, where }) => label ?? where).join(', ');
  const doubts = [
    coverage(answer, query, workspace.zone),
    missed.length > 0 && `Not filtered by ${listed(missed)}`,
    partly.length > 0 && `Only partly filtered by ${listed(partly)}`,
    isFixed(workspace.range) && !query?.leader?.time && 'Not limited to the range',
    answer.late > 0 && `${counted(answer.late, 'late row')} left out`,
    answer.noTime > 0 && `${counted(answer.noTime, 'row')} with no time left out`,
    ...answer.warnings,
  ];
  return doubts.filter((doubt) => doubt !== false);
}

export function describeAlert({ alert, view, stream, window, group }: Omit<AlertChange, 'time'>): string {
  const keys = Object.entries(group).map(([name, value]) => `${name} ${value}`);
  return [`${alert} on ${view ?? `${stream}/${window}`}`, ...keys].join(', ');
}

export function marksFor({ alertHistory, zone }: Workspace, tables: LiveTable[]): Mark[] {
  const alerts = alertHistory
    .filter(({ type }) => type === 'raised')
    .map((change): Mark => ({ kind: 'alert', time: change.time, label: `Alert: ${describeAlert(change)}` }));
  const gaps = tables.flatMap(({ name, state }) =>
    state.gaps.map(({ from, to }): Mark => {
      const stretch = zone.stretch(from - (from % 1000), to - (to % 1000));
      return { kind: 'gap', time: from, label: `${name} was out of reach, ${stretch}` };
    }),
  );
  return [...alerts, ...gaps];
}
