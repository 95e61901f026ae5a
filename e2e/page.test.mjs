import assert from 'node:assert/strict';
import { test } from 'node:test';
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
