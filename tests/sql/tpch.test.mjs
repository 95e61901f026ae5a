// Questions in the shape of TPC-H's, over a small trade of our own making. Those that need a correlated
// subquery are left out.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sql as runSql } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { twins } from '../support/twins.mjs';
import { askDuckDb, createTable, findDifference, findDisagreements, openRig, toJsonLines } from './judge.mjs';

const DAY = 86_400_000;

function makeTrade(random) {
  const table = (name, count, columns, row) => ({
    name,
    columns,
    rows: Array.from({ length: count }, (_, index) => row(index)),
  });
  const money = (most) => random.below(most * 100) / 100;
  const [id, word, number, date] = ['integer', 'category', 'number', 'date'];
  const orders = table(
    'orders',
    900,
    { o_key: id, o_buyer: id, o_total: number, o_day: date, o_urgency: word, o_note: 'text' },
    (key) => [
      key,
      random.below(90),
      money(9000),
      Date.UTC(2021, 0, 1) + random.below(1200) * DAY,
      random.pick(['rush', 'high', 'usual', 'low']),
      random.pick(['plain', 'odd extra requests', 'extra care', 'requests']),
    ],
  );
  const lines = table(
    'lines',
    4000,
    {
      l_order: id,
      l_part: id,
      l_maker: id,
      l_count: id,
      l_price: number,
      l_off: number,
      l_tax: number,
      l_flag: word,
      l_mode: word,
      l_sent: date,
      l_due: date,
      l_came: date,
    },
    () => {
      const [order, part] = [random.pick(orders.rows), random.below(80)];
      const sent = order[3] + random.below(100) * DAY;
      return [
        order[0],
        part,
        (part + 5 * random.below(4)) % 20,
        1 + random.below(50),
        money(2000),
        random.below(11) / 100,
        random.below(9) / 100,
        random.pick(['A', 'N', 'R']),
        random.pick(['air', 'sea', 'post', 'rail']),
        sent,
        order[3] + (30 + random.below(60)) * DAY,
        sent + random.below(30) * DAY,
      ];
    },
  );
  return [
    table('areas', 3, { a_key: id, a_name: word }, (key) => [key, ['north', 'south', 'west'][key]]),
    table('lands', 8, { n_key: id, n_name: word, n_area: id }, (key) => [key, `land ${key}`, key % 3]),
    table('makers', 20, { m_key: id, m_name: word, m_land: id, m_note: 'text' }, (key) => [
      key,
      `maker ${key}`,
      random.below(8),
      random.pick(['good', 'good', 'many loud complaints']),
    ]),
    table('buyers', 120, { b_key: id, b_name: word, b_land: id, b_trade: word, b_credit: number }, (key) => [
      key,
      `buyer ${key}`,
      random.below(8),
      random.pick(['homes', 'cars', 'tools']),
      money(5000),
    ]),
    table('parts', 80, { p_key: id, p_name: 'text', p_brand: word, p_kind: word, p_size: id }, (key) => [
      key,
      `${random.pick(['pale green', 'red', 'green'])} ${key}`,
      `brand ${random.below(4)}`,
      random.pick(['sale tin', 'sale brass', 'plain steel']),
      random.below(15),
    ]),
    table('stock', 320, { s_part: id, s_maker: id, s_count: id, s_cost: number }, (index) => [
      index >> 2,
      ((index >> 2) + 5 * (index % 4)) % 20,
      random.below(900),
      money(30),
    ]),
    orders,
    lines,
  ];
}

const NET = 'l_price * (1 - l_off)';

