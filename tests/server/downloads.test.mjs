// Where a durable stream's HTTP sources go on from after a restart.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { events, range, records, sendFile, site, startEvents } from '../support/peers/mocks.mjs';
import { serve } from '../support/server.mjs';

const reading = (sources, format = 'ndjson') => ({
  streams: { s: { format, columns: { n: 'number' }, durable: true, sources } },
});

const hasRows = (server, count) => server.until('s', ({ rows }) => rows >= count);

/** The values of `n`, and the statistics, once every source has closed. */
async function outcome(server, count) {
  const stats = await server.until(
    's',
    ({ sources, rows }) => rows >= count && sources.every(({ state }) => state === 'closed'),
  );
  const rows = await (await server.connect()).stream('s').toRowsAsync();
  return { ...stats, values: rows.map(({ n }) => n).sort((a, b) => a - b) };
}

const csv = (last) =>
  Buffer.from(
    `m,n\n${range(1, last)
      .map((n) => `0,${n}\n`)
      .join('')}`,
  );
const arrow = (first, last) =>
  tableToIPC(tableFromArrays({ n: Float64Array.from(range(first, last)) }), 'stream');

for (const [name, format, body, signal, resumes] of [
  ['CSV', 'csv', csv(3000), 'SIGTERM', true],
  ['JSON lines', 'ndjson', records(1, 3000), 'SIGKILL', true],
  ['gzip', 'csv', gzipSync(csv(3000)), 'SIGKILL', false],
  ['Arrow', 'arrow', Buffer.concat([arrow(1, 1000), arrow(1001, 3000)]), 'SIGKILL', false],
]) {
  test(`a download of ${name} goes on after ${signal} in its middle, and is not read again`, async (t) => {
    const half = Math.floor(body.length / 2) + 3;
    const { target, requests } = await site(t, (count, request, response) =>
      sendFile(request, response, body, {
        tag: '"a"',
        until: [half][count - 1],
        taken: () => new Promise(() => {}),
      }),
    );
    const server = await serve(t, reading([target], format));
    await hasRows(server, 1000);
    for (const _ of range(1, 2)) {
      await server.stop(signal);
      const { values, badLines } = await outcome(await server.start(), 3000);
      assert.deepEqual([values, badLines], [range(1, 3000), 0]);
    }
    assert.equal(requests[1].range !== undefined, resumes);
  });
}

test('after a restart a download gives what it has gained, and one that has changed is reported', async (t) => {
  const bodies = [csv(2000), csv(2002), Buffer.from('n,m\n5000,0\n')];
  const { target } = await site(t, (count, request, response) =>
    sendFile(request, response, bodies[count - 1]),
  );
  const server = await serve(t, reading([target], 'csv'));
  await outcome(server, 2000);
  await server.stop();
  const grown = await outcome(await server.start(), 2002);
  assert.deepEqual([grown.values, grown.errors], [range(1, 2002), []]);
  await server.stop();
  const changed = await outcome(await server.start(), 2003);
  assert.deepEqual(changed.values, [...range(1, 2002), 5000]);
  assert.match(changed.errors[0].message, /not the one read before/);
});

test('downloads that differ only in their queries keep their own places as others come and go', async (t) => {
  const { target } = await site(t, (_, request, response) => {
    const first = Number(/from=(\d+)/.exec(request.url)[1]);
    sendFile(request, response, records(first, first + 2));
  });
  const sourcesOf = (firsts, token = 'old') =>
    firsts.map((first) => ({ url: `${target.url}?from=${first}&token=${token}` }));
  const server = await serve(t, reading(sourcesOf([1, 4])));
  await outcome(server, 6);
  for (const [firsts, count, token] of [
    [[4], 6],
    [[7, 4], 9],
    [[4, 1, 7], 9],
    [[4, 1, 7], 9, 'new'],
  ]) {
    await server.stop();
    server.config.streams.s.sources = sourcesOf(firsts, token);
    await server.start();
    const { values, errors } = await outcome(server, count);
    assert.deepEqual([values, errors], [range(1, count), []]);
  }
});

test('event sources keep their ids through a crash, though only their queries differ', async (t) => {
  const { target } = await site(t, (_, { url, headers }, response) => {
    const first = Number(url.split('=')[1]);
    const last = Number(headers['last-event-id'] ?? first - 1);
    if (last === first + 5) response.writeHead(204).end();
    else startEvents(response)[last < first ? 'write' : 'end'](events(last + 1, last + 3));
  });
  const server = await serve(t, reading([1, 7].map((first) => ({ url: `${target.url}?from=${first}` }))));
  await hasRows(server, 6);
  await server.crashAndRestart();
  assert.deepEqual((await outcome(server, 12)).values, range(1, 12));
});

for (const [name, headers, text] of [
  ['a web page', { 'content-type': 'text/html' }, '<html>Back soon</html>'],
  ['an empty body', { 'content-length': 0 }, ''],
]) {
  test(`a download is not counted again after ${name} has stood in its place`, async (t) => {
    const { target } = await site(t, (count, request, response) =>
      count === 2
        ? response.writeHead(200, headers).end(text)
        : sendFile(request, response, csv(count === 1 ? 100 : 150), { tag: `"${count}"` }),
    );
    const server = await serve(t, reading([target], 'csv'));
    await outcome(server, 100);
    await server.stop();
    const { values, errors } = await outcome(await server.start(), 150);
    assert.deepEqual(values, range(1, 150));
    assert.match(errors[0].message, new RegExp(name));
  });
}
