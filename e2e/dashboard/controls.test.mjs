// The demo, with every control pressed while its rows flow.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serveDemo } from '../../tools/demo-server.mjs';
import {
  becomes,
  browse,
  button,
  cellsOf,
  closeDialog,
  dialog,
  downloaded,
  openTakeAway,
  panel,
  spotOf,
} from './support.mjs';

async function demoPage(t, options) {
  const demo = await serveDemo(0);
  t.after(demo.close);
  const page = await browse(t, demo.url, options);
  await panel(page, 'Trades by sector').getByText('Health').waitFor();
  return page;
}

const documentOf = (page) => page.locator('millrace-dashboard').evaluate((dashboard) => dashboard.document);
const placeOf = async (page, title) => {
  const { x, y, w, h } = (await documentOf(page)).panels.find((each) => each.title === title);
  return [x, y, w, h];
};

test('every panel gives its rows, its files and its code while rows flow', async (t) => {
  const page = await demoPage(t);
  const { panels } = await documentOf(page);
  for (const { title } of panels) {
    const shown = panel(page, title);
    await shown.hover();
    await button(shown, 'Rows behind this panel').click();
    await dialog(page).getByLabel('Wrap long values').check();
    assert.ok((await cellsOf(dialog(page))).length > 0, title);
    await closeDialog(page);
    const taken = await openTakeAway(shown);
    assert.match(
      await taken.getByRole('textbox', { name: 'Command' }).inputValue(),
      /^millrace sql --watch /,
    );
    assert.ok(String(await downloaded(page, 'CSV')).split('\r\n').length > 2, title);
    await closeDialog(page);
  }
  assert.deepEqual(await page.locator('.problem, .notice').allTextContents(), []);
});

test('filters, the range, the zone and a zoom reach every panel, and can be undone', async (t) => {
  const page = await demoPage(t);
  const symbols = async () => (await cellsOf(panel(page, 'Symbols'))).map(([symbol]) => symbol).sort();
  await button(panel(page, 'Trades by sector'), /^Industry/).click();
  await becomes(page, symbols, ['ACME', 'BOLT']);
  await button(panel(page, 'Price'), 'BOLT').click();
  await becomes(page, symbols, ['BOLT']);
  await page.keyboard.press('Control+z');
  await becomes(page, symbols, ['ACME', 'BOLT']);

  await page.getByLabel('Add a filter').fill('prise < 70');
  await page.keyboard.press('Enter');
  await page.getByRole('alert').getByText("did you mean 'price'").waitFor();
  await page.getByLabel('Add a filter').fill('price < 70');
  await page.keyboard.press('Enter');
  await becomes(page, symbols, ['BOLT']);
  await panel(page, 'Spread, in basis points').getByText('Not filtered by price < 70').waitFor();
  await button(page, 'Remove the filter sector: Industry').click();
  await becomes(page, symbols, ['BOLT', 'DYNA', 'FERN']);

  await page.getByLabel('Range').selectOption('Last 15 minutes');
  await page.getByLabel('Time zone').selectOption('Asia/Tehran');
  await page.getByLabel('Range').selectOption('All the data');
  const chart = panel(page, 'Trades by venue: drag over a spike');
  await chart.and(page.locator('[aria-busy=false]')).waitFor();
  await page.mouse.move(...(await spotOf(chart, 0.3)));
  await page.mouse.down();
  await page.mouse.move(...(await spotOf(chart, 0.6)));
  await page.mouse.up();
  await button(page, /^Zoom out of Paused on/).waitFor();
  const { from, to } = (await documentOf(page)).range;
  const local = (ms) => new Date(ms + 3.5 * 3_600_000).toISOString().replace('T', ' ').slice(0, 19);
  const isWithin = async () =>
    (await cellsOf(panel(page, 'Newest trades'))).map(([time]) => time >= local(from) && time < local(to));
  await becomes(page, isWithin, Array(25).fill(true));
  await button(page, /^Zoom out/).click();
  assert.equal((await documentOf(page)).range, 'all');
  assert.deepEqual(await page.locator('.problem').allTextContents(), []);
});

