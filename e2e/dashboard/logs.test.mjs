// Files, dropped on the page and named to `millrace ui`.

import assert from 'node:assert/strict';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tableFromIPC } from 'apache-arrow';
import { Random } from '../../tests/support/random.mjs';
import { scratchFolder } from '../../tests/support/servers.mjs';
import { runProgram } from '../../tests/support/waiting.mjs';
import {
  addPanel,
  asText,
  becomes,
  browse,
  button,
  cellsOf,
  closeDialog,
  counts,
  dialog,
  downloaded,
  drop,
  duckdb,
  emptySite,
  installScript,
  MARKUP,
  openTakeAway,
  panel,
  runCommand,
  shows,
  spotOf,
  startUi,
} from './support.mjs';

const HOUR = 3_600_000;
const START = Date.parse('2025-03-03T00:00:00Z');
const HOURS = 7 * 24;
/** In Tokyo it is on the next day. */
const SPIKE = Date.parse('2025-03-06T17:00:00Z');

function logLine({ time, client, path, status, bytes }) {
  const [, day, month, year, clock] = new Date(time).toUTCString().split(' ');
  return `${client} - - [${day}/${month}/${year}:${clock} +0000] "GET ${path} HTTP/1.1" ${status} ${bytes} "-" "curl/8"\n`;
}

/** A week's log, and the same as JSON for DuckDB. */
function weekOfRequests(folder) {
  const random = new Random(20);
  const request = (time, path, status) => ({
    time,
    path,
    status,
    client: `10.0.0.${random.below(50)}`,
    bytes: random.below(5000),
  });
  const usual = Array.from({ length: HOURS * 60 }, (_, minute) =>
    request(
      START + minute * 60_000,
      `/shop/items/${random.below(1 + random.below(50))}`,
      random.pick([200, 200, 200, 200, 304, 404, random.chance(0.1) ? 500 : 200]),
    ),
  );
  const errors = Array.from({ length: 400 }, (_, i) => request(SPIKE + i * 9000, '/pay', 503));
  const all = [...usual, ...errors].sort((a, b) => a.time - b.time);
  writeFileSync(
    join(folder, 'judge.json'),
    all.map((row) => JSON.stringify({ ...row, time: new Date(row.time) })).join('\n'),
  );
  return {
    log: all.map(logLine).join(''),
    table: `read_json('${join(folder, 'judge.json')}', columns = {time: 'TIMESTAMPTZ', path: 'TEXT', status: 'INT', client: 'TEXT', bytes: 'INT'})`,
  };
}

const OPENINGS = {
  async 'dropped on the page'(t, _folder, log) {
    const page = await browse(t, await emptySite(t));
    await drop(page, 'access.log.gz', gzipSync(log));
    return page;
  },
  async 'named to millrace ui'(t, folder, log) {
    const cut = log.indexOf('\n', log.length / 2) + 1;
    writeFileSync(join(folder, 'access.log.1.gz'), gzipSync(log.slice(0, cut)));
    writeFileSync(join(folder, 'access.log'), log.slice(cut));
    return browse(t, await startUi(t, ['access.log.1.gz', 'access.log'], { cwd: folder }));
  },
};

