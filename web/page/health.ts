// The strip of health, and the banner that says when what is shown has gone stale.

import { showBadValues } from './columns.js';
import { element, type Heading, setText, showFigures, showTable } from './dom.js';
import type { Feed } from './feed.js';
import type { ConnectionStatus, Scope, StreamStats, WindowStats } from './millrace/index.js';

const REFRESH_MS = 250;
const RATE_OVER_MS = 2000;

const SAMPLE_HEADINGS: Heading[] = ['Reason', 'Column', 'Text'].map((name) => ({ name, type: 'text' }));
const STATE_NAMES = {
  idle: 'connecting',
  connecting: 'connecting',
  online: 'online',
  offline: 'offline',
  error: 'failed',
  closed: 'ended',
};

export type LeftOut = Pick<WindowStats, 'late' | 'noTime' | 'overflow'>;

export function showStale(message: string): void {
  setText('stale', message);
  element('stale').hidden = message === '';
  document.body.classList.toggle('stale', message !== '');
}

/** Reasons to doubt the figures, such as a column that is mostly unreadable. */
export function showWarnings(warnings: readonly string[]): void {
  setText('warnings', warnings.map((text) => `${text[0]?.toUpperCase()}${text.slice(1)}.`).join('\n'));
  element('warnings').hidden = warnings.length === 0;
}

function size(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

/** Until the scope closes. `askLeftOut` gives the rows that the window now shown has left out. */
export async function showHealth(
  scope: Scope,
  feed: Feed,
  stream: string,
  askLeftOut: () => Promise<LeftOut | undefined>,
): Promise<void> {
  const statuses: ConnectionStatus[] = [];
  const ticks: { ms: number; rows: number }[] = [];
  let stats: StreamStats | undefined;
  let leftOut: LeftOut | undefined;
  let lostAt: Date | undefined;

  const show = () => {
    const lost = statuses.find(({ state }) => state !== 'online' && state !== 'closed');
    lostAt = lost && (lostAt ?? new Date());
    const outlook = lost?.state === 'error' ? `${lost.error?.message}` : 'trying again';
    showStale(
      lostAt ? `Stale since ${lostAt.toLocaleTimeString()}: the feed is out of reach; ${outlook}.` : '',
    );
    if (!stats) return;
    const now = { ms: performance.now(), rows: stats.rowsIn };
    while (ticks.length > 1 && now.ms - (ticks[0]?.ms ?? 0) > RATE_OVER_MS) ticks.shift();
    const [then = now] = ticks;
    ticks.push(now);
    const badValues = Object.values(stats.badValues).reduce((sum, count) => sum + count, 0);
    const states = Map.groupBy(statuses, ({ state }) => STATE_NAMES[state]);
    const connections = [...states].map(([name, { length }]) =>
      statuses.length > 1 ? `${length} ${name}` : name,
    );
    const { late = 0, noTime = 0, overflow = 0 } = leftOut ?? {};
    const rarer = Object.entries({
      'Rows with no time': noTime,
      'Rows from the future': stats.future,
      'Rows past the limit on groups': overflow,
      'Bytes dropped': stats.droppedBytes,
    }).filter(([, count]) => count > 0);
    showFigures('health', [
      ['Rows a second', Math.max(0, Math.round((1000 * (now.rows - then.rows)) / (now.ms - then.ms)) || 0)],
      ['Rows read', stats.rowsIn],
      ['Memory', size(stats.memoryBytes)],
      ['Backlog', size(stats.unparsedBytes)],
      ['Late rows', late, late > 0],
      ['Bad lines', stats.badLines, stats.badLines > 0],
      ['Bad values', badValues, badValues > 0],
      ...rarer.map(([name, count]): [string, number, boolean] => [name, count, true]),
      ['Connection', connections.join(', '), lost !== undefined],
    ]);
  };

  const take = async (latest: StreamStats) => {
    stats = latest;
    const faults = [
      ...latest.samples.map(({ reason, column, text }) => ({ Reason: reason, Column: column, Text: text })),
      ...latest.errors.map(({ message }) => ({ Reason: message, Column: null, Text: null })),
    ];
    element('faults').hidden = faults.length === 0;
    // Redrawing would lose a selection of a sample's text.
    if (element('faults').dataset.shown !== JSON.stringify(faults))
      showTable('samples', SAMPLE_HEADINGS, faults.toReversed());
    element('faults').dataset.shown = JSON.stringify(faults);
    showBadValues(latest);
    showWarnings(latest.warnings ?? []);
    leftOut = await askLeftOut();
  };

  scope.defer(() => showStale(''));
  feed.links.forEach((link, index) =>
    scope.defer(
      link.subscribe((status) => {
        statuses[index] = status;
        if (!scope.signal.aborted) show();
      }),
    ),
  );
  const ticking = () => scope.from([0]).merge(scope.timerStream(REFRESH_MS));
  const readings =
    'client' in feed
      ? feed.client.status().map((all) => all[stream])
      : ticking().map(() => feed.stream.statsAsync());
  await Promise.all([
    scope.every(readings, (latest) => latest && take(latest)),
    scope.every(ticking(), show),
  ]);
}
