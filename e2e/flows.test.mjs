import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { webSocketFeed } from '../tests/support/servers.mjs';
import { within } from '../tests/support/waiting.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

test("a page's flows use its own fetch, WebSocket and workers, and give way to its timers", async (t) => {
  const route = (request, response) =>
    request.url === '/moved' && response.writeHead(302, { location: '/' }).end();
  const site = await serveFolders(
    { '/dist/': join(root, 'dist'), '/': join(root, 'e2e', 'blank') },
    { route },
  );
  t.after(site.close);
  const closed = Promise.withResolvers();
  const feed = await webSocketFeed(t, (_, socket) =>
    socket.on('close', closed.resolve).send(Buffer.from('é')),
  );
  const page = await openPage(t, site.url);

  const results = await page.evaluate(async (url) => {
    const { createHost, createStreamHostServices } = await import('/dist/index.js');
    const services = createStreamHostServices({
      fetch,
      createWebSocket: (address) => new WebSocket(address),
    });
    const host = await createHost({ grants: ['net'], services });
    const scope = host.scope();
    const endless = { [Symbol.iterator]: () => ({ next: () => ({ value: 0 }) }) };
    const flows = [
      scope.httpStream('/').lines(),
      scope.httpStream('/moved'),
      scope.webSocketStream(url),
      scope
        .from([1, 2, 3])
        .map(scope.pool('/tasks.mjs', { workers: 2 }).task('double'))
        .chunk(3),
      scope.from(endless).filter(Boolean).timeout(1),
    ];
    const firsts = await Promise.all(flows.map((flow) => flow.first().catch(({ code }) => code)));
    await host.close();
    return firsts;
  }, feed);
  assert.deepEqual(results, ['<!doctype html>', 'ASYNC_STREAM_HTTP', 'é', [2, 4, 6], 'ASYNC_STREAM_TIMEOUT']);
  assert.equal(await within(closed.promise, 'the socket to close'), 1000);
});
