// The misbehaving peers, against Node, the command line and the server. e2e/peers.test.mjs has the browser.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { program, root } from '../../tools/paths.mjs';
import { openStream } from '../support/engines.mjs';
import { cut, range, records, site } from '../support/peers/mocks.mjs';
import { testPeers } from '../support/peers/table.mjs';
import { query, startQuery } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Seen, serve } from '../support/server.mjs';
import { scratchFolder, tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { eventually, runProgram, within, write } from '../support/waiting.mjs';

const NUMBERS = { format: 'ndjson', columns: { n: 'number' } };

async function readInNode(_, { target, env, options }) {
  const given = JSON.stringify([pathToFileURL(join(root, 'dist', 'index.js')), options, target]);
  const script = join(root, 'tests', 'support', 'peers', 'read.mjs');
  return JSON.parse(
    (await runProgram(process.execPath, [script, given], { env: { ...process.env, ...env } })).stdout,
  );
}

async function readByCommand(_, { target, env, options, live }) {
  const args = [
    live ? 'watch' : 'query',
    target.url ?? `tcp://127.0.0.1:${target.port}`,
    ...['--format', options.format, '--by', 'n', '--output', 'ndjson'],
    ...(options.rows ? ['--rows', options.rows] : []),
    ...(options.where ? ['--where', options.where] : []),
    ...Object.entries(target.headers ?? {}).flatMap((header) => ['-H', header.join(': ')]),
    ...(target.events ?? []).flatMap((name) => ['--events', name]),
  ];
  const {
    stdout,
    stderr,
    code = 0,
  } = await runProgram(program, args, { env: { ...process.env, ...env } }).catch((failure) => failure);
  const printed = stdout.split('\n').filter(Boolean).map(JSON.parse);
  const groups = live ? printed.at(-1)?.rows : printed;
  return {
    // A command that fails gives no result.
    rows: code === 0 && groups.flatMap(({ n, count }) => Array(count).fill({ n })),
    failed: code !== 0,
    badLines: Number(/(\d+) bad line/.exec(stderr)?.[1] ?? 0),
    reports: stderr.replace(/^(.*(bad line|not UTF-8|by arrival|it has closed).*| .*)\n/gm, ''),
  };
}

async function readByServer(t, { target, env, options, live }) {
  // The server would open a socket again after a clean end.
  const source = live || target.url?.startsWith('http') ? target : { ...target, reconnect: false };
  const server = await serve(
    t,
    { streams: { s: { ...options, durable: true, sources: [source] } } },
    { env },
  );
  const { sources } = await server.until('s', (stats) => /closed|error/.test(stats.sources[0].state));
  const { errors } = await server.stats('s');
  // It stores all that it has read before it stops.
  await server.stop();
  delete server.config.streams.s.sources;
  await server.start();
  return {
    rows: await (await server.connect()).stream('s').toRowsAsync(),
    failed: sources[0].state === 'error',
    badLines: (await server.stats('s')).badLines,
    reports: errors.map(({ message }) => message).join('\n'),
  };
}

describe('misbehaving peers', { concurrency: 4 }, () => {
  testPeers(test, 'node', readInNode);
  testPeers(test, 'command', readByCommand);
  testPeers(test, 'server', readByServer);
});

test('a query gives up on a download that gets no further', async (t) => {
  const { target, requests } = await site(t, (_, _request, response) => cut(response, 'n\n1\n'));
  const { status, errors } = await query([target.url]);
  assert.deepEqual([status, requests.length], [1, 5], errors);
});

test('Ctrl-C closes a WebSocket with a Close frame', async (t) => {
  const [heard, codes] = [new Seen(), new Seen()];
  const url = await webSocketFeed(t, (_, socket) => socket.on('message', heard.add).on('close', codes.add));
  const child = startQuery([url, '--send', 'hello']);
  t.after(() => child.kill('SIGKILL'));
  await heard.until(Boolean);
  child.kill('SIGINT');
  assert.equal(await codes.until(Boolean), 1000);
});

test('the system probes a quiet TCP peer within 15 s', async (t) => {
  const clients = new Seen();
  const port = await tcpFeed(t, (_, socket) => clients.add(socket.remotePort));
  const { stream } = await openStream(t, NUMBERS);
  await stream.connect(0, { port });
  await serve(t, { streams: { s: { ...NUMBERS, sources: [{ port }] } } });
  const child = startQuery([`tcp://127.0.0.1:${port}`]);
  t.after(() => child.kill('SIGKILL'));
  await clients.until(() => clients.items.length === 3);
  const hex = (number) => number.toString(16).toUpperCase().padStart(4, '0');
  for (const client of clients.items) {
    // The timer of kind 2 is that of keep-alive, in hundredths of a second.
    const entry = new RegExp(`:${hex(client)} \\w+:${hex(port)} 01 \\S+ 02:(\\w+)`);
    const [, ticks] = await eventually(() => entry.exec(readFileSync('/proc/net/tcp', 'utf8')));
    assert.ok(Number.parseInt(ticks, 16) <= 1500);
  }
});

test('gzip is read however it is cut, with any header, and a wrong checksum is a fault', async (t) => {
  const random = new Random(1);
  const member = (first, last, level) => gzipSync(records(first, last), { level });
  const plain = member(1, 9000, 6);
  const fields = Buffer.from('\x02\x00..name\x00comment\x00', 'latin1');
  const named = Buffer.concat([plain.subarray(0, 10), fields, plain.subarray(10)]).fill(4 | 8 | 16, 3, 4);
  const bytes = Buffer.concat([
    named,
    gzipSync(''),
    Buffer.alloc(700),
    member(9001, 30_000, 0),
    member(30_001, 30_002, 9),
  ]);
  const { target } = await site(t, async (_, _request, response) => {
    for (const piece of random.cut(bytes, 300)) await write(response, piece);
    response.end();
  });
  const { stream } = await openStream(t, NUMBERS, { workers: 1 });
  await within((await stream.connect(0, target)).done, 'the body');
  assert.deepEqual([...(await stream.toColumnsAsync()).n], range(1, 30_002));

  const path = join(scratchFolder(t), 'feed.gz');
  plain[plain.length - 6] ^= 1;
  writeFileSync(path, plain);
  await assert.rejects((await stream.connect(0, { path })).done, {
    code: 'BAD_INPUT',
    message: /data check/,
  });
});
