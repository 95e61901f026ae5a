// Only the people and the auctions are kept, each by its id, so every query must be kept up.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { askDuckDb, createTable, findDifference, MACROS } from '../sql/judge.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';
import { AUCTION_COLUMNS, AUCTION_QUERIES, auctionEvents } from './auctions.mjs';

const events = [...auctionEvents(new Random(1), 6000, 100)];
const rowsOf = (name, some) => some.filter(([kind]) => kind === name).map(([, row]) => row);

const tables = Object.entries(AUCTION_COLUMNS).map(([name, columns]) =>
  createTable({ name, columns, rows: rowsOf(name, events).map(Object.values) }),
);
const answers = askDuckDb(
  MACROS + tables.join(''),
  AUCTION_QUERIES.map((sql) => ({ sql })),
);

for (const twin of twins.slice(0, 2)) {
  for (const workers of [1, 3]) {
    test(`Nexmark's queries are kept up, and end at DuckDB's answers: ${twin.name}, ${workers} workers`, async (t) => {
      const rig = await Rig.open(twin, workers);
      t.after(() => rig.close());
      rig.now = Date.UTC(2026, 1, 2);
      const streams = {};
      for (const [name, columns] of Object.entries(AUCTION_COLUMNS))
        streams[name] = await rig.stream({
          name,
          columns,
          ...(name === 'bid' ? { keepRows: 0 } : { key: 'id' }),
        });
      const views = [];
      for (const sql of AUCTION_QUERIES)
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
