// Seeded queries against DuckDB. SQL_SEEDS=FIRST,COUNT runs others, each of 250 queries.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Random } from '../support/random.mjs';
import { twins } from '../support/twins.mjs';
import { askDuckDb, createTable, findDisagreements, MACROS, openRig } from './judge.mjs';
import { JUDGE_SETTINGS, makeQuery } from './random-queries.mjs';
import { makeTables } from './random-tables.mjs';

const QUERIES_OF_SEED = 250;
const [first, count] = (process.env.SQL_SEEDS ?? '0,10').split(',').map(Number);

for (let seed = first; seed < first + count; seed++) {
  test(`generated SQL agrees with DuckDB, seed ${seed}`, async () => {
    const random = new Random(seed);
    const tables = makeTables(random);
    const queries = Array.from({ length: QUERIES_OF_SEED }, () => makeQuery(random));
    const answers = askDuckDb(JUDGE_SETTINGS + MACROS + tables.map(createTable).join(''), queries);
    // The one with sanitizers is slow.
    for (const twin of twins.slice(0, seed < 3 ? 3 : 2)) {
      for (const workers of [1, 3]) {
        const rig = await openRig(twin, workers, tables);
        const lines = await findDisagreements(rig, queries, answers).finally(() => rig.close());
        assert.equal(lines.join('\n'), '', `${twin.name}, ${workers} workers:\n${lines.join('\n')}`);
      }
    }
  });
}
