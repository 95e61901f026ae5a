// What views hold, and what happens to them at a limit, a loss or a change of columns.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';

const START = Date.UTC(2026, 0, 31, 10);
const TICKS = { t: 'date', k: 'category', v: 'integer' };

/** Runs `body(rig)` on both twins, with one worker and with three. */
function testRigs(name, body, memoryBytes) {
  for (const twin of twins.slice(0, 2)) {
    for (const workers of [1, 3]) {
      test(`${name}: ${twin.name}, ${workers} workers`, async (t) => {
        const rig = await Rig.open(twin, workers, workers, memoryBytes);
        t.after(() => rig.close());
        rig.now = START;
        await body(rig);
      });
    }
  }
}

const BOUNDED = {
  'by the clock':
    'SELECT k, sum(v), count(DISTINCT user) FROM a WHERE t > now() - INTERVAL 10 SECONDS GROUP BY k',
  'by its own time': 'SELECT user, max(v) FROM recent(a, t, INTERVAL 10 SECONDS) GROUP BY user',
  sessions:
    'SELECT count(*), avg(n) FROM (SELECT count(*) AS n FROM session(a, t, INTERVAL 1 SECOND, user) GROUP BY user, window_start)',
  asof: 'SELECT a.k, sum(a.v - b.v) FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t GROUP BY 1',
  interval: `SELECT a.k, count(*) FROM a LEFT JOIN b ON a.user = b.user AND b.t BETWEEN a.t - INTERVAL 1 SECOND AND a.t + INTERVAL 1 SECOND GROUP BY 1`,
  book: 'SELECT level, size FROM book ORDER BY level DESC LIMIT 10',
};

testRigs('with no rows kept, memory is level after ten times the rows', async (rig) => {
  const random = new Random(1);
  const columns = { ...TICKS, user: 'text' };
  const [a, b] = [
    await rig.stream({ name: 'a', columns, keepRows: 0 }),
    await rig.stream({ name: 'b', columns, keepRows: 0 }),
  ];
  const book = await rig.stream({
    name: 'book',
    key: 'level',
    deleteWhen: 'size == 0',
    columns: { level: 'text', size: 'integer' },
  });
  const views = {};
  for (const [name, sql] of Object.entries(BOUNDED)) views[name] = await rig.view(sql);
  let second = 0;
  // Users and price levels come and go, so what is not freed shows.
  const peaksUntil = async (last) => {
    const peaks = {};
    for (; second < last; second += 5) {
      rig.now = START + (second + 5) * 1000;
      const tick = (_, i) => ({
        t: START + second * 1000 + i * 10,
        k: `k${random.below(20)}`,
        v: i,
        user: `user ${second * 10 + random.below(50)}`,
      });
      for (const stream of [a, b]) await stream.add(Array.from({ length: 500 }, tick));
      const levels = Array.from({ length: 500 }, (_, i) => second * 100 + i);
      await book.add(
        levels.flatMap((level) => [
          { level: `L${level}`, size: 1 },
          { level: `L${level - 50}`, size: 0 },
        ]),
      );
      for (const name in views) {
        const bytes =
          name === 'book' ? (await book.stats()).memoryBytes : (await views[name].read()).stats.memoryBytes;
        peaks[name] = Math.max(peaks[name] ?? 0, bytes);
      }
    }
    return peaks;
  };
  const [early, late] = [await peaksUntil(180), await peaksUntil(1800)];
  for (const name in views)
    assert.ok(
      early[name] > 0 && late[name] <= 1.25 * early[name],
      `${name}: ${early[name]}, then ${late[name]}`,
    );
  assert.equal((await book.stats()).rows, 50);
});

