// What views hold, and what happens to them at a limit, a loss or a change of columns.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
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
  // A table may double once more when a busier moment comes. A leak would give ten times.
  const [early, late] = [await peaksUntil(180), await peaksUntil(1800)];
  for (const name in views)
    assert.ok(early[name] > 0 && late[name] < 2 * early[name], `${name}: ${early[name]}, then ${late[name]}`);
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

const userOf = (number) => `${number}`.padEnd(200, '.');

/** Each holds a few megabytes, so together they take their rows from a backlog. */
const LARGE_VIEWS = [
  'SELECT user, count(*) AS n FROM a GROUP BY 1',
  'SELECT user, sum(v) AS n FROM a WHERE v % 7 > 0 GROUP BY 1',
  'SELECT user, last(v) AS n FROM a GROUP BY 1',
  'SELECT user, max(length(note)) AS n FROM a GROUP BY 1',
  'SELECT user, max(v) AS n FROM recent(a, t, INTERVAL 20 SECONDS, INTERVAL 1 SECOND) GROUP BY 1',
  'SELECT user, min(v) AS n FROM a GROUP BY 1',
].map((sql) => `SELECT count(*) AS groups, sum(n) AS total, sum(n * n) AS squares FROM (${sql})`);

testRigs(
  'views that together outgrow the cache have every row, whenever they are read',
  async (rig) => {
    const random = new Random(2);
    const columns = { t: 'date', v: 'integer', user: 'category', note: 'text' };
    const stream = await rig.stream({ name: 'a', columns, infer: true, timeColumn: 't' });
    const views = [];
    for (const sql of LARGE_VIEWS) views.push(await rig.view(sql));
    for (let second = 0; second < 40; second++) {
      rig.now = START + second * 1000;
      const row = () => ({
        t: rig.now,
        v: random.below(1000),
        user: userOf(random.below(12_000)),
        note: 'n'.repeat(random.below(400)),
        ...(second > 33 && { later: true }),
      });
      await stream.add(Array.from({ length: 1 + random.below(3000) }, row));
      const index = random.below(2 * views.length);
      if (second === 25) await stream.stats();
      if (second === 29) await views[0].close();
      if (second === 29) views[0] = await rig.view(LARGE_VIEWS[0]);
      if (index < views.length)
        assert.deepEqual(await views[index].rows(), await rig.sql(LARGE_VIEWS[index]));
    }
    for (const [index, sql] of LARGE_VIEWS.entries())
      assert.deepEqual(await views[index].rows(), await rig.sql(sql));
  },
  96 * 2 ** 20,
);

testRigs(
  'views that take their rows late are held to the memory limit too',
  async (rig) => {
    const stream = await rig.stream({ name: 'a', columns: { user: 'text' }, keepRows: 0 });
    const views = [];
    for (let i = 0; i < 6; i++) views.push(await rig.view(LARGE_VIEWS[0]));
    const small = await rig.view('SELECT count(*) AS n FROM a');
    for (let part = 0; part < 20; part++)
      await stream.add(Array.from({ length: 2000 }, (_, i) => ({ user: userOf(part * 2000 + i) })));
    assert.deepEqual(await small.rows(), [{ n: 40_000 }]);
    const ends = new Set();
    for (const view of views)
      ends.add(
        await view.rows().then(
          ([{ groups }]) => groups,
          ({ code }) => code,
        ),
      );
    assert.deepEqual(ends, new Set([40_000, 'LIMIT_EXCEEDED']));
    assert.ok((await stream.stats()).memoryBytes < 32 * 2 ** 20);
  },
  32 * 2 ** 20,
);

testRigs('a union of stars waits for the fields of each stream', async (rig) => {
  for (const order of [
    [0, 1],
    [1, 0],
  ]) {
    const streams = [await rig.stream({ name: 'a' }), await rig.stream({ name: 'b', timeColumn: 't' })];
    const all = await rig.view('FROM (FROM a UNION ALL FROM b) ORDER BY ALL');
    const total = await rig.view('SELECT sum(x.n) AS n FROM (FROM a UNION ALL FROM b) x');
    const rows = [
      { n: 1, t: START },
      { n: 2, t: START },
    ];
    await streams[order[0]].add([rows[order[0]]]);
    assert.deepEqual(await all.rows(), [rows[order[0]]]);
    assert.deepEqual(await rig.sql('FROM a UNION ALL FROM b'), [rows[order[0]]]);
    await streams[order[1]].add([rows[order[1]]]);
    assert.deepEqual([await all.rows(), await total.rows()], [rows, [{ n: 3 }]]);
    for (const stream of streams) await stream.close();
  }
});

