// The native core against native peers, which are given the schema.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { program, root } from '../tools/paths.mjs';
import { duckdbPath, pythonPath } from '../tools/toolchain.mjs';
import { FEEDS, generate, stations } from './feeds.mjs';
import {
  mebibytes,
  milliseconds,
  peakBytes,
  race,
  raceFor,
  rate,
  runJsonLines,
  share,
  times,
} from './measure.mjs';
import { ORDER_COLUMNS } from './peers/duckdb.mjs';

const LINES = "format = 'newline_delimited'";

const ORDER_TYPES = 'ts Int64, cust Int64, price Float64, region String';

const readings = (names) => ({
  name: `stations, ${names.toLocaleString('en')} names`,
  feed: stations(names),
  head: 'name;temperature\n',
  duckdb: (path) =>
    `read_csv('${path}', auto_detect = false, header = true, delim = ';', columns = {name: 'VARCHAR', temperature: 'DOUBLE'})`,
  clickhouse: "CSVWithNames, 'name String, temperature Float64'",
  settings: ", format_csv_delimiter = ';'",
});

const WORK = [
  {
    name: 'orders, JSON lines',
    duckdb: (path) => `read_json('${path}', ${LINES}, ${ORDER_COLUMNS})`,
    clickhouse: `JSONEachRow, '${ORDER_TYPES}'`,
  },
  {
    name: 'logs',
    key: 'request.path',
    duckdb: (path) =>
      `read_json('${path}', ${LINES}, columns = {request: 'STRUCT(path VARCHAR)', ms: 'DOUBLE'})`,
    clickhouse: "JSONEachRow, 'request Tuple(path String), ms Float64'",
  },
  {
    name: 'orders, CSV',
    head: 'ts,cust,price,region\n',
    duckdb: (path) => `read_csv('${path}', auto_detect = false, header = true, ${ORDER_COLUMNS})`,
    clickhouse: `CSVWithNames, '${ORDER_TYPES}'`,
  },
  readings(400),
  readings(10_000),
];

/** For a program that times itself. */
const selfTimed = (command, args) => () => JSON.parse(execFileSync(command, args, { maxBuffer: 2 ** 28 }));

function writeFeed(folder, bytes) {
  writeFileSync(join(folder, 'feed'), bytes, { flush: true });
  return join(folder, 'feed');
}

export async function* native(folder) {
  yield [
    'Feed',
    'File',
    'DuckDB',
    'ClickHouse',
    'Polars',
    'millrace query',
    'Against DuckDB',
    'ClickHouse',
    'Polars',
  ];
  const peer = (name) => join(root, 'bench', 'peers', name);
  for (const {
    name,
    feed = FEEDS[name],
    key = feed.key,
    head = '',
    duckdb,
    clickhouse,
    settings = '',
  } of WORK) {
    const bytes = Buffer.concat([Buffer.from(head), generate(feed, 2 * feed.rows)]);
    const path = writeFeed(folder, bytes);
    const totals = (from) =>
      `SELECT ${key} AS key, count(*) AS n, sum(${feed.value}) AS sum FROM ${from} GROUP BY 1`;
    const question = ['--by', `key=${key}`, '--agg', 'n=count()', '--agg', `sum=sum(${feed.value})`];
    const [ours, ...theirs] = await race(
      () => runJsonLines(program, ['query', path, ...question]),
      () => runJsonLines(duckdbPath(), ['-jsonlines', '-c', totals(duckdb(path))]),
      selfTimed(process.execPath, [
        peer('clickhouse.mjs'),
        totals(`file('${path}', ${clickhouse})`),
        settings,
      ]),
      selfTimed(pythonPath(), [peer('polars_query.py'), name, path]),
    );
    yield [
      name,
      mebibytes(bytes.length),
      ...[...theirs, ours].map(milliseconds),
      ...theirs.map((ms) => times(ms / ours)),
    ];
  }
}

const KEYS = 10_000_000;

/** Each key comes twice, in no order. */
const MANY_KEYS = {
  'Whole numbers': ['BIGINT', (key) => key],
  Text: ['VARCHAR', (key) => `user-${key.toString(36)}`],
};

export async function* manyKeys(folder) {
  yield ['10M distinct keys', 'Query', 'DuckDB', 'millrace sql', 'Ratio', "DuckDB's memory", 'Ours', 'Ratio'];
  for (const [name, [type, spell]] of Object.entries(MANY_KEYS)) {
    const line = (_, i) => `${spell((((i * 7_368_787) % KEYS) * 48_271) % 2_147_483_647)},${i % 100}`;
    const path = writeFeed(folder, Buffer.concat([Buffer.from('id,v\n'), generate({ line }, 2 * KEYS)]));
    const typed = `read_csv('${path}', auto_detect = false, header = true, columns = {id: '${type}', v: 'BIGINT'})`;
    for (const [question, sql] of Object.entries({
      'GROUP BY': (from) =>
        `SELECT n AS key, count(*) AS n, sum(n)::DOUBLE AS sum FROM (SELECT count(*) AS n FROM ${from} GROUP BY id) GROUP BY 1`,
      'count(DISTINCT)': (from) => `SELECT 0 AS key, count(DISTINCT id) AS n, count(*) AS sum FROM ${from}`,
    })) {
      const commands = [
        [duckdbPath(), ['-jsonlines', '-c', sql(typed)]],
        [program, ['sql', sql(`'${path}'`)]],
      ];
      const [theirs, ours] = await raceFor(
        3,
        commands.map((command) => () => runJsonLines(...command)),
      );
      const [theirBytes, ourBytes] = commands.map((command) => peakBytes(...command));
      yield [
        name,
        question,
        milliseconds(theirs),
        milliseconds(ours),
        share(theirs / ours),
        mebibytes(theirBytes),
        mebibytes(ourBytes),
        share(theirBytes / ourBytes),
      ];
    }
  }
}

export async function* simdjson(folder) {
  yield ['Feed', 'simdjson On-Demand', 'Millrace', 'Ratio'];
  const decoder = (name) => join(root, 'build', 'native', 'bench', name);
  for (const [name, shape] of [
    ['orders, JSON lines', 'orders'],
    ['trades', 'trades'],
    ['logs', 'logs'],
    ['shuffled', 'orders'],
  ]) {
    const { format, columns, key, value, rows } = FEEDS[name];
    const path = writeFeed(folder, generate(FEEDS[name]));
    const [theirs, ours] = await race(
      selfTimed(decoder('simdjson_decode'), [path, shape]),
      selfTimed(decoder('millrace_decode'), [path, JSON.stringify({ format, columns }), key, value]),
    );
    yield [name, rate(rows, theirs), rate(rows, ours), times(theirs / ours)];
  }
}