const QUESTIONS = {
  1: `SELECT l_flag, l_mode, sum(l_count) AS items, sum(${NET}) AS net, sum(${NET} * (1 + l_tax)) AS charged, avg(l_count), avg(l_off), count(*)
      FROM lines WHERE l_sent <= DATE '2024-03-01' - INTERVAL '90' DAY GROUP BY l_flag, l_mode ORDER BY l_flag, l_mode`,
  3: `SELECT l_order, sum(${NET}) AS net, o_day FROM buyers, orders, lines
      WHERE b_trade = 'homes' AND b_key = o_buyer AND l_order = o_key AND o_day < DATE '2022-06-15' AND l_sent > DATE '2022-06-15'
      GROUP BY l_order, o_day ORDER BY net DESC, o_day LIMIT 10`,
  4: `SELECT o_urgency, count(*) AS late FROM orders
      WHERE o_day >= DATE '2022-07-01' AND o_day < DATE '2022-07-01' + INTERVAL '3' MONTH AND o_key IN (SELECT l_order FROM lines WHERE l_due < l_came)
      GROUP BY o_urgency ORDER BY o_urgency`,
  5: `SELECT n_name, sum(${NET}) AS net FROM buyers, orders, lines, makers, lands, areas
      WHERE b_key = o_buyer AND l_order = o_key AND l_maker = m_key AND b_land = m_land AND m_land = n_key AND n_area = a_key
        AND a_name = 'south' AND o_day >= '2022-01-01' AND o_day < DATE '2022-01-01' + INTERVAL '1' YEAR
      GROUP BY n_name ORDER BY net DESC`,
  6: `SELECT sum(l_price * l_off) AS lost FROM lines
      WHERE l_sent >= DATE '2022-01-01' AND l_sent < DATE '2023-01-01' AND l_off BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_count < 24`,
  7: `SELECT origin, goal, year, sum(net) AS net FROM (
        SELECT one.n_name AS origin, other.n_name AS goal, extract(year FROM l_sent) AS year, ${NET} AS net
        FROM makers, lines, orders, buyers, lands one, lands other
        WHERE m_key = l_maker AND o_key = l_order AND b_key = o_buyer AND m_land = one.n_key AND b_land = other.n_key
          AND ((one.n_name = 'land 1' AND other.n_name = 'land 2') OR (one.n_name = 'land 2' AND other.n_name = 'land 1'))
          AND l_sent BETWEEN DATE '2021-06-01' AND DATE '2023-12-31') AS sent
      GROUP BY origin, goal, year ORDER BY origin, goal, year`,
  8: `SELECT year, sum(CASE WHEN land = 'land 3' THEN net ELSE 0 END) / sum(net) AS share FROM (
        SELECT extract(year FROM o_day) AS year, ${NET} AS net, other.n_name AS land
        FROM parts, makers, lines, orders, buyers, lands one, lands other, areas
        WHERE p_key = l_part AND m_key = l_maker AND l_order = o_key AND o_buyer = b_key AND b_land = one.n_key
          AND one.n_area = a_key AND a_name = 'north' AND m_land = other.n_key AND p_kind = 'plain steel') AS sales
      GROUP BY year ORDER BY year`,
  9: `SELECT land, year, sum(gain) AS gain FROM (
        SELECT n_name AS land, year(o_day) AS year, ${NET} - s_cost * l_count AS gain FROM parts, makers, lines, stock, orders, lands
        WHERE m_key = l_maker AND s_maker = l_maker AND s_part = l_part AND p_key = l_part AND o_key = l_order AND m_land = n_key
          AND p_name LIKE '%green%') AS gains
      GROUP BY land, year ORDER BY land, year DESC`,
  10: `SELECT b_key, b_name, sum(${NET}) AS net, b_credit, n_name FROM buyers, orders, lines, lands
      WHERE b_key = o_buyer AND l_order = o_key AND o_day >= DATE '2021-10-01' AND o_day < DATE '2021-10-01' + INTERVAL '3' MONTH
        AND l_flag = 'R' AND b_land = n_key
      GROUP BY b_key, b_name, b_credit, n_name ORDER BY net DESC LIMIT 20`,
  11: `SELECT s_part, sum(s_cost * s_count) AS worth FROM stock, makers, lands WHERE s_maker = m_key AND m_land = n_key AND n_area = 1
      GROUP BY s_part HAVING sum(s_cost * s_count) > (
        SELECT sum(s_cost * s_count) * 0.01 FROM stock, makers, lands WHERE s_maker = m_key AND m_land = n_key AND n_area = 1)
      ORDER BY worth DESC`,
  12: `SELECT l_mode, sum(CASE WHEN o_urgency = 'rush' OR o_urgency = 'high' THEN 1 ELSE 0 END) AS urgent,
        sum(CASE WHEN o_urgency <> 'rush' AND o_urgency <> 'high' THEN 1 ELSE 0 END) AS others
      FROM orders, lines WHERE o_key = l_order AND l_mode IN ('post', 'sea') AND l_due < l_came AND l_sent < l_due
      GROUP BY l_mode ORDER BY l_mode`,
  13: `SELECT placed, count(*) AS buyers FROM (
        SELECT b_key, count(o_key) FROM buyers LEFT OUTER JOIN orders ON b_key = o_buyer AND o_note NOT LIKE '%extra%requests%' GROUP BY b_key
      ) AS counts (b_key, placed) GROUP BY placed ORDER BY buyers DESC, placed DESC`,
  14: `SELECT 100.00 * sum(CASE WHEN p_kind LIKE 'sale%' THEN ${NET} ELSE 0 END) / sum(${NET}) AS percent FROM lines, parts
      WHERE l_part = p_key AND l_sent >= DATE '2022-09-01' AND l_sent < DATE '2022-09-01' + INTERVAL '1' MONTH`,
  15: `WITH takings (maker, net) AS (SELECT l_maker, sum(${NET}) FROM lines WHERE l_sent >= DATE '2023-01-01' GROUP BY l_maker)
      SELECT m_key, m_name, net FROM makers, takings WHERE m_key = maker AND net = (SELECT max(net) FROM takings) ORDER BY m_key`,
  16: `SELECT p_brand, p_kind, p_size, count(DISTINCT s_maker) AS makers FROM stock, parts
      WHERE p_key = s_part AND p_brand <> 'brand 1' AND p_kind NOT LIKE 'plain%' AND p_size IN (1, 4, 7, 9, 12)
        AND s_maker NOT IN (SELECT m_key FROM makers WHERE m_note LIKE '%many%complaints%')
      GROUP BY p_brand, p_kind, p_size ORDER BY makers DESC, p_brand, p_kind, p_size`,
  18: `SELECT b_name, b_key, o_key, o_day, o_total, sum(l_count) FROM buyers, orders, lines
      WHERE o_key IN (SELECT l_order FROM lines GROUP BY l_order HAVING sum(l_count) > 250) AND b_key = o_buyer AND o_key = l_order
      GROUP BY b_name, b_key, o_key, o_day, o_total ORDER BY o_total DESC, o_day LIMIT 100`,
  19: `SELECT sum(${NET}) AS net FROM lines, parts
      WHERE (p_key = l_part AND p_brand = 'brand 0' AND l_count BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5 AND l_mode IN ('air', 'rail'))
         OR (p_key = l_part AND p_brand = 'brand 2' AND l_count BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10 AND l_mode IN ('air', 'rail'))`,
};

