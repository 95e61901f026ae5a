// What the core tells a dashboard about a query, and how it narrows one. DuckDB judges the narrowed queries.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SplitEngine } from '../../dist/index.js';
import { sharedCore } from '../../dist/internal.js';
import { duckdbPath } from '../../tools/toolchain.mjs';
import { runProgramSync } from '../support/waiting.mjs';

const { module } = await sharedCore();
const originsOf = (sql) => module.outlineSql(sql).columns.map(({ origin }) => origin?.sql ?? null);

test('a column is traced to what a row of its table has', () => {
  for (const [sql, origins] of [
    ['SELECT status // 100 AS class, count(*) FROM log GROUP BY 1', ['status // 100', null]],
    [
      'SELECT l.path, upper(log."a b" || \'l.x\'), req.l.y FROM recent(log, t, INTERVAL 1 HOUR) AS l',
      ['path', 'upper("a b" || \'l.x\')', 'req.l.y'],
    ],
    [
      'SELECT path, n, lower(path) FROM (SELECT trim(path) AS path, count(*) AS n FROM log GROUP BY 1)',
      ['trim(path)', null, null],
    ],
    ['WITH log AS (SELECT -v AS v, * FROM log) SELECT v, k FROM log', ['-v', 'k']],
    ['SELECT a FROM (SELECT v FROM log) AS renamed(a)', [null]],
    ['SELECT k, (SELECT 1), rank() OVER () FROM log JOIN other USING (k)', ['k', null, null]],
    ['SELECT k FROM log JOIN (SELECT 1 AS k) USING (k)', [null]],
    ['SELECT k FROM log UNION ALL SELECT j FROM log', []],
  ])
    assert.deepEqual(originsOf(sql), origins, sql);
});

test('it says which tables lead, what can be added up, and what is approximate', () => {
  const outline = module.outlineSql(`WITH busy AS (SELECT k FROM a WHERE v IN (FROM c))
    SELECT sum(v), count(DISTINCT v), avg(v) + p99(v) FROM busy LEFT JOIN b USING (k) WHERE k > 1 -- why
    ORDER BY 1`);
  assert.deepEqual(
    { ...outline, columns: outline.columns.map(({ isAdditive }) => isAdditive) },
    {
      tables: ['a', 'c', 'b'],
      leadingTables: ['a', 'c'],
      hasOuterJoin: true,
      isApproximate: true,
      isOrdered: true,
      isLimited: false,
      with: 'busy AS (SELECT k FROM a WHERE v IN (FROM c))',
      from: 'busy LEFT JOIN b USING (k)',
      where: 'k > 1',
      columns: [true, false, false],
      hasStar: false,
    },
  );
  const joined = module.outlineSql('SELECT x.k, k, b.k FROM tumble(a, t, 5) AS x JOIN b ON true').columns;
  assert.deepEqual(
    joined.map(({ origin }) => origin.namesJoinedTable),
    [false, false, true],
  );
  assert.equal(module.outlineSql('SELECT median(v) FROM a').isApproximate, false);
  assert.throws(() => module.outlineSql('SELECT FROM'), { code: 'BAD_EXPRESSION' });
});

test('a narrowed query gives what the query gives over narrowed tables', async (t) => {
  const engine = new SplitEngine({ workers: 2 });
  t.after(() => engine.close());
  const rows = Array.from({ length: 40 }, (_, i) => ({ k: i % 5, v: i }));
  for (const name of ['a', 'b']) await (await engine.streamAsync({ name })).push(rows);
  const tables = {
    A: { where: 'v % 2 = 0 OR k = 1' },
    b: { rows: 'SELECT DISTINCT k, v // 20 AS v FROM b', where: 'k < 4' },
  };
  const given = 'SELECT i % 5 AS k, i AS v FROM range(40) AS _(i)';
  const narrowed = `CREATE TABLE a AS FROM (${given}) WHERE v % 2 = 0 OR k = 1;
    CREATE TABLE b AS SELECT DISTINCT k, v // 20 AS v FROM (${given}) WHERE k < 4;`;
  for (const sql of [
    'SELECT k, sum(a.v) AS s FROM a GROUP BY 1 ORDER BY 1',
    'FROM "a" x JOIN a AS y(j, w) ON x.k = j JOIN b USING (k) SELECT count(*) AS n, sum(w * b.v) AS s',
    "WITH a AS (SELECT k, v + 1 AS v, 'é' FROM a) SELECT sum(v) AS s FROM a WHERE k IN (SELECT k FROM b)",
    'SELECT count(*) AS n FROM a UNION ALL SELECT (SELECT max(k) FROM b) ORDER BY 1',
  ]) {
    const printed = runProgramSync(duckdbPath(), ['-csv', '-noheader', '-c', narrowed + sql], {
      encoding: 'utf8',
    });
    const ours = await engine.sqlAsync(module.narrowSql(sql, JSON.stringify(tables)));
    assert.equal(
      ours
        .toRows()
        .map((row) => `${Object.values(row)}\n`)
        .join(''),
      printed,
      sql,
    );
  }
});

test('recent() ends at the newest row of its table and is kept up, and a range leaves a joined table whole', async (t) => {
  const engine = new SplitEngine({ workers: 1 });
  t.after(() => engine.close());
  const stream = await engine.streamAsync({ name: 'a', columns: { t: 'date', k: 'category' } });
  await stream.push([
    { t: '2026-01-01T10:00:00Z', k: 'old' },
    { t: '2026-01-01T11:00:00Z', k: 'new' },
  ]);
  await stream.endAsync();
  const view = await engine.liveAsync(
    module.narrowSql(
      'SELECT count(a.k) AS n FROM recent(a, t, INTERVAL 1 MINUTE)',
      `{"a":{"where":"k = 'old'"}}`,
    ),
  );
  const { table, stats } = await view.readings().first();
  assert.deepEqual([table.toRows(), stats.keptUp], [[{ n: 0 }], true]);
  const zoomed = module.narrowSql(
    'SELECT a.k FROM recent(a, t, INTERVAL 1 MINUTE)',
    `{"a":{"period":"t < '2026-01-01 10:30:00Z'","where":"k > ''"}}`,
  );
  assert.deepEqual((await engine.sqlAsync(zoomed)).toRows(), [{ k: 'old' }]);
  assert.equal(
    module.narrowSql('FROM a JOIN a b USING (k)', '{"a":{"where":"","leadingWhere":"late"}}'),
    'FROM (FROM a WHERE late) AS "a" JOIN a b USING (k)',
  );
});

test('it finds a table in any clause, and gives up on a very long chain of names', () => {
  const { tables } = module.outlineSql(`SELECT DISTINCT ON ((FROM b)) first(v ORDER BY (FROM c)),
    rank() OVER (PARTITION BY (FROM d)) FROM a GROUP BY (FROM e) WINDOW w AS (ORDER BY (FROM f))`);
  assert.deepEqual(tables.toSorted(), [...'abcdef']);
  const chain = Array.from({ length: 2000 }, (_, i) => `t${i + 1} AS (FROM t${i})`);
  assert.deepEqual(originsOf(`WITH ${chain} SELECT k FROM t2000`), [null]);
  assert.deepEqual(originsOf(`WITH ${chain.slice(0, 9)} SELECT k FROM t9`), ['k']);
});
