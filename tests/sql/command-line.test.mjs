import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text as readAll } from 'node:stream/consumers';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { program } from '../../tools/paths.mjs';
import { lines } from '../support/engines.mjs';
import { query, run, sql, start } from '../support/program.mjs';
import { httpFeed, scratchFolder } from '../support/servers.mjs';
import { exitOf, nextEvent, runProgram } from '../support/waiting.mjs';

function files(t, contents) {
  const folder = scratchFolder(t);
  return Object.entries(contents).map(([name, content]) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  });
}

const OWNERS = '\ufeffRoute;Owner\r\n/cart;Shop\r\n/pay;Money\r\n';
const LOG = '{"req":{"route":"/pay"},"ms":900}\n{"req":{"route":"/cart"},"ms":40}\nnot JSON\n{"ms":1}\n';

test('millrace sql joins files, pipes and downloads, by name or in place', async (t) => {
  const text =
    'SELECT owner, ms FROM log LEFT JOIN owners ON req.route = route WHERE ms >= $least ORDER BY ms';
  const [owners, log, saved] = files(t, {
    'owners.csv': OWNERS,
    'log.gz': gzipSync(LOG),
    q: `\ufeff-- a report\r\n${text};\r\n`,
  });
  const url = await httpFeed(t, (_, __, response) => response.end(OWNERS));
  for (const [args, input] of [
    [[text, `log=${log}`, `OWNERS=${owners}`]],
    [['-f', saved, 'log=-', `owners=${url}`, '-H', 'Accept: text/csv'], LOG],
    [[text.replace('log', 'stdin').replace('owners', `'${owners}'`)], LOG],
  ]) {
    const { rows, errors } = await sql([...args, '--param', 'least=40'], input);
    assert.deepEqual(rows, [
      { Owner: 'Shop', ms: 40 },
      { Owner: 'Money', ms: 900 },
    ]);
    assert.match(errors, /skipped 1 bad line/);
  }
  assert.equal(
    (await sql([text, `log=${log}`, `owners=${owners}`, '--param', 'least=0', '--strict'])).status,
    1,
  );
  assert.deepEqual((await sql(['SELECT count(*) AS n FROM o', `o=${owners}`, `o=${owners}`])).rows, [
    { n: 4 },
  ]);
});

test('millrace sql starts over when a late row changes a type, on either side of a join', async (t) => {
  const late = `${lines(60_000, (id) => JSON.stringify({ id, code: id % 3 }))}{"id":7,"code":"x","extra":1}\n`;
  const [path] = files(t, { late });
  for (const [text, expected] of [
    ['SELECT count(*) AS n, count(DISTINCT code) AS codes FROM t', [{ n: 60_001, codes: 4 }]],
    [
      "SELECT a.code, b.extra FROM t a JOIN t b USING (id) WHERE a.code = 'x' ORDER BY 2",
      [
        { code: 'x', extra: 1 },
        { code: 'x', extra: null },
      ],
    ],
    [
      'FROM t WHERE id = 7',
      [
        { id: 7, code: '1', extra: null },
        { id: 7, code: 'x', extra: 1 },
      ],
    ],
    ['SELECT code FROM t WHERE id = 7 LIMIT 2', [{ code: '1' }, { code: 'x' }]],
  ]) {
    assert.deepEqual((await sql([text, `t=${path}`, '--threads', '3'])).rows, expected, text);
    assert.deepEqual((await sql([text, 't=-'], late)).rows, expected, text);
  }
});

test('millrace sql shows where a mistake is, and reads no more than it must to find it', async (t) => {
  const [owners, log] = files(t, { owners: OWNERS, log: LOG });
  for (const [text, source, words] of [
    ["SELECT '日本', ownr FROM t", owners, "unknown column 'ownr'; did you mean 'Owner'?"],
    ["SELECT '日本', req.rout FROM t", log, "did you mean 'req.route'?"],
  ]) {
    const { status, errors, out } = await sql([text, `t=${source}`]);
    assert.deepEqual([status, out], [2, '']);
    assert.ok(errors.endsWith(`${words} (line 1, column 14)\n  ${text}\n${' '.repeat(17)}^\n`), errors);
  }
  assert.match((await sql(['FROM t', owners])).errors, /give each source a name/);
  assert.match((await sql(["FROM 'absent.csv'"])).errors, /absent.csv/);
});

test('millrace sql prints a live feed as it comes, joined to a file, and ends at its LIMIT', async (t) => {
  const [owners] = files(t, { owners: OWNERS });
  const child = start(['sql', 'SELECT owner FROM stdin JOIN o USING (route)', `o=${owners}`]);
  const limited = start(['sql', 'SELECT route FROM stdin WHERE ms > 1 LIMIT 1']);
  t.after(() => [child, limited].map((each) => each.kill('SIGKILL')));
  const printed = createInterface(child.stdout);
  for (const [route, owner] of [
    ['/pay', 'Money'],
    ['/cart', 'Shop'],
  ]) {
    child.stdin.write(`{"route":"${route}"}\n`);
    assert.deepEqual(await nextEvent(printed, 'line'), [`{"Owner":"${owner}"}`]);
  }
  const exit = exitOf(limited);
  limited.stdin.write('{"route":"/a","ms":1}\n{"route":"/b","ms":2}\n');
  assert.deepEqual(await nextEvent(createInterface(limited.stdout), 'line'), ['{"route":"/b"}']);
  assert.equal(await exit(), 0);
});

