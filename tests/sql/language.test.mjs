// What the generator does not write: spellings, rarer clauses and functions, and what must fail.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Random } from '../support/random.mjs';
import { twins } from '../support/twins.mjs';
import { askDuckDb, createTable, findDisagreements, MACROS, openRig } from './judge.mjs';
import { makeTables } from './random-tables.mjs';

/** A line that starts with ! must fail. */
const STATEMENTS = String.raw`
FROM b
from B select ID, "s", b.K -- a comment
SELECT /* a /* nested */ comment */ 1, 'a', NULL, true AS t, 1.5, .5, 1e3 AS e, 1_000, -9223372036854775808, 'it''s'
SELECT * EXCLUDE (big, s), x * 2 AS twice, twice + 1 AS more FROM b WHERE twice > 0
SELECT b.* EXCLUDE t, one.id AS other FROM b, one
SELECT k + 1, -k, k IS NULL, s || 'x', upper(s), k::VARCHAR, k IN (1, 2), k BETWEEN 1 AND 2, NOT f, s LIKE 'a%' FROM b
SELECT count(*), count() AS n, sum(k), count(DISTINCT c), max(x) FILTER (WHERE f), sum(k) / count(k) FROM b
SELECT sum(k), avg(x), min(s), count(*), count_if(f), string_agg(s), median(x), bool_or(f), first(id) AS v FROM nil
SELECT c, k % 2 AS odd, count(*) FROM a GROUP BY ALL ORDER BY ALL
SELECT c, count(*) n FROM a GROUP BY c HAVING n > 20 ORDER BY sum(x) DESC, c
SELECT 1 FROM a HAVING count(*) > 5
SELECT id FROM a ORDER BY x DESC NULLS FIRST, -id LIMIT 7 OFFSET 2
SELECT id FROM a ORDER BY id OFFSET 135
SELECT id, s FROM a LIMIT 9 OFFSET 60
SELECT id FROM (SELECT id FROM a ORDER BY x, id) LIMIT 5
SELECT DISTINCT ON (c) c, id, x FROM a ORDER BY c, x DESC, id
SELECT DISTINCT ON (c, f) id FROM a ORDER BY id DESC
SELECT c, first(k) AS u, last(k) AS v, any_value(x), string_agg(s, '|'), arg_min(s, id), arg_max(x, id) FROM a GROUP BY c
SELECT c, round(corr(x, id), 9) AS r, covar_pop(x, k), covar_samp(x, k), var_samp(x) FROM a GROUP BY c
SELECT median(k), median(t), quantile_disc(t, 0.2), quantile_disc(big, 0.7), quantile_cont(k, 0.33), median(DISTINCT x) FROM a
SELECT sum(big), sum(abs(big)) * 4, avg(big), sum(big) > 0, sum(big)::VARCHAR AS digits FROM wide
VALUES (1, 'a'), (2.5, NULL)
SELECT substring('hello' FOR 2) AS a, substring('hello' FOR 2 FROM 3) AS b, substring('hello' FROM 3 FOR 2) AS c, substring(s FROM 2) AS d FROM b
SELECT id FROM a ORDER BY id LIMIT 1 + 2 * 2 OFFSET 3 - 1
SELECT (SELECT max(k) FROM b) AS most, count(*) FROM nil GROUP BY ALL
SELECT k IN (SELECT k FROM b) AS known, count(*) FROM a GROUP BY ALL
SELECT 1 FROM b GROUP BY ALL
SELECT coalesce(id, s::INTEGER) AS n, coalesce(c, (s::DATE)::VARCHAR, 'x') AS m FROM a WHERE c IS NOT NULL
SELECT 1.5::DECIMAL(10, 2)::VARCHAR AS a, 1.50::VARCHAR AS b, 2::DECIMAL(9, 3) || '' AS c, 2e0::VARCHAR AS d
SELECT id, TRY_CAST(k AS DECIMAL(2, 1)) AS a, TRY_CAST(k * 1e15 AS DECIMAL) AS b, TRY_CAST(k * 10 AS DECIMAL(2)) AS c FROM a
SELECT TRY_CAST(99.96 AS DECIMAL(3, 1)) AS a, TRY_CAST(-99.94e0 AS DECIMAL(3, 1)) AS b, TRY_CAST('inf' AS DECIMAL) AS c
! SELECT (id * 100)::DECIMAL(4, 2) FROM a
! SELECT 1::DECIMAL(2, 3)
SELECT id, k FROM a UNION ALL BY NAME SELECT s, k AS K FROM b UNION ALL BY NAME SELECT 2.5 AS id ORDER BY ALL
SELECT count(*), count(x), sum(k) FROM (FROM a UNION ALL BY NAME FROM b)
! SELECT k, k FROM a UNION ALL BY NAME SELECT k FROM b
SELECT 2 IN (SELECT k FROM b) AS known, count(*) FROM nil GROUP BY ALL
SELECT 'ab' LIKE 'a%%' ESCAPE '%' AS a, 'a%' LIKE 'a%%' ESCAPE '%' AS b, 'A_' ILIKE 'a!_' ESCAPE '!' AS c
SELECT round(1.5e-30, 31) * 1e30 AS a, round(1.6e30, -30) AS b, round(-15, -1) AS c, round(14, -1) AS d
SELECT TRY_CAST('abc' AS INTERVAL) IS NULL AS a
! SELECT DISTINCT * EXCLUDE (k) FROM (SELECT k FROM b)
SELECT * FROM (VALUES (1, 'one'), (2, 'two')) names(k, name) JOIN b USING (k)
SELECT 1 AS n UNION ALL SELECT k FROM b UNION ALL SELECT 2.5 ORDER BY n LIMIT 9
WITH u AS (FROM b WHERE f), v(n) AS (SELECT k FROM u) SELECT * FROM v, (SELECT count(*) FROM u)
WITH b AS (SELECT k + 1 AS k FROM b) FROM b
SELECT k, a.id, b.id AS other, a.k AS ak, b.k AS bk FROM a FULL JOIN b USING (k) WHERE a.id < 9 OR a.id IS NULL
SELECT c, k, a.id FROM a RIGHT JOIN b USING (c, k)
SELECT a.id, q.n FROM (FROM a WHERE t IS NOT NULL) a ASOF JOIN (SELECT c, t, max(id) n FROM b WHERE t IS NOT NULL GROUP BY ALL) q USING (c, t)
SELECT id, k NOT IN (SELECT k FROM b) AS u, k NOT IN (SELECT k FROM nil) AS v, (SELECT k FROM nil) AS w FROM a
SELECT id, sum(x) OVER w AS u, lag(id) OVER w AS v, avg(x) OVER (w ROWS 2 PRECEDING) AS z FROM a WINDOW w AS (PARTITION BY c ORDER BY id)
SELECT id, row_number() OVER () AS n, count(*) OVER () AS m, nth_value(s, 2) OVER (ORDER BY id) AS v FROM b
SELECT c, sum(x) AS total, rank() OVER (ORDER BY sum(x)) AS r, total / sum(sum(x)) OVER () AS share FROM a GROUP BY c
SELECT id, row_number() OVER (PARTITION BY c ORDER BY x DESC, id) AS n FROM a QUALIFY n <= 2
SELECT id, lag(k IGNORE NULLS) OVER (ORDER BY id) AS v, count(DISTINCT c) OVER (ORDER BY id ROWS 3 PRECEDING) AS w FROM a
SELECT id, string_agg(c, '') OVER (ORDER BY id ROWS 2 PRECEDING) AS v, median(x) OVER (ORDER BY id ROWS 9 PRECEDING) AS w FROM a
SELECT 7 / 2, 7 // 2, -7 // 2, -7 % 3, 7.5 % 2, 2 ** 3 AS cube, 2 ^ 0.5, 1 / 0, 1 // 0, 1 % 0, -2 ^ 2, 1 + 2 * 3 - 4
SELECT 0.1 + 0.2 = 0.3 AS a, 0.06 + 0.01 AS b, 1.1 * 1.1 AS c, round(2.5) AS d, round(1234.567, -2) AS e, 2.5::INTEGER AS f, 2.5e0::INTEGER AS g, (1.1 * 1.1 - 3 = -1.79) AS h
SELECT sqrt(abs(x)) a, exp(x) b, ln(abs(x) + 1) c, log(abs(x) + 1) d, log2(8) e, log(2, 8) f, pow(x, 2) g, sign(x) h, cbrt(x) i, round(x / 3, 2) j FROM b
SELECT sin(x) a, atan2(x, k) b, degrees(pi()) c, mod(k, 3) d, if(f, 1, 2) e, ifnull(k, 0) g, isinf(x / 0) h FROM b WHERE x <> 0
SELECT f IS TRUE a, f IS NOT FALSE b, k ISNULL c, k NOTNULL d, k == 1 e, k != 1 g, f AND NULL h, f OR NULL i FROM b
SELECT ' 12 '::INTEGER a, '1.5'::BIGINT b, 't'::BOOLEAN c, 1e21::VARCHAR d, 1e-7::VARCHAR e, 100e0::VARCHAR f, TRY_CAST('x' AS DATE) g, TRY_CAST(1e30 AS BIGINT) h
SELECT trim(BOTH 'a' FROM s) a, trim(s, 'ab') b, substring(s FROM 2 FOR 2) c, position('a' IN s) d, strlen(s) e, repeat(s, 2) f FROM b
SELECT s LIKE '%!%%' ESCAPE '!' b, s ~ 'a.*' c, s !~ 'a' d, s SIMILAR TO '.b' e, s LIKE c g, regexp_matches(s, c, 'i') h FROM a
SELECT regexp_extract(s, '/(\w+)/(\d+)', 2) a, regexp_replace(s, '\d+', ':id', 'g') b, regexp_replace(s, '(.)(.)', '\2\1') c FROM a
SELECT json_extract_string(j, '$.a.b[1]') a, json_extract_string(j, 'c') b, j->>'$.a' c, j->>'none' d FROM (VALUES ('{"a":{"b":[1,"x\n"]},"c":2.50}'), (NULL)) v(j)
SELECT DATE '2024-01-31' + INTERVAL 1 MONTH a, DATE '2024-03-01' - DATE '2024-02-01' b, DATE '2024-03-01' + 3 c, TIMESTAMP '2024-03-31 03:30' d, '2024-03-31 02:30'::TIMESTAMPTZ e
SELECT epoch(t) a, epoch_ms(1700000000000) b, to_timestamp(1.5) c, epoch(t - TIMESTAMPTZ '2024-03-30') d, make_date(2024, 2, 29) e, dayname(t) f, date_diff('week', '2024-01-01'::TIMESTAMPTZ, t) g FROM b
SELECT strptime('31/01/2024 7:05 PM', '%d/%m/%Y %I:%M %p') a, try_strptime('x', '%Y') b, strptime('2024-01-31 +0200', '%Y-%m-%d %z') c, strftime(DATE '2024-01-05', '%-d %B %U %%') d
SELECT id FROM a WHERE t >= '2024-03-31' AND t < DATE '2024-04-01' OR t::DATE = '2024-10-27'
SELECT date_trunc('day', t) AS day, count(*) AS n, date_diff('hour', day, day + INTERVAL 1 DAY) AS hours FROM wide GROUP BY 1
SELECT t + INTERVAL '1 day 2 hours' a, t - INTERVAL '1.5 hours' b, t + 2 * INTERVAL 3 MINUTES c, t + to_days(k::INTEGER) d, timezone('Asia/Tokyo', t) e FROM b
SELECT time_bucket(INTERVAL '1 day', t, 'Europe/Paris') a, time_bucket(INTERVAL '1 week', t::TIMESTAMP) b, time_bucket(INTERVAL '2 months', t::DATE) c FROM a
SELECT window_start, c, count(*) n, sum(x) s, median(k) m FROM hop(wide, t, INTERVAL '10 minutes', INTERVAL '30 minutes') GROUP BY ALL
SELECT window_end, count(DISTINCT c) n FROM hop(a, t, INTERVAL '10 minutes', INTERVAL '25 minutes') WHERE f GROUP BY ALL
SELECT k, window_start, window_end, count(*) n FROM session(wide, t, INTERVAL '15 minutes', k) GROUP BY ALL
SELECT count(*) n FROM a WHERE t > now() - INTERVAL '1000 years'
! SELECT big * 4 FROM a
! SELECT sum(big) * sum(big) * sum(big) FROM wide WHERE big > 0
! SELECT s::INTEGER FROM a
! SELECT 300::TINYINT
! SELECT sqrt(x) FROM a
! SELECT ln(0)
! SELECT (SELECT id FROM b)
! SELECT id, count(*) FROM a
! SELECT id FROM a, b
! SELECT id FROM a WHERE count(*) > 1
! SELECT sum(s) FROM a
! SELECT s + 1 FROM a
! SELECT 1 UNION ALL SELECT 1, 2
! SELECT regexp_matches(s, '(') FROM a
! SELECT strptime(s, '%Y') FROM a
! SELECT DATE '2024-02-30'
! SELECT id FROM a ORDER BY 2
! SELECT id FROM a LIMIT -1
`;

