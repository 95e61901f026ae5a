// What the optimiser makes of SQL, and what SQL has that DuckDB cannot judge.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { twins } from '../support/twins.mjs';
import { openRig } from './judge.mjs';
import { makeTables } from './random-tables.mjs';

const HOUR = 3_600_000;

for (const twin of twins) {
  const open = async (t, workers = 3, tables = []) => {
    const rig = await openRig(twin, workers, tables);
    t.after(() => rig.close());
    return rig;
  };

  test(`EXPLAIN shows SQL's filters and columns at the scans, and the smaller side built: ${twin.name}`, async (t) => {
    const rig = await open(t, 1, makeTables(new Random(1)));
    const explain = async (sql) => (await rig.sql(`EXPLAIN ${sql}`)).map(({ plan }) => plan).join('\n');
    for (const from of ['b JOIN wide USING (k)', 'wide JOIN b USING (k)']) {
      const plan = await explain(`SELECT wide.x FROM ${from} WHERE b.f AND wide.id > 5 ORDER BY 1 LIMIT 3`);
      assert.match(
        plan,
        /^Top 3 .*join by hash.*built on the second.*Filter \(id > 5\)\s+Scan wide: id, k, x\n.*Filter f\s+Scan b: k, f\nAs a view:/s,
      );
    }
    const hops = await explain(
      "SELECT window_start, sum(x) FROM hop(a, t, INTERVAL '1 minute', INTERVAL '1 day') GROUP BY 1",
    );
    assert.doesNotMatch(hops, /join/);
  });

  test(`SQL passes over the blocks that its filter rules out: ${twin.name}`, async (t) => {
    const rig = await open(t, 1);
    const stream = await rig.stream({ name: 'ticks', format: 'csv', columns: { n: 'number', t: 'date' } });
    await stream.end(lines(40_000, (n) => `${n},${1e12 + n * 1000}`));
    const ask = (where) =>
      rig.askForRows('sql', { text: `SELECT count(*) AS n FROM (FROM ticks) WHERE ${where}`, options: {} });
    const all = await ask('n % 2 = 0');
    for (const where of ['n BETWEEN 10 AND 19', "t < '2001-09-09 01:46:50'"]) {
      const few = await ask(where);
      assert.deepEqual([few.rows, few.blocksRead, all.blocksRead > 4], [[{ n: 10 }], 1, true]);
    }
  });

  test(`in SQL's ASOF JOIN, a null time matches nothing: ${twin.name}`, async (t) => {
    const times = '(VALUES (1, 5), (1, NULL))';
    const text = `SELECT l.t, r.t AS matched FROM ${times} l(k, t) ASOF LEFT JOIN ${times} r(k, t) USING (k, t)`;
    assert.deepEqual(await (await open(t)).sql(text), [
      { t: 5, matched: 5 },
      { t: null, matched: null },
    ]);
  });

  test(`SQL's increase() follows a counter through resets, in the order of time: ${twin.name}`, async (t) => {
    const rig = await open(t);
    const stream = await rig.stream({
      name: 'm',
      format: 'csv',
      columns: { t: 'date', n: 'number' },
      timeColumn: 't',
    });
    for (const second of new Random(1).shuffled([0, 1, 2, 3, 4, 5]))
      await stream.push(`${1e12 + second * 1000},${[10, 15, 2, '', 6, 1][second]}\n`, { edge: 'pause' });
    assert.deepEqual(await rig.sql('SELECT increase(n) AS grown, p50(n) AS middle FROM m'), [
      { grown: 12, middle: 6 },
    ]);
  });

  test(`days of 23 and 25 hours are whole in SQL, in expressions and in windows: ${twin.name}`, async (t) => {
    const rig = await open(t);
    const timeZone = 'Europe/Paris';
    for (const [name, start, hours] of [
      ['spring', '2024-03-29T23:00:00Z', 23],
      ['autumn', '2024-10-25T22:00:00Z', 25],
    ]) {
      const first = Date.parse(start);
      rig.now = first + 100 * HOUR;
      const stream = await rig.stream({
        name,
        format: 'csv',
        columns: { t: 'date' },
        timeColumn: 't',
        maxAhead: false,
      });
      const read = await stream.window({
        every: '1d',
        last: '3d',
        timeZone,
        idle: false,
        agg: { n: 'count()' },
      });
      await stream.end(lines(48 + hours, (hour) => first + hour * HOUR));
      const days = [0, 24, 24 + hours].map((hour, index) => ({
        t: first + hour * HOUR,
        n: index === 1 ? hours : 24,
      }));
      const bySql = `SELECT window_start AS t, count(*) AS n FROM tumble(${name}, t, INTERVAL 1 DAY) GROUP BY 1 ORDER BY 1`;
      assert.deepEqual(await rig.sql(bySql, { timeZone }), days);
      for (const key of ['dayStart(t)', "bucket(t, '1d')"])
        assert.deepEqual(await stream.query({ by: { t: key }, agg: { n: 'count()' }, timeZone }), days);
      assert.deepEqual((await read({ series: true })).rows, days);
    }
  });

  test(`SQL's weeks start on Monday, and months and columns follow their zone: ${twin.name}`, async (t) => {
    const rig = await open(t);
    rig.now = Date.parse('2024-03-02');
    const columns = { t: { type: 'date', zone: 'America/New_York' } };
    const stream = await rig.stream({ name: 's', format: 'csv', columns, timeColumn: 't', maxAhead: false });
    const timeZone = 'America/New_York';
    const readers = [];
    for (const every of ['1w', '1mo'])
      readers.push(await stream.window({ every, last: '10w', timeZone, idle: false, agg: { n: 'count()' } }));
    await stream.end('2024-02-25 23:30\n2024-02-29 23:30\n2024-03-01T05:00:00Z\n');
    const slices = (...pairs) => pairs.map(([day, n]) => ({ t: Date.parse(`2024-${day}T05:00Z`), n }));
    assert.deepEqual((await readers[0]({ series: true })).rows, slices(['02-19', 1], ['02-26', 2]));
    assert.deepEqual((await readers[1]({ series: true })).rows, slices(['02-01', 2], ['03-01', 1]));
    assert.deepEqual(await rig.sql('SELECT min(t) AS t FROM s'), [{ t: Date.parse('2024-02-26T04:30Z') }]);
  });

  test(`SQL reaches into inferred records, and a parameter is only ever a value: ${twin.name}`, async (t) => {
    const rig = await open(t);
    const stream = await rig.stream({ name: 'Log' });
    assert.deepEqual(await rig.sql('SELECT count(*) AS n, sum(ms) AS ms FROM log'), [{ n: 0, ms: null }]);
    await stream.end(
      '{"request":{"method":"GET"},"bids":[7,8],"ms":5}\n{"request":{"method":"x\' OR true --"},"ms":9}\n',
    );
    assert.deepEqual(
      await rig.sql('SELECT request.method, bids[1] AS best, ms // 2 AS half FROM log LIMIT 1'),
      [{ method: 'GET', best: 7, half: 2 }],
    );
    const params = { method: "x' OR true --", most: 1 };
    assert.deepEqual(
      await rig.sql('SELECT ms FROM log l WHERE l.request.method = $method LIMIT $most', { params }),
      [{ ms: 9 }],
    );
    await assert.rejects(rig.stream({ name: 'Log' }), /named 'Log' already/);
    await stream.close();
    await assert.rejects(rig.sql('FROM log'), /unknown table/);
  });
}
