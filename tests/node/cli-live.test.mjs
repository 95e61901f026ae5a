// `millrace watch` and `schema`, the live sources, and the terminal.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { gzipSync } from 'node:zlib';
import { BatchEncoder } from '../../dist/index.js';
import { program, root } from '../../tools/paths.mjs';
import { pythonPath } from '../../tools/toolchain.mjs';
import { lines, openStream } from '../support/engines.mjs';
import { query } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { ORDERS, order, Seen, serve } from '../support/server.mjs';
import { closedPort, httpFeed, scratchFolder, tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { exitOf, nextEvent, runProgramSync, write } from '../support/waiting.mjs';

/** A running command, with the lines of both its outputs. */
function start(t, args, options) {
  const child = spawn(program, args, options);
  const [out, errors] = [new Seen(), new Seen()];
  createInterface(child.stdout).on('line', out.add);
  createInterface(child.stderr).on('line', errors.add);
  child.stdin?.on('error', () => {});
  t.after(() => child.kill('SIGKILL'));
  const closed = exitOf(child, () => ({ out: out.items.slice(-3), errors: errors.items.slice(-3) }));
  return {
    child,
    out,
    errors,
    closed,
    shows: (rows) =>
      out.until((line) => isDeepStrictEqual(JSON.parse(line).rows, rows), JSON.stringify(rows)),
    async port() {
      return Number(/:(\d+);/.exec(await errors.until((line) => line.includes('listening')))[1]);
    },
    interrupt() {
      child.kill('SIGINT');
      return closed();
    },
  };
}

async function finish(t, args, input = '') {
  const run = start(t, args);
  run.child.stdin.end(input);
  return { status: await run.closed(), out: run.out.items, errors: run.errors.items.join('\n') };
}

function inTerminal(t, columns, rows, args, env) {
  const child = spawn(
    pythonPath(),
    [join(root, 'tests', 'support', 'terminal.py'), columns, rows, program, ...args],
    {
      stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
      env: { ...process.env, TERM: 'xterm', NO_COLOR: '', ...env },
    },
  );
  t.after(() => child.stdin.end());
  const shown = new Seen();
  let text = '';
  child.stdout.setEncoding('utf8').on('data', (more) => {
    text += more;
    shown.add(text);
  });
  const plain = (drawn) => drawn.replaceAll(/\p{Cc}\[[\d?]*[a-zA-Z]/gu, '').split('\r\n');
  const lastScreen = () => plain(text.split('\x1b[H').findLast((drawn) => drawn.includes('\x1b[J')) ?? '');
  return {
    input: child.stdio[3].on('error', () => {}),
    order: (line) => child.stdin.write(`${line}\n`),
    closed: exitOf(child, lastScreen),
    shown,
    plain,
    screen: (done) => shown.until(() => done(lastScreen()), done).then(lastScreen),
  };
}

test('watch redraws in a terminal, fits a resize, and on Ctrl-C leaves its last state', async (t) => {
  const run = inTerminal(t, 100, 24, [
    'watch',
    '--by',
    'region',
    '--agg',
    'sum(price)',
    '--every',
    '1s',
    '--last',
    '4s',
    '--time',
    'ts',
  ]);
  const hostile = `\x1b[2J\x1b]0;title\x07${'long'.repeat(12)}`;
  run.input.write(
    `${[1, 2, 4, 8].map((price, i) => order('EU', price, 1000 * i)).join('') + order('US', 5, 3000)}oops\n`,
  );
  const first = await run.screen((screen) => /5 rows/.test(screen.at(-1)));
  assert.deepEqual(first.slice(0, 3), [
    'region  sum(price)',
    'EU              15  ▂▃▅█',
    'US               5     █',
  ]);
  assert.match(first[3], /since 1970-01-01T00:00:00Z · 1 bad line · time is the column 'ts'/);

  run.input.write(order(hostile, 1, 3000) + lines(20, (i) => order(`é${i}`, 1, 3000).trim()));
  await run.screen((screen) => /26 rows/.test(screen.at(-1)));
  run.order('resize 40 8');
  const small = await run.screen((screen) => screen.length === 8);
  assert.ok(
    small.every((line) => [...line].length < 40),
    small.join('\n'),
  );
  assert.match(small[1], /^\\.*… +1 +█$/);
  assert.match(small[6], /^and 18 more/);

  run.order('interrupt');
  assert.equal(await run.closed(), 0);
  const text = run.shown.items.at(-1);
  assert.ok(!text.includes('\x1b[2J') && !text.includes('\x07'));
  const [before, after] = text.split('\x1b[?25h\x1b[?1049l');
  assert.ok(before.includes('\x1b[?1049h') && before.includes('\x1b[1m'));
  assert.equal(run.plain(after).filter((line) => /^(EU|US|é\d+) /.test(line)).length, 22);
  assert.match(after, /standard input:6: .*oops/);
});

test('NO_COLOR is honoured, and a time column that was not given is named', async (t) => {
  const run = inTerminal(t, 120, 24, ['watch', '--last', '1m', '--by', 'regoin'], { NO_COLOR: '1' });
  run.input.write('{"time":"2026-01-31T10:00:00Z","region":"EU"}\n');
  const screen = await run.screen((drawn) => /1 row/.test(drawn.at(-1)));
  assert.match(screen.at(-1), /time is arrival; .* --time time/);
  assert.match(screen.at(-2), /no record has a value for 'regoin'; did you mean 'region'/);
  run.input.end();
  assert.equal(await run.closed(), 1);
  assert.doesNotMatch(run.shown.items.at(-1), /\[\d+m/);
});

test('a gap in a log stays on the screen while reading goes on', async (t) => {
  const log = join(scratchFolder(t), 'app.log');
  writeFileSync(log, '{"k":"first"}\n');
  const run = inTerminal(t, 240, 24, ['watch', '--by', 'k', '--follow', log]);
  const withGroup = (name) => run.screen((drawn) => drawn.some((line) => line.startsWith(name)));
  await withGroup('first');
  writeFileSync(log, '{"k":"second"}\n');
  await withGroup('second');
  appendFileSync(log, '{"k":"third"}\n');
  assert.match((await withGroup('third')).at(-2), /app\.log.*it was truncated or removed/);
});

test('a long query shows its progress on a terminal, and wipes it before the result', async (t) => {
  const run = inTerminal(t, 80, 24, ['query', '--agg', 'count()']);
  run.input.write(order('EU').repeat(20_000));
  await run.shown.until((text) => /kB read/.test(text));
  run.input.end();
  assert.equal(await run.closed(), 0);
  assert.deepEqual(run.plain(run.shown.items.at(-1).split('\r\x1b[K').at(-1)), [
    'count',
    '-----',
    '20000',
    '',
  ]);
});

test("as tail -f's reader on a slow pipe, watch shows each line before the next is written", async (t) => {
  const path = join(scratchFolder(t), 'app.log');
  writeFileSync(path, `starting up\n${order('EU')}`);
  const tail = spawn('tail', ['-f', path]);
  t.after(() => tail.kill());
  const run = start(t, ['watch', '--by', 'region'], { stdio: [tail.stdout, 'pipe', 'pipe'] });
  for (let count = 1; count <= 3; count++) {
    await run.shows([{ region: 'EU', count }]);
    for (const half of [order('EU').slice(0, 9), order('EU').slice(9)]) appendFileSync(path, half);
  }
  await run.shows([{ region: 'EU', count: 4 }]);
  assert.equal(await run.interrupt(), 0);
  assert.deepEqual(Object.keys(JSON.parse(run.out.items.at(-1))), ['end', 'rows']);
  assert.equal(run.out.items.length, 4);
  assert.match(run.errors.items[0], /read 4 rows and skipped 1 bad line/);
});

test("at the end of its input, watch prints what an engine's window holds", async (t) => {
  const random = new Random(1);
  const text = lines(60_000, (i) => order(`r${random.below(9)}`, random.below(400) / 4, 10 * i).trim());
  const { stream } = await openStream(t, { format: 'ndjson', columns: ORDERS.columns }, { workers: 1 });
  const live = await stream.filter('price > 1').windowAsync({
    by: 'region',
    every: '1s',
    last: '1m',
    timeColumn: 'ts',
    agg: { n: 'count()', p99: 'p99(price)', rate: 'rate()' },
  });
  await stream.push(text);
  await stream.flushAsync();
  const rows = await live.readAsync({ having: 'n > 1', sort: '-n', limit: 5 });
  const args = [
    'watch',
    '--where',
    'price > 1',
    '--by',
    'region',
    '--last',
    '1m',
    '--time',
    'ts',
    '--having',
    'n > 1',
    '--sort=-n',
    '--limit',
    '5',
  ];
  args.push('--agg', 'n=count()', '--agg', 'p99=p99(price)', '--agg', 'rate=rate()');
  for (const threads of ['1', '3']) {
    const { out, status } = await finish(t, [...args, '--threads', threads], gzipSync(text));
    assert.deepEqual([status, JSON.parse(out.at(-1))], [0, { end: 600_000, rows }]);
  }
  const { out } = await finish(t, [...args, '--output', 'csv'], text);
  assert.deepEqual(
    [out[0], out.at(-5).split(',').slice(0, 2)],
    ['end,region,n,p99,rate', ['1970-01-01T00:10:00Z', rows[0].region]],
  );
});

test('watch says what it left out of its window, and with --idle a dead feed empties', async (t) => {
  const row = (time) => `${JSON.stringify({ time })}\n`;
  const text =
    row('2026-01-01T10:00:00Z') + row('2026-01-01T09:00:00Z') + row(null) + row('2999-01-01T00:00:00Z');
  const args = ['watch', '--last', '1s', '--time', 'time'];
  const { out, errors } = await finish(t, args, text);
  assert.deepEqual(JSON.parse(out.at(-1)).rows, [{ count: 1 }]);
  assert.match(errors, /left out of the window: 1 row late, 1 row with no time, 1 row in the future/);
  assert.equal(
    new Date(
      JSON.parse((await finish(t, [...args, '--max-ahead', 'off'], text)).out.at(-1)).end,
    ).getUTCFullYear(),
    2999,
  );
  assert.deepEqual((await finish(t, args)).out.map(JSON.parse), [{ end: null, rows: [{ count: 0 }] }]);

  const run = start(t, [...args, '--idle', '100ms']);
  run.child.stdin.write(row('2026-01-01T10:00:00Z'));
  await run.shows([{ count: 0 }]);
});

test('watch outvotes a wrong first time, chooses round slices, and shows a live feed die', async (t) => {
  const row = (time) => `${JSON.stringify({ time })}\n`;
  const days = lines(365, (day) => row(new Date(Date.UTC(2025, 0, 1 + day))).trim());
  const year = ['watch', '--last', '365d', '--time', 'time'];
  const whole = { end: Date.UTC(2026, 0, 1), rows: [{ count: 365 }] };
  assert.deepEqual(JSON.parse((await finish(t, year, days)).out.at(-1)), whole);

  const stray = row('2025-04-01T10:00:00Z') + row('2025-03-01T10:00:00Z').repeat(200);
  const minute = await finish(t, ['watch', '--last', '1m', '--time', 'time'], stray);
  assert.deepEqual(JSON.parse(minute.out.at(-1)).rows, [{ count: 200 }]);

  const [live, held] = [[], ['--idle', 'off']].map((more) => start(t, ['watch', '--last', '1s', ...more]));
  held.child.stdin.write(row(1));
  await held.shows([{ count: 1 }]);
  live.child.stdin.write(row(1));
  await live.shows([{ count: 0 }]);
  await held.interrupt();
  assert.deepEqual(JSON.parse(held.out.items.at(-1)).rows, [{ count: 1 }]);
});

test('--strict ends a live watch at its first bad line, and a closed pipe ends it quietly', async (t) => {
  const strict = start(t, ['watch', '--strict']);
  strict.child.stdin.write(`${order('EU')}oops\n`);
  assert.equal(await strict.closed(), 1);

  const run = start(t, ['watch']);
  run.child.stdout.destroy();
  run.child.stdin.write(order('EU'));
  assert.deepEqual([await run.closed(), run.errors.items], [0, []]);
});

test('in watch, sockets reconnect unless told not to, and are read beside one another', async (t) => {
  const heard = [];
  const url = await webSocketFeed(t, (number, socket, request) =>
    socket.on('message', (message) => {
      heard.push([String(message), request.headers['x-key']]);
      socket.send(order('ws').trim());
      if (number === 1) socket.close(1000);
    }),
  );
  const tcp = `tcp://127.0.0.1:${await tcpFeed(t, (number, socket) => socket[number === 2 ? 'write' : 'end'](order('tcp')))}`;
  const run = start(t, ['watch', url, tcp, '--by', 'region', '--send', 'hello', '-H', 'X-Key: k']);
  await run.shows([
    { region: 'tcp', count: 2 },
    { region: 'ws', count: 2 },
  ]);
  assert.deepEqual(
    [heard, await run.interrupt()],
    [
      [
        ['hello', 'k'],
        ['hello', 'k'],
      ],
      0,
    ],
  );
  const single = await finish(t, ['watch', tcp, '--no-reconnect']);
  assert.deepEqual([single.status, JSON.parse(single.out.at(-1)).rows], [0, [{ count: 1 }]]);

  const nobody = `tcp://127.0.0.1:${await closedPort()}`;
  const waiting = start(t, ['watch', nobody]);
  await waiting.errors.until((line) => /cannot connect.*trying again/.test(line));
  assert.equal(await waiting.interrupt(), 0);
  assert.equal((await finish(t, ['watch', nobody, '--no-reconnect'])).status, 1);
});

test('query reads a body, events and messages, one source after another', async (t) => {
  const url = await httpFeed(t, (_, request, response) => {
    assert.match(request.headers['user-agent'], /^millrace\//);
    if (request.headers.authorization !== 'Bearer k') return response.writeHead(401).end();
    if (request.url === '/body') return response.end(gzipSync('{"n":1}\n{"n":2}'));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(': hi\n\ndata: {"n":\ndata: 3}\n\n');
  });
  const ws = await webSocketFeed(t, (_, socket) => socket.send('{"n":4}', () => socket.close(1000)));
  const { rows } = await query(
    [`${url}body`, `${url}events`, ws, '-', '-H', 'Authorization: Bearer k'],
    '{"n":5}',
  );
  assert.deepEqual(
    rows.map(({ n }) => n),
    [1, 2, 3, 4, 5],
  );
  assert.deepEqual((await query([`${url}events`, '-H', 'Authorization: Bearer k'])).rows, [{ n: 3 }]);
  const refused = await query([`${url}body?key=secret`]);
  assert.deepEqual(
    [refused.status, refused.errors],
    [1, `millrace: ${url}body: it answered with status 401\n`],
  );

  const endless = await webSocketFeed(t, (_, socket) => socket.send('[{"n":1},{"n":2},{"n":3}]'));
  assert.deepEqual((await query([endless, '--limit', '2'])).rows, [{ n: 1 }, { n: 2 }]);
});

test('a binary feed ends at its end mark, though its socket stays open', async (t) => {
  const encoder = await BatchEncoder.create({ columns: { n: 'number' } });
  const frames = Buffer.concat([encoder.schema(), encoder.encode({ n: [1, 2] }), encoder.end()]);
  const ws = await webSocketFeed(t, (_, socket) => socket.send(frames));
  const tcp = `tcp://127.0.0.1:${await tcpFeed(t, (_, socket) => socket.write(frames))}`;
  const { status, rows, errors } = await query([ws, tcp, '--send', 'hello', '--agg', 'n=sum(n)']);
  assert.deepEqual([status, rows, errors], [0, [{ n: 6 }], '']);
});

test('status 204 ends a stream of events for good', async (t) => {
  const url = await httpFeed(t, (_, request, response) => {
    const resumed = request.headers['last-event-id'] !== undefined;
    response
      .writeHead(resumed ? 204 : 200, { 'content-type': 'text/event-stream' })
      .end('id: 1\ndata: {"n":3}\n\n');
  });
  const { status, out } = await finish(t, ['watch', url, '--agg', 'n=sum(n)']);
  assert.deepEqual([status, JSON.parse(out.at(-1)).rows], [0, [{ n: 3 }]]);
});

test("a key may be called t, and a sort's brackets may hold any text", async (t) => {
  const run = inTerminal(t, 120, 24, ['watch', '--last', '1m', '--by', 't']);
  run.input.write('{"t":"oak"}\n');
  await run.screen((drawn) => drawn.some((line) => /^oak +1/.test(line)));
  const figure = "count(s == '(')";
  const sorted = await query(
    ['--by', 's', '--agg', figure, '--sort', `${figure},s`],
    '{"s":"("}\n{"s":"b"}\n{"s":"a"}\n',
  );
  assert.deepEqual(
    sorted.rows.map(({ s }) => s),
    ['a', 'b', '('],
  );
});

test('watch gives the right top of very many keys, or fails', async (t) => {
  const input = (keys) => `k\n${lines(keys, (i) => `k${i}`)}${'hot\n'.repeat(5)}`;
  const top = [
    'watch',
    '--format',
    'csv',
    '--header',
    '--by',
    'k',
    '--sort=-count',
    '--limit',
    '1',
    '--threads',
    '1',
  ];
  const right = await finish(t, [...top, '--strict'], input(1_000_100));
  assert.deepEqual([right.status, JSON.parse(right.out.at(-1)).rows], [0, [{ k: 'hot', count: 5 }]]);

  const failed = await finish(t, [...top, '--max-groups', '100'], input(100));
  assert.equal(failed.status, 1);
  assert.match(failed.errors, /5 rows found no room in the window.*--max-groups/);
  const lenient = await finish(t, [...top, '--max-groups', '100', '--lenient'], input(100));
  assert.equal(lenient.status, 0);
  assert.match(lenient.errors, /5 rows past the limit on groups/);
});

test('listen:// takes any number of senders, each with its own labels, until Ctrl-C', async (t) => {
  const run = start(t, ['watch', 'listen://127.0.0.1:0', '--by', 'region', '--threads', '3']);
  const port = await run.port();
  const send = async (regions) => {
    const encoder = await BatchEncoder.create({ columns: { region: 'category' } });
    const socket = connect(port, '127.0.0.1').setNoDelay();
    socket.write(encoder.schema());
    for (let i = 0; i < 50; i++) await write(socket, encoder.encode({ region: regions }));
    socket.end();
  };
  await Promise.all([send(['a', 'b', 'b']), send(['b', 'c'])]);
  const rows = [
    { region: 'a', count: 50 },
    { region: 'b', count: 150 },
    { region: 'c', count: 50 },
  ];
  await run.shows(rows);
  connect(port, '127.0.0.1').end('these are not frames, and cost no one else anything');
  await send(['a']);
  await run.shows(rows.with(0, { region: 'a', count: 100 }));
  assert.equal(await run.interrupt(), 0);
  assert.match(run.errors.items.join('\n'), /skipped 1 bad line/);
});

test('--follow goes on through a rotation, and Ctrl-C gives a query its result', async (t) => {
  const path = join(scratchFolder(t), 'orders.csv');
  writeFileSync(path, 'region,price\nEU,1\n');
  const rows = start(t, ['query', path, '--follow']);
  await rows.out.until((line) => line.includes('EU'));
  appendFileSync(path, 'US,2\n');
  renameSync(path, `${path}.1`);
  writeFileSync(path, 'price,region\n3,APAC\n');
  await rows.out.until((line) => line.includes('APAC'));
  assert.deepEqual(
    [await rows.interrupt(), rows.out.items.map((line) => JSON.parse(line).price)],
    [0, [1, 2, 3]],
  );

  const total = start(t, ['query', 'listen://127.0.0.1:0', '--agg', 'sum(price)']);
  await nextEvent(
    connect(await total.port(), '127.0.0.1')
      .end(order('EU', 2).repeat(3))
      .resume(),
    'close',
  );
  assert.deepEqual([await total.interrupt(), total.out.items], [0, ['{"sum(price)":6}']]);
});

test("watch follows a server's window through a restart, and query reads it", async (t) => {
  const env = { MILLRACE_TOKEN: 'secret' };
  const server = await serve(t, { streams: { orders: ORDERS } }, { env });
  const address = `${server.url}/streams/orders/windows/totals`;
  const run = start(t, ['watch', address, '--sort=-n', '--limit', '1'], { env });
  await run.shows([]);
  await server.post('orders', order('EU'));
  await run.shows([{ region: 'EU', n: 1, revenue: 1 }]);
  await server.crashAndRestart();
  await server.post('orders', order('US').repeat(2));
  await run.shows([{ region: 'US', n: 2, revenue: 2 }]);
  assert.equal(await run.interrupt(), 0);
  assert.match(run.errors.items[0], /stale/);
  assert.deepEqual((await query([address, '-H', 'Authorization: Bearer secret', '--agg', 'n=sum(n)'])).rows, [
    { n: 3 },
  ]);
  assert.match((await finish(t, ['watch', address])).errors, /status 401/);
});

test('a greeting settles nothing for watch, which says beside its figures what it cannot read', async (t) => {
  const aggregates = ['--agg', 'n=sum(n)', '--agg', 'crossed=count(bid > ask)', '--agg', 'all=count()'];
  const run = start(t, ['watch', '--time', 'ts', '--last', '1m', ...aggregates]);
  run.child.stdin.write('{"type":"hello"}\n');
  await run.out.until((line) => JSON.parse(line).end === null);
  run.child.stdin.write('{"ts":1769853600,"n":1}\n{"ts":1769857200,"n":2,"bid":9,"ask":10}\n');
  await run.shows([{ n: 2, crossed: 0, all: 1 }]);
  run.child.stdin.write('{"ts":1769857201,"n":"many"}\n'.repeat(4));
  await run.out.until((line) => /4 of the 6 values of 'n' cannot be read/.test(JSON.parse(line).warnings));
});

test("schema prints options that an engine and a server's configuration accept", async (t) => {
  const text = 'Report\nday;zip;total\n03/04/2026;01234;1,5\n';
  const { out } = await finish(t, ['schema', '--column', 'day:date(%d/%m/%Y)'], text);
  const options = JSON.parse(out.join('\n'));
  const { stream } = await openStream(t, options);
  await stream.push(text);
  await stream.endAsync();
  const expected = [{ day: Date.UTC(2026, 3, 3), zip: '01234', total: 1.5 }];
  assert.deepEqual(await stream.toRowsAsync(), expected);
  const server = await serve(t, { streams: { s: options } });
  await server.post('s', text);
  assert.deepEqual(await (await server.connect()).stream('s').toRowsAsync(), expected);
});

test('an address is sent as it was typed, and a redirect is resolved against it', async (t) => {
  const requests = [];
  const url = await httpFeed(t, (number, request, response) => {
    requests.push([request.url, request.headers.authorization]);
    if (number === 1) response.writeHead(302, { location: '../c/./d|e?f[]=1' }).end();
    else response.end(order('EU'));
  });
  const typed = `${url.replace('//', '//me:p@ss@')}x/a|b/[1] é?q={"n":"^"}&having=n>1&r=5%#part`;
  assert.deepEqual((await query([typed, '--by', 'region'])).rows, [{ region: 'EU', count: 1 }]);
  const basic = `Basic ${btoa('me:p@ss')}`;
  assert.deepEqual(requests, [
    ['/x/a|b/[1]%20%C3%A9?q={"n":"^"}&having=n>1&r=5%', basic],
    ['/x/c/d|e?f[]=1', basic],
  ]);
});

test('a mistake gets a message that says what to do, and the status that suits it', async (t) => {
  for (const [args, status, message, input] of [
    [['watch', 'ftp://example.com/x'], 2, /use a file, tcp:\/\//],
    [['watch', 'localhost:9000'], 2, /write tcp:\/\/localhost:9000/],
    [['watch', 'tcp://localhost'], 2, /must be tcp:\/\/HOST:PORT/],
    [['watch', 'no-such-file'], 1, /no-such-file: cannot read it: No such file/],
    [['watch', 'no-such-file', '--follow'], 1, /no-such-file: cannot read it: No such file/],
    [['watch'], 1, /xz; decompress it first/, Buffer.from('fd377a585a000000', 'hex')],
    [['watch', '--last', 'soon'], 2, /'--last' .* must be a duration/],
    [['watch', '--send', 'x'], 2, /--send is for/],
    [['watch', 'ws://127.0.0.1:1', '-H', 'nonsense'], 2, /'NAME: VALUE'/],
    [['watch', '--agg', 'countDistinct(region)'], 2, /use approxDistinct/, order('EU')],
    [['watch', '--by', 'regoin'], 1, /did you mean 'region'/, 'region,n\nEU,1\n'],
    [
      ['watch', '--last', '1d', '--time', 'day'],
      0,
      /--column 'day:date\(%d\/%m\/%Y\)'/,
      'day,n\n03/04/2026,1\n',
    ],
    [
      ['watch', 'http://127.0.0.1:1/streams/a/windows/b', '--by', 'x'],
      2,
      /only --having, --sort and --limit/,
    ],
    [['schema'], 1, /no whole record/],
    [['schema', 'a', 'b'], 2, /one source/],
  ]) {
    const outcome = await finish(t, args, input);
    assert.match(outcome.errors, message);
    assert.equal(outcome.status, status, args.join(' '));
  }
  for (const command of ['query', 'watch', 'schema', 'emit', 'serve'])
    assert.match(
      runProgramSync(program, [command, '--help'], { encoding: 'utf8' }),
      new RegExp(`Examples:\\n.*millrace ${command}`),
    );
});

test('aggregates over a 3 GB pipe take under 100 MB', async (t) => {
  const random = new Random(1);
  const block = Buffer.from(
    lines(200_000, (ts) =>
      JSON.stringify({
        ts,
        cust: random.below(50_000),
        price: random.below(9999) / 100,
        region: `r${ts % 5}`,
      }),
    ),
  );
  const blocks = Math.ceil(3e9 / block.length);
  const run = start(t, [
    'query',
    '--by',
    'region',
    '--agg',
    'count()',
    '--agg',
    'p99(price)',
    '--agg',
    'approxDistinct(cust)',
  ]);
  for (let i = 0; i < blocks; i++) await write(run.child.stdin, block);
  const peak = 1024 * /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${run.child.pid}/status`, 'utf8'))[1];
  run.child.stdin.end();
  assert.deepEqual([await run.closed(), JSON.parse(run.out.items[0]).count], [0, 40_000 * blocks]);
  t.diagnostic(`the most resident: ${(peak / 1e6).toFixed(1)} MB`);
  assert.ok(peak < 100e6);
});
