// Random queries over the streams a and b, and the keyed stream kv.
//
// Each is { sql }, with what model.mjs needs to know of it. `judge` is the text for DuckDB where that
// differs: there `looked` is a, with the row of kv that each found when it came.

export const COLUMNS = {
  a: { id: 'integer', t: 'date', k: 'category', v: 'number', n: 'integer', s: 'text' },
  b: { id: 'integer', t: 'date', k: 'category', w: 'number', n: 'integer' },
  kv: { k: 'category', ver: 'integer', x: 'number', m: 'integer', label: 'text' },
};

const seconds = (count) => `INTERVAL '${count} seconds'`;

export function makeViews(random, count) {
  const pick = (...choices) => random.pick(choices);
  const some = (...choices) => random.shuffled(choices).slice(0, 1 + random.below(3));
  const where = (word = 'WHERE') =>
    pick('', '', `${word} v > 20`, `${word} k <> 'k1'`, `${word} (s LIKE '%1%' OR n % 2 = 0)`);
  const aggregates = () =>
    some(
      'count(*)',
      'sum(v)',
      'avg(v)',
      'min(s)',
      'max(n)',
      'sum(n)',
      'count(DISTINCT n)',
      'median(v)',
      'stddev(v)',
      'arg_max(s, id)',
      'first(v ORDER BY id)',
      'count(*) FILTER (WHERE v < 50)',
      "string_agg(s, ',' ORDER BY id)",
    )
      .map((text, index) => `${text} AS g${index}`)
      .join(', ');
  const key = () => pick('', 'k,', 'n % 3 AS r,', 'k, n > 4 AS big,');
  const size = () => pick(1, 2, 5, 10);
  const outer = () => pick('', 'LEFT');
  const sessions = () => `session(a, t, ${seconds(pick(1, 2, 4))}, k)`;
  const joined = (from) =>
    pick(
      `SELECT a.id, b.id AS other, v + w AS total ${from}`,
      `SELECT a.k, count(*) AS n, count(w) AS matched, sum(v * w) AS total ${from} GROUP BY ALL`,
      `SELECT a.id, w ${from} ORDER BY w DESC, a.id, b.id LIMIT 4`,
      `SELECT time_bucket(${seconds(5)}, a.t) AS at, sum(w) AS w ${from} GROUP BY ALL`,
    );

  const makers = [
    () => ({ sql: `SELECT id, v * 2 AS twice, upper(s) AS big FROM a ${where()}` }),
    () => ({ sql: `SELECT ${key()} ${aggregates()} FROM a ${where()} GROUP BY ALL` }),
    () => ({ sql: `SELECT DISTINCT k, n FROM a ${where()}` }),
    () => ({
      sql: `SELECT id, v, s FROM a ${where()} ORDER BY ${pick('v', 'v DESC', 's DESC', 'v NULLS FIRST', 't DESC')}, id
        LIMIT ${pick(1, 5)} OFFSET ${pick(0, 2)}`,
      inOrder: true,
    }),
    () => ({
      sql: `SELECT id, k, v FROM a ${where()}
        QUALIFY ${pick('row_number() OVER (PARTITION BY k ORDER BY t DESC, id)', 'rank() OVER (PARTITION BY k ORDER BY n)')} ${pick('= 1', '<= 2', '< 4')}`,
    }),
    () => ({ sql: `SELECT DISTINCT ON (k) k, id, v FROM a ${where()} ORDER BY k, id DESC` }),
    () => ({
      sql: `SELECT window_start, window_end, ${key()} ${aggregates()} FROM tumble(a, t, ${seconds(size())}) ${where()} GROUP BY ALL`,
    }),
    () => ({
      sql: `SELECT window_start, ${key()} ${aggregates()} FROM hop(a, t, ${seconds(pick(1, 2, 3))}, ${seconds(pick(2, 4, 6))}) ${where()} GROUP BY ALL`,
    }),
    () => ({ sql: `SELECT id, window_start FROM hop(a, t, ${seconds(2)}, ${seconds(4)}) ${where()}` }),
    () => ({
      sql: `SELECT window_start, avg(sum(v)) OVER (ORDER BY window_start ROWS 2 PRECEDING) AS smooth, count(*) / sum(count(*)) OVER () AS share
        FROM tumble(a, t, ${seconds(size())}) GROUP BY window_start`,
    }),
    () => {
      const closes = size();
      return {
        sql: `SELECT ${pick('', 'k,', `time_bucket(${seconds(20)}, window_start) AS at,`)} max(c) AS most, avg(total) AS usual, count(*) AS windows
          FROM (SELECT window_start, k, count(*) AS c, sum(v) AS total FROM tumble(a, t, ${seconds(closes)}) GROUP BY ALL) GROUP BY ALL`,
        closes: closes * 1000,
      };
    },
    () => ({
      sql: `SELECT ${pick(key(), 'window_start,')} ${aggregates()} FROM recent(a, t, ${seconds(pick(4, 10))}, ${seconds(pick(1, 2))}) ${where()} GROUP BY ALL`,
      slides: true,
    }),
    () => ({
      sql: `SELECT id, v FROM recent(a, t, ${seconds(6)}, ${seconds(2)}) ${where()} ORDER BY v, id LIMIT 5`,
      inOrder: true,
      slides: true,
    }),
    () => ({
      sql: `SELECT ${pick(`${key()} ${aggregates()}`, 'id')} FROM a WHERE t ${pick('>', '>=')} now() - ${seconds(pick(60, 90))}
        ${pick('', `AND t ${pick('<', '<=')} now() - ${seconds(30)}`)} ${where('AND')} GROUP BY ALL`,
    }),
    () => ({
      sql: `SELECT k, window_start, ${pick('', 'window_end,')} ${aggregates()} FROM ${sessions()} WHERE t IS NOT NULL ${where('AND')} GROUP BY ALL`,
      ordered: ['a'],
    }),
    () => ({
      sql: `SELECT k, count(*) AS visits, max(c) AS longest
        FROM (SELECT k, window_end, count(*) AS c FROM ${sessions()} WHERE t IS NOT NULL GROUP BY ALL) GROUP BY k`,
      ordered: ['a'],
    }),
    () => ({
      sql: `SELECT id, v - lag(v) OVER w AS rise, lag(s, 2, 'none') OVER w AS before FROM a WHERE t IS NOT NULL ${where('AND')}
        WINDOW w AS (${pick('', 'PARTITION BY k')} ORDER BY t ${pick('', ', id')})`,
      ordered: ['a'],
    }),
    () => ({
      sql: joined(
        `FROM (FROM a WHERE t IS NOT NULL) a ASOF ${outer()} JOIN (FROM b WHERE t IS NOT NULL) b ON ${pick('a.k = b.k AND', 'a.k = b.k AND a.n = b.n AND', '')} a.t ${pick('>=', '>')} b.t`,
      ),
      ordered: ['a', 'b'],
    }),
    () => ({
      sql: joined(
        `FROM a ${outer()} JOIN b ON a.k = b.k AND b.t BETWEEN a.t - ${seconds(pick(0, 1, 3))} AND a.t + ${seconds(pick(1, 4))} ${pick('', 'AND w > v', 'AND w > 30')}`,
      ),
      ordered: ['a', 'b'],
    }),
    () => {
      const [isLeft, also] = [random.chance(0.5), pick('true', 'x > 30', 'x > v')];
      const hide = (column) => `CASE WHEN found AND ${also} THEN ${column} END`;
      const shown = pick('id, x, label', 'label, count(*) AS n, sum(v * x) AS total');
      return {
        sql: `SELECT ${shown} FROM a ${isLeft ? 'LEFT' : ''} JOIN kv ON a.k = kv.k AND ${also} GROUP BY ALL`,
        judge: `SELECT ${shown} FROM (SELECT id, v, ${hide('x')} AS x, ${hide('label')} AS label FROM looked
          ${isLeft ? '' : `WHERE found AND ${also}`}) GROUP BY ALL`,
      };
    },
    () => ({
      sql: `SELECT ${pick('*', 'count(*) AS n, sum(x) AS x, max(m) AS m', 'label, min(x) AS x')} FROM kv GROUP BY ALL`,
    }),
    () => ({
      sql: `SELECT k, x, total FROM kv ${pick('', 'LEFT', 'FULL')} JOIN (SELECT k, sum(v) AS total FROM a GROUP BY k) USING (k)`,
    }),
    () => ({
      sql: `SELECT * FROM (SELECT window_start, sum(v) AS v FROM tumble(a, t, ${seconds(5)}) GROUP BY ALL)
        ${outer()} JOIN (SELECT window_start, sum(w) AS w FROM tumble(b, t, ${seconds(5)}) GROUP BY ALL) USING (window_start)`,
    }),
    () => ({
      sql: 'SELECT k, sum(v) AS v FROM (SELECT k, v FROM a UNION ALL SELECT k, -w FROM b) GROUP BY k',
    }),
    () => ({
      sql: "SELECT name, count(*) AS n FROM a JOIN (VALUES ('k0', 'x'), ('k1', 'y'), ('k1', 'z')) names(k, name) USING (k) GROUP BY 1",
    }),
    () => ({
      sql: pick(
        'SELECT a.k, count(*) AS n FROM a JOIN b USING (n) GROUP BY 1',
        'SELECT count(*) AS n FROM a WHERE v > (SELECT avg(v) FROM a)',
        'SELECT id, sum(v) OVER (ORDER BY id ROWS 3 PRECEDING) AS moving FROM a',
      ),
      runsAgain: true,
    }),
  ];
  return Array.from({ length: count }, () => random.pick(makers)());
}
