// Sockets that the tab reads itself.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { Random } from '../../tests/support/random.mjs';
import { Seen } from '../../tests/support/server.mjs';
import { closedPort, httpFeed, scratchFolder, webSocketFeed } from '../../tests/support/servers.mjs';
import { serveDemo } from '../../tools/demo-server.mjs';
import { root } from '../../tools/paths.mjs';
import {
  addPanel,
  becomes,
  browse,
  button,
  cellsOf,
  closeDialog,
  connect,
  counts,
  dialog,
  downloaded,
  drop,
  duckdb,
  emptySite,
  installScript,
  openTakeAway,
  panel,
  shellOptions,
  shows,
} from './support.mjs';

const START = Date.parse('2026-01-05T09:00:00Z');
const SUBSCRIBE = '{"op":"subscribe","pwd":"hunter2"}';

/** A feed that gives each of its sockets to the test, once that has subscribed. */
async function exchange(t) {
  const sockets = new Seen();
  const url = await webSocketFeed(t, (_, socket) =>
    socket.on('message', (message) => {
      if (String(message) !== SUBSCRIBE) return socket.send('{"event":"error","message":"unknown channel"}');
      socket.send('{"type":"subscriptions","channels":[{"name":"trades","depth":1}]}');
      sockets.add(socket);
    }),
  );
  return { url, sockets, socket: (number) => sockets.until(() => sockets.items.length >= number) };
}

const send = (socket, ...messages) => messages.forEach((message) => socket.send(JSON.stringify(message)));

/** Runs a dialog's command and then its code, each until it prints that. */
async function runCopies(t, taken, expected, onStart) {
  const folder = scratchFolder(t);
  const copied = (name) => taken.getByRole('textbox', { name }).inputValue();
  const runs = [
    ['bash', ['-c', `exec ${await copied('Command')}`]],
    [process.execPath, await installScript(await copied('Code'), folder)],
  ];
  for (const [number, [command, args]] of runs.entries()) {
    const child = spawn(command, args, shellOptions(folder));
    t.after(() => child.kill());
    const lines = new Seen();
    for (const output of [child.stdout, child.stderr]) createInterface(output).on('line', lines.add);
    await onStart?.(number);
    await lines.until((line) => expected.test(line));
    child.kill();
  }
}

test('candles and a book are built from an exchange with acknowledgements, heartbeats, arrays and a replay', async (t) => {
  const random = new Random(7);
  const trades = Array.from({ length: 87 }, (_, id) => ({
    id,
    time: new Date(START + id * 4000),
    side: random.pick(['bid', 'ask']),
    price: 1.084 + random.below(8) / 10_000,
    size: random.below(4),
  }));
  const path = join(scratchFolder(t), 'trades.json');
  writeFileSync(path, JSON.stringify(trades));
  const sendTrades = (socket, some) => {
    for (let i = 0; i < some.length; i += 3)
      send(socket, { symbol: 'EURUSD', data: some.slice(i, i + 3) }, { type: 'heartbeat' });
  };
  const feed = await exchange(t);
  const page = await browse(t, await emptySite(t));
  await connect(page, feed.url, SUBSCRIBE);
  await page.getByText('"type":"subscriptions"').waitFor();
  sendTrades(await feed.socket(1), trades.slice(0, 60));
  await counts(panel(page, 'Rows'), 60);
  await shows(panel(page, 'Top symbol'), [['EURUSD', 60]]);
  assert.equal(feed.sockets.items.length, 1);
  assert.deepEqual(await page.locator('.notice, .pill em').allTextContents(), []);

  (await feed.socket(1)).terminate();
  await panel(page, 'Rows')
    .getByText(/^Stale since \d{4}-/)
    .waitFor();
  sendTrades(await feed.socket(2), trades.slice(30));
  await counts(panel(page, 'Rows'), 117);
  await button(page, /1 reconnect/).waitFor();
  await button(page, 'Count each id once').click();
  await counts(panel(page, 'Rows'), 87);

  const candles = await addPanel(page, 'Candles', 'Candles', { Price: 'price' });
  await candles.locator('canvas').waitFor();
  await openTakeAway(candles);
  const [, ...lines] = String(await downloaded(page, 'CSV'))
    .trim()
    .split('\r\n');
  assert.deepEqual(
    lines.map((line) => line.split(',').map((cell, i) => (i === 0 ? Date.parse(cell) : Number(cell)))),
    duckdb(
      `SELECT epoch_ms(time_bucket(INTERVAL 5 SECONDS, time::TIMESTAMP)) AS t, arg_min(price, id) AS a, max(price) AS b, min(price) AS c, arg_max(price, id) AS d FROM '${path}' GROUP BY 1 ORDER BY 1`,
    ),
  );
  await closeDialog(page);

  const levels = (table) =>
    `SELECT side, round(price, 4) AS price, arg_max(size, id) AS size FROM ${table} GROUP BY 1, 2 HAVING arg_max(size, id) > 0 ORDER BY 2 DESC, 1`;
  await shows(await addPanel(page, 'Table', 'Book', { sql: levels('feed') }), duckdb(levels(`'${path}'`)));
  assert.equal(feed.sockets.items.length, 2);

  // The symbol is beside the rows, and no field has come when a copy starts.
  const taken = await openTakeAway(panel(page, 'Top symbol'));
  await taken.getByRole('checkbox').check();
  await runCopies(t, taken, /"EURUSD",("rows":)?87/, async (number) =>
    sendTrades(await feed.socket(3 + number), [...trades.slice(0, 60), ...trades.slice(30)]),
  );
});