test('panels are edited, moved, resized, copied and removed, by pointer and by keyboard', async (t) => {
  const page = await demoPage(t);
  const slot = (title) => page.locator('.grid-stack-item', { has: panel(page, title) });
  await panel(page, 'Trades').hover();
  await button(slot('Trades'), /^Move/).hover();
  await page.mouse.down();
  const target = await button(slot('Turnover'), /^Move/).boundingBox();
  await page.mouse.move(target.x + 10, target.y + 10, { steps: 12 });
  await page.mouse.up();
  await becomes(page, () => placeOf(page, 'Trades'), [3, 0, 3, 2]);

  await button(slot('Sizes'), /^Move/).press('Shift+ArrowDown');
  await becomes(page, () => placeOf(page, 'Sizes'), [0, 11, 3, 6]);
  await page.keyboard.press('ArrowUp');
  await becomes(page, () => placeOf(page, 'Sizes'), [0, 7, 3, 6]);
  await button(page, 'Undo').click();
  await button(page, 'Undo').click();
  await button(page, 'Redo').click();
  assert.deepEqual(await placeOf(page, 'Sizes'), [0, 11, 3, 6]);

  await button(panel(page, 'Symbols'), 'symbol').click();
  await becomes(page, async () => (await cellsOf(panel(page, 'Symbols')))[7]?.[0], 'HALO');
  await button(slot('Symbols'), 'Duplicate').click();
  await panel(page, 'Symbols').nth(1).getByText('HALO').waitFor();
  await button(slot('Symbols').last(), 'Remove').click();
  await becomes(page, () => panel(page, 'Symbols').count(), 1);

  await button(slot('Symbols'), 'Edit').click();
  const editor = dialog(page).getByRole('textbox', { name: 'SQL' });
  await editor.fill("SELECT '😀', venu FROM trades");
  await dialog(page)
    .getByRole('alert')
    .getByText(/did you mean 'venue'.*line 1, column 13/)
    .waitFor();
  assert.equal(await dialog(page).locator('.cm-lintRange-error').textContent(), 'venu');
  await button(dialog(page), 'Save').click();
  await editor.fill('SELECT DISTINCT ');
  await editor.pressSequentially('venu');
  await page.getByRole('option', { name: /^venue/ }).click();
  await editor.pressSequentially(' FROM trades ORDER BY 1');
  await button(dialog(page), 'Save').click();
  await becomes(page, () => cellsOf(panel(page, 'Symbols')), [['East'], ['North'], ['South'], ['West']]);

  await page.getByLabel('Title').fill('Mine');
  await page.keyboard.press('Enter');
  await becomes(page, () => page.title(), 'Mine · Millrace');
  await button(page, /^quotes/).click();
  await button(dialog(page), 'Remove').click();
  await panel(page, 'Spread, in basis points').getByRole('alert').getByText('quotes').waitFor();
});

test('a phone has the figures first, a switch to dark repaints, and what is off screen is not drawn', async (t) => {
  const page = await demoPage(t, { viewport: { width: 390, height: 800 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  assert.ok((await panel(page, 'Trades').boundingBox()).y < 350);

  const newest = async () => (await cellsOf(panel(page, 'Newest trades')))[0]?.[0];
  await panel(page, 'Newest trades').locator('tbody tr').first().waitFor();
  const hasMoved = async (read) => {
    const before = await read();
    await becomes(page, async () => (await read()) !== before, true);
  };
  const total = () => panel(page, 'Trades').locator('.number').textContent();
  await hasMoved(total);
  const unseen = await newest();
  for (let i = 0; i < 3; i++) await hasMoved(total);
  assert.equal(await newest(), unseen);
  await panel(page, 'Newest trades').scrollIntoViewIfNeeded();
  await becomes(page, async () => (await newest()) > unseen, true);

  // It is now off screen, so only the theme can have it painted again.
  const canvas = panel(page, 'Price').locator('canvas');
  const before = await canvas.evaluate((element) => element.toDataURL());
  await page.emulateMedia({ colorScheme: 'dark' });
  await becomes(page, async () => (await canvas.evaluate((element) => element.toDataURL())) !== before, true);
});
