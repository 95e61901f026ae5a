// One WebAssembly worker against other engines that run in a page.

import { SplitEngine } from '../dist/index.js';
import { pushAll, pushed } from './decode.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { contender, milliseconds, race, rate, times } from './measure.mjs';
import { CSV_PEERS } from './peers/csv.mjs';
import { openDuckDb, rowsOf } from './peers/duckdb.mjs';

const feed = FEEDS['orders, CSV'];

export async function* csv() {
  yield ['Peer', 'Its rate', 'One worker', 'Ratio'];
  const rows = 1_000_000;
  const bytes = generate(feed, rows);
  const engine = new SplitEngine({ workers: 1 });
  for (const [name, open] of Object.entries(CSV_PEERS)) {
    const [theirs, ours] = await race(await open(bytes), () => pushed(engine, feed, bytes));
    yield [name, rate(rows, theirs), rate(rows, ours), times(theirs / ours)];
  }
  await engine.close();
}

const TOTALS = { n: 'count()', sum: 'sum(price)' };
const SQL_TOTALS = 'count(*) AS n, sum(price) AS sum FROM orders';

const firstRows = (order, keys) => [
  `SELECT ts AS key, cust AS n, price AS sum, region FROM orders ORDER BY ${order} LIMIT 10`,
  async (orders) => {
    const top = await orders.topAsync(10, keys);
    return { toRows: () => top.toRows().map(({ ts, cust, price }) => ({ key: ts, n: cust, sum: price })) };
  },
];

/** Each side gives a table, and the same answer once that is made into rows. */
const QUERIES = {
  'A filtered mean': [
    'SELECT 0 AS key, count(*) AS n, avg(price) AS sum FROM orders WHERE price > 250',
    async (orders) => {
      const row = await orders.filter('price > 250').aggAsync({ n: 'count()', sum: 'mean(price)' });
      return { toRows: () => [{ key: 0, ...row }] };
    },
  ],
  'Five groups': [
    `SELECT region AS key, ${SQL_TOTALS} GROUP BY 1`,
    (orders) => orders.groupBy({ key: 'region' }).aggAsync(TOTALS),
  ],
  '50,000 groups': [
    `SELECT cust AS key, ${SQL_TOTALS} GROUP BY 1`,
    (orders) => orders.groupBy({ key: 'cust' }).aggAsync(TOTALS),
  ],
  'The top 10 of those groups': [
    `SELECT cust AS key, ${SQL_TOTALS} GROUP BY 1 ORDER BY sum DESC LIMIT 10`,
    (orders) => orders.groupBy({ key: 'cust' }).aggAsync(TOTALS, { sort: '-sum', limit: 10 }),
  ],
  'The top 10 rows': firstRows('price DESC, ts', ['-price', 'ts']),
  'The newest 10 rows': firstRows('ts DESC, cust, price', ['-ts', 'cust', 'price']),
};

export async function* queries() {
  yield ['Over 5M orders', 'DuckDB-Wasm', 'One worker', 'Ratio'];
  const bytes = generate(feed, 5_000_000);
  const database = await openDuckDb();
  database.load(bytes);
  const engine = new SplitEngine({ workers: 1 });
  const orders = await engine.streamAsync({ format: feed.format, columns: feed.columns });
  await pushAll(orders, bytes);
  await orders.flushAsync();
  const untilTable = (ask, toRows) => async () => {
    const { ms, answer } = await contender(ask)();
    return { ms, answer: toRows(answer) };
  };
  for (const [name, [sql, ask]] of Object.entries(QUERIES)) {
    const [theirs, ours] = await race(
      untilTable(() => database.table(sql), rowsOf),
      untilTable(
        () => ask(orders),
        (table) => table.toRows(),
      ),
    );
    yield [name, milliseconds(theirs), milliseconds(ours), times(theirs / ours)];
  }
  database.close();
  await engine.close();
}
