import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import puppeteer from 'puppeteer-core';
import { webSocketFeed } from '../tests/support/servers.mjs';
import { within } from '../tests/support/waiting.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { firefoxPath } from '../tools/toolchain.mjs';
import { FEED, FIRST_VIEW, firstViewOf, followFeed, LOG, TOTALS } from './main-job.mjs';

/** Keeps Firefox from calling home: all but loopback goes to a proxy that is not there. */
const QUIET = {
  'network.proxy.type': 1,
  'network.proxy.socks': '127.0.0.1',
  'network.proxy.socks_port': 1,
  'network.proxy.socks5_remote_dns': true,
  'network.proxy.failover_direct': false,
};

test('in Firefox, the package follows a feed, and the page makes a first view of a log', async (t) => {
  const site = await serveFolders({ '/': join(root, 'build', 'page') });
  t.after(site.close);
  const feed = await webSocketFeed(t, (_, socket) => socket.send(FEED));
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: firefoxPath(),
    extraPrefsFirefox: QUIET,
    timeout: 120_000,
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  await page.goto(site.url);
  assert.deepEqual(await within(page.evaluate(followFeed, feed), 'the totals', () => faults), TOTALS);
  assert.deepEqual(await within(page.evaluate(firstViewOf, LOG), 'the first view', () => faults), FIRST_VIEW);
  assert.deepEqual(faults, []);
});
