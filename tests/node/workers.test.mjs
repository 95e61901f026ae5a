// The number of workers, and the order in which their messages arrive, change no answer.

import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { lines, openStream } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { checkIdentities, Rig } from '../support/rig.mjs';
import { checkedTwin, twins } from '../support/twins.mjs';

const IDS = { format: 'ndjson', columns: { id: 'number' } };
const ids = (count, from = 0) => lines(count, (i) => `{"id":${from + i}}`);

for (const workers of [1, 2, 5]) {
  describe(`an engine of ${workers}`, () => {
    test('drops a duplicate whichever worker has the original', async (t) => {
      const { stream, engine } = await openStream(
        t,
        { ...IDS, dedup: { key: 'id', last: 1000 } },
        { workers },
      );
      for (let round = 0; round < 4; round++) {
        await stream.push('{"id":1}\n');
        await stream.flushAsync();
      }
      assert.equal(await stream.countAsync(), 1);

      const many = await engine.streamAsync({ ...IDS, dedup: { key: 'id', last: 100_000 } });
      await many.push(ids(51_000));
      await many.push(ids(51_000));
      const { rows, duplicates } = await many.endAsync();
      assert.deepEqual([rows, duplicates], [51_000, 51_000]);
    });

    test('keeps the order of pushes, which breaks ties in time and decides who is late', async (t) => {
      const options = { format: 'csv', columns: { t: 'number', p: 'number' }, timeColumn: 't' };
      const { stream } = await openStream(t, options, { workers });
      const window = await stream.windowAsync({ every: 10, last: 10, agg: { close: 'last(p)' } });
      for (const line of ['100,1', '100,2', '100,3', '50,4', '60,5']) {
        await stream.push(`${line}\n`);
        await stream.flushAsync();
      }
      assert.deepEqual(await stream.aggAsync({ close: 'last(p)' }), { close: 3 });
      assert.deepEqual(await window.readAsync(), [{ close: 3 }]);
      assert.deepEqual([...(await stream.toColumnsAsync()).p], [1, 2, 3, 4, 5]);
      assert.equal((await window.statsAsync()).late, 2);
    });

    test('counts every pushed row somewhere, though a worker is killed among them', async (t) => {
      const { stream, engine } = await openStream(t, IDS, { workers });
      for (let round = 0; round < 40; round++) {
        const pushed = stream.push(ids(10_000, round * 10_000));
        if (round === 20) await engine.workers.at(-1).terminate();
        await pushed;
      }
      const { rowsIn, rows, droppedBytes } = checkIdentities(await stream.endAsync());
      assert.deepEqual([rowsIn, droppedBytes], [400_000, 0]);
      assert.deepEqual(await stream.aggAsync({ n: 'countDistinct(id)' }), { n: rows });
    });
  });
}

/** Rows with repeated ids, tied and late times, strays, and now and then a real jump. */
function unrulyFeed(random) {
  let time = 1e6;
  return lines(random.pick([30, 400, 3000]), (i) => {
    time += random.chance(0.003) ? 50_000 : random.pick([0, 0, 1, 20]);
    const stray = random.chance(0.02) ? random.pick([8000, 1e7, 1e12]) : 0;
    const t = random.chance(0.02) ? '' : time + stray - (random.chance(0.1) ? random.below(3000) : 0);
    return `${i - (random.chance(0.2) ? random.below(30) : 0)},${t},k${random.below(4)},${i}`;
  });
}

