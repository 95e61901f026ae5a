import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { sql, start } from '../support/program.mjs';
import { Seen } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { exitOf } from '../support/waiting.mjs';

function file(t, content) {
  const path = join(scratchFolder(t), 'table');
  writeFileSync(path, content);
  return path;
}

const lastOf = async (args, input) => (await sql(['--watch', ...args], input)).rows.at(-1);
const BOSSES = 'SELECT boss, sum(price) AS total FROM stdin JOIN r USING (region) GROUP BY 1 ORDER BY 1';

test('a live source is looked up in a file as its rows come, and Ctrl-C ends it with a result', async (t) => {
  const child = start([
    'sql',
    '--watch',
    BOSSES,
    `r=${file(t, 'region,boss\nEU,West\nUS,East\n')}`,
    '--keep-rows',
    '1',
  ]);
  t.after(() => child.kill('SIGKILL'));
  const exit = exitOf(child);
  const seen = new Seen();
  createInterface(child.stdout).on('line', (line) => seen.add(JSON.parse(line)));
  child.stdin.write('{"region":"EU","price":1}\n{"region":"EU","price":2}\n');
  await seen.until(({ rows }) => rows[0]?.total === 3);
  child.stdin.write('{"region":"US","price":4}\n');
  const { rows, partial } = await seen.until(({ rows }) => rows.length === 2);
  assert.deepEqual(
    [rows, partial],
    [
      [
        { boss: 'East', total: 4 },
        { boss: 'West', total: 3 },
      ],
      undefined,
    ],
  );
  child.kill('SIGINT');
  assert.equal(await exit(), 0);
});

test('a file whose keys repeat is joined in full, over the rows kept', async (t) => {
  const args = [BOSSES, `r=${file(t, 'region,boss\nEU,West\nEU,East\n')}`];
  const orders = lines(3, () => '{"region":"EU","price":1}');
  assert.deepEqual((await lastOf(args, orders)).rows, [
    { boss: 'East', total: 3 },
    { boss: 'West', total: 3 },
  ]);
  assert.equal((await lastOf([...args, '--keep-rows', '2'], orders)).partial, true);
  assert.deepEqual((await lastOf([...args, '--key', 'r=region'], orders)).rows, [{ boss: 'East', total: 3 }]);
});

test('no row of a file is late, so the view ends at what the query gives once', async (t) => {
  const rows = (step) =>
    `t,v\n${lines(40_000, (i) => `${new Date(1_700_000_000_000 + ((i * step) % 40_000) * 1000).toISOString()},${i}`)}`;
  const args = [
    'SELECT count(*) AS n, sum(a.v * b.v) AS s FROM a ASOF JOIN b ON a.t >= b.t',
    `a=${file(t, rows(7))}`,
    `b=${file(t, rows(39_999))}`,
  ];
  const { rows: once } = await sql(args);
  assert.equal(once[0].n, 40_000);
  for (const threads of ['1', '3'])
    assert.deepEqual((await lastOf([...args, '--threads', threads])).rows, once);
});

test('a late row is told of', async () => {
  const input = lines(21, (i) => JSON.stringify({ t: new Date(1_700_000_000_000 + (i % 20) * 1000), v: i }));
  const args = [
    '--watch',
    'SELECT count(*) AS n FROM (SELECT lag(v) OVER (ORDER BY t) AS before FROM stdin) WHERE before >= 0',
  ];
  const { rows, errors } = await sql(args, input);
  assert.deepEqual(rows.at(-1).rows, [{ n: 19 }]);
  assert.match(rows.at(-1).warnings[0], /1 row late/);
  assert.match(errors, /1 row late \(see --lateness\)/);
  assert.deepEqual((await sql([...args, '--lateness', '1m'], input)).rows.at(-1).rows, [{ n: 20 }]);
});

test('mistakes in its flags and names are told', async (t) => {
  const both = ['--watch', BOSSES, `r=${file(t, 'region,boss\nEU,West\n')}`];
  for (const [args, message] of [
    [[...both, '--key', 'region'], /must start with TABLE=/],
    [[...both, '--key', 'r=regoin'], /regoin/],
    [[...both, '--merge', 'r'], /key/],
    [['FROM stdin', '--key', 'region'], /--watch/],
    [['--watch', 'SELECT sum(prise) FROM stdin'], /prise/],
  ]) {
    const { status, errors } = await sql(args, '{"region":"EU","price":1}\n');
    assert.notEqual(status, 0, args.join(' '));
    assert.match(errors, message);
  }
});
