// SIGKILL at seeded points, against a server that is given the same writes and never stops.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { lines } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { instrumented, serve } from '../support/server.mjs';

const KILLS = instrumented ? 4 : 50;
const START = Date.UTC(2020, 0, 1);

// No silence is this long, and every time is believed, so that nothing depends on when the writes are made.
const TIMED = { durable: true, lateness: '10m', maxAhead: false, timeColumn: 't' };
const CONFIG = {
  streams: {
    trades: { ...TIMED, keepRows: 0 },
    quotes: { ...TIMED, keepRows: 500, columns: { t: 'date', symbol: 'category', bid: 'number' } },
    firms: { durable: true, key: 'symbol', merge: true, deleteWhen: 'rank == 0' },
    priced: {
      ...TIMED,
      keepRows: 2000,
      sql: 'SELECT a.t, symbol, size, price - bid AS gap FROM trades a ASOF LEFT JOIN quotes b USING (symbol, t)',
    },
    hours: {
      ...TIMED,
      sql: 'SELECT window_start AS t, symbol, sum(size) AS size FROM tumble(priced, t, INTERVAL 1 HOUR) GROUP BY ALL',
      windows: { all: { by: 'symbol', agg: { size: 'sum(size)' } } },
    },
    latest: { durable: true, key: 'symbol', sql: 'SELECT symbol, price FROM trades' },
  },
  views: {
    sectors:
      'SELECT sector, sum(size) AS size, count(DISTINCT price) AS prices, max(venue) AS venue FROM trades LEFT JOIN firms USING (symbol) GROUP BY ALL',
    gaps: 'SELECT symbol, sum(gap) AS gap, median(gap) AS usual FROM priced GROUP BY ALL',
    near: `SELECT a.symbol, count(*) AS n FROM trades a JOIN quotes b ON a.symbol = b.symbol AND b.t BETWEEN a.t - INTERVAL 1 MINUTE AND a.t GROUP BY ALL`,
    visits:
      'SELECT count(*) AS n, max(n) AS longest FROM (SELECT count(*) AS n FROM session(trades, t, INTERVAL 2 MINUTES, symbol) GROUP BY symbol, window_start)',
    top: 'SELECT t, price FROM trades ORDER BY price DESC, t LIMIT 5',
    candles:
      'SELECT window_start, symbol, first(price ORDER BY t) AS open, max(price) AS high FROM hop(trades, t, INTERVAL 1 HOUR, INTERVAL 2 HOURS) GROUP BY ALL',
    lately: 'SELECT symbol, count(*) AS n FROM recent(quotes, t, INTERVAL 1 HOUR) GROUP BY ALL',
    ranks: 'SELECT sector, sum(rank) AS rank FROM firms GROUP BY ALL',
  },
};

/** Each write can be sent any number of times. */
function* makeWrites(random) {
  const times = { trades: START, quotes: START };
  const symbol = () => `S${random.below(12)}`;
  const timeOf = (stream) => {
    times[stream] += 1 + random.below(8000);
    return times[stream] - (random.chance(0.1) ? random.below(900_000) : 0);
  };
  const rowsOf = {
    // A field comes late, and another is large, so that some checkpoints come between two starts.
    trades: (id) => ({
      t: timeOf('trades'),
      symbol: symbol(),
      price: random.below(9000) / 4,
      size: random.below(9),
      venue: id > 20 ? `V${id}` : undefined,
      note: String(random.next()).repeat(100),
    }),
    quotes: () => ({ t: timeOf('quotes'), symbol: symbol(), bid: random.below(9000) / 4 }),
    firms: () => ({
      symbol: symbol(),
      rank: random.below(9),
      sector: random.pick(['oil', 'tin', null, undefined]),
    }),
  };
  for (let id = 0; ; id++) {
    const choice = id < 2 ? 0 : random.below(10);
    const stream = id === 0 || choice === 9 ? 'firms' : times.trades <= times.quotes ? 'trades' : 'quotes';
    if (choice === 8) {
      const args = { stream: 'firms', where: 'rank == $rank', params: { rank: random.below(9) } };
      yield ({ client }) => client.command('delete', args, { id: `${id}` });
    } else {
      const body = lines(1 + random.below(stream === 'firms' ? 9 : 400), () =>
        JSON.stringify(rowsOf[stream](id)),
      );
      yield async ({ server }) => assert.equal((await server.post(stream, body, `${id}`)).status, 200);
    }
  }
}

async function describe({ server, client }) {
  const all = { window: await server.window('hours', 'all', '?sort=symbol') };
  for (const name of [...Object.keys(CONFIG.streams), ...Object.keys(CONFIG.views)])
    all[name] = (await client.sqlAsync(`FROM ${name} ORDER BY ALL`)).toRows();
  for (const name in CONFIG.views) {
    const { late, pending, watermark, partial } = await client.view(name).statsAsync();
    all[`stats of ${name}`] = { late, pending, watermark, partial };
  }
  for (const name in CONFIG.streams) {
    const { rows, rowsIn, late, errors } = await server.stats(name);
    all[`stats of ${name}`] = { rows, rowsIn, late, errors };
  }
  return all;
}

test(`after ${KILLS} kills, views, keyed streams and streams from queries equal those of an unbroken run`, async (t) => {
  const open = async (workers) => {
    const server = await serve(t, { ...CONFIG, workers });
    return { server, client: await server.connect() };
  };
  const [broken, unbroken] = [await open(3), await open(1)];
  const random = new Random(1);
  const writes = makeWrites(new Random(2));
  for (let kill = 1; kill <= KILLS; kill++) {
    const round = Array.from({ length: 1 + random.below(instrumented ? 6 : 16) }, () => writes.next().value);
    for (const write of round) await write(unbroken);
    const last = round.pop();
    for (const write of round) await write(broken);
    const underWay = last(broken).catch(() => {});
    for (let turns = random.below(2 ** random.below(14)); turns > 0; turns--) await setImmediate();
    await broken.server.stop('SIGKILL');
    await broken.client.close();
    await underWay;
    broken.server.config.workers = 1 + random.below(3);
    broken.client = await (await broken.server.start()).connect();
    await last(broken);
    if (kill % 10 === 0 || kill === KILLS) {
      for (const { client } of [broken, unbroken])
        await client
          .stream('quotes')
          .push('\n')
          .then(() => client.stream('quotes').endAsync());
      assert.deepEqual(await describe(broken), await describe(unbroken), `after ${kill} kills`);
    }
  }
  const end = await describe(broken);
  assert.ok(end.hours.length > 0 && end.near.length > 0 && end['stats of priced'].late > 0);
});
