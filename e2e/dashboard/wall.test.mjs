// The page of a server.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { configOf, Orders, startMember, untilShared } from '../../tests/support/brokers/cluster.mjs';
import { Nats } from '../../tests/support/brokers/nats.mjs';
import { faultyProxy } from '../../tests/support/proxy.mjs';
import { ORDERS, order, Server, serve } from '../../tests/support/server.mjs';
import { closedPort } from '../../tests/support/servers.mjs';
import { root } from '../../tools/paths.mjs';
import { becomes, browse, button, counts, MARKUP, panel, shows } from './support.mjs';

const stored = (name) => JSON.parse(readFileSync(join(root, 'tests', 'stored', name), 'utf8'));
const DATED = { ...ORDERS, columns: { ...ORDERS.columns, ts: 'date' } };
const BUSY = 'SELECT region, count(*) AS n FROM orders GROUP BY ALL';
const sold = (region, count = 1) => order(region, 2, Date.now()).repeat(count);

test('a guarded wall goes on through a reload, a crash, a redefined view and window, and an alert', async (t) => {
  const config = {
    streams: { orders: DATED },
    views: { busy: { sql: BUSY, alerts: { crowded: 'n > 3' } } },
    dashboards: { wall: stored('dashboard-1.json') },
  };
  const server = await new Server(t, config, {
    env: { MILLRACE_TOKEN: 'write', MILLRACE_READ_TOKEN: 'read' },
  }).start();
  const page = await browse(t, `${server.url}/d/wall`);
  const enter = async (token) => {
    await page.getByLabel('Token', { exact: true }).fill(token);
    await page.getByLabel('Remember').check();
    await button(page, 'Connect').click();
  };
  await enter('wrong');
  await page.getByText('That token was refused').waitFor();
  await enter('write');
  await page.getByText('so it is not remembered').waitFor();
  await page.reload();
  await enter(' read ');
  await panel(page, 'Regions').getByText('No rows').waitFor();
  await page.reload();

  await server.post('orders', sold(MARKUP) + order('free', 0, Date.now()));
  await shows(panel(page, 'Regions'), [[MARKUP, 1]]);
  await panel(page, 'View').getByText('Not filtered by sold').waitFor();
  await panel(page, 'Over time').getByRole('application').press('ArrowLeft');
  await panel(page, 'Over time').getByText('still filling').waitFor();
  assert.doesNotMatch(page.url(), /read|write/);

  await page.evaluate(() => Object.assign(globalThis, { loadedOnce: true }));
  await server.stop('SIGKILL');
  await page
    .getByRole('alert')
    .getByText(/out of reach since \d{4}-\d\d-\d\d \d\d:/)
    .waitFor();
  await panel(page, 'View')
    .getByText(/^Stale/)
    .waitFor();
  server.config.views.busy.sql = BUSY.replace('AS n', 'AS n, sum(price) AS takings');
  server.flags = ['--discard-totals'];
  await server.start();
  await server.post('orders', sold('EU', 4));
  await shows(panel(page, 'Regions'), [
    ['EU', 4],
    [MARKUP, 1],
  ]);
  await shows(panel(page, 'View'), [
    [MARKUP, 1, 2],
    ['EU', 4, 8],
    ['free', 1, 0],
  ]);
  await panel(page, 'View').getByRole('columnheader', { name: 'takings' }).waitFor();
  await page.getByRole('alert').getByText('crowded on busy, region EU').waitFor();
  const marks = () =>
    page.locator('millrace-panel[kind=area]').evaluate((chart) => chart.marks.map(({ kind }) => kind).sort());
  await becomes(page, marks, ['alert', 'gap']);

  const client = await server.connect();
  await client.stream('orders').window('totals').drop();
  await panel(page, 'Window').getByRole('alert').waitFor();
  await client.stream('orders').windowAsync({ name: 'totals', agg: { dearest: 'max(price)' } });
  await shows(panel(page, 'Window'), [[2]]);
  await panel(page, 'Window').getByRole('columnheader', { name: 'dearest' }).waitFor();

  await server.stop();
  server.config.views.busy.alerts = {};
  await server.start();
  await page.getByRole('alert').getByText('crowded').waitFor({ state: 'detached' });
  await page.getByText('History of alerts').click();
  await becomes(page, () => page.locator('details li b').allTextContents(), ['Removed', 'Raised']);
  assert.deepEqual([await page.evaluate(() => loadedOnce), await page.locator('img').count()], [true, 0]);
});

test("a server's first view has its windows and streams, and says what a dead source and eviction cost", async (t) => {
  const streams = {
    orders: { ...DATED, keepRows: 2, durable: false, sources: [{ port: await closedPort() }] },
  };
  const server = await serve(t, { streams, dashboards: { wall: { version: 1 } } });
  await server.post('orders', [1, 2, 3, 4, 5].map((day) => order('EU', 2, Date.UTC(2025, 0, day))).join(''));
  const page = await browse(t, server.url);
  await shows(panel(page, 'orders: totals'), [['EU', 5, 10]]);
  await counts(panel(page, 'Rows'), 2);
  await panel(page, 'Rows').getByText('Covers only from 2025-01-04 09:00:00').waitFor();
  await button(page, /^orders out of reach since/).waitFor();
  await page.getByRole('link', { name: 'wall' }).waitFor();
  await page.goto(`${server.url}/d/wal`);
  await page.getByRole('alert').getByText("did you mean 'wall'").waitFor();
});

test("the links of version 0.1 to a server open, and a gap in a tab's own rows is marked", async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } });
  const proxy = await faultyProxy(t, server.port);
  const open = (link) =>
    browse(t, `${proxy.url}/${link.replace('http%3A%2F%2F127.0.0.1%3A7070', encodeURIComponent(proxy.url))}`);
  const [wall, own] = await Promise.all([
    open(stored('links-0.json').window),
    open(stored('links-0.json').own),
  ]);
  await button(own, /^feed (live|no rows)/).waitFor();
  await server.post('orders', order('US') + order('EU').repeat(2));
  await shows(panel(wall, 'orders: totals').last(), [
    ['EU', 2, 2],
    ['US', 1, 1],
  ]);
  await shows(panel(own, 'Totals'), [
    ['EU', 2],
    ['US', 1],
  ]);
  assert.equal(await wall.locator('.problem').count(), 0);
  proxy.down = true;
  proxy.cut();
  await panel(own, 'Totals')
    .getByText(/^Stale/)
    .waitFor();
  proxy.down = false;
  await button(own, /^feed.*1 reconnect/).waitFor();
});

test("a cluster's wall says when a part is missing, and goes on after the takeover", async (t) => {
  const nats = await Nats.start(t);
  const orders = await Orders.create(nats);
  const config = configOf(nats.hosts);
  config.streams.orders.windows.total.alerts = { many: 'n > 100' };
  const panels = [{ kind: 'number', title: 'Orders', sql: 'SELECT count(*) AS n FROM orders' }];
  config.dashboards = { wall: { version: 1, panels } };
  const members = await Promise.all([0, 1].map(() => startMember(t, config, nats.hosts)));
  await untilShared(members[0], 2);
  await orders.publish(50);
  const page = await browse(t, `${members[0].url}/d/wall`);
  await counts(panel(page, 'Orders'), 50);
  await nats.stop();
  await members[1].stop('SIGKILL');
  await panel(page, 'Orders')
    .getByText(/would lack part/)
    .waitFor();
  await nats.start();
  await orders.publish(100);
  await counts(panel(page, 'Orders'), 150);
  await page.getByRole('alert').getByText('many on').waitFor();
});