const tables = makeTables(new Random(100));
const queries = ['UTC', 'Europe/Paris'].flatMap((timeZone) =>
  STATEMENTS.trim()
    .split('\n')
    .map((line) => ({
      sql: line.replace(/^! /, ''),
      fails: line.startsWith('!'),
      ordered: /(ORDER BY|LIMIT)[^()]*$/.test(line),
      timeZone,
    })),
);
const answers = askDuckDb(MACROS + tables.map(createTable).join(''), queries);

for (const twin of twins) {
  for (const workers of [1, 3]) {
    test(`written SQL agrees with DuckDB: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await openRig(twin, workers, tables);
      t.after(() => rig.close());
      assert.deepEqual(await findDisagreements(rig, queries, answers), []);
    });
  }
}

test("the judge of SQL notices an answer that is not DuckDB's", async (t) => {
  const rig = await openRig(twins[0], 1, tables);
  t.after(() => rig.close());
  const pairs = [
    ['SELECT 9007199254740993 AS n', 'SELECT 9007199254740992 AS n'],
    ['SELECT 1 AS n', 'SELECT 1 AS m'],
    ["SELECT '1' AS n", 'SELECT 1 AS n'],
    ['SELECT x FROM b', 'SELECT coalesce(x, 0) AS x FROM b'],
    ['SELECT id FROM b ORDER BY id', 'SELECT id FROM b ORDER BY -id'],
    ['SELECT t FROM b', 'SELECT t + INTERVAL 1 MILLISECOND AS t FROM b'],
  ];
  const [ours, theirs] = [0, 1].map((side) => pairs.map((pair) => ({ sql: pair[side], ordered: true })));
  const found = await findDisagreements(rig, ours, askDuckDb(tables.map(createTable).join(''), theirs));
  assert.equal(found.length, pairs.length);
});
