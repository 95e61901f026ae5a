// A cluster of real servers on a real JetStream, and one plain server that reads the same.

import assert from 'node:assert/strict';
import { Random } from '../random.mjs';
import { instrumented, Server } from '../server.mjs';
import { eventually } from '../waiting.mjs';
import { sqlOf } from './feeds.mjs';

export const PARTS = 5;
export const LEASE = instrumented ? '6s' : '2s';
const USERS = 40;
const START = Date.UTC(2024, 0, 1);

const AGGREGATES = {
  n: 'count()',
  revenue: 'sum(price)',
  low: 'min(price)',
  p90: 'p90(price)',
  users: 'approxDistinct(user)',
};

// Prices are quarters and times are all different, so that nothing depends on the order between parts.
const VIEWS = {
  totals:
    'SELECT region, count(*) AS n, sum(price) AS revenue, count(DISTINCT user) AS users, arg_max(price, id) AS latest FROM orders GROUP BY ALL',
  overall: 'SELECT count(*) AS n, sum(id) AS ids, avg(price) AS mean FROM orders',
  tumbling:
    'SELECT window_start AS t, region, count(*) AS n FROM tumble(orders, ts, INTERVAL 10 SECONDS) GROUP BY ALL',
  hopping:
    'SELECT window_start AS t, max(price) AS high FROM hop(orders, ts, INTERVAL 5 SECONDS, INTERVAL 15 SECONDS) GROUP BY ALL',
  sliding:
    'SELECT region, count(*) AS n, sum(price) / sum(sum(price)) OVER () AS share FROM recent(orders, ts, INTERVAL 3 SECONDS) GROUP BY 1',
  slidingRows: 'SELECT id FROM recent(orders, ts, INTERVAL 2 SECONDS) WHERE price > 20',
  dearest: 'SELECT id, price FROM orders ORDER BY price DESC, id LIMIT 7',
  dearestOfEach:
    'SELECT region, id FROM orders QUALIFY row_number() OVER (PARTITION BY region ORDER BY price DESC, id) <= 2',
  lookedUp: 'SELECT boss, sum(price) AS revenue FROM orders LEFT JOIN regions USING (region) GROUP BY 1',
  ofKeys: 'SELECT region, count(*) AS users, max(id) AS newest FROM latest GROUP BY 1',
  runAgain: 'SELECT count(*) AS n FROM orders WHERE price > (SELECT avg(price) FROM orders)',
};

const QUERIES = [
  'SELECT count(*) AS n, count(DISTINCT id) AS ids, median(price) AS middle FROM orders',
  'SELECT user, sum(price) AS revenue FROM orders GROUP BY 1 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT 5 OFFSET 2',
  'SELECT boss, count(*) AS n FROM regions JOIN orders USING (region) GROUP BY 1',
  'SELECT boss, count(id) AS n FROM regions FULL JOIN orders ON regions.region = orders.region AND price > 24 GROUP BY 1',
  'SELECT count(*) AS n FROM orders a JOIN orders b ON a.id = b.id + 1 AND a.region = b.region',
  'SELECT count(*) AS n FROM orders WHERE user NOT IN (SELECT user FROM latest WHERE price > 12)',
  'SELECT sum(step) AS total FROM (SELECT abs(price - lag(price) OVER (PARTITION BY region ORDER BY id)) AS step FROM orders)',
  "SELECT region, count(*) AS n FROM (SELECT region FROM orders UNION ALL SELECT region FROM regions UNION ALL SELECT 'eu') GROUP BY 1",
  "SELECT label, count(*) AS n FROM orders JOIN (VALUES ('eu', 'x'), ('us', 'y')) v(region, label) USING (region) GROUP BY 1",
  'SELECT CAST(1000 / count(*) AS INTEGER) AS inverse FROM orders',
  'SELECT region, n, boss FROM totals JOIN regions USING (region)',
  'SELECT count(*) AS n FROM orders JOIN totals USING (region) WHERE price >= latest',
  'SELECT count(*) AS n, sum(id) AS ids FROM dear',
  'SELECT count(*) AS n FROM regions',
  'SELECT 1 + 1 AS two',
];

const READINGS = [
  'total',
  'live',
  'live?series&fill',
  'live?series&complete',
  'live?having=n>3&sort=-n,region&limit=2',
];