testRigs('a view over a star follows the fields that come, though it does not name them', async (rig) => {
  const [a, b] = [await rig.stream({ name: 'a' }), await rig.stream({ name: 'b', timeColumn: 't' })];
  const tagged = "(SELECT *, 'a' AS src FROM a UNION ALL SELECT *, 'b' FROM b)";
  const views = [
    await rig.view('SELECT sum(qty) AS qty, sum(tip) AS tip FROM (FROM a UNION ALL FROM b)'),
    await rig.view(`SELECT src, count(*) AS n, max(qty) AS qty FROM ${tagged} GROUP BY 1 ORDER BY 1`),
    await rig.view('SELECT count(*) AS n FROM (SELECT DISTINCT * FROM a)'),
  ];
  const read = async () => {
    const results = [];
    for (const view of views) results.push(...(await view.rows()));
    return results.map(Object.values);
  };
  await b.add([{ t: START, qty: 2 }]);
  assert.deepEqual(await read(), [[2, null], ['b', 1, 2], [0]]);
  await a.add([{ t: START, qty: null }]);
  await a.add([{ t: START, qty: 10 }]);
  assert.deepEqual(await read(), [[12, null], ['a', 2, 10], ['b', 1, 2], [2]]);
  await a.add([{ t: START, qty: 10, tip: 5 }]);
  assert.deepEqual(await read(), [[22, 5], ['a', 3, 10], ['b', 1, 2], [3]]);
  await b.add([{ t: START, tip: 1 }]);
  assert.deepEqual(await read(), [[22, 6], ['a', 3, 10], ['b', 2, 2], [3]]);
});

testRigs('a view pairs fields that came in other orders only by name', async (rig) => {
  const [a, b] = [await rig.stream({ name: 'a' }), await rig.stream({ name: 'b' })];
  const sums = (union) =>
    rig.view(`SELECT sum(qty) AS qty, sum(price) AS price FROM (FROM a ${union} FROM b)`);
  const [byPlace, byName] = [await sums('UNION ALL'), await sums('UNION ALL BY NAME')];
  await a.add([{ qty: 1, price: 100 }]);
  await b.add([{ price: 200 }]);
  await b.add([{ note: 'x', qty: 2 }]);
  await assert.rejects(byPlace.read(), { message: /'price' in different places; write UNION ALL BY NAME/ });
  assert.deepEqual(await byName.rows(), [{ qty: 3, price: 300 }]);
});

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

testRigs(
  'whatever is said of fields that come late, a view equals the query over all the rows',
  async (rig) => {
    const QUERIES = [
      'SELECT code, count(*) FROM s GROUP BY ALL',
      "SELECT code, other, upper(code), coalesce(code, 'none'), code IS NULL, 1, count(*), sum(a) FROM s GROUP BY ALL",
      'SELECT code, other, count(*) FROM s GROUP BY code, other',
      'SELECT c, count(*) FROM (SELECT upper(code) AS c FROM s) GROUP BY ALL',
      'SELECT DISTINCT code, other FROM s',
      'SELECT count(*), sum(p) / sum(q), sum(a) / sum(q), round(avg(p), 2), max(p) - min(p), sum(p * a), sum(p * q) FROM s',
      'SELECT k, count(*), sum(p) / count(*), sum(long), sum(a), max(code), count(DISTINCT other), median(p) FROM s GROUP BY ALL',
      'SELECT k, count(*) FILTER (p > 0), count(*) FILTER (q > 3), count(*) FILTER (p IS NULL), count(*) FROM s GROUP BY 1',
      'SELECT a, count(*) FROM s GROUP BY 1 HAVING coalesce(max(p), 0) < 100',
      'SELECT k, count(*) FROM s WHERE p > 0 GROUP BY 1',
      'SELECT window_start, code, count(*), round(avg(p)) FROM tumble(s, t, INTERVAL 1 MINUTE) GROUP BY ALL',
      'SELECT code, count(*), sum(a) / sum(p) FROM recent(s, t, INTERVAL 1 MINUTE) GROUP BY ALL',
      'SELECT k, count(*), sum(a) / sum(p) FROM session(s, t, INTERVAL 1 MINUTE, k) GROUP BY k, window_start',
      'SELECT k, t, a / q, code FROM s QUALIFY row_number() OVER (PARTITION BY k ORDER BY t DESC) = 1',
      'SELECT count(*), sum(x.p * y.a) FROM s x ASOF JOIN s y ON x.t > y.t',
      'SELECT count(*), sum(x.p * y.a) FROM s x JOIN s y ON y.t BETWEEN x.t - INTERVAL 1 MINUTE AND x.t',
    ];
    const [stream, all] = [await rig.stream({ name: 's', keepRows: 0 }), await rig.stream({ name: 'whole' })];
    const views = [];
    for (const sql of QUERIES) views.push(await rig.view(`${sql} ORDER BY ALL`));
    const nested = await rig.view("SELECT x->>'k' FROM s");
    const later = [
      { k: 'y' },
      {},
      { code: 'E', p: 6 },
      { q: 2, p: 1 },
      { other: 'F', long: 2 ** 60, x: { k: 'z' } },
    ];
    for (const [index, fields] of [{}, ...later].entries()) {
      const row = { t: new Date(START + index * 4000), k: 'x', a: index + 1, ...fields };
      for (const each of [stream, all]) await each.add([row]);
    }
    await stream.release();
    const wrong = [];
    for (const [index, view] of views.entries()) {
      const { rows, stats } = await view.read();
      const once = await rig.sql(`${QUERIES[index].replace(/\bs\b/g, 'whole')} ORDER BY ALL`);
      if (!isDeepStrictEqual([rows, stats.partial], [once, undefined])) wrong.push(QUERIES[index]);
    }
    assert.deepEqual(wrong, []);
    await assert.rejects(nested.read(), { message: /x\.k/ });
  },
);

