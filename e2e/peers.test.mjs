// The misbehaving peers, against Chromium. Each is another origin than the page's.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { range, records, sendFile } from '../tests/support/peers/mocks.mjs';
import { readFeed } from '../tests/support/peers/read.mjs';
import { testPeers } from '../tests/support/peers/table.mjs';
import { eventually } from '../tests/support/waiting.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

const NUMBERS = { format: 'ndjson', columns: { n: 'number' } };

let page;

async function open(t, route) {
  const site = await serveFolders(
    { '/dist/': join(root, 'dist'), '/': join(root, 'e2e', 'blank') },
    { route },
  );
  t.after(site.close);
  page = await openPage(t, site.url);
  return site.url;
}

const read = (options, target) => page.evaluate(readFeed, ['/dist/index.js', options, target]);

const taken = (count) =>
  eventually(
    () => page.evaluate(() => countRows()).catch(() => count),
    (rows) => rows >= count,
  );

testPeers(
  test,
  'browser',
  async (t, { target, options }) => {
    await open(t);
    return read(options, target);
  },
  taken,
);

test("a download from the page's own origin resumes by Range, and no cache serves it again", async (t) => {
  const ranges = [];
  const url = await open(t, (request, response) => {
    if (request.url !== '/feed') return false;
    ranges.push(request.headers.range);
    response.setHeader('cache-control', 'max-age=3600');
    const until = ranges.length === 1 ? records(1, 400).length : undefined;
    sendFile(request, response, records(1, 1000), { tag: '"a"', until, taken: () => taken(400) });
    return true;
  });
  for (const _ of range(1, 2)) {
    const { rows } = await read(NUMBERS, { url: `${url}/feed` });
    assert.deepEqual(
      rows.map(({ n }) => n),
      range(1, 1000),
    );
  }
  assert.deepEqual(ranges, [undefined, `bytes=${records(1, 400).length}-`, undefined]);
});

test("a WebSocket's headers are refused by name", async (t) => {
  const url = await open(t);
  const { reports } = await read(NUMBERS, { url: url.replace('http', 'ws'), headers: { a: 'b' } });
  assert.match(reports, /cannot set a WebSocket's 'headers'/);
});
