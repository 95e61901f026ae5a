// Seeded views against DuckDB, through inserts, upserts, deletes, disorder, evictions and pauses.
// LIVE_SEEDS=FIRST,COUNT runs others.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { askDuckDb, createTable, findDifference, MACROS } from '../sql/judge.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';
import { Coverage, KeyedModel } from './model.mjs';
import { COLUMNS, makeViews } from './random-views.mjs';

const [first, count] = (process.env.LIVE_SEEDS ?? '0,8').split(',').map(Number);
const LATENESS = 2000;
const START = Date.UTC(2026, 0, 31, 10);
const LOOKED = { id: 'integer', v: 'number', x: 'number', label: 'text', found: 'bool' };

const tableOf = (name, columns, rows) =>
  `DROP TABLE IF EXISTS ${name}; ${createTable({ name, columns, rows: rows.map((row) => Object.keys(columns).map((column) => row[column] ?? null)) })}`;

/** Makes up what happens, and works out from the models what each reading should be judged by. */
class Script {
  steps = [];
  #now = START + 70_000;
  #times = { a: START, b: START };
  #usedTimes = new Set();
  #past = { a: { rows: [] }, b: { rows: [] } };
  #views = [];
  #lastId = 0;

  constructor(random) {
    this.random = random;
    this.keepRows = random.pick([undefined, 40, 100]);
    this.keyed = {
      key: 'k',
      version: random.pick([undefined, 'ver']),
      merge: random.chance(0.5),
      keepRows: random.pick([undefined, 3]),
      deleteWhen: 'm == 0',
    };
    this.kv = new KeyedModel(this.keyed, (row) => row.m === 0);
    const queries = makeViews(random, 30);
    for (const query of queries.splice(0, 20)) this.#open(query);
    for (let step = 0; step < 70; step++) {
      const choice = random.below(20);
      if (choice < 10) this.#insert(random.pick(['a', 'a', 'b']));
      else if (choice < 13) this.#upsert();
      else if (choice < 14) this.#delete();
      else if (choice < 16) this.#wait(random.pick([300, 1000, 2500]));
      else if (choice < 17) this.#end(random.pick(['a', 'b']));
      else if (choice < 19 && queries.length > 0) this.#open(queries.pop());
      else this.#readAll(0.5);
    }
    for (const name of ['a', 'b']) this.#end(name);
    this.#readAll(1);
  }

  #add(step) {
    this.steps.push({ ...step, now: this.#now });
  }

  #orNull(value) {
    return this.random.chance(0.08) ? null : value;
  }

  /** No two are the same, since ties between ASOF's rows are left open. */
  #nextTime(name) {
    const { random } = this;
    const other = this.#times[name === 'a' ? 'b' : 'a'];
    this.#times[name] += random.below(other > this.#times[name] ? 900 : 300);
    let time = this.#times[name] - (random.chance(0.2) ? random.below(2 * LATENESS) : 0);
    if (random.chance(0.2)) time -= time % 1000;
    while (this.#usedTimes.has(time)) time++;
    this.#usedTimes.add(time);
    return this.#lastId > 20 && random.chance(0.02) ? null : time;
  }

