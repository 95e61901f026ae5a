// SQL over untidy input with nothing declared, from a file and from a stream, against DuckDB reading the same file.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { sql as runSql } from '../support/program.mjs';
import { Rig } from '../support/rig.mjs';
import { serve } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { twins } from '../support/twins.mjs';
import { askDuckDb, findDifference } from './judge.mjs';

const timeZone = 'America/New_York';

/** A file's name and content, and then queries of it as `s`. */
const CASES = [
  [
    'codes.csv',
    'id,ph,n\n007,+14155550100,1\n7,+442071234567,2\n012,+14155550100,4\n',
    'SELECT id, sum(n) AS n FROM s GROUP BY id ORDER BY id',
    'SELECT id, n FROM s WHERE id = 12',
    'SELECT max(id) AS m, count(DISTINCT id) AS n FROM s',
  ],
  [
    'versions.csv',
    'v,n\n2.0.1,1\n1.10,2\n1.9,3\n1.1,4\n',
    'SELECT v, sum(n) AS n FROM s GROUP BY 1 ORDER BY 1',
  ],
  [
    'ids.json',
    '{"id":1234567890123456789,"v":1}\n{"id":1234567890123456788,"v":2}\n',
    'SELECT n::VARCHAR AS n FROM (SELECT id AS n FROM s UNION ALL SELECT v FROM s) ORDER BY 1',
    'SELECT coalesce(id, v)::VARCHAR AS a, (id + v)::VARCHAR AS b, id % v AS c FROM s',
  ],
  [
    'largest.csv',
    'id\n9007199254740993\n9223372036854775807\n-9223372036854775808\n',
    'SELECT (id + 0)::VARCHAR AS a, id % 10 AS b FROM s',
    'SELECT sum(id)::VARCHAR AS total FROM s',
  ],
  [
    'sentinel.json',
    '{"n":1,"x":9.5}\n{"n":2,"x":9223372036854775807}\n{"n":3,"x":20}\n{"n":4,"x":99}\n',
    'SELECT n FROM s ORDER BY x DESC',
    'SELECT min(x) AS low, max(x) AS high, arg_min(n, x) AS n FROM s',
    'SELECT sum(n) AS total FROM s GROUP BY x ORDER BY x',
  ],
  [
    'past128.csv',
    `n,x\n1,9\n2,${2n ** 127n - 1n}\n3,20\n4,${3n * 10n ** 40n}\n`,
    'SELECT n FROM s ORDER BY x DESC',
    'SELECT n, rank() OVER (ORDER BY x) AS place FROM s ORDER BY n',
  ],
  [
    'tokens.json',
    lines(3, (n) => `{"n":${n},"id":"${10n ** 50n + BigInt(n % 2)}"}`),
    'SELECT id, n FROM s ORDER BY id DESC, n',
  ],
  [
    'orders.csv',
    'order_id,n\n1772827201031,1\n1772827201032,2\n',
    'SELECT order_id::VARCHAR AS id FROM s WHERE order_id = 1772827201031',
  ],
  [
    'epochs.json',
    '{"ts":1772827201,"at_us":1772827201123457}\n{"ts":1772827261,"at_us":1772827261000001}\n',
    'SELECT max(ts) - min(ts) AS span, max(at_us) - min(at_us) AS us FROM s',
    'SELECT ts, to_timestamp(ts) AS t, ts // 3600 AS h, at_us::VARCHAR AS us FROM s WHERE ts > 1772827200',
  ],
  [
    'days.csv',
    'd,n\n2026-03-08,1\n2026-03-09,2\n',
    "SELECT d, dayname(d) AS name, d - DATE '2026-03-01' AS age, d + 30 AS due, 'x' || d AS text FROM s WHERE d = '2026-03-08'",
  ],
  [
    'clocks.csv',
    't,n\n2026-03-08 12:00:00,1\n',
    "SELECT t, t AT TIME ZONE 'Asia/Tokyo' AS there, hour(t) AS h, t::VARCHAR AS text FROM s",
  ],
  [
    'flags.json',
    lines(3000, (n) => JSON.stringify({ n, ok: n % 500 === 499 ? n > 1000 : undefined })),
    'SELECT sum(ok) AS n FROM s',
  ],
  ['offsets.csv', 't,n\n2026-03-08 12:00:00+01,1\n', 'SELECT t, hour(t) AS h FROM s'],
  ['nested.json', '{"r":{"a":1,"b":"x"},"n":2}\n', 'SELECT * EXCLUDE (r) FROM s'],
];

for (const [name, content, ...texts] of CASES) {
  test(`SQL types ${name} as DuckDB does, in a file and in a stream`, async (t) => {
    const path = join(scratchFolder(t), name);
    writeFileSync(path, content);
    const queries = texts.map((sql) => ({ sql, timeZone, ordered: true }));
    const answers = askDuckDb(`CREATE VIEW s AS FROM '${path}';`, queries);
    for (const twin of twins) {
      const rig = await Rig.open(twin, 2);
      t.after(() => rig.close());
      await (await rig.stream({ name: 's' })).end(content);
      for (const [index, query] of queries.entries()) {
        const ours = await rig.askForRows('sql', { text: query.sql, options: { timeZone } });
        assert.equal(findDifference(ours, answers[index].rows, query), undefined, query.sql);
        assert.deepEqual(
          (await runSql([query.sql, `s=${path}`, '--time-zone', timeZone])).rows,
          ours.rows,
          query.sql,
        );
      }
    }
  });
}

