// Queries in the shape of Nexmark's q0 to q22. Only the people and the auctions are kept, each by its id, so every one of
// them must be kept up.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { askDuckDb, createTable, findDifference, MACROS } from '../sql/judge.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';
import { AUCTION_COLUMNS, auctionEvents } from './auctions.mjs';

const IN_TIME = 'bid b JOIN auction a ON b.auction = a.id AND b.t BETWEEN a.t AND a.expires';
const BANDS = {
  low: 'price < 10000',
  middle: 'price >= 10000 AND price < 1000000',
  high: 'price >= 1000000',
};
const byBand = (name, aggregate) =>
  [
    `${aggregate} AS ${name}`,
    ...Object.entries(BANDS).map(([band, test]) => `${aggregate} FILTER (${test}) AS ${name}_${band}`),
  ].join(', ');
const DAY = "strftime(t, '%Y-%m-%d') AS day";
const REPORT = `${byBand('bids', 'count(*)')}, ${byBand('bidders', 'count(DISTINCT bidder)')}, ${byBand('auctions', 'count(DISTINCT auction)')}`;

const QUERIES = [
  'SELECT auction, bidder, price, t, extra FROM bid',
  'SELECT auction, bidder, 0.908 * price AS euros, t FROM bid',
  'SELECT auction, price FROM bid WHERE auction % 23 = 0',
  `SELECT p.name, p.city, p.state, a.id FROM auction a JOIN person p ON a.seller = p.id
   WHERE a.category = 10 AND p.state IN ('OR', 'ID', 'CA')`,
  `SELECT category, avg(final) AS usual FROM (SELECT a.id, a.category, max(b.price) AS final FROM ${IN_TIME} GROUP BY ALL) GROUP BY 1`,
  `SELECT window_start, auction, count(*) AS bids FROM hop(bid, t, INTERVAL 2 SECONDS, INTERVAL 10 SECONDS) GROUP BY 1, 2
   QUALIFY rank() OVER (PARTITION BY window_start ORDER BY count(*) DESC) = 1`,
  `SELECT seller, id, avg(final) OVER (PARTITION BY seller ORDER BY expires, id ROWS 9 PRECEDING) AS usual
   FROM (SELECT a.id, a.seller, a.expires, max(b.price) AS final FROM ${IN_TIME} GROUP BY ALL)`,
  `SELECT window_start, auction, bidder, price FROM tumble(bid, t, INTERVAL 10 SECONDS)
   QUALIFY row_number() OVER (PARTITION BY window_start ORDER BY price DESC, t) = 1`,
  `SELECT p.id, p.name, p.window_start FROM (SELECT DISTINCT id, name, window_start FROM tumble(person, t, INTERVAL 10 SECONDS)) p
   JOIN (SELECT DISTINCT seller, window_start FROM tumble(auction, t, INTERVAL 10 SECONDS)) a
   ON p.id = a.seller AND p.window_start = a.window_start`,
  `SELECT a.id, a.item, a.reserve, b.bidder, b.price, b.t FROM ${IN_TIME}
   QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.price DESC, b.t) = 1`,
  `SELECT auction, bidder, price, ${DAY}, strftime(t, '%H:%M') AS minute FROM bid`,
  'SELECT bidder, count(*) AS bids, window_start, window_end FROM session(bid, t, INTERVAL 10 SECONDS, bidder) GROUP BY ALL',
  'SELECT bidder, count(*) AS bids, window_start FROM tumble(bid, t, INTERVAL 10 SECONDS) GROUP BY ALL',
  'SELECT b.auction, b.price, s.note FROM bid b JOIN side s ON b.auction % 16 = s.id',
  `SELECT auction, 0.908 * price AS euros,
     CASE WHEN hour(t) BETWEEN 8 AND 18 THEN 'day' WHEN hour(t) <= 6 OR hour(t) >= 20 THEN 'night' ELSE 'other' END AS shift,
     length(extra) - length(replace(extra, 'c', '')) AS cs
   FROM bid WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000`,
  `SELECT ${DAY}, ${REPORT} FROM bid GROUP BY 1`,
  `SELECT channel, ${DAY}, max(strftime(t, '%H:%M')) AS minute, ${REPORT} FROM bid GROUP BY 1, 2`,
  `SELECT auction, ${DAY}, ${byBand('bids', 'count(*)')}, min(price) AS low, max(price) AS high, avg(price) AS mean, sum(price) AS total
   FROM bid GROUP BY 1, 2`,
  'FROM bid QUALIFY row_number() OVER (PARTITION BY bidder, auction ORDER BY t DESC) = 1',
  'SELECT *, row_number() OVER (PARTITION BY auction ORDER BY price DESC, t) AS place FROM bid QUALIFY place <= 10',
  'SELECT b.*, a.item, a.reserve, a.seller FROM bid b JOIN auction a ON b.auction = a.id WHERE a.category = 10',
  `SELECT auction, channel, CASE lower(channel) WHEN 'apple' THEN '0' WHEN 'google' THEN '1' WHEN 'facebook' THEN '2' WHEN 'baidu' THEN '3'
     ELSE regexp_extract(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
   FROM bid WHERE regexp_matches(url, '(&|^)channel_id=') OR lower(channel) IN ('apple', 'google', 'facebook', 'baidu')`,
  "SELECT auction, split_part(url, '/', 4) AS first, split_part(url, '/', 5) AS second, split_part(url, '/', 6) AS third FROM bid",
];

const COLUMNS = { side: { id: 'integer', note: 'text' }, ...AUCTION_COLUMNS };
const SIDE = Array.from({ length: 12 }, (_, id) => ['side', { id, note: `note ${id}` }]);
const events = [...SIDE, ...auctionEvents(new Random(1), 6000, 100)];
const rowsOf = (name, some) => some.filter(([kind]) => kind === name).map(([, row]) => row);

const tables = Object.entries(COLUMNS).map(([name, columns]) =>
  createTable({ name, columns, rows: rowsOf(name, events).map(Object.values) }),
);
const answers = askDuckDb(
  MACROS + tables.join(''),
  QUERIES.map((sql) => ({ sql })),
);

for (const twin of twins.slice(0, 2)) {
  for (const workers of [1, 3]) {
    test(`Nexmark's queries are kept up, and end at DuckDB's answers: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await Rig.open(twin, workers);
      t.after(() => rig.close());
      rig.now = Date.UTC(2026, 1, 2);
      const streams = {};
      for (const [name, columns] of Object.entries(COLUMNS))
        streams[name] = await rig.stream({
          name,
          columns,
          ...(name === 'bid' ? { keepRows: 0 } : { key: 'id' }),
        });
      const views = [];
      for (const sql of QUERIES)
        views.push(await rig.view(sql).catch((error) => assert.fail(`q${views.length}: ${error}`)));
      for (let at = 0; at < events.length; at += 500) {
        for (const name in streams) await streams[name].add(rowsOf(name, events.slice(at, at + 500)));
        await views[(at / 250) % views.length].read();
      }
      await streams.bid.release();
      for (const [number, view] of views.entries()) {
        const ours = await view.read();
        const { rows, error } = answers[number];
        assert.ok(rows?.length > 0, `q${number}: ${error}`);
        assert.equal(findDifference(ours, rows, {}), undefined, `q${number}`);
        assert.deepEqual(
          [ours.stats.keptUp, ours.stats.late, ours.stats.partial],
          [true, 0, undefined],
          `q${number}`,
        );
      }
    });
  }
}
