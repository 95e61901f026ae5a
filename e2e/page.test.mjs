import assert from 'node:assert/strict';
import { test } from 'node:test';
import { nextEvent } from '../tests/support/waiting.mjs';
import { serveDemo } from '../tools/demo-server.mjs';
import { openPage } from './browser.mjs';

test('the live page shows moving windows, with a socket for each worker', async (t) => {
  const demo = await serveDemo(0);
  t.after(demo.close);
  const page = await openPage(t, demo.url, { viewport: { width: 390, height: 800 } });

  await page.locator('#groups tbody tr').nth(4).waitFor();
  const first = await page.locator('#groups tbody').textContent();
  await page.locator('#groups tbody').filter({ hasNotText: first }).waitFor();
  await page.locator('#chart .u-legend', { hasText: 'OCEANIA' }).waitFor();
  assert.ok(page.workers().length >= 2);
  assert.equal(demo.feed.clients.size, page.workers().length);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);

  for (const socket of demo.feed.clients)
    socket.send(`{"ts":${Date.now()},"price":1,"region":"<img src=x>"}\nnot JSON`);
  await page.locator('#groups td', { hasText: '<img src=x>' }).waitFor();
  await page.locator('#chart .u-legend', { hasText: '<img src=x>' }).waitFor();
  await page.locator('#health div', { hasText: `Bad lines${page.workers().length}` }).waitFor();
  assert.equal(await page.locator('img').count(), 0);
});

for (const format of ['vectro', 'arrow']) {
  test(`the live page reads the demo feed as ${format}`, async (t) => {
    const demo = await serveDemo(0);
    t.after(demo.close);
    const page = await openPage(t, `${demo.url}/?format=${format}`);
    await page.locator('#groups td', { hasText: 'OCEANIA' }).waitFor();
    await page.locator('#health div', { hasText: 'Bad lines0' }).waitFor();
  });
}

test('typing drives a debounced filter, and stopping leaves no listener, socket or worker', async (t) => {
  const demo = await serveDemo(0);
  t.after(demo.close);
  const page = await openPage(t, 'data:,');
  await page.clock.install();
  await page.goto(demo.url);
  const regions = page.locator('#groups tbody td:first-child');
  await regions.nth(4).waitFor();

  const devtools = await page.context().newCDPSession(page);
  const { result } = await devtools.send('Runtime.evaluate', {
    expression: "document.getElementById('filter')",
  });
  const listeners = async () =>
    (await devtools.send('DOMDebugger.getEventListeners', { objectId: result.objectId })).listeners.map(
      ({ type }) => type,
    );
  assert.deepEqual(await listeners(), ['input']);

  // With time held still, a half-typed filter would show its fault if it were not debounced.
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.getByLabel('Filter').pressSequentially('region ==');
  assert.equal(await page.locator('#filter-problem').isVisible(), false);
  await page.getByLabel('Filter').pressSequentially(" 'EMEA'");
  await page.clock.setSystemTime(Date.now());
  await page.clock.resume();
  await page.locator('#groups tbody tr:only-child', { hasText: 'EMEA' }).waitFor();

  await page.getByLabel('Filter').pressSequentially(' && prise > 1');
  await page.locator('#filter-problem', { hasText: "did you mean 'price'" }).waitFor();
  assert.deepEqual(await regions.allTextContents(), ['EMEA']);

  const ends = [...demo.feed.clients, ...page.workers()].map((each) => nextEvent(each, 'close'));
  assert.ok(ends.length >= 4);
  await page.getByRole('button', { name: 'Stop' }).click();
  await page.getByRole('button', { name: 'Start' }).waitFor();
  await Promise.all(ends);
  assert.deepEqual(
    [await listeners(), page.workers(), await page.locator('#problem').isVisible()],
    [[], [], false],
  );

  await page.getByLabel('Filter').fill('');
  await page.getByRole('button', { name: 'Start' }).click();
  await regions.nth(4).waitFor();
});
