// Runs every cell of the table in docs/reference/surfaces.md.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as millrace from '../dist/index.js';
import { createNodeStreamHostServices } from '../dist/node.js';
import { query } from '../tests/support/program.mjs';
import { serve } from '../tests/support/server.mjs';
import { tcpFeed, webSocketFeed } from '../tests/support/servers.mjs';
import { runProgram, within } from '../tests/support/waiting.mjs';
import { root, testProgram } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';
import { runSurface } from './surfaces/surfaces.mjs';

const TEXT = '{"n":1}\n{"n":2}\n';
const EXPECTED = {
  'subscribe/next/close': [1, true],
  'map/filter/take': [30, 40],
  merge: 33,
  'overflow policies': [[1, 2], [2, 3], [1, 2], 'ASYNC_STREAM_OVERFLOW'],
  resumeAfter: [true, false, false, true],
  every: [1, -1, 2, -2],
  'typed events': [[1, 2], 'ASYNC_STREAM_SCHEMA'],
  replay: [2, 3],
  'durable cursor': ['a', 'b'],
  'provide/require': 7,
  from: [1, 2],
  timerStream: [1, 2, 3],
  fromCallback: [1],
  queue: 1,
  hub: [1, 1],
  uiStream: 'click',
  reactiveStream: 'now',
  httpStream: '{"n":1}',
  fileStream: '{"n":1}',
  webSocketStream: '{"n":1}',
  ...Object.fromEntries(['WebSocket', 'HTTP', 'TCP', 'path', 'file'].map((kind) => [`connect: ${kind}`, 3])),
};

const [[, ...platforms], , ...table] = readFileSync(join(root, 'docs', 'reference', 'surfaces.md'), 'utf8')
  .match(/^\|.*/gm)
  .map((line) =>
    line
      .replaceAll('`', '')
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );

test('each surface does on each platform what the table says', async (t) => {
  assert.deepEqual(
    table.map(([name]) => name),
    Object.keys(EXPECTED),
  );
  const folders = {
    '/dist/': join(root, 'dist'),
    '/surfaces/': join(root, 'e2e', 'surfaces'),
    '/': join(root, 'e2e', 'blank'),
  };
  const site = await serveFolders(folders, {
    route: (request, response) => request.url === '/feed' && response.end(TEXT),
  });
  t.after(site.close);
  const server = await serve(t, { origins: [site.url], topics: { audit: {} } });
  await (await server.connect()).topic('audit').append(['a', 'b']);
  server.write('feed', TEXT);
  const given = {
    text: TEXT,
    server: server.url,
    http: `${site.url}/feed`,
    ws: await webSocketFeed(t, (_, socket) => socket.send(TEXT, () => socket.close(1000))),
    port: await tcpFeed(t, (_, socket) => socket.end(TEXT)),
    path: server.path('feed'),
  };
  const page = await openPage(t, site.url);
  const addresses = {
    WebSocket: given.ws,
    HTTP: given.http,
    TCP: `tcp://127.0.0.1:${given.port}`,
    path: given.path,
  };

  const runners = {
    Page: (call) =>
      page.evaluate(
        async (args) =>
          (await import('/surfaces/surfaces.mjs')).runSurface(await import('/dist/index.js'), ...args),
        call,
      ),
    'Web Worker': (call) =>
      within(
        page.evaluate((args) => {
          globalThis.worker ??= new Worker('/surfaces/worker.mjs', { type: 'module' });
          worker.postMessage(args);
          return new Promise((resolve) => {
            worker.onmessage = ({ data }) => resolve(data);
          });
        }, call),
        "the Web Worker's answer",
      ),
    Node: (call) =>
      runSurface(
        millrace,
        ...call,
        createNodeStreamHostServices({ origins: [site.url, given.ws], roots: [server.folder] }),
      ),
    async Native([name]) {
      const address = addresses[name.replace('connect: ', '')];
      if (address) return { value: (await query([address, '--agg', 'n=sum(n)'])).rows[0].n };
      const twin = testProgram('native', 'surfaces_twin');
      return JSON.parse((await runProgram(twin, [name, server.url])).stdout);
    },
  };
  assert.deepEqual(platforms, Object.keys(runners));

  for (const [name, ...cells] of table) {
    for (const [index, platform] of platforms.entries()) {
      await t.test(`${name}, ${platform}`, async () => {
        const outcome = await runners[platform]([name, { ...given, platform }]);
        if (cells[index] === 'Yes') return assert.deepEqual(outcome, { value: EXPECTED[name] });
        assert.deepEqual([cells[index], outcome.error?.code], ['No', 'UNSUPPORTED']);
        assert.ok(outcome.error.message.includes(name.replace('connect: ', '')), outcome.error.message);
      });
    }
  }
});
