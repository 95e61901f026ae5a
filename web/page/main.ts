import { Chart } from './chart.js';
import { element, showFigures, showTable } from './dom.js';
import { type Format, SplitEngine } from './millrace/index.js';

const REFRESH_MS = 250;
const LAST_MS = 30_000;
const EVERY_MS = 250;

async function run(): Promise<void> {
  const engine = new SplitEngine({ workers: Math.min(4, Math.max(2, navigator.hardwareConcurrency)) });
  const format = (new URLSearchParams(location.search).get('format') ?? 'ndjson') as Format;
  const orders = await engine.streamAsync({
    format,
    columns: { ts: 'date', cust: 'number', price: 'number', region: 'category' },
    timeColumn: 'ts',
    keepRows: 1_000_000,
  });
  const byRegion = await orders.windowAsync({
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
  });

  // Each worker reads its own socket, so no row passes through this thread.
  const url = new URL(`feed?format=${format}`, location.href.replace(/^http/, 'ws'));
  const connections = await Promise.all(
    engine.workers.map((_, worker) => orders.connect(worker, { url, reconnect: true })),
  );

  const chart = new Chart(element('chart'), LAST_MS);
  while (true) {
    const [groups, series, stats] = await Promise.all([
      byRegion.readAsync({ sort: '-revenue' }),
      byRegion.readAsync({ series: true, fill: true, complete: true }),
      orders.statsAsync(),
    ]);
    showTable(element('groups'), groups);
    chart.show(series, 'region', 'a second');
    showFigures(element('health'), {
      'Rows read': stats.rowsIn,
      'Rows kept': stats.rows,
      Memory: `${(stats.memoryBytes / 2 ** 20).toFixed(1)} MiB`,
      Backlog: `${Math.round(stats.unparsedBytes / 1024)} KiB`,
      'Bad lines': stats.badLines,
      Sockets: `${connections.filter(({ state }) => state === 'online').length} of ${connections.length} online`,
    });
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  }
}

run().catch((error: Error) =>
  Object.assign(element('problem'), { textContent: error.message, hidden: false }),
);
