// Random schemas, rows, cuts, worker counts, expressions, evictions and windows, against a model.

import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import fc from 'fast-check';
import {
  encodeRows,
  randomAggregation,
  randomColumns,
  randomExpression,
  randomRows,
  sortRows,
} from '../support/model.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';

const RUNS = Number(process.env.MODEL_RUNS ?? 60);

/** Rows as the stream should have stored them. */
function admit(rows, where, dedupLast) {
  let recent = [];
  return rows.filter((row) => {
    if (where && !where.of(row)) return false;
    if (!dedupLast || row.s === null) return true;
    if (recent.includes(row.s)) return false;
    recent = [...recent, row.s].slice(-dedupLast);
    return true;
  });
}

const newestOf = (rows) => rows.reduce((newest, row) => Math.max(newest, row.t ?? -Infinity), -Infinity);

function modelWindow(stored, { every, last }, filter, aggregation, series) {
  const slice = (time) => Math.floor(time / every);
  const count = Math.ceil(last / every);
  const first = slice(newestOf(stored)) - count + 1;
  const wanted = stored.filter(filter.of);
  const inside = wanted.filter((row) => row.t !== null && slice(row.t) >= first);
  let newest = -Infinity;
  let late = 0;
  for (const row of stored.filter(({ t }) => t !== null)) {
    newest = Math.max(newest, slice(row.t));
    late += filter.of(row) === true && slice(row.t) <= newest - count;
  }
  const slices = [...new Set(inside.map((row) => slice(row.t)))].sort((a, b) => a - b);
  const rows = series
    ? slices.flatMap((index) =>
        aggregation
          .of(inside.filter((row) => slice(row.t) === index))
          .map((row) => ({ t: index * every + 0, ...row })),
      )
    : aggregation.of(inside, true);
  return { rows, late, noTime: wanted.filter((row) => row.t === null).length };
}

async function trial(rigs, seed) {
  const random = new Random(seed);
  const rig = random.pick(rigs);
  const columns = randomColumns(random);
  const format = random.pick(['ndjson', 'json', 'csv']);
  const rows = randomRows(random, columns, random.pick([5, 200, 2500]));
  const where = random.chance(0.3) ? randomExpression(random, columns, 'bool') : undefined;
  const dedupLast = random.chance(0.2) ? 1 + random.below(5) : 0;
  const keepRows = random.chance(0.5) ? random.below(rows.length + 1) : undefined;
  const keepMs = random.chance(0.3) ? 1 + random.below(400) : undefined;
  if (keepMs) for (const row of rows) row.t ??= 0;
  const dedup = dedupLast ? { key: 's', last: dedupLast } : undefined;
  const stream = await rig.stream({
    format,
    columns,
    timeColumn: 't',
    keepRows,
    keepMs,
    where: where?.text,
    dedup,
  });

  const span = { every: random.pick([1, 7, 100]), last: 1 + random.below(700) };
  const windowFilter = random.chance(0.5)
    ? randomExpression(random, columns, 'bool')
    : { text: 'true', of: () => true };
  const windowed = randomAggregation(random, columns, { exactDistinct: false });
  const read = await stream.window({ ...span, ...windowed.options, filters: [{ where: windowFilter.text }] });

  const { head, lines, badLines } = encodeRows(random, format, columns, rows);
  await stream.push(head);
  for (let sent = 0; sent < rows.length; ) {
    const end = sent + 1 + random.below(rows.length / 2);
    rig.now++;
    for (const piece of random.cut(Buffer.from(lines.slice(sent, end).join('')), random.pick([600, 100_000])))
      await stream.push(piece, { moves: random.below(6) });
    await stream.push('', { edge: 'pause', moves: random.below(6) });
    sent = end;
    if (random.chance(0.5)) await stream.stats();

    const series = random.chance(0.3);
    const { rows: got, late, noTime } = await read({ series });
    assert.deepEqual(
      { rows: got, late, noTime },
      modelWindow(admit(rows.slice(0, sent), where, dedupLast), span, windowFilter, windowed, series),
    );
  }

  const stats = await stream.end();
  const stored = admit(rows, where, dedupLast);
  assert.equal(stats.rowsIn, stored.length);
  assert.equal(stats.rowsIn + stats.filtered + stats.duplicates, rows.length);
  assert.equal(stats.badLines, badLines);

  if (keepRows === undefined && !keepMs) {
    const backfilled = await stream.window({
      ...span,
      ...windowed.options,
      filters: [{ where: windowFilter.text }],
    });
    assert.deepEqual(await backfilled(), { ...(await read()), late: 0 });
  }

  const cutoff = keepMs ? newestOf(stored) - keepMs : -Infinity;
  const fresh = (row) => !keepMs || row.t > cutoff;
  const kept = stored.slice(Math.max(0, stored.length - (keepRows ?? Infinity))).filter(fresh);
  assert.equal(stats.rows, kept.length);
  assert.deepEqual(await stream.query({}), kept);

  for (let question = 0; question < 3; question++) {
    const filter = randomExpression(random, columns, 'bool');
    const filters = [{ where: filter.text }];
    const aggregation = randomAggregation(random, columns, { exactDistinct: true });
    assert.deepEqual(
      await stream.query({ ...aggregation.options, filters }),
      aggregation.of(kept.filter(filter.of), true),
      filter.text,
    );

    const sort = random
      .shuffled(Object.keys(columns))
      .slice(0, random.below(3))
      .map((name) => random.pick(['', '-']) + name);
    const limit = random.pick([1, 10, 1000]);
    assert.deepEqual(
      await stream.query({ sort, limit, filters }),
      sortRows(kept.filter(filter.of), sort).slice(0, limit),
      `${sort}`,
    );
  }
  await stream.close();
}