/** Gives the rows, or the start of the refusal, once a file and a stream have agreed on that. */
async function askBoth(t, content, text) {
  const rig = await Rig.open(twins[0], 2);
  t.after(() => rig.close());
  await (await rig.stream({ name: 's' })).end(content);
  const ofStream = await rig.sql(text).catch(({ message }) => message);
  const ofFile = await runSql([text, 's=-'], content);
  assert.deepEqual(
    ofFile.status === 0 ? ofFile.rows : ofFile.errors.slice('millrace: '.length, -1),
    ofStream,
  );
  return ofStream;
}

test('in SQL an epoch number also serves as a time', async (t) => {
  const content = '{"ts":1772827201}\n{"ts":1772830801}\n';
  const text = `SELECT ts, hour(ts) AS h, window_start AS w, count(*) OVER (ORDER BY ts RANGE INTERVAL 1 HOUR PRECEDING) AS n
    FROM tumble(s, ts, INTERVAL 1 HOUR) WHERE ts > '2026-03-06 20:00' AND ts - INTERVAL 1 DAY < TIMESTAMP '2026-03-06' ORDER BY ts DESC LIMIT 1`;
  assert.deepEqual(await askBoth(t, content, text), [{ ts: 1772830801, h: 21, w: 1772830800000, n: 2 }]);
});

test('in SQL a column of days that later has a time of day keeps that time', async (t) => {
  const content = `d,n\n${lines(30_000, (n) => `2026-03-08,${n}`)}2026-03-08T10:00:00,1\n`;
  assert.deepEqual(
    await askBoth(t, content, 'SELECT count(DISTINCT d) AS times, count(DISTINCT d::DATE) AS days FROM s'),
    [{ times: 2, days: 1 }],
  );
});

test('in SQL ids past 128 bits stay apart as keys, though they are sorted too', async (t) => {
  const ids = [0n, 1n, 0n].map((n) => 10n ** 50n + n);
  assert.deepEqual(
    await askBoth(
      t,
      `id,n\n${lines(3, (n) => `${ids[n]},1`)}`,
      'SELECT id, sum(n) AS n FROM s GROUP BY id ORDER BY id',
    ),
    [
      { id: `${ids[0]}`, n: 2 },
      { id: `${ids[1]}`, n: 1 },
    ],
  );
});

test('SQL refuses what it could answer only roughly', async (t) => {
  assert.match(
    await askBoth(t, '{"tags":["a","b","c","d","e"]}\n', 'SELECT len(tags) FROM s'),
    /^a function of a list/,
  );
  assert.match(
    await askBoth(t, '{"id":1234567890123456789,"v":1.5}\n', 'SELECT id + v FROM s'),
    /1.5 is not whole/,
  );
  assert.match(
    await askBoth(t, 't,n\n2026-03-08 12:00,1\n', 'FROM session(s, t, 1800, n)'),
    /^a window of time needs/,
  );
  assert.match(
    await askBoth(t, 'k,n\nX,1\n1,1\n', 'SELECT count(*) FROM s WHERE k = n'),
    /'X' cannot be cast to DOUBLE, in 'k'/,
  );
});

test('SQL does not take a list for text to join', async (t) => {
  for (const call of ['tags || tags', "concat(tags, 'x')"])
    assert.match(
      await askBoth(t, '{"tags":["a","b","c","d","e"]}\n', `SELECT ${call} FROM s`),
      /^a function of a list/,
    );
});

test('a star may name a table that has no column', async (t) => {
  const text = 'SELECT count(*) AS n FROM (SELECT 1, x.* FROM (SELECT * FROM s LIMIT 1) x)';
  assert.deepEqual(await askBoth(t, '', text), [{ n: 0 }]);
});

test('SQL reads text with the pattern that it is given, and a record through a subquery', async (t) => {
  const days = "SELECT month(strptime(d, '%d/%m/%Y')) AS m FROM s";
  assert.deepEqual(await askBoth(t, 'd,n\n13/04/2026,1\n', days), [{ m: 4 }]);
  const nested = 'WITH x AS (SELECT r FROM stdin) SELECT r.a + 1 AS a FROM x';
  assert.deepEqual((await runSql([nested], '{"r":{"a":1}}\n')).rows, [{ a: 2 }]);
});

test("a durable stream's columns have the same types in SQL after a restart", async (t) => {
  const server = await serve(t, { streams: { s: { durable: true } } });
  await server.post('s', '{"ts":1772827201,"d":"2026-03-08","t":"2026-03-08 12:00"}\n');
  const ask = async () =>
    (await server.request('/sql', { method: 'POST', body: 'DESCRIBE FROM s' })).body.map(
      (row) => row.column_type,
    );
  assert.deepEqual(await ask(), ['DOUBLE', 'DATE', 'TIMESTAMP']);
  await server.crashAndRestart();
  await server.post('s', '{"t":"2026-03-09"}\n');
  assert.deepEqual(await ask(), ['DOUBLE', 'DATE', 'TIMESTAMP']);
});

test('an inferred id past 64 bits keeps its digits in sums and remainders with integers', async (t) => {
  for (const twin of twins) {
    const rig = await Rig.open(twin, 2);
    t.after(() => rig.close());
    await (await rig.stream({ name: 's' })).end('{"id":18446744073709551617,"part":0.5}\n');
    const sql =
      'SELECT (id + 1)::VARCHAR AS next, (id % 10)::VARCHAR AS last, id * id + part AS square FROM s';
    assert.deepEqual(await rig.sql(sql), [{ next: '18446744073709551618', last: '7', square: 2 ** 128 }]);
  }
});
