// The native core against native peers, which are given the schema.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program, root } from '../tools/paths.mjs';
import { duckdbPath, pythonPath } from '../tools/toolchain.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { mebibytes, milliseconds, race, rate, runJsonLines, times } from './measure.mjs';
import { ORDER_COLUMNS } from './peers/duckdb.mjs';

const LINES = "format = 'newline_delimited'";

const WORK = [
  {
    name: 'orders, JSON lines',
    key: 'region',
    read: (path) => `read_json('${path}', ${LINES}, ${ORDER_COLUMNS})`,
  },
  {
    name: 'orders, CSV',
    key: 'region',
    head: 'ts,cust,price,region\n',
    read: (path) => `read_csv('${path}', auto_detect = false, header = true, ${ORDER_COLUMNS})`,
  },
  {
    name: 'logs',
    key: 'request.path',
    read: (path) =>
      `read_json('${path}', ${LINES}, columns = {request: 'STRUCT(path VARCHAR)', ms: 'DOUBLE'})`,
  },
];

/** For a program that times itself. */
const selfTimed = (command, args) => () => JSON.parse(execFileSync(command, args));

function scratchFile(bytes) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  writeFileSync(join(folder, 'feed'), bytes, { flush: true });
  return { path: join(folder, 'feed'), remove: () => rmSync(folder, { recursive: true }) };
}

export async function* native() {
  yield ['Feed', 'File', 'DuckDB', 'Polars', 'millrace query', 'Against DuckDB', 'Against Polars'];
  for (const { name, key, head = '', read } of WORK) {
    const feed = FEEDS[name];
    const bytes = Buffer.concat([Buffer.from(head), generate(feed, 2 * feed.rows)]);
    const { path, remove } = scratchFile(bytes);
    const sql = `SELECT ${key} AS key, count(*) AS n, sum(${feed.value}) AS sum FROM ${read(path)} GROUP BY 1`;
    const question = ['--by', `key=${key}`, '--agg', 'n=count()', '--agg', `sum=sum(${feed.value})`];
    const [duckdb, polars, ours] = await race(
      () => runJsonLines(duckdbPath(), ['-jsonlines', '-c', sql]),
      selfTimed(pythonPath(), [join(root, 'bench', 'peers', 'polars_query.py'), name, path]),
      () => runJsonLines(program, ['query', path, ...question]),
    ).finally(remove);
    yield [
      name,
      mebibytes(bytes.length),
      ...[duckdb, polars, ours].map(milliseconds),
      times(duckdb / ours),
      times(polars / ours),
    ];
  }
}

export async function* simdjson() {
  yield ['Feed', 'simdjson On-Demand', 'Millrace', 'Ratio'];
  const decoder = (name) => join(root, 'build', 'native', 'bench', name);
  for (const [name, shape] of [
    ['orders, JSON lines', 'orders'],
    ['trades', 'trades'],
    ['logs', 'logs'],
    ['shuffled', 'orders'],
  ]) {
    const { format, columns, key, value, rows } = FEEDS[name];
    const { path, remove } = scratchFile(generate(FEEDS[name]));
    const [theirs, ours] = await race(
      selfTimed(decoder('simdjson_decode'), [path, shape]),
      selfTimed(decoder('millrace_decode'), [path, JSON.stringify({ format, columns }), key, value]),
    ).finally(remove);
    yield [name, rate(rows, theirs), rate(rows, ours), times(theirs / ours)];
  }
}