test('heartbeats among flat messages are not rows, a late field appears, and a dropped CSV is joined', async (t) => {
  const feed = await exchange(t);
  const page = await browse(t, await emptySite(t));
  await connect(page, feed.url, SUBSCRIBE);
  const socket = await feed.socket(1);
  const trade = (symbol, more) => ({ type: 'trade', ts: Date.now(), symbol, qty: 2, ...more });
  send(socket, { type: 'heartbeat', ts: Date.now() }, trade('A'), trade('A'), { ping: 1 }, trade('B'));
  await shows(panel(page, 'Top symbol'), [
    ['A', 2],
    ['B', 1],
  ]);
  socket.send(`${JSON.stringify(trade('C'))}\n`.repeat(20_000));
  send(socket, trade('A', { venue: 'late' }), { type: 'heartbeat' });
  await counts(panel(page, 'Rows'), 20_004);
  await panel(page, 'Newest rows').getByRole('columnheader', { name: 'venue' }).waitFor();

  await drop(page, 'sectors.csv', 'symbol,sector\r\nA,Metals\r\nB,Metals\r\nD,Food\r\n');
  await button(page, /^Join it to feed on symbol/).click();
  const joined = panel(page, 'feed by sector');
  await shows(joined, [
    ['–', 20_000],
    ['Metals', 4],
  ]);
  await button(joined, /^Metals/).click();
  await shows(panel(page, 'Top symbol'), [
    ['A', 3],
    ['B', 1],
  ]);
  send(socket, trade('B'), trade('D'));
  await shows(joined, [['Metals', 5]]);
  await panel(page, 'Newest rows').getByRole('cell', { name: 'B', exact: true }).nth(1).waitFor();
  assert.equal(await panel(page, 'Newest rows').locator('tbody tr').count(), 5);
  assert.equal(feed.sockets.items.length, 1);
});

test('rows that only sound like replies are counted', async (t) => {
  const feed = await exchange(t);
  const page = await browse(t, await emptySite(t));
  await connect(page, feed.url, SUBSCRIBE);
  const done = { event: 'done', job: 'a', ms: 5 };
  send(await feed.socket(1), done, { event: 'error', job: 'a' }, { job: 'b', error: 'slow' }, done, {
    event: 'subscribed',
    job: 'b',
  });
  await panel(page, 'Top job').waitFor();
  await shows(await addPanel(page, 'Bars', 'Jobs', { 'Group by': 'job', Filter: 'job IS NOT NULL' }), [
    ['a', 3],
    ['b', 2],
  ]);
});