  #look(row) {
    const found = row.k === null ? undefined : this.kv.get(row.k);
    return { ...found, id: row.id, v: row.v, found: found !== undefined };
  }

  #insert(name) {
    const { random } = this;
    const rows = Array.from({ length: 1 + random.below(random.chance(0.1) ? 90 : 12) }, () => ({
      id: ++this.#lastId,
      t: this.#nextTime(name),
      k: this.#orNull(`k${random.below(4)}`),
      n: this.#orNull(random.below(8)),
      ...(name === 'a'
        ? { v: this.#orNull(random.below(400) / 4), s: this.#orNull(`s${random.below(30)}`) }
        : { w: this.#orNull(random.below(400) / 4) }),
    }));
    this.#add({ push: name, rows: structuredClone(rows) });
    const kept = [...this.#past[name].rows, ...rows];
    const hasLost = this.#past[name].hasLost || kept.length > this.keepRows;
    this.#past[name] = { rows: kept.slice(-(this.keepRows ?? Infinity)), heardAt: this.#now, hasLost };
    for (const { coverage, looked } of this.#views) {
      for (const row of rows) coverage.add(name, row, this.#now);
      if (name === 'a') looked.push(...rows.map((row) => this.#look(row)));
    }
  }

  #upsert() {
    const { random } = this;
    const rows = Array.from({ length: 1 + random.below(6) }, () => {
      const fields = {
        x: this.#orNull(random.below(100)),
        m: this.#orNull(random.below(5)),
        label: this.#orNull(`l${random.below(3)}`),
      };
      const given = Object.entries(fields).filter(() => random.chance(0.8));
      return {
        k: this.#orNull(`k${random.below(5)}`),
        ver: this.steps.length + random.below(9),
        ...Object.fromEntries(given),
      };
    });
    this.#add({ push: 'kv', rows });
    for (const row of rows) this.kv.write(row);
  }

  #delete() {
    const least = this.random.below(100);
    this.#add({ delete: `x > ${least}` });
    this.kv.delete(({ x }) => x > least);
  }

  #wait(ms) {
    this.#add({ wait: ms });
    this.#now += ms;
    for (const { coverage } of this.#views) coverage.tick(this.#now);
  }

  #end(name) {
    this.#add({ end: name });
    this.#past[name].hasEnded = true;
    for (const { coverage } of this.#views) coverage.end(name);
  }

  #open(query) {
    this.#add({ open: query.sql });
    const coverage = new Coverage(query, LATENESS, this.#past, this.#now);
    this.#views.push({ query, coverage, looked: this.#past.a.rows.map((row) => this.#look(row)) });
  }

  #readAll(share) {
    this.#views.forEach(({ query, coverage, looked }, index) => {
      if (!this.random.chance(share)) return;
      const rowsOf = (name) => (query.runsAgain ? this.#past[name].rows : coverage.rows(name));
      const text = query.judge ?? query.sql;
      const tables = [
        ...['a', 'b'].map((name) => [name, COLUMNS[name], rowsOf(name)]),
        ['kv', COLUMNS.kv, this.kv.rows],
        ['looked', LOOKED, looked],
      ].filter(([name]) => new RegExp(`\\b${name}\\b`).test(text));
      // The shortest distance from now() is thirty seconds, or sixty, and a slice a sixtieth of it.
      const every = text.includes("'30 seconds'") ? 500 : 1000;
      const now = `'${new Date(this.#now - (this.#now % every)).toISOString()}'::TIMESTAMPTZ`;
      const sql = tables.map((table) => tableOf(...table)).join('') + text.replaceAll('now()', now);
      const { late, pending } = coverage;
      this.#add({ read: index, query, sql, counts: { late, pending } });
    });
  }
}

async function findFaults(rig, script, answers, random) {
  const common = { format: 'ndjson', lateness: LATENESS, keepRows: script.keepRows };
  const streams = {
    a: await rig.stream({ name: 'a', columns: COLUMNS.a, ...common }),
    b: await rig.stream({ name: 'b', columns: COLUMNS.b, ...common }),
    kv: await rig.stream({ name: 'kv', columns: COLUMNS.kv, ...script.keyed }),
  };
  const views = [];
  const faults = [];
  for (const step of script.steps) {
    rig.now = step.now;
    if (step.push) {
      const bytes = Buffer.from(step.rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
      for (const piece of random.cut(bytes, 1500))
        await streams[step.push].push(piece, { edge: 'pause', moves: random.below(6) });
    }
    if (step.delete) await streams.kv.delete(step.delete);
    if (step.end) await streams[step.end].release();
    if (step.open)
      views.push(await rig.view(step.open).catch((error) => assert.fail(`${step.open}: ${error}`)));
    if (step.wait) await rig.run().then(() => rig.wait(step.wait));
    if (step.read === undefined) continue;
    const { rows, error } = answers.get(step);
    const ours = await views[step.read].read();
    const { late, pending, keptUp } = ours.stats;
    const counts = JSON.stringify({ late: step.query.slides ? 0 : late, pending });
    const fault =
      error ??
      (keptUp === Boolean(step.query.runsAgain) ? `keptUp is ${keptUp}` : undefined) ??
      (counts === JSON.stringify(step.counts)
        ? undefined
        : `${counts}, not ${JSON.stringify(step.counts)}`) ??
      findDifference(ours, rows, { ordered: step.query.inOrder });
    if (fault) faults.push(`${step.query.sql}\n  ${fault}`);
  }
  return faults;
}

for (let seed = first; seed < first + count; seed++) {
  test(`generated views equal DuckDB on the rows that they have covered, seed ${seed}`, async () => {
    const script = new Script(new Random(seed));
    const readings = script.steps.filter(({ read }) => read !== undefined);
    const judged = askDuckDb(MACROS, readings);
    const answers = new Map(readings.map((step, index) => [step, judged[index]]));
    // The one with sanitizers is slow.
    for (const twin of twins.slice(0, seed < 3 ? 3 : 2)) {
      for (const workers of [1, 3]) {
        const rig = await Rig.open(twin, workers, seed);
        const faults = await findFaults(rig, script, answers, new Random(seed + workers)).finally(() =>
          rig.close(),
        );
        assert.equal(faults.length, 0, `${twin.name}, ${workers} workers:\n${faults.join('\n')}`);
      }
    }
  });
}
