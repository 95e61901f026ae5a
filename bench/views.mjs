// What keyed streams and views cost on one WebAssembly worker.

import assert from 'node:assert/strict';
import { BatchEncoder, SplitEngine } from '../dist/index.js';
import { Random } from '../tests/support/random.mjs';
import { pushAll, pushed } from './decode.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { mebibytes, milliseconds, race, rate, share, timed, times } from './measure.mjs';
import { perspectiveUpserts } from './peers/indexed.mjs';

const BOOK = { level: 'text', symbol: 'category', price: 'number', size: 'number', ts: 'number' };
const UPDATES = 500_000;
const ROWS_PER_UPDATE = 10_000;

/** Changes to books of 200 symbols and 100 levels. Perspective's index is one column, so `level` has both. */
function bookUpdates() {
  const random = new Random(1);
  const change = (ts) => {
    const [symbol, price] = [`S${random.below(200)}`, 100 + random.below(100) / 4];
    return { level: `${symbol}@${price}`, symbol, price, size: 1 + random.below(900), ts };
  };
  return Array.from({ length: UPDATES / ROWS_PER_UPDATE }, (_, update) =>
    Array.from({ length: ROWS_PER_UPDATE }, (_, row) => change(update * ROWS_PER_UPDATE + row)),
  );
}

const WRITERS = {
  ndjson: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(''),
  csv: (rows) => [Object.keys(BOOK), ...rows.map(Object.values)].map((cells) => `${cells}\n`).join(''),
  async arrow(rows) {
    const encoder = await BatchEncoder.create({ columns: BOOK, format: 'arrow' });
    const columns = Object.fromEntries(Object.keys(BOOK).map((name) => [name, rows.map((row) => row[name])]));
    return new Uint8Array(Buffer.concat([encoder.schema(), encoder.encode(columns), encoder.end()])).buffer;
  },
};

export async function* upserts() {
  yield ['Updates as', "Perspective's indexed table", 'A keyed stream', 'Ratio'];
  const engine = new SplitEngine({ workers: 1 });
  for (const [format, write] of Object.entries(WRITERS)) {
    const updates = await Promise.all(bookUpdates().map(write));
    const [theirs, ours] = await race(perspectiveUpserts(updates, format), async () => {
      const stream = await engine.streamAsync({ format, columns: BOOK, key: 'level' });
      const { ms } = await timed(async () => {
        for (const update of updates) await stream.push(update);
        await stream.flushAsync();
      });
      const answer = await stream.groupBy({ key: 'symbol' }).aggAsync({ n: 'count()', sum: 'sum(size)' });
      await stream.close();
      return { ms, answer: answer.toRows() };
    });
    yield [format, rate(UPDATES, theirs), rate(UPDATES, ours), times(theirs / ours)];
  }
  await engine.close();
}

const CUSTOMERS = Array.from({ length: 50_000 }, (_, id) => id);

/** Each has a row for every key of its feed, so the join loses none. */
const LOOKUPS = [
  ['orders, JSON lines', 'cust', CUSTOMERS],
  ['orders, CSV', 'cust', CUSTOMERS],
  ['orders, JSON lines', 'cust', [...CUSTOMERS, 1e12], ', not dense'],
  ['trades', 'symbol'],
  ['logs', 'route'],
];

export async function* lookups() {
  yield ['Feed', 'Keys', 'Alone', 'With the join', 'Share'];
  const engine = new SplitEngine({ workers: 1 });
  for (const [name, column, given, remark = ''] of LOOKUPS) {
    const feed = FEEDS[name];
    const bytes = generate(feed);
    const ids = given ?? (await pushed(engine, feed, bytes)).answer.map(({ key }) => key);
    const columns = { id: given ? 'number' : 'category', tier: 'category' };
    const table = await engine.streamAsync({ name: 'tiers', key: 'id', columns });
    await table.push(ids.map((id, index) => ({ id, tier: `tier ${index % 8}` })));
    const [alone, joined] = await race(
      () => pushed(engine, feed, bytes),
      async () => {
        const stream = await engine.streamAsync({ name: 'feed', format: feed.format, columns: feed.columns });
        const view = await engine.liveAsync(
          `SELECT tier, count(*) AS n, sum(${feed.value}) AS sum FROM feed JOIN tiers ON ${column} = id GROUP BY tier`,
        );
        const { ms, result } = await timed(() =>
          pushAll(stream, bytes)
            .then(() => stream.flushAsync())
            .then(() => view.readAsync()),
        );
        assert.equal(
          result.reduce((sum, { n }) => sum + n, 0),
          feed.rows,
        );
        await view.close();
        await stream.close();
        return { ms, answer: null };
      },
    );
    await table.close();
    yield [
      name,
      ids.length.toLocaleString('en') + remark,
      rate(feed.rows, alone),
      rate(feed.rows, joined),
      share(alone / joined),
    ];
  }
  await engine.close();
}

