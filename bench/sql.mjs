// `millrace sql` on files of JSON lines: against the same question in flags, and against DuckDB, which is given
// the schema.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { program } from '../tools/paths.mjs';
import { duckdbPath } from '../tools/toolchain.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { milliseconds, race, runJsonLines, share, times } from './measure.mjs';
import { ORDER_COLUMNS } from './peers/duckdb.mjs';

const START = 1_790_000_000_000;
const json = (rows, record) => generate({ line: (random, i) => JSON.stringify(record(random, i)) }, rows);
const time = (ms) => new Date(START + ms).toISOString();

const TABLES = {
  orders: [ORDER_COLUMNS, () => generate(FEEDS['orders, JSON lines'])],
  customers: [
    "columns = {cust: 'BIGINT', tier: 'VARCHAR'}",
    () => json(50_000, (random, cust) => ({ cust, tier: `tier ${random.below(12)}` })),
  ],
  refunds: [
    "columns = {ts: 'BIGINT', amount: 'DOUBLE'}",
    () =>
      json(1_000_000, (random) => ({
        ts: START + random.below(3_000_000),
        amount: random.below(9000) / 100,
      })),
  ],
  trades: [
    "columns = {t: 'TIMESTAMP', symbol: 'VARCHAR', size: 'DOUBLE'}",
    () =>
      json(1_000_000, (random, i) => ({
        t: time(4 * i),
        symbol: `S${random.below(200)}`,
        size: random.below(500),
      })),
  ],
  quotes: [
    "columns = {t: 'TIMESTAMP', symbol: 'VARCHAR', bid: 'DOUBLE'}",
    () =>
      json(2_000_000, (random, i) => ({
        t: time(2 * i),
        symbol: `S${random.below(200)}`,
        bid: random.below(50_000) / 100,
      })),
  ],
  shifts: [
    "columns = {opens: 'BIGINT', closes: 'BIGINT', crew: 'VARCHAR'}",
    () =>
      json(100, (_, i) => ({
        opens: START + 30_000 * i,
        closes: START + 30_000 * i + 25_000,
        crew: `crew ${i % 7}`,
      })),
  ],
  clicks: [
    "columns = {t: 'TIMESTAMP', visitor: 'VARCHAR', page: 'VARCHAR'}",
    () =>
      json(2_000_000, (random, i) => ({
        t: time(40 * i),
        visitor: `v${random.below(20_000)}`,
        page: `/p/${random.below(9)}`,
      })),
  ],
};

/** DuckDB takes a file whose columns it is given for a small one, and would run an ASOF join as two loops. */
const SETTINGS = 'SET asof_loop_join_threshold = 0;';

/** Writes each table when it is first named. */
function scratchTables(folder) {
  const written = new Set();
  const pathOf = (name) => {
    if (!written.has(name)) writeFileSync(join(folder, name), TABLES[name][1](), { flush: true });
    written.add(name);
    return join(folder, name);
  };
  const namedIn = (sql) => Object.keys(TABLES).filter((name) => new RegExp(`\\b${name}\\b`).test(sql));
  return {
    pathOf,
    ours(sql) {
      const sources = namedIn(sql).map((name) => `${name}=${pathOf(name)}`);
      return () => runJsonLines(program, ['sql', sql, ...sources]);
    },
    duckdb(sql) {
      const views = namedIn(sql).map(
        (name) =>
          `CREATE VIEW ${name} AS FROM read_json('${pathOf(name)}', format = 'newline_delimited', ${TABLES[name][0]});`,
      );
      return () => runJsonLines(duckdbPath(), ['-jsonlines', '-c', SETTINGS + views.join('') + sql]);
    },
  };
}

const TOTALS = 'count(*) AS n, sum(price) AS sum FROM orders';
const AGGREGATES = ['--agg', 'n=count()', '--agg', 'sum=sum(price)'];

