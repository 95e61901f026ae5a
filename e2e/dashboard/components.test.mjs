// The elements, in pages of their own.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ORDERS, order, Seen, serve } from '../../tests/support/server.mjs';
import { scratchFolder, webSocketFeed } from '../../tests/support/servers.mjs';
import { nextEvent, within } from '../../tests/support/waiting.mjs';
import { root } from '../../tools/paths.mjs';
import { serveFolders } from '../../tools/static-server.mjs';
import { becomes, browse, button, cellsOf, counts, panel, shows } from './support.mjs';

const SCRIPT = '<script type="module" src="/node_modules/millrace/dist/ui/index.js"></script>';

async function siteOf(t, html) {
  const folder = scratchFolder(t);
  writeFileSync(join(folder, 'index.html'), html);
  const site = await serveFolders({ '/node_modules/millrace/dist/': join(root, 'dist'), '/': folder });
  t.after(site.close);
  return site.url;
}

test('three panels share a filter with no script, and leave no socket or worker when they are removed', async (t) => {
  const html = readFileSync(join(root, 'examples', 'page', 'index.html'), 'utf8');
  assert.ok(html.trim().split('\n').length < 15);
  const sockets = new Seen();
  const feed = await webSocketFeed(t, (_, socket) => sockets.add(socket));
  const page = await browse(t, await siteOf(t, html.replace('ws://127.0.0.1:9000', feed)));
  const socket = await sockets.until(Boolean);
  socket.send(order('EU', 2, Date.now()).repeat(2) + order('US', 5, Date.now()));
  await shows(panel(page, 'Regions'), [
    ['EU', 2],
    ['US', 1],
  ]);
  await button(panel(page, 'Regions'), /^US/).click();
  await becomes(page, async () => (await cellsOf(panel(page, 'Newest'))).map((row) => row.slice(1)), [
    ['5', 'US'],
  ]);
  await panel(page, 'Revenue').locator('canvas').waitFor();

  // With no bar for them, each panel has the chips.
  await page.locator('body > millrace-filters').evaluate((bar) => bar.remove());
  await button(panel(page, 'Newest'), 'Remove the filter region: US').click();
  await shows(panel(page, 'Regions'), [
    ['EU', 2],
    ['US', 1],
  ]);

  const ends = [socket, ...page.workers()].map((each) => nextEvent(each, 'close'));
  assert.ok(ends.length > 1);
  await page.evaluate(() => document.body.replaceChildren());
  await Promise.all(ends);
  assert.equal(sockets.items.length, 1);
});

test('a panel that is given an engine follows it, drops an answer that fails, and leaves the engine open', async (t) => {
  const page = await browse(
    t,
    await siteOf(
      t,
      `${SCRIPT}<millrace-panel kind="number" heading="Sum" sql="SELECT sum(v::INT) FROM t"></millrace-panel>`,
    ),
  );
  await page.evaluate(async () => {
    const { SplitEngine } = await import('/node_modules/millrace/dist/index.js');
    globalThis.engine = new SplitEngine({ workers: 2 });
    globalThis.stream = await engine.streamAsync({ name: 't', columns: { v: 'text' } });
    document.querySelector('millrace-panel').engine = engine;
    await stream.push([{ v: '2' }, { v: '3' }]);
  });
  await counts(panel(page, 'Sum'), 5);
  await page.evaluate(() => stream.push([{ v: 'three' }]));
  await panel(page, 'Sum').getByRole('alert').getByText('three').waitFor();
  assert.equal(await page.locator('.number').count(), 0);
  await page
    .locator('millrace-panel')
    .evaluate((element) => element.setAttribute('sql', 'SELECT count(*) FROM t'));
  await counts(panel(page, 'Sum'), 3);
  await page.evaluate(() => document.body.replaceChildren());
  assert.equal(await page.evaluate(() => stream.countAsync()), 3);
});

const SLICE = "time_bucket('1 second', ts) AS ts";

