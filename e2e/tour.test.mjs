// The live page, tried as a new user would.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { ORDERS, order, Seen, serve } from '../tests/support/server.mjs';
import { closedPort, httpFeed, scratchFolder, webSocketFeed } from '../tests/support/servers.mjs';
import { nextEvent, runProgram } from '../tests/support/waiting.mjs';
import { program, root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';
const FORMULA = '=HYPERLINK("x")';

async function plainPage(t) {
  const site = await serveFolders({ '/': join(root, 'build', 'page') });
  t.after(site.close);
  const page = await openPage(t, site.url);
  await page.locator('#file').waitFor({ state: 'hidden' });
  return page;
}

/** Waits until a table's body has just these cells. */
async function shows(page, id, rows) {
  const read = () =>
    page
      .locator(`#${id} tbody tr`)
      .evaluateAll((all) => all.map(({ cells }) => [...cells].map((cell) => cell.textContent)));
  const joined = rows.map((row) => row.join('')).join('');
  await page
    .waitForFunction(
      ([table, text]) => document.getElementById(table).tBodies[0]?.textContent === text,
      [id, joined],
    )
    .catch(async () =>
      assert.deepEqual(
        await read(),
        rows,
        `${await page.locator('.problem:visible').allInnerTexts()}` || undefined,
      ),
    );
}

async function exported(page, name) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name }).click(),
  ]);
  return readFileSync(await download.path());
}

async function copied(page, name) {
  await page.getByRole('button', { name }).click();
  const text = await page.locator('#copied-text:visible').inputValue();
  await page.getByRole('button', { name: 'Close' }).click();
  return text;
}

async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    (given) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(given.bytes)], given.name));
      return transfer;
    },
    { name, bytes: [...Buffer.from(bytes)] },
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
}

test('paste an address, ask, see a bad line, lose the feed, export, and share', async (t) => {
  const trade = (symbol, price) =>
    JSON.stringify({ data: { symbol, price, side: price > 2 ? 'buy' : 'sell' } });
  const feed = { down: false, sockets: [], connections: 0 };
  const url = await webSocketFeed(
    t,
    (number, socket) =>
      socket.on('message', (message) => {
        assert.equal(String(message), '{"subscribe":"trades"}');
        feed.sockets.push(socket);
        feed.connections = number;
        for (const [symbol, price] of [
          ['AAA', '1.50'],
          ['AAA', '3.50'],
          [MARKUP, '4'],
          [FORMULA, '5'],
        ])
          socket.send(trade(symbol, Number(price)));
      }),
    () => feed.down && 503,
  );
  const page = await plainPage(t);
  await page.getByLabel('Address').fill(`${url}?author=ann&apiKey=hunter2`);
  await page.getByLabel('Subscribe message').fill('{"subscribe":"trades"}');
  await page.getByRole('button', { name: 'Connect' }).click();
  await page.locator('#rows td', { hasText: MARKUP }).waitFor();
  assert.equal(feed.connections, 1);
  await page.getByText('Columns', { exact: true }).click();
  assert.equal(await page.getByLabel('Type of data.price').inputValue(), 'number');

  await page.getByLabel('Group by').fill('data.symbl');
  await page.locator('#by-problem', { hasText: "did you mean 'data.symbol'" }).waitFor();
  await page.getByLabel('Group by').fill('symbol=data.symbol');
  await page.getByLabel('Aggregates').fill('count(), top=max(data.price');
  await page.locator('#agg-problem:visible').waitFor();
  await page.getByLabel('Aggregates').fill('count(), top=max(data.price)');
  await page.getByLabel('Over the last').fill('soon');
  await page.locator('#last-problem', { hasText: 'such as 30s' }).waitFor();
  await page.getByLabel('Over the last').fill('1h');
  await page.getByLabel('Filter').fill('data.price > 2');
  await shows(page, 'groups', [
    [MARKUP, '1', '4.00'],
    [FORMULA, '1', '5.00'],
    ['AAA', '1', '3.50'],
  ]);
  await page.getByRole('button', { name: 'top', exact: true }).click();
  const sorted = (count) => [
    [FORMULA, count, '5.00'],
    [MARKUP, count, '4.00'],
    ['AAA', count, '3.50'],
  ];
  await shows(page, 'groups', sorted('1'));
  await page.locator('#chart .u-legend', { hasText: MARKUP }).waitFor();

  feed.sockets.at(-1).send(`${MARKUP} is not JSON`);
  await page.getByText('What was skipped').click();
  await page.locator('#samples td', { hasText: `${MARKUP} is not JSON` }).waitFor();
  assert.equal(await page.locator('img').count(), 0);

  feed.down = true;
  feed.sockets.at(-1).terminate();
  await page
    .getByRole('alert')
    .filter({ hasText: /^Stale since/ })
    .waitFor();
  feed.down = false;
  await shows(page, 'groups', sorted('2'));
  await page.locator('#stale').waitFor({ state: 'hidden' });

  assert.equal(
    String(await exported(page, 'Export CSV')),
    `symbol,count,top\r\n"'=HYPERLINK(""x"")",2,5\r\n${MARKUP},2,4\r\nAAA,2,3.5\r\n`,
  );
  assert.deepEqual(
    [...tableFromIPC(await exported(page, 'Export Arrow')).getChild('symbol')],
    [FORMULA, MARKUP, 'AAA'],
  );
  assert.equal(tableFromIPC(await exported(page, 'Export all as Arrow')).numRows, 6);

  const [link, script, command] = [
    await copied(page, 'Copy link'),
    await copied(page, 'As code'),
    await copied(page, 'As command'),
  ];
  assert.doesNotMatch(link + script + command + page.url(), /hunter2/);
  const before = feed.connections;
  const other = await openPage(t, link);
  await other.getByText('Press Connect if you trust it. A credential was left out').waitFor();
  assert.deepEqual(
    [feed.connections, await other.getByLabel('Address').inputValue()],
    [before, `${url}?author=ann`],
  );
  await other.keyboard.press('Enter');
  await shows(other, 'groups', sorted('1'));

  for (const [path, args] of [
    ['bash', ['-c', `exec ${command}`]],
    [process.execPath, ['--input-type=module', '-e', script]],
  ]) {
    const child = spawn(path, args, { cwd: root, env: { PATH: `${dirname(program)}:${process.env.PATH}` } });
    const out = new Seen();
    child.stdout.on('data', (text) => out.add(String(text)));
    await out.until((text) => /HYPERLINK.*<img.*AAA.*3\.5/s.test(text)).finally(() => child.kill());
    await nextEvent(child, 'close');
  }
});

