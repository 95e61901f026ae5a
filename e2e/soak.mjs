// npm run soak: the server with its views and joins, and two dashboards, under lost connections,
// crashes and labels that never repeat. One dashboard asks the server, and the other reads the rows itself.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { faultyProxy } from '../tests/support/proxy.mjs';
import { ORDERS, order, Server } from '../tests/support/server.mjs';
import { eventually } from '../tests/support/waiting.mjs';
import { openPage } from './browser.mjs';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 20);
const ROUND_MS = 15_000;
const ROUNDS_PER_CRASH = 4;
const POST_ROWS = 2000;
const POST_MS = 100;
const PATIENCE = { timeout: 120_000 };

/** The most that memory may be in the last quarter, as a share of its most in the second. */
const LEVEL = 1.25;

const WINDOWS = {
  live: { by: 'region', every: 5000, last: 50_000, timeColumn: 'ts', agg: { n: 'count()' } },
  total: { agg: { n: 'count()', sum: 'sum(ts)' } },
};

const VIEWS = {
  byTier: 'SELECT tier, count(*) AS n, sum(ts) AS sum FROM orders JOIN tiers USING (price) GROUP BY tier',
  pairs: `SELECT count(*) AS n FROM orders a JOIN orders b
          ON a.region = b.region AND b.ts BETWEEN a.ts - 1000 AND a.ts`,
  newest:
    'SELECT region, count(*) AS n FROM recent(orders, ts, 50000, 5000) GROUP BY region ORDER BY region LIMIT 5',
};

const pill = (page) => page.locator('.pill').first();
const shown = (page, pattern) => pill(page).filter({ hasText: pattern }).waitFor(PATIENCE);
const statsOf = (page, name) =>
  page.locator('millrace-dashboard').evaluate(({ workspace }, table) => workspace.table(table).stats, name);

const panelsOf = (window, table = window.stream) => [
  {
    kind: 'bars',
    sql: `SELECT price, n / top AS share FROM (SELECT price, count(*) AS n FROM ${table} GROUP BY price)
          JOIN (SELECT price, max(ts) AS top FROM ${table} GROUP BY price) USING (price)`,
    w: 12,
    h: 2,
  },
  { kind: 'table', window, w: 6 },
  { kind: 'number', sql: `SELECT count(*) FROM ${table}`, w: 3 },
  { kind: 'rows', sql: `SELECT * FROM ${table} ORDER BY ts DESC LIMIT 100`, w: 3 },
];

async function heapMiB(page) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('HeapProfiler.collectGarbage');
  const { usedSize } = await devtools.send('Runtime.getHeapUsage');
  await devtools.detach();
  return usedSize / 2 ** 20;
}

test(`${MINUTES} minutes: memory stays level, and every row is accounted for`, async (t) => {
  const orders = { ...ORDERS, timeColumn: 'ts', lateness: '1s', keepRows: 200_000, windows: WINDOWS };
  const tiers = { format: 'csv', columns: { price: 'number', tier: 'text' }, key: 'price', durable: true };
  const server = await new Server(t, { streams: { orders, tiers }, views: VIEWS }).start();
  await server.post('tiers', '1,cheap\n');
  const view = async (name) => (await server.request(`/views/${name}`)).body;
  const proxy = await faultyProxy(t, server.port);
  const open = (document) =>
    openPage(
      t,
      `${proxy.url}/#${new URLSearchParams({ dashboard: JSON.stringify({ version: 1, ...document }) })}`,
      { locale: 'en' },
    );
  const wall = await open({
    panels: [{ kind: 'table', view: 'byTier', w: 12, h: 2 }, ...panelsOf({ stream: 'orders', name: 'live' })],
  });
  const own = await open({
    feeds: { own: { src: 'ws:/streams/orders/rows', format: 'vectro' } },
    panels: panelsOf({ stream: 'own', by: 'region', agg: { n: 'count()' }, last: '2s' }),
  });
  const untilOnline = () => Promise.all([wall, own].map((page) => shown(page, /live|no rows since/)));

  let sent = 0;
  const samples = [];
  for (const end = Date.now() + MINUTES * 60_000; Date.now() < end; ) {
    // The rows route has no replay, so rows are sent only while the page is there to read them.
    await untilOnline();
    for (const roundEnd = Date.now() + ROUND_MS; Date.now() < roundEnd; sent += POST_ROWS) {
      const lines = Array.from({ length: POST_ROWS }, (_, i) => order(`label-${sent + i}`, 1, sent + i));
      const [{ status }] = await Promise.all([server.post('orders', lines.join('')), setTimeout(POST_MS)]);
      assert.equal(status, 200);
    }
    await eventually(
      () => statsOf(wall, 'orders'),
      ({ rowsIn }) => rowsIn === sent,
    );
    await own
      .locator('.number')
      .filter({ hasText: new RegExp(`^${sent.toLocaleString('en')}$`) })
      .waitFor(PATIENCE);
    for (const page of [wall, own]) await page.locator('.bar').first().waitFor(PATIENCE);
    const total = { n: sent, sum: (sent * (sent - 1)) / 2 };
    assert.deepEqual(await server.window('orders', 'total'), [total]);
    assert.deepEqual(await view('byTier'), [{ tier: 'cheap', ...total }]);
    await eventually(
      () => view('pairs'),
      ([{ n }]) => n === sent,
    );
    assert.equal((await view('newest')).length, 5);

    const status = readFileSync(`/proc/${server.running.child.pid}/status`, 'utf8');
    samples.push({
      'the server, resident': Number(/^RssAnon:\s*(\d+)/m.exec(status)[1]) / 1024,
      "the worker's rows and views": (await statsOf(own, 'own')).memoryBytes / 2 ** 20,
      "that page's heap": await heapMiB(own),
      "the wall display's heap": await heapMiB(wall),
    });

    proxy.down = true;
    proxy.cut();
    for (const page of [wall, own]) await shown(page, /out of reach/);
    // After the first third the server runs unbroken, so that a leak of its own would show.
    const mayCrash = end - Date.now() > (MINUTES * 60_000 * 2) / 3;
    if (mayCrash && samples.length % ROUNDS_PER_CRASH === 0) await server.crashAndRestart();
    proxy.down = false;
  }

  t.diagnostic(`${sent} rows, ${samples.length} losses of the connection`);
  const most = (name, quarter) =>
    Math.max(
      ...samples
        .filter((_, i) => Math.floor((4 * i) / samples.length) === quarter)
        .map((sample) => sample[name]),
    );
  const levels = Object.keys(samples[0]).map((name) => ({ name, early: most(name, 1), late: most(name, 3) }));
  for (const { name, early, late } of levels)
    t.diagnostic(`${name}: ${early.toFixed(1)} MiB, then ${late.toFixed(1)}`);
  assert.deepEqual(
    levels.filter(({ early, late }) => !(late <= LEVEL * early)),
    [],
  );
});