/** By their headings, each with its attributes. */
const panelsOf = (panels) =>
  Object.entries(panels)
    .map(([heading, attributes]) => `<millrace-panel heading="${heading}" ${attributes}></millrace-panel>`)
    .join('');

/** Gives every panel an engine with one stream, `t`, which the page has as `stream`. */
const giveStream = (page, options) =>
  page.evaluate(async (given) => {
    const { SplitEngine } = await import('/node_modules/millrace/dist/index.js');
    const engine = new SplitEngine({ workers: 1 });
    globalThis.stream = await engine.streamAsync({ name: 't', ...given });
    for (const element of document.querySelectorAll('millrace-panel')) element.engine = engine;
  }, options);

test("a panel's columns are judged only once its feed has had their fields", async (t) => {
  const charts = {
    Heat: `kind="heatmap" sql="SELECT ${SLICE}, region, count(*) FROM t GROUP BY ALL"`,
    Line: 'kind="line" sql="SELECT ts, price FROM t"',
    Area: 'kind="area" sql="SELECT ts, price FROM t"',
    Candles: 'kind="candles" sql="SELECT ts, price AS a, price AS b, price AS c, price AS d FROM t"',
    Bars: 'kind="bars" sql="SELECT region, price FROM t"',
    Star: 'kind="line" sql="FROM t"',
    Bins: 'kind="histogram" sql="SELECT price, count(*) FROM t GROUP BY ALL"',
  };
  const others = {
    Chosen: 'kind="number" value="price" sql="FROM t"',
    Ranked: 'kind="table" sql="SELECT price, region, count(*) FROM t GROUP BY ALL"',
    Misspelt: `kind="heatmap" sql="SELECT ${SLICE}, regoin, count(*) FROM t GROUP BY ALL"`,
    Wrong: `kind="heatmap" sql="SELECT ${SLICE}, count(*) FROM t WHERE fault IS NULL GROUP BY ALL"`,
  };
  const page = await browse(t, await siteOf(t, SCRIPT + panelsOf({ ...charts, ...others })), {
    viewport: { width: 600, height: 4000 },
  });
  await giveStream(page, { infer: true });
  const eachShows = async (find) => {
    for (const heading of Object.keys(charts)) {
      const section = panel(page, heading);
      await find(section).or(section.getByRole('alert')).first().waitFor();
      assert.deepEqual(await section.getByRole('alert').allTextContents(), [], heading);
    }
  };
  await eachShows((section) => section.getByText('No rows yet'));
  await panel(page, 'Chosen').getByText('Nothing to draw yet').waitFor();
  await panel(page, 'Ranked').getByText('No rows yet').waitFor();

  // A field that has only been null passes for text.
  await page.evaluate(() => stream.push([{ type: 'subscribed', price: null }]));
  await eachShows((section) => section.getByText('Nothing to draw yet'));

  const ts = new Date().toISOString();
  const rows = ['EU', 'EU', 'EU', 'US', 'US'].map((region) => ({ ts, region, price: 2 }));
  await page.evaluate((given) => stream.push(given), rows);
  await eachShows((section) => section.locator('.body > :not(.empty)'));
  await becomes(page, async () => (await cellsOf(panel(page, 'Ranked'))).map((row) => row[2]), [
    '3',
    '2',
    '1',
  ]);
  await panel(page, 'Wrong').getByRole('alert').getByText('A heat map needs').waitFor();
  await panel(page, 'Misspelt').getByText("no record has had a value for 'regoin'").waitFor();
});

