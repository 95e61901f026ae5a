// `millrace query` with nothing declared, against DuckDB given the schema. Both use all cores, and
// are timed from the start of their process to its end.

import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { program } from '../tools/paths.mjs';
import { duckdbPath } from '../tools/toolchain.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { mebibytes, race, timed, times } from './measure.mjs';

const ORDER_COLUMNS = "columns = {ts: 'BIGINT', cust: 'INTEGER', price: 'DOUBLE', region: 'VARCHAR'}";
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

async function runJsonLines(command, args) {
  const { ms, result } = await timed(() => execFileSync(command, args, { encoding: 'utf8' }));
  return {
    ms,
    answer: result
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  };
}

export async function* native() {
  yield ['Feed', 'File', 'DuckDB', 'millrace query', 'Ratio'];
  const duckdb = duckdbPath();
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  try {
    for (const { name, key, head = '', read } of WORK) {
      const feed = FEEDS[name];
      const path = join(folder, 'feed');
      const bytes = Buffer.concat([Buffer.from(head), generate(feed, 2 * feed.rows)]);
      writeFileSync(path, bytes, { flush: true });
      const sql = `SELECT ${key} AS key, count(*) AS n, sum(${feed.value}) AS sum FROM ${read(path)} GROUP BY 1`;
      const [theirs, ours] = await race(
        () => runJsonLines(duckdb, ['-jsonlines', '-c', sql]),
        () =>
          runJsonLines(program, [
            'query',
            path,
            '--by',
            `key=${key}`,
            '--agg',
            'n=count()',
            '--agg',
            `sum=sum(${feed.value})`,
          ]),
      );
      yield [
        name,
        mebibytes(bytes.length),
        `${Math.round(theirs)} ms`,
        `${Math.round(ours)} ms`,
        times(theirs / ours),
      ];
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