const tables = makeTrade(new Random(1));
const queries = Object.values(QUESTIONS).map((sql) => ({ sql, ordered: true }));
const answers = askDuckDb(tables.map(createTable).join(''), queries);

test('each SQL question in the shape of TPC-H has an answer to compare', () => {
  for (const [index, { rows, error }] of answers.entries())
    assert.ok(rows?.length > 0 && !Object.values(rows[0]).includes(null), error ?? queries[index].sql);
});

for (const twin of twins) {
  for (const workers of [1, 3]) {
    test(`SQL in the shape of TPC-H agrees with DuckDB: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await openRig(twin, workers, tables);
      t.after(() => rig.close());
      assert.deepEqual(await findDisagreements(rig, queries, answers), []);
    });
  }
}

test('SQL in the shape of TPC-H agrees with DuckDB from files, with nothing declared', async (t) => {
  const folder = scratchFolder(t);
  const sources = tables.map((table) => {
    writeFileSync(join(folder, table.name), toJsonLines(table).join(''));
    return `${table.name}=${join(folder, table.name)}`;
  });
  for (const [index, query] of queries.entries()) {
    const { rows } = await runSql([query.sql, ...sources, '--threads', '3']);
    const typeOf = (name) =>
      name === 'o_day' ? 'date' : typeof rows[0][name] === 'string' ? 'text' : 'number';
    const columns = Object.keys(rows[0]).map((name) => ({ name, type: typeOf(name) }));
    assert.equal(findDifference({ columns, rows }, answers[index].rows, query), undefined, query.sql);
  }
});