test('a link has only the parts that are ticked, asks before it connects, and its code and command run', async (t) => {
  const url = await webSocketFeed(t, (_, socket) =>
    socket.on('message', () => send(socket, { k: "it's", v: 1 }, { k: "it's", v: 2 }, { k: 'b', v: 4 })),
  );
  const address = `${url}s3cret?country_code=DE&ticket=t1cket`;
  const page = await browse(t, await emptySite(t));
  await connect(page, address, SUBSCRIBE);
  await counts(panel(page, 'Rows'), 3);
  const totals = await addPanel(page, 'Bars', 'Totals', {
    'Group by': 'k',
    Aggregates: 'sum(v)',
    Filter: 'v < 4',
  });
  await shows(totals, [["it's", 3]]);
  assert.doesNotMatch(page.url(), /s3cret|t1cket|hunter2|country/);
  await page.reload();
  await shows(totals, [["it's", 3]]);

  await button(page, 'Share').click();
  const link = () => dialog(page).getByRole('textbox', { name: 'Link' }).inputValue();
  await dialog(page).getByLabel('country_code=DE').check();
  const partial = await link();
  assert.match(decodeURIComponent(partial), /country_code=DE/);
  assert.doesNotMatch(partial + (await downloaded(page, 'Save as a file')), /s3cret|t1cket|hunter2/);
  for (const box of await dialog(page).getByRole('checkbox').all()) await box.check();
  const [whole, file] = [await link(), await downloaded(page, 'Save as a file')];
  await closeDialog(page);

  const lacking = await browse(t, partial);
  await lacking.getByRole('status').filter({ hasText: 'were left out when it was shared' }).waitFor();
  await button(lacking, 'Settings').click();
  await dialog(lacking).getByLabel('Message to send').fill('{}');
  await button(dialog(lacking), 'Save').click();
  await shows(panel(lacking, 'Totals'), [["it's", 3]]);

  const other = await browse(t, whole, { timezoneId: 'UTC' });
  await other.getByRole('alertdialog').getByText(address).waitFor();
  assert.equal(other.workers().length, 0);
  await button(other.getByRole('alertdialog'), 'Connect').click();
  await shows(panel(other, 'Totals'), [["it's", 3]]);
  assert.equal(await other.getByLabel('Time zone').inputValue(), 'Asia/Tokyo');
  await drop(other, 'saved.json', file);
  await other.getByRole('alertdialog').waitFor();

  const taken = await openTakeAway(totals);
  const copied = (name) => taken.getByRole('textbox', { name }).inputValue();
  assert.doesNotMatch((await copied('Command')) + (await copied('Code')), /s3cret|t1cket|hunter2/);
  for (const box of await taken.getByRole('checkbox').all()) await box.check();
  await runCopies(t, taken, /"it's",("sum\(v\)":)?3/);
});

test("a link asks before it connects to a server whose address only looks like the site's own", async (t) => {
  // On a secure page, ws:/name is the host of that name, and no path.
  const site = await emptySite(t);
  const secure = site.replace('http:', 'https:');
  const page = await browse(t, site);
  await page.route('**', async (route) => {
    const url = route.request().url();
    if (!url.startsWith(secure)) return route.abort();
    return route.fulfill({ response: await route.fetch({ url: url.replace(secure, site) }) });
  });
  const dashboard = JSON.stringify({ version: 1, server: 'ws:/elsewhere.invalid' });
  await page.goto(`${secure}#${new URLSearchParams({ dashboard })}`);
  await page.getByRole('alertdialog').getByText('ws:/elsewhere.invalid').waitFor();
});

