import { Chart } from './chart.js';
import { element, showFigures, showTable } from './dom.js';
import {
  type Connection,
  createHost,
  type Format,
  MillraceError,
  type Scope,
  SplitEngine,
  type Stream,
  type View,
} from './millrace/index.js';

const REFRESH_MS = 250;
const TYPING_MS = 150;
const LAST_MS = 30_000;
const EVERY_MS = 250;

const filterBox = element('filter') as HTMLInputElement;
const powerButton = element('power');
const chart = new Chart(element('chart'), LAST_MS);

function report(place: string, error?: Error): void {
  Object.assign(element(place), { textContent: error?.message ?? '', hidden: !error });
}

const fail = (error: Error) => report('problem', error);

/** Draws a window of these rows until the scope closes. */
async function draw(scope: Scope, rows: View): Promise<void> {
  const byRegion = await scope.acquire(
    () =>
      rows.windowAsync({
        by: 'region',
        every: EVERY_MS,
        last: LAST_MS,
        idle: '2s',
        agg: {
          orders: 'count()',
          'a second': 'round(rate())',
          revenue: 'round(sum(price))',
          'mean price': 'mean(price)',
          'p99 price': 'p99(price)',
          customers: 'approxDistinct(cust)',
        },
      }),
    (opened) => opened.close(),
  );
  const interval = REFRESH_MS;
  scope
    .every(byRegion.watch({ interval, sort: '-revenue' }), (groups) => showTable(element('groups'), groups))
    .catch(fail);
  scope
    .every(byRegion.watch({ interval, series: true, fill: true, complete: true }), (series) =>
      chart.show(series, 'region', 'a second'),
    )
    .catch(fail);
}

/** A filter with a fault in it leaves the last good one on show. */
function followFilter(scope: Scope, orders: Stream): Promise<void> {
  let drawing: Scope | undefined;
  const typed = scope.uiStream('filter', 'input', { project: () => filterBox.value }).debounce(TYPING_MS);
  return scope.every(scope.from([filterBox.value]).merge(typed).latest(), async (text) => {
    try {
      const rows = text.trim() === '' ? orders : orders.filter(text);
      report('filter-problem');
      await drawing?.close();
      drawing = scope.scope();
      await draw(drawing, rows);
    } catch (error) {
      if (!(error instanceof MillraceError && error.code === 'BAD_EXPRESSION')) throw error;
      report('filter-problem', error);
    }
  });
}

async function showHealth(orders: Stream, connections: Connection[]): Promise<void> {
  const stats = await orders.statsAsync();
  showFigures(element('health'), {
    'Rows read': stats.rowsIn,
    'Rows kept': stats.rows,
    Memory: `${(stats.memoryBytes / 2 ** 20).toFixed(1)} MiB`,
    Backlog: `${Math.round(stats.unparsedBytes / 1024)} KiB`,
    'Bad lines': stats.badLines,
    Sockets: `${connections.filter(({ state }) => state === 'online').length} of ${connections.length} online`,
  });
}

/** All that this starts, from the workers to the listeners, ends with the scope. */
async function run(scope: Scope): Promise<void> {
  const format = (new URLSearchParams(location.search).get('format') ?? 'ndjson') as Format;
  const engine = new SplitEngine({
    host: scope,
    workers: Math.min(4, Math.max(2, navigator.hardwareConcurrency)),
  });
  const orders = await engine.streamAsync({
    format,
    columns: { ts: 'date', cust: 'number', price: 'number', region: 'category' },
    timeColumn: 'ts',
    keepRows: 1_000_000,
  });

  // Each worker reads its own socket, so no row passes through this thread.
  const url = new URL(`feed?format=${format}`, location.href.replace(/^http/, 'ws'));
  const connections = await Promise.all(
    engine.workers.map((_, worker) => orders.connect(worker, { url, reconnect: true })),
  );
  await Promise.all([
    followFilter(scope, orders),
    scope.every(scope.timerStream(REFRESH_MS), () => showHealth(orders, connections)),
  ]);
}

async function main(): Promise<void> {
  const host = await createHost({ uiTargets: { filter: filterBox, power: powerButton }, grants: ['net'] });
  let running: Scope | undefined;
  const clicks = host.uiStream('power', 'click', { overflow: 'dropNewest' });
  await host.every(host.from(['load']).merge(clicks), async () => {
    const stopping = running;
    const starting = stopping ? undefined : host.scope();
    running = starting;
    await stopping?.close();
    powerButton.textContent = starting ? 'Stop' : 'Start';
    report('problem');
    if (starting) run(starting).catch((error) => starting.signal.aborted || fail(error));
  });
}

main().catch(fail);
