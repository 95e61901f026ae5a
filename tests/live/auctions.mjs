// An auction site in the manner of Nexmark: people, auctions and bids come as 1 : 3 : 46, and most bids are from a few
// people for a few auctions.

export const AUCTION_COLUMNS = {
  side: { id: 'integer', note: 'text' },
  person: { id: 'integer', name: 'text', city: 'category', state: 'category', t: 'date' },
  auction: {
    id: 'integer',
    item: 'text',
    reserve: 'integer',
    t: 'date',
    expires: 'date',
    seller: 'integer',
    category: 'integer',
  },
  bid: {
    auction: 'integer',
    bidder: 'integer',
    price: 'integer',
    channel: 'category',
    url: 'text',
    t: 'date',
    extra: 'text',
  },
};

const START = Date.UTC(2026, 0, 31, 23, 55);
const CHANNELS = ['Apple', 'Google', 'Facebook', 'Baidu'];

/** Gives [kind, row]: a small table to look things up in, and then events. Those are `stepMs` apart, and each refers only to earlier ones. */
export function* auctionEvents(random, count, stepMs) {
  for (let id = 0; id < 12; id++) yield ['side', { id, note: `note ${id}` }];
  let [people, auctions] = [0, 0];
  const recent = (made, hot) => made - random.below(Math.min(made, random.chance(hot) ? 2 : 100));
  const word = () => (1000 + random.below(40_000)).toString(36);
  for (let index = 0; index < count; index++) {
    const t = START + index * stepMs;
    if (index % 50 === 0) {
      const [city, state] = random.pick([
        ['Bend', 'OR'],
        ['Boise', 'ID'],
        ['Fresno', 'CA'],
        ['Kent', 'WA'],
        ['Mesa', 'AZ'],
      ]);
      yield ['person', { id: ++people, name: word(), city, state, t }];
    } else if (index % 50 < 4) {
      const [expires, seller] = [t + random.below(600 * stepMs), recent(people, 0.75)];
      yield [
        'auction',
        {
          id: ++auctions,
          item: word(),
          reserve: random.below(5000),
          t,
          expires,
          seller,
          category: 10 + random.below(5),
        },
      ];
    } else {
      const channel = random.chance(0.5) ? random.pick(CHANNELS) : `channel-${random.below(40)}`;
      const url = `https://example.com/${word()}/${word()}/${word()}/item.htm?query=1${random.chance(0.9) ? `&channel_id=${random.below(99)}` : ''}`;
      const price = Math.round(100 * 10 ** (6 * random.next()));
      yield [
        'bid',
        {
          auction: recent(auctions, 0.5),
          bidder: recent(people, 0.75),
          price,
          channel,
          url,
          t,
          extra: word(),
        },
      ];
    }
  }
}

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

/** In the shape of Nexmark's q0 to q22. */
export const AUCTION_QUERIES = [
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
