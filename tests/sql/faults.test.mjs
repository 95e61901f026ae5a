// SQL that is wrong, that we lack, that is too large, or that is stopped.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Random } from '../support/random.mjs';
import { checkedTwin, twins } from '../support/twins.mjs';
import { askDuckDb, createTable, openRig } from './judge.mjs';
import { makeTables } from './random-tables.mjs';

const tables = makeTables(new Random(1));

/** In each text, § stands where the caret must. */
const MISTAKES = {
  'SELECT §bigg FROM a': "unknown column 'bigg'; did you mean 'big'?",
  'SELECT id\nFROM §wyde': "unknown table 'wyde'; did you mean 'wide'?",
  "SELECT 'é', §lowr(s) FROM a": "unknown function 'lowr'; did you mean 'lower'?",
  'SELECT id FROM a WHERE§': 'expected',
  "SELECT §'open FROM a": 'not closed',
  'SELECT §k FROM a, b': "'k'",
  'SELECT §id, count(*) FROM a': 'GROUP BY',
  'SELECT §$least': 'least',
  "SELECT t AT TIME ZONE §'Mars/Olympus' FROM a": 'not a time zone',
  "SELECT regexp_matches(s, §'(') FROM a": 'RE2',
  "FROM §'/etc/hostname'": 'only the command line reads files',
  "FROM §read_csv('http://127.0.0.1:9/a.csv')": 'only the command line reads files',
};

/** Valid in DuckDB, and the words by which each is refused. */
const LACKED = {
  'SELECT k FROM a UNION SELECT k FROM b': 'UNION without ALL',
  'SELECT 1 AS k UNION ALL BY NAME SELECT 2 AS k UNION ALL SELECT 3': 'with and without BY NAME',
  'SELECT k FROM a EXCEPT SELECT k FROM b': 'EXCEPT',
  'SELECT k FROM a INTERSECT SELECT k FROM b': 'INTERSECT',
  'WITH RECURSIVE r AS (SELECT 1) FROM r': 'WITH RECURSIVE',
  'SELECT id FROM a WHERE EXISTS (FROM b WHERE b.k = a.k)': 'a correlated subquery',
  'SELECT k, count(*) FROM a GROUP BY ROLLUP (k)': 'rollup',
  'SELECT [1, 2]': 'a list',
  "SELECT {'a': 1}": 'a struct',
  'SELECT list(k) FROM a': 'list()',
  'SELECT md5(s) FROM a': 'md5()',
  'SELECT k::FLOAT FROM a': 'FLOAT',
  'SELECT k & 1 FROM a': 'the operator &',
  'SELECT * REPLACE (1 AS k) FROM a': 'REPLACE',
  'SELECT sum(k) OVER (ORDER BY k GROUPS 1 PRECEDING) FROM a': 'GROUPS',
  'FROM a NATURAL JOIN b': 'NATURAL JOIN',
  'FROM a USING SAMPLE 5': 'SAMPLE',
  'FROM a, LATERAL (SELECT a.k)': 'LATERAL',
  'FROM a WHERE k = ANY (SELECT 1)': 'ANY',
  'FROM range(3)': 'range',
  'SUMMARIZE a': 'SUMMARIZE',
  'SELECT 1; SELECT 2': 'more than one statement',
};

test('the SQL that is refused as lacking is valid in DuckDB', () => {
  const queries = Object.keys(LACKED).map((sql) => ({ sql: sql.split(';')[0] }));
  const answers = askDuckDb(tables.map(createTable).join(''), queries);
  assert.deepEqual(answers.map(({ error }) => error).filter(Boolean), []);
});