testRigs(
  'a view that grows without bound says so, and at the memory limit fails alone, by name',
  async (rig) => {
    const stream = await rig.stream({ name: 'a', columns: { ...TICKS, user: 'text' }, keepRows: 0 });
    const growing = 'SELECT user, count(*) FROM a GROUP BY user';
    const explain = async (sql) => (await rig.sql(`EXPLAIN ${sql}`)).flatMap(Object.values).join('\n');
    assert.match(await explain(growing), /unbounded/);
    assert.doesNotMatch(await explain(BOUNDED.sessions), /unbounded/);
    const [large, small] = [
      await rig.view(growing, { name: 'users' }),
      await rig.view('SELECT count(*) AS n FROM a'),
    ];
    for (let part = 0; part < 40; part++)
      await stream.add(Array.from({ length: 2000 }, (_, i) => ({ user: `${part} ${i}`.padEnd(200, '.') })));
    await assert.rejects(large.read(), { code: 'LIMIT_EXCEEDED', message: /the view 'users'.*memoryBytes/ });
    assert.deepEqual(await small.rows(), [{ n: 80_000 }]);
  },
  8 * 2 ** 20,
);

testRigs('a lookup by a number follows its keys, whether or not they are dense', async (rig) => {
  const random = new Random(1);
  for (const type of ['number', 'integer']) {
    const table = await rig.stream({
      name: 'names',
      key: 'id',
      version: 'v',
      deleteWhen: 'gone',
      columns: { id: type, v: 'integer', gone: 'bool' },
    });
    const stream = await rig.stream({ name: 'a', keepRows: 0, columns: { id: type } });
    const view = await rig.view('SELECT count(*) AS n, sum(v) AS sum FROM a JOIN names USING (id)');
    const odd = [null, 2 ** 40, -(2 ** 53) + 1, ...(type === 'number' ? [0.5, -0, 1e-300, -30.5] : [])];
    const model = new Map();
    const expected = { n: 0, sum: 0 };
    for (let v = 1; v <= 40; v++) {
      const rows = Array.from({ length: v === 1 ? 60 : 3 }, () => ({
        id: random.below(60) - 30,
        v,
        gone: random.chance(0.2),
      }));
      if (v % 4 === 0) rows.push({ id: odd[Math.floor(v / 8) % odd.length], v, gone: v % 8 !== 0 });
      await table.add(rows);
      for (const { id, gone } of rows) gone ? model.delete(id) : model.set(id, v);
      for (let part = 0; part < 2; part++) {
        const ids = Array.from({ length: 100 }, () =>
          random.chance(0.2) ? random.pick(odd) : random.below(70) - 35,
        );
        await stream.add(ids.map((id) => ({ id })));
        for (const id of ids.filter((each) => each !== null && model.has(each)))
          Object.assign(expected, { n: expected.n + 1, sum: expected.sum + model.get(id) });
      }
    }
    assert.deepEqual(await view.rows(), [expected], type);
    for (const each of [view, stream, table]) await each.close();
  }
});

testRigs('closing a stream ends what is made from it, with the reason', async (rig) => {
  const [a, b] = [
    await rig.stream({ name: 'a', columns: TICKS }),
    await rig.stream({ name: 'b', columns: TICKS }),
  ];
  const joined = await rig.view('SELECT count(*) FROM a ASOF JOIN b ON a.t >= b.t', { name: 'joined' });
  const other = await rig.view('SELECT count(*) AS n FROM a');
  const copy = await rig.stream({ name: 'copy', sql: 'FROM b' });
  await b.add([{ t: START }]);
  await b.close();
  await a.add([{ t: START }]);
  await assert.rejects(joined.read(), { code: 'CLOSED', message: /'joined'.*'b' has been closed/ });
  assert.deepEqual(await other.rows(), [{ n: 1 }]);
  const { rows, errors } = await copy.stats();
  assert.equal(rows, 1);
  assert.match(errors[0].message, /'b' has been closed/);
});

