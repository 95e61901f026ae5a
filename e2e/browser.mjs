import assert from 'node:assert/strict';
import { after } from 'node:test';
import { chromium } from 'playwright-core';
import { chromiumPath, QUIET_FLAGS } from '../tools/browser.mjs';

const browser = await chromium.launch({ executablePath: await chromiumPath(), args: QUIET_FLAGS });
after(() => browser.close());

/** A page that fails its test if it throws, breaks its policy, or asks for anything beyond loopback. */
export async function openPage(t, url, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on(
    'console',
    (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
  );
  page.on(
    'request',
    (request) =>
      /^(data:|(blob:)?https?:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}