for (const [how, open] of Object.entries(OPENINGS)) {
  test(`the hour and the path of a spike of errors are found in an old log, ${how}`, async (t) => {
    const folder = scratchFolder(t);
    const { log, table } = weekOfRequests(folder);
    writeFileSync(join(folder, 'access.log.gz'), gzipSync(log));
    const page = await open(t, folder, log);
    const one = (sql) => duckdb(sql)[0][0];
    await counts(panel(page, 'Requests'), one(`SELECT count(*) FROM ${table}`));
    await counts(panel(page, 'Server errors'), one(`SELECT count_if(status >= 500) FROM ${table}`));
    await panel(page, 'Top clients').getByText('20 of 50 groups').waitFor();
    assert.equal(await page.getByLabel('Time zone').inputValue(), 'Asia/Tokyo');

    const chart = panel(page, 'Requests by status class');
    await button(chart, '5xx').click();
    await counts(panel(page, 'Requests'), one(`SELECT count(*) FROM ${table} WHERE status >= 500`));
    await chart.and(page.locator('[aria-busy=false]')).waitFor();
    const along = (SPIKE + HOUR / 2 - START) / (HOURS * HOUR);
    await page.mouse.move(...(await spotOf(chart, along, 0.1)));
    const inSpike = `status >= 500 AND time >= to_timestamp(${SPIKE / 1000}) AND time < to_timestamp(${(SPIKE + HOUR) / 1000})`;
    const errors = one(`SELECT count(*) FROM ${table} WHERE ${inSpike}`);
    await chart
      .getByRole('status')
      .filter({ hasText: new RegExp(`2025-03-07 02:00 to 03:00\\s*5xx${errors}`) })
      .waitFor();

    await page.mouse.move(...(await spotOf(chart, along - 1 / HOURS)));
    await page.mouse.down();
    await page.mouse.move(...(await spotOf(chart, along + 1 / HOURS)), { steps: 3 });
    await page.mouse.up();
    await button(page, 'Zoom out of 2025-03-07 01:00 to 04:00').waitFor();
    const zoomed = `${table} WHERE status >= 500 AND time >= '2025-03-07 01:00' AND time < '2025-03-07 04:00'`;
    const paths = panel(page, 'Top paths');
    const byPath = duckdb(`SELECT path, count(*) FROM ${zoomed} GROUP BY 1 ORDER BY 2 DESC, 1`);
    await becomes(page, async () => (await cellsOf(paths)).sort(), asText(byPath).sort());

    await button(paths, 'Rows behind /pay').click();
    await dialog(page).getByText('400 rows, of which these are the newest 300').waitFor();
    const newest = duckdb(
      `SELECT client, strftime(time, '%Y-%m-%d %H:%M:%S') FROM ${zoomed} AND path = '/pay' ORDER BY time DESC LIMIT 300`,
    );
    assert.deepEqual(
      (await cellsOf(dialog(page))).map((row) => row.slice(0, 2)),
      newest,
    );
    const csv = String(await downloaded(page, 'CSV')).split('\r\n');
    assert.equal(csv.length, 402);
    assert.match(csv[1], /,2025-03-07T02:59:51\+09:00,/);
    await closeDialog(page);

    const taken = await openTakeAway(paths);
    const sorted = (rows) => asText(rows).sort();
    assert.deepEqual(
      sorted(await runCommand(await taken.getByRole('textbox', { name: 'Command' }).inputValue(), folder)),
      sorted(byPath),
    );
    await closeDialog(page);

    await page.getByLabel('Time zone').selectOption('UTC');
    await button(page, 'Zoom out of 2025-03-06 16:00 to 19:00').click();
    await button(page, 'Remove the filter class: 5xx').click();
    await counts(panel(page, 'Requests'), HOURS * 60 + 400);
  });
}