test('millrace sql holds neither its input nor the rows that it prints', async (t) => {
  const [big, small] = files(t, {
    big: `k,text\n${`1,${'x'.repeat(97)}\n`.repeat(1_500_000)}`,
    small: 'k,name\n1,one\n',
  });
  for (const [text, count] of [
    ['FROM small JOIN big USING (k)', 1_500_001],
    ['SELECT text FROM big UNION ALL SELECT name FROM small', 1_500_002],
    ['SELECT name, max(text) FROM big JOIN small USING (k) GROUP BY 1', 2],
  ]) {
    const command = [
      program,
      'sql',
      text,
      `big=${big}`,
      `small=${small}`,
      '--threads',
      '2',
      '--output',
      'csv',
    ];
    const { stdout } = await runProgram('sh', ['-c', 'ulimit -d 102400 && "$@" | wc -l', 'sh', ...command]);
    assert.equal(Number(stdout), count, text);
  }
});

test("SQL's zones and functions serve flags too", async () => {
  const sales =
    'at,item,price (EUR)\n2024-03-31 00:30,a-1,2\n2024-03-31 23:30,b-22,3\n2024-04-01 00:30,b-3,4\n';
  const local = ['--column', 'at:date(Europe/Paris)', '--time-zone', 'Europe/Paris', '--output', 'csv'];
  const days = 't,count\n2024-03-31T00:00:00+01:00,2\n2024-04-01T00:00:00+02:00,1\n';
  assert.equal((await query(['--time', 'at', '--every', '1d', ...local], sales)).out, days);
  assert.equal(
    (
      await sql(
        [`SELECT "at"::DATE AS t, count(*) AS count FROM stdin GROUP BY 1 ORDER BY 1`, ...local],
        sales,
      )
    ).out,
    days,
  );
  const select = [
    '--select',
    "price (EUR),kind=regexpExtract(item, '^[a-z]'),hour(at)",
    '--where',
    'day(at) == 1',
  ];
  assert.equal((await query([...select, ...local], sales)).out, 'price (EUR),kind,hour(at)\n4,b,0\n');
});

test('millrace functions lists those of SQL beside their names in expressions', async () => {
  const { rows } = await run(['functions']);
  assert.equal(rows.find((row) => row.sql === 'regexp_extract').expression, 'regexpExtract');
  assert.deepEqual([...new Set(rows.map(({ kind }) => kind))], ['scalar', 'aggregate', 'window', 'table']);
});

test('DISTINCT over an input with no fields gives no rows', async () => {
  assert.deepEqual((await sql(['SELECT DISTINCT * FROM stdin'], '')).rows, []);
});

test('standard input cannot be two tables', async () => {
  const { status, errors } = await sql(['FROM a, b', 'a=-', 'b=-'], 'n\n1\n');
  assert.deepEqual([status, /only one table/.test(errors)], [2, true]);
});

test('CSV with bars in its only column reads back as it was written', async () => {
  const { out } = await sql(["SELECT * FROM (VALUES ('a|b'), ('c|d'), ('e|f')) v(m)", '--output', 'csv']);
  assert.deepEqual((await sql(['FROM stdin'], out)).rows, [{ m: 'a|b' }, { m: 'c|d' }, { m: 'e|f' }]);
});

test('a time is printed in its zone by watch too, and in UTC where the offset had seconds', async () => {
  const printed = async (command, time, zone) =>
    (await run([command, '--agg', 'm=max(t)', '--time-zone', zone, '--output', 'csv'], `{"t":"${time}"}\n`))
      .out;
  assert.match(
    await printed('watch', '2026-01-31T00:00:00Z', 'Asia/Tokyo'),
    /,2026-01-31T09:00:00\+09:00\n$/,
  );
  assert.equal(
    await printed('query', '1970-06-01T12:00:00Z', 'Africa/Monrovia'),
    'm\n1970-06-01T12:00:00Z\n',
  );
});

test('an interrupted download says that its result is of a part', async (t) => {
  const { promise: begun, resolve } = Promise.withResolvers();
  const url = await httpFeed(t, (_, __, response) => response.write('{"n":1}\n', resolve));
  const child = start(['query', url, '--agg', 'count()']);
  const errors = readAll(child.stderr);
  await begun;
  child.kill('SIGINT');
  assert.match(await errors, /only of what had arrived/);
});

for (const flags of [[], ['--watch']]) {
  test(`a process that is given no more memory ends with a message: sql ${flags}`, async () => {
    const script = `ulimit -d 400000 && seq 1 100000000 | "$0" sql ${flags} --threads 2 --no-header "$1"`;
    const ran = runProgram('sh', ['-c', script, program, 'SELECT count(DISTINCT column1) FROM stdin']);
    await assert.rejects(ran, { code: 1, stderr: /out of memory/ });
  });
}

test('a star in a view has the order of its file, whichever columns are used', async (t) => {
  const [one, two] = files(t, { 'one.csv': 'a,b\n1,20\n', 'two.csv': 'a,b\n3,40\n' });
  const { rows } = await sql(['--watch', `FROM '${one}' WHERE b > 0 UNION ALL FROM '${two}'`]);
  assert.equal(JSON.stringify(rows.at(-1).rows), '[{"a":1,"b":20},{"a":3,"b":40}]');
});

test("what would quietly differ from DuckDB's answer is refused", async () => {
  for (const [text, words, ...flags] of [
    ['SELECT quantile_cont(n, 0.25 ORDER BY n DESC) FROM stdin', 'a quantile with ORDER BY'],
    ['SELECT max(list) FROM stdin', 'the order of a list'],
    ["SELECT '2026-01-01 10:00:00.678'::TIMESTAMP(0)", 'a time with a precision'],
    [
      'SELECT now() + if(n = 1, INTERVAL 1 DAY, INTERVAL 1 WEEK) FROM stdin',
      'a choice between intervals',
      '--time-zone',
      'Europe/Paris',
    ],
  ])
    assert.match((await sql([text, ...flags], '{"n":1,"list":[1,2]}\n')).errors, new RegExp(words), text);
});