for (const twin of twins) {
  const open = async (t, workers) => {
    const rig = await openRig(twin, workers, tables);
    t.after(() => rig.close());
    return rig;
  };
  const faultOf = (rig, sql) =>
    rig.sql(sql).then(
      () => assert.fail(`${sql} was answered`),
      (fault) => fault,
    );

  test(`a mistake in SQL has its line, column and caret: ${twin.name}`, async (t) => {
    const rig = await open(t, 1);
    for (const [marked, words] of Object.entries(MISTAKES)) {
      const { code, message, position } = await faultOf(rig, marked.replace('§', ''));
      const lines = marked.split('\n');
      const line = lines.findIndex((each) => each.includes('§'));
      const column = lines[line].indexOf('§');
      const place = `(line ${line + 1}, column ${column + 1})\n  ${lines[line].replace('§', '')}\n  ${' '.repeat(column)}^`;
      assert.ok(message.includes(words) && message.endsWith(place), `${marked}\n${message}`);
      assert.deepEqual([code, position], ['BAD_EXPRESSION', marked.indexOf('§')]);
    }
  });

  test(`SQL that we lack is refused by name: ${twin.name}`, async (t) => {
    const rig = await open(t, 1);
    for (const [sql, words] of Object.entries(LACKED)) {
      const { code, message, position } = await faultOf(rig, sql);
      assert.ok(code === 'UNSUPPORTED' && position >= 0 && message.split('\n')[0].includes(words), message);
    }
  });

  test(`SQL is cancelled within a few steps, wherever it has got to: ${twin.name}`, async (t) => {
    const rig = await open(t, 3);
    const endless = 'SELECT sum(u.x * v.x * w.x * z.x) FROM wide u, wide v, wide w, wide z';
    for (const moves of [0, 1, 3, 8, 15, 30, 60, 120]) {
      const id = await rig.call('sql', { text: endless, options: {} });
      const early = await rig.run(moves);
      await rig.call('cancel', { id });
      const events = [...early, ...(await rig.run(200))];
      assert.equal(
        events.find((event) => event.id === id)?.failure.code,
        'CANCELLED',
        `after ${moves} moves`,
      );
    }
    assert.deepEqual(await rig.sql('SELECT count(*) AS n FROM a'), [{ n: 140 }]);
  });

  test(`SQL fails when a worker dies under it, and the next is answered: ${twin.name}`, async (t) => {
    const rig = await open(t, 3);
    for (const moves of [1, 8, 15, 30, 60]) {
      const id = await rig.call('sql', {
        text: 'SELECT count(*) FROM wide u, wide v, wide w, wide z',
        options: {},
      });
      await rig.run(moves);
      await rig.call('kill', { worker: moves % 3 });
      await rig.call('cancel', { id });
      const { failure } = (await rig.run(2000)).find((event) => event.id === id);
      assert.match(failure.code, /WORKER_DIED|CANCELLED/);
      assert.deepEqual(await rig.sql('SELECT count(*) AS n FROM nil'), [{ n: 0 }]);
    }
  });
}

// Filling the limit takes too long under sanitizers.
for (const twin of twins.filter((each) => each !== checkedTwin)) {
  test(`SQL past its memory limit fails alone: ${twin.name}`, async (t) => {
    const rig = await openRig(twin, 3, tables, 48 * 2 ** 20);
    t.after(() => rig.close());
    const pairs = '(SELECT (l.id * 2500 + r.id) * 140 + a.id AS n, r.s FROM wide l, wide r, a)';
    for (const sql of [
      `SELECT n FROM ${pairs} ORDER BY s`,
      `SELECT count(DISTINCT n) FROM ${pairs}`,
      `SELECT median(n) FROM ${pairs}`,
      `SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY s ORDER BY n) AS r FROM ${pairs})`,
      `SELECT count(*) FROM ${pairs} u JOIN ${pairs} v USING (n)`,
    ]) {
      const small = await rig.call('sql', { text: 'SELECT count(*) FROM a JOIN b USING (id)', options: {} });
      const large = await rig.call('sql', { text: sql, options: {} });
      const failures = new Map((await rig.run()).map(({ id, failure }) => [id, failure?.code]));
      assert.deepEqual(
        [failures.has(small), failures.get(small), failures.get(large)],
        [true, undefined, 'LIMIT_EXCEEDED'],
        sql,
      );
    }
    assert.deepEqual(await rig.sql('SELECT count(*) AS n FROM wide'), [{ n: 2500 }]);
  });
}