test('drop a file, and correct a date that could be read in two ways', async (t) => {
  const page = await plainPage(t);
  const text = 'Sales\n\nday;shop;total\n03/04/2026;North;1,5\n04/04/2026;North;2,5\n04/04/2026;South;7\n';
  await drop(page, 'sales.csv.gz', gzipSync(text));
  await page.locator('#groups td', { hasText: '03/04/2026' }).waitFor();
  await page.getByLabel('Group by').fill('shop');
  await shows(page, 'groups', [
    ['North', '2', '2'],
    ['South', '1', '7'],
  ]);
  await page.getByText('Columns', { exact: true }).click();
  await page.getByLabel('Type of day').selectOption('date');
  await page.locator('.column', { hasText: /3 unreadable.*need a pattern/ }).waitFor();
  await page.getByLabel('Pattern of day').fill('%d/%m/%Y');
  await page.keyboard.press('Enter');
  await page.locator('#rows td', { hasText: '2026-04-03' }).waitFor();
  await page.getByLabel('By the clock of').selectOption('day');
  await page.getByLabel('Over the last').fill('1h');
  await shows(page, 'groups', [
    ['North', '1', '2.50'],
    ['South', '1', '7.00'],
  ]);

  const folder = scratchFolder(t);
  writeFileSync(join(folder, 'sales.csv.gz'), gzipSync(text));
  const { stdout } = await runProgram('bash', ['-c', await copied(page, 'As command')], {
    cwd: folder,
    env: { PATH: `${dirname(program)}:${process.env.PATH}` },
  });
  assert.deepEqual(JSON.parse(stdout).rows.map(Object.values), [
    ['North', 1, 2.5],
    ['South', 1, 7],
  ]);

  await drop(page, 'trades.json', '{"data":[{"t":"buy","p":1.0849},{"t":"buy","p":2}]}\n');
  await page.getByLabel('Rows at').fill('data[]');
  await page.keyboard.press('Enter');
  await shows(page, 'groups', [['buy', '2', '1.54']]);
  await page.locator('#rows td', { hasText: '1.0849' }).waitFor();
  await page.getByLabel('Aggregates').fill('n=count(), n=sum(p)');
  await page.locator('#agg-problem', { hasText: "'n' is taken" }).waitFor();
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.locator('#stale', { hasText: 'Stopped' }).waitFor();
  assert.equal(await page.getByRole('button', { name: 'Export CSV' }).isDisabled(), true);

  await drop(page, 'sales.xz', Buffer.from('fd377a585a000000', 'hex'));
  await page.locator('#feed-problem', { hasText: 'xz; decompress it first' }).waitFor();
});