testRigs('seconds roll up into minutes and hours, from columns that are inferred', async (rig) => {
  const raw = await rig.stream({ name: 'raw', keepRows: 0 });
  const rollUp = (name, from, size, n, v) =>
    rig.stream({
      name,
      timeColumn: 't',
      sql: `SELECT window_start AS t, k, ${n} AS n, sum(${v}) AS v FROM tumble(${from}, t, INTERVAL ${size}) GROUP BY ALL`,
    });
  const minutes = await rollUp('minutes', 'raw', '1 MINUTE', 'count(*)', 'v');
  await rollUp('hours', 'minutes', '1 HOUR', 'sum(n)', 'v');
  const total = await rig.view('SELECT sum(n) AS n FROM minutes');
  for (let minute = 0; minute < 125; minute += 5) {
    rig.now += 5 * 60_000;
    await raw.add(
      Array.from({ length: 300 }, (_, i) => ({
        t: new Date(START + minute * 60_000 + i * 1000),
        k: `k${i % 2}`,
        v: 2,
      })),
    );
  }
  await raw.add([{ t: new Date(START), k: 'k0', v: 1000 }]);
  assert.deepEqual(
    await rig.sql('FROM hours ORDER BY t, k'),
    [0, 1].flatMap((hour) => ['k0', 'k1'].map((k) => ({ t: START + hour * 3_600_000, k, n: 1800, v: 3600 }))),
  );
  assert.deepEqual(await total.rows(), [{ n: 124 * 60 }]);
  assert.equal((await minutes.stats()).late, 1);
  await assert.rejects(minutes.add([{}]), { code: 'UNSUPPORTED' });
  await assert.rejects(rig.stream({ name: 'all', sql: 'SELECT count(*) FROM raw' }), {
    code: 'UNSUPPORTED',
    message: /never final.*view/,
  });
});

testRigs('a view keeps its totals when a field first comes', async (rig) => {
  const stream = await rig.stream({ name: 'log', keepRows: 0 });
  const view = await rig.view(
    'SELECT level, count(*) AS n, max(error.code) AS code FROM log GROUP BY level ORDER BY level',
  );
  await stream.add([{ level: 'info' }, { level: 'info' }]);
  const before = await view.read();
  assert.deepEqual(before.rows, [{ level: 'info', n: 2, code: null }]);
  assert.match(before.stats.warnings[0], /error\.code/);
  await stream.add([{ level: 'info', other: true }]);
  await stream.add([{ level: 'error', error: { code: 7 } }]);
  const after = await view.read();
  assert.deepEqual(after.rows, [
    { level: 'error', n: 1, code: 7 },
    { level: 'info', n: 3, code: null },
  ]);
  assert.deepEqual([after.stats.partial, after.stats.warnings], [undefined, undefined]);
});

testRigs('a list of windows has one cutoff, and an aggregate over them has none', async (rig) => {
  const stream = await rig.stream({ name: 'a', columns: TICKS, keepRows: 0 });
  const windows =
    'SELECT window_start AS t, k, count(*) AS n FROM tumble(a, t, INTERVAL 1 SECOND) GROUP BY ALL';
  const listed = await rig.view(`${windows} ORDER BY 1, 2`, { keepWindows: 2 });
  const summed = await rig.view(`SELECT sum(n) AS n FROM (${windows})`, { keepWindows: 2 });
  await stream.add([
    { t: START, k: 'rare' },
    ...Array.from({ length: 30 }, (_, i) => ({ t: START + i * 1000, k: 'often' })),
  ]);
  const { rows, stats } = await listed.read();
  assert.deepEqual(
    rows.map(({ t }) => t - START),
    [28_000, 29_000],
  );
  assert.deepEqual([stats.partial, stats.start], [true, START + 28_000]);
  assert.deepEqual(await summed.rows(), [{ n: 31 }]);
});

testRigs(
  'a query that is run again is partial once a row has gone, and refused if none are kept',
  async (rig) => {
    const stream = await rig.stream({ name: 'a', columns: TICKS, keepRows: 3 });
    await rig.stream({ name: 'none', columns: TICKS, keepRows: 0 });
    const pairs = (name) => `SELECT count(*) AS n FROM ${name} x JOIN ${name} y ON x.v < y.v`;
    await assert.rejects(rig.view(pairs('none')), { code: 'UNSUPPORTED', message: /'none' keeps none/ });
    const view = await rig.view(pairs('a'));
    for (const [v, n, partial] of [
      [1, 0],
      [2, 1],
      [3, 3],
      [4, 3, true],
    ]) {
      await stream.add([{ v }]);
      const { rows, stats } = await view.read();
      assert.deepEqual([rows, stats.keptUp, stats.partial], [[{ n }], false, partial]);
    }
  },
);