test('a wrong address, message or path shows what is wrong, and silence and a stop are dated', async (t) => {
  const feed = await exchange(t);
  const page = await browse(t, 'data:,');
  await page.clock.install();
  await page.goto(await emptySite(t));
  await page.getByLabel('Address').fill('tcp://127.0.0.1:1');
  await page.keyboard.press('Enter');
  await page.getByRole('alert').getByText('A browser cannot read TCP').waitFor();
  await page.getByLabel('Address').fill(`ws://127.0.0.1:${await closedPort()}`);
  await page.keyboard.press('Enter');
  await page.getByRole('alert').getByText('Check the address').waitFor();

  const change = async (fields) => {
    await button(page, /^feed/).click();
    await button(dialog(page), 'Settings').click();
    for (const [label, text] of Object.entries(fields)) await dialog(page).getByLabel(label).fill(text);
    await button(dialog(page), 'Save').click();
  };
  await change({ Address: feed.url, 'Message to send': '{"op":"subscrbe"}' });
  await page.getByRole('status').getByText('unknown channel').waitFor();
  await change({ 'Message to send': SUBSCRIBE, 'Rows at': 'trades[]' });
  send(await feed.socket(1), { data: [{ price: 1 }] });
  await page.getByRole('status').getByText('{"data":[{"price":1}]}').waitFor();
  await change({ 'Rows at': 'data[]' });
  send(await feed.socket(2), { data: [{ price: 1 }] });
  await counts(panel(page, 'Rows'), 1);

  await page.clock.fastForward(60_000);
  await button(page, /^feed no rows since \d{4}-\d\d-\d\d \d\d:\d\d:\d\d/).click();
  await button(dialog(page), 'Stop').click();
  await closeDialog(page);
  const taken = await openTakeAway(panel(page, 'Newest rows'));
  await taken.getByText(/^Stale since \d{4}-/).waitFor();
  assert.equal(String(await downloaded(page, 'CSV')), '\uFEFFtype,price\r\n,1\r\n');
});

test('every event of a slow stream is read over its one connection', async (t) => {
  const responses = new Seen();
  const url = await httpFeed(t, (_, _request, response) => {
    response
      .writeHead(200, { 'content-type': 'text/event-stream', 'access-control-allow-origin': '*' })
      .flushHeaders();
    responses.add(response);
  });
  const page = await browse(t, await emptySite(t));
  await connect(page, url);
  for (let n = 1; n <= 4; n++) {
    (await responses.until(Boolean)).write(`data: {"n":${n}}\n\n`);
    await counts(panel(page, 'Rows'), n);
  }
  assert.equal(responses.items.length, 1);
});

test('the links of version 0.1 open', async (t) => {
  const links = JSON.parse(readFileSync(join(root, 'tests', 'stored', 'links-0.json'), 'utf8'));
  const demo = await serveDemo(0);
  t.after(demo.close);
  const ofDemo = await browse(t, `${demo.url}/${links.demo}`);
  await becomes(
    ofDemo,
    async () => (await cellsOf(panel(ofDemo, 'The last 30s'))).map(([region]) => region),
    ['EMEA'],
  );
  await ofDemo.locator('canvas').waitFor();

  const feed = await exchange(t);
  const ofFeed = await browse(
    t,
    `${demo.url}/${links.url.replace('ws%3A%2F%2F127.0.0.1%3A9000%2F', encodeURIComponent(feed.url))}`,
  );
  await button(ofFeed.getByRole('alertdialog'), 'Connect').click();
  send(await feed.socket(1), {
    data: [
      { s: 'A', p: 2 },
      { s: 'B', p: 9 },
      { s: 'A', p: 3 },
      { s: 'A', p: 0 },
    ],
  });
  await shows(panel(ofFeed, 'Totals'), [
    ['B', 1, 9],
    ['A', 2, 3],
  ]);

  const ofFile = await browse(t, `${demo.url}/${links.file}`);
  await ofFile.getByRole('status').getByText('to be dropped on this page').waitFor();
  await drop(
    ofFile,
    'sales.csv',
    'day;shop;total\n03/04/2026;North;1,5\n04/04/2026;North;2,5\n04/04/2026;South;7\n',
  );
  await shows(panel(ofFile, 'The last 1h').last(), [
    ['North', 1, 2.5],
    ['South', 1, 7],
  ]);
});