/** All that a user could see of one seeded job. Its input is cut, and its messages ordered, by `chance`. */
async function observe(rig, seed, chance) {
  const random = new Random(seed);
  const stream = await rig.stream({
    format: 'csv',
    columns: { id: 'integer', t: 'number', k: 'category', p: 'number' },
    timeColumn: 't',
    dedup: random.chance(0.7) ? { key: 'id', last: 1 + random.below(40) } : undefined,
    keepRows: random.chance(0.4) ? random.below(500) : undefined,
    keepMs: random.chance(0.4) ? 1 + random.below(20_000) : undefined,
  });
  const agg = { n: 'count()', open: 'first(p)', close: 'last(p)', newest: 'last(p, 0)', ids: 'sum(id)' };
  const windowOptions = { by: 'k', every: 100, last: 1000, agg };
  const windows = [await stream.window(windowOptions)];
  const input = Buffer.from(unrulyFeed(random));
  const seen = [];
  const stops = [random.below(input.length), input.length];
  for (const [index, stop] of stops.entries()) {
    for (const piece of chance.cut(input.subarray(stops[index - 1], stop), chance.pick([200, 5000])))
      await stream.push(piece, { moves: chance.below(8) });
    windows.push(await stream.window(windowOptions));
    const newest = await stream.snapshot({ newest: 7 });
    const { rows, rowsIn, evicted, duplicates } = await stream.stats();
    seen.push({ rows, rowsIn, evicted, duplicates }, await stream.query({}), await newest.query({}));
    seen.push(await stream.query({ by: 'k', agg }), await stream.query({ sort: 'k', limit: 9 }));
    for (const read of windows) seen.push(await read(), await read({ series: true }));
    await newest.close();
  }
  await stream.close();
  return seen;
}

const rigsByTwin = await Promise.all(
  twins.map((twin) => Promise.all([1, 2, 5].map((workers) => Rig.open(twin, workers)))),
);
after(() => rigsByTwin.flat().map((rig) => rig.close()));

test('1, 2 and 5 workers give the same rows in the same order, and the same dedup, first, last and late', async () => {
  const totals = { duplicates: 0, evicted: 0, late: 0, ahead: 0 };
  for (let seed = 0; seed < 40; seed++) {
    const chance = new Random(seed + 1000);
    const expected = await observe(rigsByTwin[0][0], seed, chance);
    for (const name in totals) totals[name] += expected.filter((item) => item[name] > 0).length;
    for (const [index, rigs] of rigsByTwin.entries()) {
      if (twins[index] === checkedTwin && seed % 8 !== 0) continue;
      for (const rig of rigs) {
        const actual = await observe(rig, seed, chance);
        assert.deepEqual(actual, expected, `seed ${seed}, ${twins[index].name}, ${rig.workers} workers`);
      }
    }
  }
  for (const [name, total] of Object.entries(totals)) assert.ok(total > 10, `few jobs had any ${name}`);
});

for (const twin of twins) {
  describe(twin.name, () => {
    test("each connection's rows keep their order, and a duplicate is found across connections", async (t) => {
      const rig = await Rig.open(twin, 3);
      t.after(() => rig.close());
      const random = new Random(1);
      const columns = { id: 'number', from: 'number' };
      const stream = await rig.stream({ format: 'csv', columns, dedup: { key: 'id', last: 1000 } });
      const next = [0, 0, 0];
      while (next.some((id) => id < 300)) {
        const from = random.below(3);
        const text = lines(Math.min(1 + random.below(9), 300 - next[from]), () => `${next[from]++},${from}`);
        await stream.feed(from, text, { moves: random.below(3) });
      }
      await rig.run();
      const rows = await stream.query({});
      assert.deepEqual(
        rows.map(({ id }) => id),
        [...Array(300).keys()],
      );
      assert.equal((await stream.stats()).duplicates, 600);
    });

    test('whenever workers die, every row of every stream is counted, and none is kept twice', async () => {
      for (let seed = 0; seed < 25; seed++) {
        const random = new Random(seed);
        const rig = await Rig.open(twin, random.pick([1, 2, 3]), seed);
        const streams = [await rig.stream(IDS), await rig.stream(IDS), await rig.stream(IDS)];
        const deaths = [random.below(30), 30 + random.below(30)];
        for (let round = 0; round < 60; round++) {
          for (const stream of streams) await stream.push(ids(10, round * 10), { moves: random.below(6) });
          if (deaths.includes(round)) await rig.call('kill', { worker: random.below(rig.workers) });
          if (round === 29) await rig.run();
        }
        for (const stream of streams) {
          const { rowsIn, rows } = await stream.end();
          const kept = (await stream.query({})).map(({ id }) => id);
          assert.deepEqual([rowsIn, kept.length, new Set(kept).size], [600, rows, rows], `seed ${seed}`);
        }
        rig.close();
      }
    });
  });
}
