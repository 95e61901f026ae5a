// The jobs of bench/dashboard.mjs.

const FRAMES_MS = 10_000;
const KEPT_ROWS = 1_000_000;
const CLICKS = 9;
const SLICE = 'time_bucket($step, ts) AS ts';

/** Each is its kind, its columns and any clauses. */
const PANELS = [
  ['bars', 'region, count(*) AS n', 'GROUP BY ALL'],
  ['number', `${SLICE}, count(*)`, 'GROUP BY ALL'],
  ['number', `${SLICE}, sum(price)`, 'GROUP BY ALL'],
  ['number', 'approx_count_distinct(cust)', ''],
  ['area', `${SLICE}, region, count(*)`, 'GROUP BY ALL'],
  ['line', `${SLICE}, p50(price), p99(price)`, 'GROUP BY ALL'],
  [
    'candles',
    `${SLICE}, first(price ORDER BY ts), max(price), min(price), last(price ORDER BY ts)`,
    'GROUP BY ALL',
  ],
  ['heatmap', `${SLICE}, region, sum(price)`, 'GROUP BY ALL'],
  ['histogram', 'floor(price / 10) * 10, count(*)', 'GROUP BY 1'],
  ['bars', 'cust, sum(price)', 'GROUP BY ALL'],
  ['table', 'region, count(*), avg(price), max(price)', 'GROUP BY ALL'],
  ['rows', '*', 'ORDER BY ts DESC LIMIT 100'],
];

const sqlOf = ([, columns, clauses], where = '') => `SELECT ${columns} FROM orders ${where} ${clauses}`;
const frame = () => new Promise(requestAnimationFrame);
const rank = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];

async function worstFrames() {
  const lengths = [];
  for (let start = await frame(), last = start; last - start < FRAMES_MS; ) {
    const now = await frame();
    lengths.push(now - last);
    last = now;
  }
  return rank(lengths, 0.99);
}

/** With all twelve on screen. */
async function open(url) {
  await import('/dist/ui/index.js');
  const panels = PANELS.map((panel) => ({ kind: panel[0], sql: sqlOf(panel), w: 3, h: 5 }));
  const element = document.createElement('millrace-dashboard');
  element.document = { version: 1, range: 'all', feeds: { orders: { src: url } }, panels };
  document.body.replaceChildren(element);
  const roots = () =>
    [...(element.shadowRoot?.querySelectorAll('millrace-panel') ?? [])].map(({ shadowRoot }) => shadowRoot);
  const settled = async () => {
    const isSettled = (root) => root.querySelector('[aria-busy=false]');
    do await frame();
    while (roots().length < PANELS.length || !roots().every(isSettled));
    const fault = roots().find((root) => root.querySelector('.problem'));
    if (fault) throw new Error(fault.textContent);
  };
  while (!element.workspace?.table('orders')?.extent) await frame();
  await settled();
  const { runner: engine, stream } = element.workspace.table('orders');
  return { engine, stream, roots, settled, close: () => element.remove() };
}

export async function dashboardFrames(url) {
  const idle = await worstFrames();
  const { stream, close } = await open(url);
  const before = await stream.statsAsync();
  const busy = await worstFrames();
  const rows = (await stream.statsAsync()).rowsIn - before.rowsIn;
  await close();
  return { idle, busy, rows, ms: FRAMES_MS };
}

export async function dashboardClick(url) {
  const { engine, stream, roots, settled, close } = await open(url);
  while ((await stream.statsAsync()).rows < KEPT_ROWS) await frame();
  const bar = () => roots()[0].querySelector('.bar');
  const [clicks, queries] = [[], []];
  for (let round = 0; round < CLICKS; round++) {
    await settled();
    const where = `WHERE region = '${bar().title}'`;
    let start = performance.now();
    bar().click();
    await settled();
    clicks.push(performance.now() - start);

    const [{ n }] = (await engine.sqlAsync(sqlOf(PANELS[0], where))).toRows();
    if (roots()[1].querySelector('.number').textContent.replace(/\D/g, '') !== String(n))
      throw new Error('the answers differ');
    start = performance.now();
    for (const panel of PANELS)
      (await engine.sqlAsync(sqlOf(panel, where), { params: { step: '1 second' } })).toRows();
    queries.push((performance.now() - start) / PANELS.length);
    bar().click();
  }
  await close();
  return { click: rank(clicks, 0.5), query: rank(queries, 0.5) };
}
