// Alerts that arrive. tests/core has how long they wait, by a fake clock.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { firstOfEachId, startReceiver } from '../support/brokers/receiver.mjs';
import { ORDERS, order, serve } from '../support/server.mjs';
import { eventually } from '../support/waiting.mjs';

const withAlerts = (alerts) => ({
  streams: { orders: { ...ORDERS, windows: { totals: { ...ORDERS.windows.totals, alerts } } } },
});
const raised = async (server) =>
  (await server.request('/alerts')).body.map(({ alert, group }) => `${alert} ${group.region}`);

test('a webhook that is down, across a crash, then gets every event of its alerts in order', async (t) => {
  const receiver = await startReceiver(t);
  const webhook = `${receiver.url}/hooks/s3cr3t`;
  const server = await serve(
    t,
    withAlerts({ high: { when: 'revenue > 10', webhook }, quiet: 'revenue > 0' }),
  );
  const change = async (region, price, isRaised) => {
    await server.post('orders', order(region, price));
    await eventually(
      () => raised(server),
      (all) => all.includes(`high ${region}`) === isRaised,
    );
  };
  await change('eu', 11, true);
  await eventually(() => receiver.posts.length === 1);
  receiver.status = 500;
  await change('eu', -5, false);
  await change('<!channel> @all', 20, true);
  await eventually(() => receiver.refused > 0);
  await server.crashAndRestart();
  await change('eu', 5, true);
  receiver.status = 200;

  const events = await eventually(
    () => firstOfEachId(receiver.posts.map(({ body }) => body)),
    (all) => all.length >= 4,
  );
  assert.deepEqual(
    events.map(({ text }) => text),
    [
      'high is raised in orders/totals: region="eu", n=1, revenue=11',
      'high is cleared in orders/totals: region="eu", n=2, revenue=6',
      'high is raised in orders/totals: region="&lt;!channel&gt; @\u200ball", n=1, revenue=20',
      'high is raised in orders/totals: region="eu", n=3, revenue=11',
    ],
  );
  assert.deepEqual([events[1].reason, events[2].group], ['recovered', { region: '<!channel> @all' }]);
  assert.equal(receiver.posts[0].headers['idempotency-key'], events[0].id);
  assert.match(server.errors, /the webhook http:\/\/127.0.0.1:\d+: it answered with status 500/);
  const shown = JSON.stringify(await server.stats('orders')) + server.errors;
  await server.stop();
  assert.doesNotMatch(shown + readFileSync(server.journal, 'latin1'), /s3cr3t/);
});

test("an alert waits for its 'for' and its 'clearAfter', with no new row", async (t) => {
  const when = 'revenue > 10';
  const server = await serve(
    t,
    withAlerts({
      never: { when, for: '1h' },
      soon: { when, for: 300, clearAfter: 300 },
      stays: { when, clearAfter: '1h' },
    }),
  );
  await server.post('orders', order('eu', 11));
  assert.deepEqual(
    await eventually(
      () => raised(server),
      (all) => all.includes('soon eu'),
    ),
    ['soon eu', 'stays eu'],
  );
  await server.post('orders', order('eu', -5));
  assert.deepEqual(
    await eventually(
      () => raised(server),
      (all) => !all.includes('soon eu'),
    ),
    ['stays eu'],
  );
});

test('a client cannot name a webhook or a sink', async (t) => {
  const receiver = await startReceiver(t);
  const client = await (await serve(t, withAlerts())).connect();
  const window = { stream: 'orders', name: 'w', agg: { n: 'count()' } };
  await assert.rejects(
    client.command('createWindow', { ...window, alerts: { a: { when: 'n > 0', webhook: receiver.url } } }),
    /only the server's configuration/,
  );
  await assert.rejects(
    client.command('createWindow', { ...window, sinks: [{ url: receiver.url }] }),
    /'sinks' is not an option/,
  );
  await client.command('createWindow', { ...window, alerts: { a: { when: 'n > 0', for: '1s' } } });
});

test('/metrics has the alerts that are raised, and the values of views that ask for it', async (t) => {
  const receiver = await startReceiver(t);
  const sql =
    'SELECT region AS "my region", sum(price) AS revenue, max(price) > 5 AS big FROM orders GROUP BY 1';
  const views = {
    sales: { sql, metrics: true, alerts: { high: { when: 'revenue > 10', for: 50, webhook: receiver.url } } },
    prices: { sql: 'SELECT price FROM orders', metrics: true },
    unasked: sql,
  };
  const server = await serve(t, { ...withAlerts(), views });
  await server.post('orders', order('e"u\n', 10.5) + order('us', 2));
  await eventually(() => receiver.posts.length === 1);
  const { body } = await server.request('/metrics');
  assert.deepEqual(
    body.split('\n').filter((line) => /^millrace_(view|alert)/.test(line)),
    [
      String.raw`millrace_alert_raised{view="sales",alert="high",group="{\"my region\":\"e\\\"u\\n\"}"} 1`,
      'millrace_view_up{view="prices"} 1',
      'millrace_view_up{view="sales"} 1',
      'millrace_view_value{view="prices",column="price"} 10.5',
      'millrace_view_value{view="prices",column="price",repeat="1"} 2',
      String.raw`millrace_view_value{view="sales",column="revenue",my_region="e\"u\n"} 10.5`,
      String.raw`millrace_view_value{view="sales",column="big",my_region="e\"u\n"} 1`,
      'millrace_view_value{view="sales",column="revenue",my_region="us"} 2',
      'millrace_view_value{view="sales",column="big",my_region="us"} 0',
    ],
  );
});