const IN_FLAGS = {
  'A filtered total': [`SELECT ${TOTALS} WHERE price > 250`, '--where', 'price > 250', ...AGGREGATES],
  'Five groups': [`SELECT region AS key, ${TOTALS} GROUP BY 1`, '--by', 'key=region', ...AGGREGATES],
  'The top 10 of 50,000 groups': [
    `SELECT cust AS key, ${TOTALS} GROUP BY 1 ORDER BY sum DESC LIMIT 10`,
    ...['--by', 'key=cust', ...AGGREGATES, '--sort=-sum', '--limit', '10'],
  ],
  'A scan for a few rows': [
    'SELECT ts AS key, cust AS n, price AS sum FROM orders WHERE cust = 7',
    ...['--where', 'cust == 7', '--select', 'key=ts,n=cust,sum=price'],
  ],
};

export async function* sqlAndFlags(folder) {
  yield ['Over 3M orders', 'millrace query', 'millrace sql', 'Ratio'];
  const tables = scratchTables(folder);
  for (const [name, [sql, ...flags]] of Object.entries(IN_FLAGS)) {
    const path = tables.pathOf('orders');
    const [inFlags, inSql] = await race(
      () => runJsonLines(program, ['query', path, ...flags]),
      tables.ours(sql),
    );
    yield [name, milliseconds(inFlags), milliseconds(inSql), share(inFlags / inSql)];
  }
}

const totalOf = (value, from) =>
  `SELECT key, count(*) AS n, sum(${value})::DOUBLE AS sum FROM ${from} GROUP BY 1`;
const overWindow = (key, table, call) =>
  totalOf('value', `(SELECT ${key} AS key, ${call} AS value FROM ${table})`);
const visits = (rows) =>
  totalOf('seconds', `(SELECT count(*) AS key, epoch(max(t)) - epoch(min(t)) AS seconds FROM ${rows})`);

/** A second text is DuckDB's, where it lacks a function of ours. */
const AGAINST_DUCKDB = {
  '3M orders joined to 50,000 customers': [
    `SELECT tier AS key, ${TOTALS} JOIN customers USING (cust) GROUP BY 1`,
  ],
  '3M orders joined to 1M refunds': [
    'SELECT region AS key, count(*) AS n, sum(amount) AS sum FROM orders JOIN refunds USING (ts) GROUP BY 1',
  ],
  '3M orders joined to 100 ranges': [
    `SELECT crew AS key, ${TOTALS} JOIN shifts ON ts >= opens AND ts < closes GROUP BY 1`,
  ],
  '1M trades as of 2M quotes': [
    'SELECT symbol AS key, count(*) AS n, sum(size * bid) AS sum FROM trades ASOF JOIN quotes USING (symbol, t) GROUP BY 1',
  ],
  'A moving average of 2M quotes': [
    overWindow('symbol', 'quotes', 'avg(bid) OVER (PARTITION BY symbol ORDER BY t ROWS 19 PRECEDING)'),
  ],
  "The last minute's highest, at each quote": [
    overWindow(
      'symbol',
      'quotes',
      "max(bid) OVER (PARTITION BY symbol ORDER BY t RANGE INTERVAL '1 minute' PRECEDING)",
    ),
  ],
  'A rank within each of 50,000 customers': [
    overWindow('region', 'orders', 'rank() OVER (PARTITION BY cust ORDER BY price DESC)'),
  ],
  'A running total of 3M orders': [overWindow('region', 'orders', 'sum(price) OVER (ORDER BY ts)')],
  'Sessions of 2M clicks': [
    visits("session(clicks, t, INTERVAL '10 minutes', visitor) GROUP BY visitor, window_start"),
    visits(`(SELECT *, count_if(opens) OVER (PARTITION BY visitor ORDER BY t) AS visit FROM (
      SELECT t, visitor, coalesce(t >= lag(t) OVER (PARTITION BY visitor ORDER BY t) + INTERVAL '10 minutes', true) AS opens
      FROM clicks)) GROUP BY visitor, visit`),
  ],
};

export async function* sqlAndDuckDb(folder) {
  yield ['Query', 'DuckDB', 'millrace sql', 'Ratio'];
  const tables = scratchTables(folder);
  for (const [name, [sql, theirSql = sql]] of Object.entries(AGAINST_DUCKDB)) {
    const [theirs, ours] = await race(tables.duckdb(theirSql), tables.ours(sql));
    yield [name, milliseconds(theirs), milliseconds(ours), times(theirs / ours)];
  }
}