testRigs(
  'first and last in a session go by the order of arrival, as they do in a query run once',
  async (rig) => {
    const stream = await rig.stream({ name: 'a', columns: TICKS });
    const sql = `SELECT k, first(v) AS first, last(v) AS last, string_agg(v) AS each
    FROM session(a, t, INTERVAL 1 MINUTE, k) WHERE v > 0 GROUP BY k, window_start`;
    const view = await rig.view(sql);
    await stream.add([3, 0, 1, 4, 2].map((v) => ({ t: START + v, k: 'x', v })));
    await stream.release();
    const { rows, stats } = await view.read();
    assert.deepEqual([rows, stats.keptUp], [[{ k: 'x', first: 3, last: 2, each: '3,1,4,2' }], true]);
    assert.deepEqual(await rig.sql(sql), rows);
  },
);

testRigs('a key in quotes is a number, as it would be in any other stream', async (rig) => {
  const book = await rig.stream({ name: 'book', key: 'price', deleteWhen: 'size == 0' });
  const orders = await rig.stream({ name: 'orders', keepRows: 0 });
  const view = await rig.view('SELECT sum(size) AS size FROM orders JOIN book USING (price)');
  await book.add([
    { price: '99.50', size: 1 },
    { price: '100.50', size: 2 },
    { price: '98', size: 3 },
    { price: '98.0', size: 0 },
  ]);
  await orders.add([{ price: '100.5' }]);
  assert.deepEqual(await rig.sql('SELECT count(*) AS n, max(price) AS best FROM book'), [
    { n: 2, best: 100.5 },
  ]);
  assert.deepEqual(await view.rows(), [{ size: 2 }]);
});

testRigs('long hops list only the newest windows, each with all its slices', async (rig) => {
  const stream = await rig.stream({ name: 'a', columns: TICKS });
  const random = new Random(1);
  const seconds = Array.from({ length: 300 }, () => random.below(1500));
  const hops = `SELECT window_start AS t, count(*) AS n, first(v) AS v
    FROM hop(a, t, INTERVAL 2 SECONDS, INTERVAL 601 SECONDS) GROUP BY 1 ORDER BY 1`;
  const [all, newest] = [await rig.view(hops), await rig.view(hops, { keepWindows: 400 })];
  seconds.sort((a, b) => a - b);
  await stream.add(seconds.map((second, v) => ({ t: START + 1000 * second, v })));
  const expected = [];
  for (let start = -600; start < 1500; start += 2) {
    const isInside = (second) => second >= start && second < start + 601;
    const n = seconds.filter(isInside).length;
    if (n > 0) expected.push({ t: START + 1000 * start, n, v: seconds.findIndex(isInside) });
  }
  assert.deepEqual(await all.rows(), expected);
  assert.deepEqual(await rig.sql(hops), expected);
  const { rows, stats } = await newest.read();
  assert.deepEqual([rows, stats.partial, stats.start], [expected.slice(-400), true, expected.at(-400).t]);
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