export function configOf(hosts) {
  const columns = { id: 'integer', ts: 'date', user: 'category', region: 'category', price: 'number' };
  const sources = [{ url: `nats://${hosts}/orders.{part}?stream=ORDERS`, parts: PARTS, partBy: 'user' }];
  const windows = {
    total: { agg: AGGREGATES },
    live: { by: 'region', every: '1s', last: '4s', agg: { ...AGGREGATES, rate: 'rate()' } },
  };
  const regions = [{ url: `nats://${hosts}/regions?stream=REGIONS` }];
  return {
    streams: {
      regions: {
        format: 'ndjson',
        columns: { region: 'category', boss: 'category' },
        key: 'region',
        sources: regions,
      },
      orders: { format: 'ndjson', columns, timeColumn: 'ts', sources, windows },
      latest: { sql: 'SELECT user, id, region, price FROM orders', key: 'user', version: 'id' },
      dear: { sql: 'SELECT id FROM orders WHERE price > 20' },
    },
    views: VIEWS,
  };
}

/** The streams of that configuration, and a publisher of seeded orders. */
export class Orders {
  count = 0;
  #random = new Random(7);

  static async create(nats) {
    await nats.addStream('ORDERS', ['orders.*']);
    await nats.addStream('REGIONS', ['regions']);
    await nats.store(
      ['eu', 'us', 'mars'].map((region) => [
        'regions',
        JSON.stringify({ region, boss: region.toUpperCase() }),
      ]),
    );
    return Object.assign(new Orders(), { nats });
  }

  /** `users` is how many of them send, so that some parts can be left behind. */
  publish(count, users = USERS) {
    const next = () => {
      const [id, user] = [this.count++, this.#random.below(users)];
      const region = ['eu', 'us', 'asia', null][this.#random.below(4)];
      const order = { id, ts: START + 10 * id, user: `u${user}`, region, price: this.#random.below(100) / 4 };
      return [`orders.${user % PARTS}`, JSON.stringify(order)];
    };
    return this.nats.store(Array.from({ length: count }, next));
  }
}

export function startMember(t, config, hosts, settings) {
  return new Server(t, {
    ...config,
    cluster: { url: `nats://${hosts}`, name: 'test', lease: LEASE, checkpointEvery: 300, ...settings },
  }).start();
}

/** The plain server, which is given its table to look things up in before any order. */
export async function startJudge(t, hosts) {
  const judge = await new Server(t, configOf(hosts)).start();
  await judge.until('regions', ({ rowsIn }) => rowsIn === 3);
  return judge;
}

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

async function answersOf(server) {
  const get = async (path) => {
    const { status, body } = await server.request(path);
    if (status !== 200) throw new Error(`${status} for ${path}: ${JSON.stringify(body)}`);
    return body;
  };
  const answers = {};
  for (const name of Object.keys(VIEWS)) answers[name] = sorted(await get(`/views/${name}`));
  for (const reading of READINGS) answers[reading] = await get(`/streams/orders/windows/${reading}`);
  for (const query of QUERIES) answers[query] = sorted(await sqlOf(server, query));
  answers.modified = await get('/views/totals?having=n>0&sort=-revenue&limit=2');
  return answers;
}

/** How many orders it has, or its words while it says that a part is lacking. */
export async function countOf(server) {
  const { status, body } = await server.request('/views/overall');
  if (status === 503 && /would lack part|has yet to read/.test(body.error.message)) return body.error.message;
  assert.equal(status, 200, JSON.stringify(body));
  return body[0].n;
}

/** Waits until each has all the orders. Meanwhile no answer may be less than `least`. */
export async function assertAgreement(judge, members, count, least = 0) {
  await eventually(
    () => countOf(judge),
    (n) => n === count,
  );
  const expected = await answersOf(judge);
  for (const member of members) {
    await eventually(
      () => countOf(member),
      (n) => {
        assert.ok(
          typeof n === 'string' || (n >= least && n <= count),
          `${n} orders, of ${least} to ${count}`,
        );
        return n === count;
      },
    );
    const answers = await eventually(() =>
      answersOf(member).catch((error) =>
        error.message.startsWith('503') ? undefined : Promise.reject(error),
      ),
    );
    for (const [name, rows] of Object.entries(expected))
      assert.deepEqual({ [name]: answers[name] }, { [name]: rows });
  }
}

/** Waits until the parts are shared evenly by that many servers. */
export function untilShared(member, servers, parts = PARTS) {
  return member.until('orders', (stats) => {
    const shares = [...Map.groupBy(stats.parts, ({ server }) => server).values()].map(({ length }) => length);
    return (
      !stats.partial &&
      shares.length === servers &&
      Math.max(...shares) <= Math.ceil(parts / servers) &&
      Math.min(...shares) >= Math.floor(parts / servers)
    );
  });
}