test('millrace ui follows a log, reads a pipe beside it, and joins a file that is dropped on it', async (t) => {
  const folder = scratchFolder(t);
  const line = (path) => logLine({ time: Date.now(), client: '::1', path, status: 200, bytes: 1 });
  writeFileSync(join(folder, 'access.log'), line('/a').repeat(3));
  const page = await browse(
    t,
    await startUi(t, ['access.log', 'notes=-', '--follow'], { cwd: folder, input: 'k,v\nx,1\n' }),
  );
  await counts(panel(page, 'access: Requests'), 3);
  await shows(panel(page, 'notes: Newest rows'), [['x', 1]]);
  appendFileSync(join(folder, 'access.log'), `${line('/b')}not a request\n`);
  await counts(panel(page, 'access: Requests'), 4);
  await button(page, /^access.*1 unreadable/).click();
  await dialog(page).getByRole('cell', { name: 'not a request' }).waitFor();
  await closeDialog(page);

  await drop(page, 'owners.csv', "path,team\n/a,O'Neil\n");
  await button(page, /^Join it to access on path/).click();
  await shows(panel(page, 'access by team'), [
    ["O'Neil", 3],
    ['–', 1],
  ]);
  await button(panel(page, 'access by team'), /^O'Neil/).click();
  await counts(panel(page, 'access: Requests'), 3);
  await panel(page, 'notes: Newest rows').getByText("Not filtered by team: O'Neil").waitFor();
});

test('a spreadsheet is corrected, asked, exported and copied, and its text stays text', async (t) => {
  const folder = scratchFolder(t);
  const text = `Sales\n\nday;shop;rate;year;zip\n03/04/2026;Nørd;1,08413;2012;9000\n04/04/2026;Nørd;2,5;2011;10115\n04/04/2026;"=HYPERLINK(""x"")";7;2010;n/a?\n04/04/2026;${MARKUP};8;2009;20095\n`;
  writeFileSync(join(folder, 'sales.csv'), text);
  const page = await browse(t, await emptySite(t));
  await drop(page, 'sales.csv', text);
  await counts(panel(page, 'Rows'), 4);

  const correct = async (pattern) => {
    await button(page, /^sales/).click();
    await button(dialog(page), 'Settings').click();
    await page.getByLabel('Type of day').selectOption('date');
    await page.getByLabel('Pattern of day').fill(pattern);
    await page.getByLabel('Type of zip').selectOption('category');
    await button(dialog(page), 'Save').click();
  };
  await correct('%Q');
  await dialog(page).getByRole('alert').filter({ hasText: '%Q' }).waitFor();
  await closeDialog(page);
  await correct('%d/%m/%Y');
  await panel(page, 'Newest rows').getByRole('cell', { name: '2026-04-03 09:00:00' }).waitFor();

  const table = await addPanel(page, 'Table', 'Shops', {
    'Group by': 'shop',
    Aggregates: 'low=min(rate), year=max(year), zip=min(zip)',
  });
  const expected = [
    [MARKUP, 8, 2009, '20095'],
    ['=HYPERLINK("x")', 7, 2010, 'n/a?'],
    ['Nørd', 1.08413, 2012, '10115'],
  ];
  await shows(table, expected);
  await table.getByRole('cell', { name: '2012', exact: true }).waitFor();
  assert.equal(await page.locator('img').count(), 0);

  const taken = await openTakeAway(table);
  assert.equal(
    String(await downloaded(page, 'CSV')),
    `\uFEFFshop,low,year,zip\r\n${MARKUP},8,2009,20095\r\n"'=HYPERLINK(""x"")",7,2010,n/a?\r\nNørd,1.08413,2012,10115\r\n`,
  );
  const arrow = await downloaded(page, 'Arrow');
  assert.equal(String(arrow.subarray(0, 6)), 'ARROW1');
  assert.deepEqual(
    tableFromIPC(arrow)
      .toArray()
      .map((row) => row.toArray()),
    expected,
  );
  writeFileSync(join(folder, 'shops.parquet'), await downloaded(page, 'Parquet'));
  assert.deepEqual(duckdb(`FROM '${join(folder, 'shops.parquet')}'`), expected);
  const [command, code] = await Promise.all(
    ['Command', 'Code'].map((name) => taken.getByRole('textbox', { name }).inputValue()),
  );
  assert.deepEqual((await runCommand(command, folder)).sort(), expected);
  const { stdout } = await runProgram(process.execPath, await installScript(code, folder), { cwd: folder });
  assert.deepEqual(JSON.parse(stdout).sort(), expected);
  await closeDialog(page);

  // A column that a panel uses is changed, and then changed back.
  await button(page, /^sales/).click();
  await button(dialog(page), 'Settings').click();
  await page.getByLabel('Type of rate').selectOption('text');
  await button(dialog(page), 'Save').click();
  await panel(page, 'Percentiles of rate').getByRole('alert').waitFor();
  await button(page, 'Undo').click();
  await shows(table, expected);

  await drop(
    page,
    'quakes.json',
    JSON.stringify(
      {
        type: 'list',
        features: [
          { place: 'Oslo', mag: 2 },
          { place: 'Oslo', mag: 3 },
        ],
      },
      null,
      1,
    ),
  );
  await button(page, /^Start afresh/).click();
  await shows(panel(page, 'Top place'), [['Oslo', 2]]);
  assert.equal(await table.count(), 0);
});

test('a chart of fifty groups has the largest, with the rest as one, and a heat map opens its rows', async (t) => {
  const rows = Array.from({ length: 50 }, (_, k) =>
    `2025-01-0${1 + (k % 5)}T12:00:00Z,host ${k}\n`.repeat(k + 1),
  );
  const page = await browse(t, await emptySite(t));
  await drop(page, 'hosts.csv', `time,host\n${rows.join('')}`);
  await counts(panel(page, 'Rows'), 1275);
  const chart = await addPanel(page, 'Stacked area', 'Hosts', { 'Group by': 'host' });
  await chart.getByText('6 of 50 groups').waitFor();
  assert.deepEqual(
    await chart.locator('.legend > *').allTextContents(),
    [44, 45, 46, 47, 48, 49].map((k) => `host ${k}`).concat('44 others'),
  );
  await chart.getByRole('application').press('ArrowLeft');
  await chart
    .getByRole('status')
    .filter({ hasText: /44 others180host 4950/ })
    .waitFor();
  await page.keyboard.press('Enter');
  await dialog(page)
    .getByText(/^\s*275 rows/)
    .waitFor();
  await closeDialog(page);

  const map = await addPanel(page, 'Heat map', 'Heat', { 'Group by': 'host' });
  await map.getByText('12 of 50 groups').waitFor();
  await page.mouse.click(...(await spotOf(map, 0.99, 0.02)));
  await counts(panel(page, 'Rows'), 50);
});

test('a joined file filters as a left join does, whatever names it shares', async (t) => {
  const page = await browse(t, await emptySite(t));
  await drop(page, 'app.csv', 'user,level,qty\nada,error,1\nada,info,5\nbob,error,5\neve,error,5\n,info,1\n');
  await counts(panel(page, 'Rows'), 5);
  await drop(page, 'users.csv', 'user,plan,level\nada,pro,gold\nbob,free,tin\nzoe,free,tin\nzoe,pro,tin\n');
  await button(page, /^Join it to app on user/).click();
  await page.getByText('user is repeated in 1 row').waitFor();
  const plans = panel(page, 'app by plan');
  const sorted = async () => (await cellsOf(plans)).sort();
  await button(panel(page, 'Top level'), /^error/).click();
  await becomes(
    page,
    sorted,
    asText([
      ['free', 1],
      ['pro', 1],
      ['–', 1],
    ]),
  );
  await button(page, /^Remove the filter/).click();
  await becomes(
    page,
    sorted,
    asText([
      ['free', 1],
      ['pro', 2],
      ['–', 2],
    ]),
  );
  await button(plans, /^–/).click();
  await counts(panel(page, 'Rows'), 2);
  await button(page, /^Remove the filter/).click();
  await page.getByLabel('Add a filter').fill("plan = 'pro' AND qty > 2");
  await page.keyboard.press('Enter');
  await shows(plans, [['pro', 1]]);

  const levels = await addPanel(page, 'Bars', 'Tiers', {
    sql: 'SELECT users.level, count(*) FROM app JOIN users USING (user) GROUP BY 1',
  });
  await button(levels, /^gold/).click();
  await dialog(page)
    .getByText(/^\s*1 row\./)
    .waitFor();
});

test('decimals fall in their own bins, losses are as large as gains, and year 1 squeezes no chart', async (t) => {
  const rows = Array.from(
    { length: 30 },
    (_, i) =>
      `2025-03-${String(i + 1).padStart(2, '0')}T00:00:00+09:00,${i / 10},k${i},${i === 29 ? 5 : -i}\n`,
  );
  const page = await browse(t, await emptySite(t));
  await drop(page, 'bank.csv', `day,rate,payee,amount\n${rows.join('').repeat(3)}0001-01-01T00:00:00Z,,,\n`);
  const heights = () =>
    panel(page, 'Spread of rate')
      .locator('.histogram button')
      .evaluateAll((bins) => bins.map(({ title }) => title.split(': ')[1]));
  await becomes(page, heights, Array(30).fill('3'));

  const chart = panel(page, 'Rows over time');
  await chart.getByText('Without the rows that have no real day').waitFor();
  await chart.getByRole('application').press('ArrowLeft');
  await chart.getByRole('status').getByText('2025-03-30', { exact: true }).waitFor();

  const payees = await addPanel(page, 'Bars', 'Payees', { 'Group by': 'payee', Aggregates: 'sum(amount)' });
  await becomes(page, async () => (await cellsOf(payees))[0], ['k28', '-84']);

  const flows = await addPanel(page, 'Stacked area', 'Flows', {
    sql: "SELECT date_trunc('month', day), if(amount > 0, 'in', 'out') AS way, sum(amount) + 0 FROM bank WHERE amount <> 0 GROUP BY ALL",
  });
  await flows.locator('canvas').waitFor();
  assert.deepEqual(
    await flows
      .locator('millrace-plot')
      .evaluate(({ chart }) => [
        chart.range,
        chart.inspect(0, 10).point[0][1],
        chart.inspect(0, -10).point[0][1],
      ]),
    [[-1218, 15], 'in', 'out'],
  );
});