test("a new column of numbers is grouped by before the server's status has told of it", async (t) => {
  const heat = `kind="heatmap" sql="SELECT ${SLICE}, status, count(*) FROM t GROUP BY ALL"`;
  const url = await siteOf(t, SCRIPT + panelsOf({ Heat: heat }));
  const server = await serve(t, { origins: [url], streams: { t: { format: 'ndjson' } } });
  const page = await browse(t, url);
  await page.evaluate(async (address) => {
    const { connectServer } = await import('/node_modules/millrace/dist/index.js');
    const client = await connectServer(address);
    const first = client.status().take(1);
    client.status = () => first;
    document.querySelector('millrace-panel').client = client;
  }, server.url);
  await page.getByText('No rows yet').waitFor();
  await server.post('t', `${JSON.stringify({ ts: new Date(), status: 200 })}\n`);
  await page.locator('canvas').or(page.getByRole('alert')).waitFor();
  assert.deepEqual(await page.getByRole('alert').allTextContents(), []);
});

/** Those that are still reachable. */
async function countPromises(page) {
  const profiler = await page.context().newCDPSession(page);
  const chunks = [];
  profiler.on('HeapProfiler.addHeapSnapshotChunk', ({ chunk }) => chunks.push(chunk));
  await within(profiler.send('HeapProfiler.takeHeapSnapshot'), 'a snapshot of the heap');
  await profiler.detach();
  const { snapshot, nodes, strings } = JSON.parse(chunks.join(''));
  const fields = snapshot.meta.node_fields;
  return nodes.filter((value, i) => fields[i % fields.length] === 'name' && strings[value] === 'Promise')
    .length;
}

test('a panel holds nothing more for each answer that it has drawn', async (t) => {
  const [copies, rounds] = [20, 16];
  const copy = '<millrace-panel kind="number" sql="SELECT count(*) FROM t"></millrace-panel>';
  const page = await browse(t, await siteOf(t, SCRIPT + copy.repeat(copies)), {
    viewport: { width: 600, height: 8000 },
  });
  await giveStream(page, { columns: { v: 'number' } });
  let rows = 0;
  const drawAgain = async (times) => {
    for (let round = 0; round < times; round++) {
      await page.evaluate(() => stream.push([{ v: 1 }]));
      await becomes(page, () => page.locator('.number').allTextContents(), Array(copies).fill(`${++rows}`));
    }
  };
  await drawAgain(2);
  const before = await countPromises(page);
  await drawAgain(rounds);
  const gained = (await countPromises(page)) - before;
  // A panel has a few more or fewer, by what it is waiting for.
  assert.ok(before > 0 && gained < (copies * rounds) / 2, `${gained} more promises than ${before}`);
});

test("a dashboard takes a document and a server's client, says what is wrong with one, and is themed", async (t) => {
  const url = await siteOf(
    t,
    `${SCRIPT}<millrace-dashboard style="--millrace-panel: rgb(1, 2, 3)"></millrace-dashboard>`,
  );
  const server = await serve(t, { origins: [url], streams: { orders: ORDERS } });
  await server.post('orders', order('EU', 2));
  const page = await browse(t, url);
  const give = (document) =>
    page
      .locator('millrace-dashboard')
      .evaluate((element, given) => void Object.assign(element, { document: given }), document);
  await page.evaluate(async (address) => {
    const { connectServer } = await import('/node_modules/millrace/dist/index.js');
    document.querySelector('millrace-dashboard').client = await connectServer(address);
  }, server.url);
  for (const [document, message] of [
    ['{"version":', 'This is not a dashboard'],
    [{ version: 2 }, 'a later one needs a later Millrace'],
    [{ version: 1, panels: [{ kind: 'pie' }] }, 'panels[0].kind must be one of line'],
    [{ version: 1, timeZone: 'Mars' }, 'timeZone must be a zone'],
  ]) {
    await give(document);
    await page.getByRole('alert').getByText(message).waitFor();
  }
  await give({
    version: 1,
    panels: [{ kind: 'bars', title: 'Sales', sql: 'SELECT region, sum(price) FROM orders GROUP BY 1' }],
  });
  await shows(panel(page, 'Sales'), [['EU', 2]]);
  assert.equal(
    await panel(page, 'Sales').evaluate((section) => getComputedStyle(section).backgroundColor),
    'rgb(1, 2, 3)',
  );
  assert.deepEqual([page.workers(), await button(page, 'Share').count()], [[], 0]);
});