const VIEWS = {
  'A sliding aggregate':
    'SELECT region, sum(price), count(DISTINCT cust) FROM recent(s, ts, INTERVAL 10 SECONDS) GROUP BY 1',
  'An aggregate over sessions':
    'SELECT count(*), avg(n) FROM (SELECT count(*) AS n FROM session(s, ts, INTERVAL 5 SECONDS, cust) GROUP BY cust, window_start)',
  'An aggregate over an ASOF join':
    'SELECT a.region, avg(a.price - b.price) FROM s a ASOF JOIN s b ON a.region = b.region AND a.ts > b.ts GROUP BY 1',
  'An aggregate over an interval join':
    'SELECT a.region, count(*) FROM s a JOIN s b ON a.cust = b.cust AND b.ts BETWEEN a.ts - INTERVAL 1 SECOND AND a.ts GROUP BY 1',
  'The top 10 rows': 'FROM s ORDER BY price DESC LIMIT 10',
};
const READINGS = 20;
const ROWS_BETWEEN = 100;

/** Gives a contender that reads the view after `history` rows, each time with some more. */
async function viewReader(lines, sql, history) {
  const engine = new SplitEngine({ workers: 1 });
  const { format, columns } = FEEDS['orders, CSV'];
  const stream = await engine.streamAsync({ name: 's', format, columns, keepRows: 0, lateness: '30s' });
  const view = await engine.liveAsync(sql);
  let sent = history;
  await pushAll(stream, Buffer.from(lines.slice(0, sent).join('')));
  const read = async () => {
    let total = 0;
    for (let reading = 0; reading < READINGS; reading++, sent += ROWS_BETWEEN) {
      await stream.push(lines.slice(sent, sent + ROWS_BETWEEN).join(''));
      await stream.flushAsync();
      const { ms, result } = await timed(() => view.readAsync());
      assert.ok(result.length > 0);
      total += ms;
    }
    return { ms: total / READINGS, answer: null };
  };
  return { read, engine };
}

export async function* viewReads() {
  yield ['A reading of', 'After 200,000 rows', 'After 2,000,000', 'Ratio'];
  const lines = generate(FEEDS['orders, CSV'], 2_100_000).toString().split(/^/m);
  for (const [name, sql] of Object.entries(VIEWS)) {
    const readers = [await viewReader(lines, sql, 200_000), await viewReader(lines, sql, 2_000_000)];
    const [early, late] = await race(...readers.map(({ read }) => read));
    for (const { engine } of readers) await engine.close();
    yield [name, milliseconds(early), milliseconds(late), share(late / early)];
  }
}

const AGGREGATES = ['sum', 'avg', 'min', 'max', 'stddev'].flatMap((name) =>
  [
    'price',
    'cust',
    'price * cust',
    'price + cust',
    'price * 1.2',
    'cust / 10',
    'abs(price - 250)',
    'round(price)',
    'price * price',
    'sqrt(price)',
  ].map((value) => `${name}(${value})`),
);

export async function* manyViews() {
  yield ['Views by', 'One', 'Fifty', 'Cost', 'Memory of one', 'Of fifty'];
  const feed = FEEDS['orders, JSON lines'];
  const bytes = generate(feed);
  const engine = new SplitEngine({ workers: 1 });
  for (const key of ['region', 'cust']) {
    const memory = {};
    const withViews = (count) => async () => {
      const stream = await engine.streamAsync({
        name: 's',
        format: feed.format,
        columns: feed.columns,
        keepRows: 0,
      });
      const views = [];
      for (const aggregate of AGGREGATES.slice(0, count))
        views.push(
          await engine.liveAsync(
            `SELECT ${key} AS key, count(*) AS n, ${aggregate} AS sum FROM s GROUP BY 1`,
          ),
        );
      const { ms, result } = await timed(() => pushAll(stream, bytes).then(() => stream.flushAsync()));
      memory[count] = result.memoryBytes;
      const answer = await views[0].readAsync();
      await stream.close();
      return { ms, answer };
    };
    const [one, fifty] = await race(withViews(1), withViews(50));
    yield [
      key,
      milliseconds(one),
      milliseconds(fifty),
      times(fifty / one),
      mebibytes(memory[1]),
      mebibytes(memory[50]),
    ];
  }
  await engine.close();
}