test('a feed is read over one connection, whose greeting settles nothing and whose doubts are shown', async (t) => {
  const sockets = [];
  const url = await webSocketFeed(t, (_, socket) => {
    sockets.push(socket);
    socket.send('{"type":"hello"}');
  });
  const page = await plainPage(t);
  await page.getByLabel('Address').fill(url);
  await page.keyboard.press('Enter');
  await shows(page, 'groups', [['hello', '1']]);

  sockets[0].send('{"ts":1769853600,"side":"buy","price":"9"}\n{"ts":1769853601,"side":"buy","price":"10"}');
  await shows(page, 'groups', [
    ['buy', '2', '9.50'],
    ['–', '1', '–'],
  ]);
  await page.locator('#rows td', { hasText: '2026-01-31 10:00:01' }).waitFor();

  await page.getByLabel('Aggregates').fill('count(), sum(fee)');
  await page.locator('#warnings', { hasText: "No record has a value for 'fee'" }).waitFor();
  await page.getByLabel('Aggregates').fill('count(), sum(price)');
  await page.locator('#warnings').waitFor({ state: 'hidden' });
  sockets[0].send('{"side":"buy","price":"soon"}\n'.repeat(4));
  await page.locator('#warnings', { hasText: "4 of the 6 values of 'price' cannot be read" }).waitFor();
  assert.equal(sockets.length, 1);
});

test('a wrong address gets a message beside its box, and an event stream is read', async (t) => {
  const page = await plainPage(t);
  const url = await httpFeed(t, (_, request, response) => {
    const headers = { 'access-control-allow-origin': '*', 'content-type': 'text/event-stream' };
    if (request.url !== '/events') return response.writeHead(404, headers).end();
    response.writeHead(200, headers).write(`data: ${order('EU', 2)}\n`.repeat(2));
  });
  const tryAddress = async (address) => {
    await page.getByLabel('Address').fill(address);
    await page.keyboard.press('Enter');
  };
  for (const [address, message] of [
    ['example.com/feed', 'starts with ws://'],
    ['tcp://127.0.0.1:9000', 'millrace serve'],
    [`ws://127.0.0.1:${await closedPort()}`, 'Check the address'],
    [`${url}missing`, 'status 404'],
  ]) {
    await tryAddress(address);
    await page.locator('#feed-problem', { hasText: message }).waitFor();
  }
  await tryAddress(`${url}events`);
  await page.locator('#groups td', { hasText: 'EU' }).waitFor();
});

test('every control can be reached and used by keyboard', async (t) => {
  const page = await plainPage(t);
  await drop(page, 'orders.ndjson', order('EU', 1) + order('US', 2).repeat(2));
  await page.locator('#groups tbody tr').nth(1).waitFor();
  const controls = await page.locator(':is(button, input, select, textarea, summary):visible').count();
  const reached = new Set();
  const tab = async () => {
    await page.keyboard.press('Tab');
    return page.evaluate(() => {
      const { id, value, labels, ariaLabel, textContent } = document.activeElement;
      const named = labels?.length > 0 || ariaLabel || textContent;
      return document.activeElement === document.body ? '' : named ? id || value || textContent : 'unnamed';
    });
  };
  for (let i = 0; i < controls; i++) reached.add(await tab());
  assert.deepEqual([reached.size, reached.has('unnamed'), reached.has('')], [controls, false, false]);

  await page.getByRole('button', { name: 'region' }).focus();
  for (const order of [
    ['EU', 'US'],
    ['US', 'EU'],
  ]) {
    await page.keyboard.press('Enter');
    await page.locator('#groups tbody tr:first-child', { hasText: order[0] }).waitFor();
  }
  assert.equal(await page.locator('th:has(:focus)').getAttribute('aria-sort'), 'descending');
});

test("on a server with a token, the page asks for it, and can ask its own question of a stream's rows", async (t) => {
  const server = await serve(t, { streams: { orders: ORDERS } }, { env: { MILLRACE_TOKEN: 'hunter2' } });
  await server.post('orders', order('old'));
  const page = await openPage(t, server.url);
  await page.locator('#feed-problem', { hasText: 'needs its token' }).waitFor();
  await page.getByLabel('Token').fill('hunter2');
  await page.keyboard.press('Enter');
  await shows(page, 'groups', [['old', '1', '1']]);
  await page.getByLabel('Show').selectOption({ label: 'A question of my own, on new rows' });
  await page.locator('#health', { hasText: /\d online/ }).waitFor();
  await server.post('orders', order('new', 1, 4));
  await shows(page, 'groups', [['new', '1', '4']]);
  assert.doesNotMatch(await copied(page, 'Copy link'), /hunter2/);
});
