// Globs, zstd, and logs as files.

import assert from 'node:assert/strict';
import {
  appendFileSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { constants, gzipSync, zstdCompressSync } from 'node:zlib';
import { openStream, until } from '../support/engines.mjs';
import { query, sql } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Server, serve } from '../support/server.mjs';
import { httpFeed, scratchFolder } from '../support/servers.mjs';
import { within, write } from '../support/waiting.mjs';

const hit = (path, status = 200) =>
  `10.0.0.1 - - [04/Mar/2031:10:00:00 +0000] "GET ${path} HTTP/1.1" ${status} 5 "-" "-"\n`;
const zstd = (text) => zstdCompressSync(text, { params: { [constants.ZSTD_c_checksumFlag]: 1 } });

function folderOf(t, files) {
  const folder = scratchFolder(t);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

async function readInNode(t, options, target) {
  const { stream } = await openStream(t, options);
  await within((await stream.connect(target)).done, 'the source');
  return stream.toRowsAsync();
}

async function readByServer(t, options, source) {
  const server = await serve(t, { streams: { s: { ...options, durable: true, sources: [source] } } });
  await server.until('s', ({ sources }) => sources[0].state === 'closed');
  return (await server.connect()).stream('s').toRowsAsync();
}

describe('a glob', () => {
  const ROTATED = {
    'access.log': hit('/now', 500) + hit('/now'),
    'access.log.1': hit('/one', 503).trim(),
    'access.log.2.gz': gzipSync(hit('/two', 500) + hit('/now', 502)),
    'access.log.3.gz': gzipSync(''),
    'access.log.10.zst': zstd(hit('/ten', 500)),
    'error.log': 'not read\n',
  };

  test('of plain and compressed rotations is one table', async (t) => {
    const glob = join(folderOf(t, ROTATED), 'access.log*');
    const { rows, errors } = await sql([
      `SELECT path, count(*) AS n FROM '${glob}' WHERE status >= 500 GROUP BY 1 ORDER BY 1`,
    ]);
    assert.deepEqual(
      [rows.map(Object.values), errors],
      [
        [
          ['/now', 2],
          ['/one', 1],
          ['/ten', 1],
          ['/two', 1],
        ],
        '',
      ],
    );
  });

  test('is read oldest first, and #file names the file', async (t) => {
    const folder = folderOf(t, ROTATED);
    const path = join(folder, 'access.log*');
    const expected = [
      ['/ten', '.10.zst'],
      ['/two', '.2.gz'],
      ['/now', '.2.gz'],
      ['/one', '.1'],
      ['/now', ''],
      ['/now', ''],
    ].map(([page, suffix]) => ({ path: page, '#file': join(folder, `access.log${suffix}`) }));
    for (const [age, name] of Object.keys(ROTATED).entries())
      utimesSync(join(folder, name), 1.7e9 - age, 1.7e9 - age);
    const options = { columns: { path: 'text', '#file': 'category' } };
    assert.deepEqual((await sql([`SELECT path, "#file" FROM '${path}'`])).rows, expected);
    assert.deepEqual(await readInNode(t, options, { path }), expected);
    const served = await readByServer(t, options, { path });
    assert.deepEqual(
      served.map((row) => row.path),
      expected.map((row) => row.path),
    );
  });

  test('goes through folders, and gives each CSV its own header', async (t) => {
    const folder = folderOf(t, {
      'a/1.csv': 'n,s\n1,x\n',
      'a/b/2.csv': 's,n\ny,2\n',
      'a/.hidden.csv': 'n\n9\n',
      'a/3.txt': 'n\n9\n',
    });
    const path = join(folder, '**/*.csv');
    const expected = [
      { n: 1, s: 'x' },
      { n: 2, s: 'y' },
    ];
    assert.deepEqual((await query([path])).rows, expected);
    assert.deepEqual(await readInNode(t, {}, { path }), expected);
    assert.deepEqual(await readByServer(t, {}, { path }), expected);
  });

  test('that matches nothing says so', async (t) => {
    const path = join(scratchFolder(t), '*.log');
    assert.match((await query([path])).errors, /no file matches/);
    await assert.rejects(readInNode(t, {}, { path }), /no file matches/);
  });

  /** `seen(count)` waits for that many rows. */
  async function rotateAndAdd(folder, seen) {
    const at = (name) => join(folder, name);
    await seen(2);
    appendFileSync(at('a.log'), hit('/3'));
    renameSync(at('a.log.1'), at('a.log.2'));
    renameSync(at('a.log'), at('a.log.1'));
    writeFileSync(at('a.log'), hit('/4'));
    await seen(4);
    writeFileSync(at('a.log.1.gz'), gzipSync(readFileSync(at('a.log.1'))));
    rmSync(at('a.log.1'));
    writeFileSync(at('b.log'), hit('/5'));
    await seen(5);
    writeFileSync(at('c.log'), hit('/6'));
    await seen(6);
  }
  const FOLLOWED = { 'a.log.1': hit('/1'), 'a.log': hit('/2') };
  const PATHS = { columns: { path: 'text' } };
  const assertEachOnce = (rows) =>
    assert.deepEqual(rows.map(({ path }) => path).sort(), ['/1', '/2', '/3', '/4', '/5', '/6']);

  test('that is followed takes up new files, and reads no rotated one twice: in Node', async (t) => {
    const folder = folderOf(t, FOLLOWED);
    const { stream } = await openStream(t, PATHS);
    await stream.connect({ path: join(folder, '*.log*'), follow: true });
    await rotateAndAdd(folder, (count) => until(stream, ({ rows }) => rows >= count));
    assertEachOnce(await stream.toRowsAsync());
  });

  test('likewise in the server, which crashes at each step', async (t) => {
    const folder = folderOf(t, FOLLOWED);
    const sources = [{ path: join(folder, '*.log*'), follow: true }];
    const server = await serve(t, { streams: { s: { ...PATHS, durable: true, sources } } });
    await rotateAndAdd(folder, async (count) => {
      await server.crashAndRestart();
      await server.until('s', ({ rows }) => rows >= count);
    });
    assertEachOnce(await (await server.connect()).stream('s').toRowsAsync());
  });
});

describe('zstd', () => {
  const numbers = (first, count) =>
    Array.from({ length: count }, (_, index) => `{"n":${first + index}}\n`).join('');
  const skippable = Buffer.from('502a4d1802000000ffff', 'hex');
  const bytes = Buffer.concat([
    skippable,
    zstd(numbers(0, 30_000)),
    zstd(''),
    zstdCompressSync(numbers(30_000, 5)),
  ]);
  const expected = Array.from({ length: 30_005 }, (_, n) => ({ n }));

  test('is read from a file, a pipe, a site and a post, in several frames and cut anywhere', async (t) => {
    const path = join(folderOf(t, { feed: bytes }), 'feed');
    const url = await httpFeed(t, async (_, _request, response) => {
      for (const piece of new Random(1).cut(bytes, 300)) await write(response, piece);
      response.end();
    });
    for (const source of [path, '-', url]) assert.deepEqual((await query([source], bytes)).rows, expected);
    for (const target of [{ path }, { url }]) assert.deepEqual(await readInNode(t, {}, target), expected);
    assert.deepEqual(await readByServer(t, {}, { path }), expected);
    const server = await serve(t, { streams: { s: {} } });
    assert.equal((await server.post('s', bytes)).body.rows, expected.length);
  });

  test('that is damaged, cut short or too wide is refused by name', async (t) => {
    const sound = zstd(numbers(0, 100));
    for (const [feed, message] of [
      [sound.subarray(0, -6), /zstd data is cut short/],
      [Buffer.concat([sound.subarray(0, -4), Buffer.alloc(4)]), /zstd data is damaged/],
      [Buffer.from('28b52ffd00a0010000', 'hex'), /limit of 128 MiB/],
    ]) {
      const path = join(folderOf(t, { feed }), 'feed');
      assert.match((await query([path, '--agg', 'count()'])).errors, message);
      await assert.rejects(readInNode(t, {}, { path }), { message });
    }
  });
});

test("syslog's missing year goes by when its file was last written", async (t) => {
  const path = join(
    folderOf(t, { syslog: 'Dec 31 23:00:00 web a[1]: old\nJan  1 01:00:00 web a[1]: new\n' }),
    'syslog',
  );
  utimesSync(path, new Date('2020-01-05'), new Date('2020-01-05'));
  const expected = [Date.UTC(2019, 11, 31, 23), Date.UTC(2020, 0, 1, 1)];
  for (const rows of [
    (await query([path])).rows,
    await readInNode(t, {}, { path }),
    await readByServer(t, {}, { path }),
  ])
    assert.deepEqual(
      rows.map(({ time }) => time),
      expected,
    );
});

test('a wrong pattern shows where the first line stopped fitting it', async () => {
  const { errors, status } = await query(
    ['--pattern', '$remote_addr - - [$time_local] $status "$request"'],
    hit('/a'),
  );
  assert.equal(status, 1);
  assert.match(errors, /stops fitting the pattern at character \d+, where the pattern has/);
});

test('a followed Parquet file whose writer pauses is read once it is whole', async (t) => {
  const { stream } = await openStream(t, {});
  await stream.push([{ n: 1 }, { n: 2 }]);
  const bytes = await stream.toParquetAsync();
  const folder = folderOf(t, { 'a.parquet': bytes.subarray(0, 30) });
  const sources = [{ path: join(folder, '*.parquet'), follow: true }];
  const server = await serve(t, { streams: { s: { durable: true, sources } } });
  await server.until('s', ({ errors }) => errors.length > 0);
  appendFileSync(join(folder, 'a.parquet'), bytes.subarray(30));
  assert.equal((await server.until('s', ({ rows }) => rows > 0)).rows, 2);
});

for (const format of ['Parquet', 'Arrow']) {
  const bytesOf = async (t) => {
    const { stream } = await openStream(t, {});
    await stream.push(Array.from({ length: 20_000 }, (_, n) => ({ n })));
    return stream[`to${format}Async`]();
  };

  test(`a file of ${format} that was first seen empty is not read again after a restart`, async (t) => {
    const folder = folderOf(t, { 'a.bin': '', 'b.bin': '{"n":0}\n' });
    const sources = [{ path: join(folder, '*.bin'), follow: true }];
    const server = await serve(t, { streams: { s: { durable: true, sources } } });
    await server.until('s', ({ rows }) => rows === 1);
    appendFileSync(join(folder, 'a.bin'), await bytesOf(t));
    await server.until('s', ({ rows }) => rows === 20_001);
    await server.crashAndRestart();
    writeFileSync(join(folder, 'c.bin'), await bytesOf(t));
    const { rows, errors } = await server.until('s', ({ rows }) => rows >= 40_001);
    assert.deepEqual([rows, errors], [40_001, []]);
  });

  test(`a file of ${format} is not read again when it is followed, or no longer`, async (t) => {
    const path = join(folderOf(t, { 'a.bin': await bytesOf(t) }), 'a.bin');
    const server = new Server(t, {});
    for (const follow of [false, true, false]) {
      server.config.streams = { s: { durable: true, sources: [{ path, follow }] } };
      await server.start();
      const state = follow ? 'online' : 'closed';
      const { rows, errors } = await server.until('s', ({ sources }) => sources[0].state === state);
      assert.deepEqual([rows, errors], [20_000, []]);
      await server.stop();
    }
  });
}

const NUMBERED = Array.from({ length: 3000 }, (_, n) => `{"n":${n}}\n`).join('');

test('files that a glob finds half written are read on once they are whole', async (t) => {
  const { stream } = await openStream(t, {});
  await stream.push(NUMBERED);
  const arrow = Buffer.from(await stream.toArrowAsync());
  const files = { 'a.gz': gzipSync(NUMBERED), 'b.arrow': arrow, 'c.parquet': await stream.toParquetAsync() };
  const folder = folderOf(t, { 'c.parquet': '', 'd.json': '{"n":0}\n' });
  const sources = [{ path: join(folder, '*'), follow: true }];
  const server = await serve(t, { streams: { s: { durable: true, sources } } });
  await server.until('s', ({ rows }) => rows === 1);
  for (const [name, bytes] of Object.entries(files))
    appendFileSync(join(folder, name), bytes.subarray(0, 3000));
  await server.until('s', ({ rows }) => rows > 1);
  await server.crashAndRestart();
  await server.until('s', ({ errors }) => errors.length > 0);
  for (const [name, bytes] of Object.entries(files)) appendFileSync(join(folder, name), bytes.subarray(3000));
  const { rows, badLines } = await server.until('s', ({ rows }) => rows > 9000);
  assert.deepEqual([rows, badLines], [9001, 0]);
});

test("a glob's gzip file that is cut short is an error, and loses no line if it is completed", async (t) => {
  const bytes = gzipSync(NUMBERED);
  const folder = folderOf(t, { 'a.gz': bytes.subarray(0, 3000) });
  const server = await serve(t, {
    streams: { s: { durable: true, sources: [{ path: join(folder, '*') }] } },
  });
  const { errors } = await server.until('s', ({ errors }) => errors.length > 0);
  assert.match(errors[0].message, /cut short/);
  await server.stop();
  appendFileSync(join(folder, 'a.gz'), bytes.subarray(3000));
  await server.start();
  const { rows, badLines } = await server.until('s', ({ sources }) => sources[0].state === 'closed');
  assert.deepEqual([rows, badLines], [3000, 0]);
});

test('bzip2 is refused by name, whatever its level', async () => {
  for (const level of [1, 9]) assert.match((await query([], `BZh${level}1AY&SY\n`)).errors, /bzip2/);
});
