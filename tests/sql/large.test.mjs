// Shortcuts that only many rows bring into play.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Random } from '../support/random.mjs';
import { twins } from '../support/twins.mjs';
import { askDuckDb, createTable, findDifference, findDisagreements, openRig } from './judge.mjs';

const random = new Random(1);
const orNull = (value) => (random.chance(0.03) ? null : value);

/** Its times pass a night on which the clocks of St John's, in 2006, went back at 00:01. */
const table = {
  name: 't',
  columns: { id: 'integer', few: 'integer', word: 'text', score: 'number', path: 'text', at_time: 'date' },
  rows: Array.from({ length: 6000 }, (_, id) => [
    id,
    orNull(random.below(7)),
    orNull(`a long start ${'x'.repeat(random.below(4))}${random.below(40)}`.slice(random.below(14))),
    orNull((random.below(400) - 200) / 4),
    Array.from({ length: random.below(9) }, () => 'é/'.slice(random.below(2)) + random.below(900)).join(''),
    orNull(Date.UTC(2006, 9, 28, 12) + id * 17_000 + random.below(60_000)),
  ]),
};

const ranked = (rank, partition, order) =>
  `SELECT id FROM t QUALIFY ${rank}() OVER (${partition} ORDER BY ${order}) <= 3`;
const formatted = (pattern) =>
  `SELECT strftime(at_time, '${pattern}') AS text, count(*) AS n, sum(id) AS ids FROM t GROUP BY 1`;

const QUERIES = [
  ...['', 'PARTITION BY few', 'PARTITION BY few, word'].flatMap((partition) =>
    ['score', 'score DESC', 'score NULLS FIRST', 'word DESC NULLS FIRST', 'few DESC, score'].flatMap(
      (order) => [
        { sql: ranked('rank', partition, order) },
        { sql: ranked('row_number', partition, `${order}, id`) },
      ],
    ),
  ),
  ...['UTC', 'America/St_Johns'].flatMap((timeZone) =>
    ['%Y-%m-%d', '%d %H', '%a %I %p %z', '%H:%M', '%M:%S', '%g'].map((pattern) => ({
      sql: formatted(pattern),
      timeZone,
    })),
  ),
  {
    sql: 'SELECT few, count(DISTINCT word) AS a, count(DISTINCT score) AS b, sum(DISTINCT id % 900) AS c FROM t GROUP BY 1',
  },
  { sql: 'SELECT count(DISTINCT word) AS a, count(DISTINCT score) AS b, count(DISTINCT path) AS c FROM t' },
  {
    sql: "SELECT id, split_part(path, '/', few - 3) AS a, split_part(path, 'é/', few - 3) AS b, length(path) AS c FROM t",
  },
  { sql: "SELECT split_part(path, '/', 2) AS part, count(*) AS n FROM t GROUP BY 1" },
  { sql: 'SELECT id, score % 3 AS a, score % -2.5 AS b, 7 % nullif(score, 0) AS c FROM t' },
];
const answers = askDuckDb(
  `SET disabled_optimizers = 'top_n_window_elimination';${createTable(table)}`,
  QUERIES,
);

for (const twin of twins.slice(0, 2)) {
  for (const workers of [1, 3]) {
    test(`ranks, formats and distinct counts of many rows are DuckDB's: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await openRig(twin, workers, [table]);
      t.after(() => rig.close());
      for (const [index, { sql, timeZone }] of QUERIES.entries()) {
        const { rows, error } = answers[index];
        assert.ok(rows?.length > 0, `${sql}: ${error}`);
        assert.equal(
          findDifference(await rig.askForRows('sql', { text: sql, options: { timeZone } }), rows, {}),
          undefined,
          sql,
        );
        const view = await rig.view(sql, { timeZone });
        assert.equal(findDifference(await view.read(), rows, {}), undefined, `the view of ${sql}`);
      }
    });
  }
}

const FIRST_ROWS = ['id', 'few', 'word', 'score', 'at_time', 'score * 0', 'id / 1000 - score']
  .flatMap((key) => ['', 'DESC', 'DESC NULLS FIRST'].map((way) => ({ key, way })))
  .flatMap(({ key, way }) => [
    `SELECT ${key} AS value FROM t ORDER BY 1 ${way} LIMIT 5`,
    `SELECT id FROM t WHERE few > 4 ORDER BY ${key} ${way}, id DESC LIMIT 3 OFFSET 4`,
    `SELECT id FROM t ORDER BY ${key} ${way}, id DESC LIMIT 1`,
  ])
  .map((sql) => ({ sql, ordered: true }));
const firstRows = askDuckDb(createTable(table), FIRST_ROWS);

for (const twin of twins) {
  for (const workers of [1, 3]) {
    test(`the first rows of many are DuckDB's: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await openRig(twin, workers, [table]);
      t.after(() => rig.close());
      assert.deepEqual(await findDisagreements(rig, FIRST_ROWS, firstRows), []);
    });
  }
}