for (const [index, twin] of twins.entries()) {
  const rigs = await Promise.all([1, 2, 5].map((workers) => Rig.open(twin, workers)));
  describe(twin.name, () => {
    after(() => rigs.map((rig) => rig.close()));

    test('agrees with the model', () =>
      fc.assert(
        fc.asyncProperty(fc.noBias(fc.nat()), (seed) => trial(rigs, seed)),
        { seed: index, numRuns: RUNS, endOnFailure: true },
      ));

    test('a filter does not read blocks that its zone maps rule out', async () => {
      const stream = await rigs[0].stream({ format: 'csv', columns: { t: 'number' } });
      await stream.end(Array.from({ length: 100_000 }, (_, t) => `${t}\n`).join(''));
      const count = async (where) =>
        (await stream.query({ filters: [{ where }], agg: { n: 'count()' } }))[0].n;
      assert.equal(await count('t * 1 >= 99990'), 10);
      assert.ok(stream.blocksRead >= 13);
      for (const [where, rows, blocks] of [
        ['t >= 99990', 10, 1],
        ['99990 + 5 < t && t != 1', 4, 1],
        ['t == 3 || t > 99998', 2, 2],
        ['t < 0', 0, 0],
      ]) {
        assert.deepEqual([await count(where), stream.blocksRead], [rows, blocks], where);
      }
    });
  });
}

test('one worker gives the same bits on every twin, however input is cut and whenever it is read', async () => {
  const random = new Random(1);
  const text = Array.from(
    { length: 20_000 },
    (_, i) =>
      `${i - random.below(40)},k${random.below(4)},${(random.next() - 0.3) * 10 ** random.below(9)}\n`,
  ).join('');
  const agg = {
    sum: 'sum(x)',
    mean: 'mean(x / 3)',
    sd: 'stddev(x)',
    p: 'p90(x)',
    kinds: 'approxDistinct(x)',
    last: 'last(x)',
  };
  const answers = [];
  for (const twin of twins) {
    for (const longest of [text.length, 9000]) {
      const rig = await Rig.open(twin);
      const stream = await rig.stream({
        format: 'csv',
        columns: { t: 'number', k: 'category', x: 'number' },
        timeColumn: 't',
        keepRows: 15_001,
      });
      const reads = [
        await stream.window({ every: 10, last: 7000, agg }),
        await stream.window({ by: 'k', every: 10, last: 7000, agg }),
      ];
      for (const piece of random.cut(Buffer.from(text), longest)) {
        await stream.push(piece);
        if (random.chance(0.3)) await random.pick(reads)();
      }
      answers.push([
        await reads[0](),
        await reads[1](),
        await stream.query({ agg }),
        await stream.query({ by: 'k', agg }),
      ]);
      rig.close();
    }
  }
  assert.equal(answers[0][1].rows.length, 4);
  for (const answer of answers) assert.deepEqual(answer, answers[0]);
});
