// Access logs and Parquet, as files on the command line.

import { execFileSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';

import { join } from 'node:path';
import { goAccessPath } from '../tools/debian.mjs';
import { program } from '../tools/paths.mjs';
import { duckdbPath, lnavPath } from '../tools/toolchain.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { mebibytes, milliseconds, peakBytes, race, runJsonLines, share, timed, times } from './measure.mjs';

const ours = (sql) => () => runJsonLines(program, ['sql', sql]);
const duckdb = (sql) => () => runJsonLines(duckdbPath(), ['-jsonlines', '-c', sql]);
const totalOf = (key, value, from) =>
  `SELECT ${key} AS key, count(*) AS n, sum(${value})::DOUBLE AS sum FROM ${from} GROUP BY 1`;

/** Between spaces the time is two fields, and the request one. */
const AS_DELIMITED = `auto_detect = false, header = false, delim = ' ', quote = '"', escape = '\\', columns = {
  client: 'VARCHAR', identity: 'VARCHAR', name: 'VARCHAR', time: 'VARCHAR', zone: 'VARCHAR', request: 'VARCHAR',
  status: 'INTEGER', bytes: 'BIGINT', referrer: 'VARCHAR', agent: 'VARCHAR'}`;

/** Our key, DuckDB's, lnav's, and GoAccess's panel. */
const ACCESS_KEYS = {
  status: ['status', 'status', 'sc_status', 'STATUS_CODES'],
  path: ['path', "split_part(split_part(request, ' ', 2), '?', 1)", 'cs_uri_stem', 'REQUESTS'],
};

/** Its report has no rows to compare. */
const goAccess = (path, panel) => async () => {
  const others =
    'VISITORS REQUESTS REQUESTS_STATIC NOT_FOUND HOSTS OS BROWSERS VISIT_TIMES REFERRING_SITES STATUS_CODES'
      .split(' ')
      .filter((each) => each !== panel)
      .map((each) => `--ignore-panel=${each}`);
  const args = [path, '--log-format=COMBINED', '--no-query-string', '--no-progress', '-o', 'json', ...others];
  const { ms } = await timed(() => execFileSync(goAccessPath(), args, { stdio: 'ignore' }));
  return { ms, answer: null };
};

const lnav = (path, key, home) => async () => {
  const sql = `;SELECT ${key} AS key, count(*) AS n, sum(sc_bytes) AS sum FROM access_log GROUP BY 1`;
  const args = ['-n', '-c', sql, '-c', ':write-json-to -', path];
  const { ms, result } = await timed(() => execFileSync(lnavPath(), args, { env: { HOME: home } }));
  return { ms, answer: JSON.parse(result) };
};

export async function* accessLog(folder) {
  yield ['By', 'File', 'DuckDB', 'GoAccess', 'lnav', 'millrace sql', 'Against DuckDB'];
  const path = join(folder, 'access.log');
  writeFileSync(path, generate(FEEDS['access log']), { flush: true });
  for (const [name, [key, duckdbKey, lnavKey, panel]] of Object.entries(ACCESS_KEYS)) {
    const all = await race(
      duckdb(totalOf(duckdbKey, 'bytes', `read_csv('${path}', ${AS_DELIMITED})`)),
      goAccess(path, panel),
      lnav(path, lnavKey, folder),
      ours(totalOf(key, 'bytes', `'${path}'`)),
    );
    yield [name, mebibytes(statSync(path).size), ...all.map(milliseconds), times(all[0] / all.at(-1))];
  }
}

function writeOrders(path, rows, options, more = '') {
  const orders = `SELECT make_timestamp(1790000000000000 + 1000 * i) AS ts, (hash(i) % 50000)::BIGINT AS cust,
    (hash(i, 1) % 50000) / 100 AS price, ['AMER', 'APAC', 'EMEA', 'LATAM', 'EU'][1 + (hash(i, 2) % 5)::INT] AS region ${more}
    FROM range(${rows}) AS numbers(i)`;
  execFileSync(duckdbPath(), ['-c', `COPY (${orders}) TO '${path}' (${options})`]);
}

export async function* parquet(folder) {
  yield ['Over 30M orders', 'Codec', 'DuckDB', 'millrace sql', 'Ratio'];
  const path = join(folder, 'orders.parquet');
  for (const codec of ['snappy', 'zstd']) {
    writeOrders(path, 30_000_000, `COMPRESSION ${codec}`);
    for (const [name, sql] of Object.entries({
      'Five groups': totalOf('region', 'price', `'${path}'`),
      'The top 10 of 50,000 groups': `${totalOf('cust', 'price', `'${path}'`)} ORDER BY sum DESC LIMIT 10`,
      'Five groups, in a fifth of the time': totalOf(
        'region',
        'price',
        `'${path}' WHERE ts < TIMESTAMP '2026-09-21 15:53:20'`,
      ),
    })) {
      const [theirs, mine] = await race(duckdb(sql), ours(sql));
      yield [name, codec, milliseconds(theirs), milliseconds(mine), share(theirs / mine)];
    }
  }
}

export async function* parquetMemory(folder) {
  yield ['Rows a row group', 'File', 'Peak memory'];
  const path = join(folder, 'orders.parquet');
  const sql = `SELECT region, count(*), sum(price), max(ts), max(cust), max(note) FROM '${path}' GROUP BY 1`;
  for (const rows of [122_880, 4_000_000]) {
    writeOrders(path, 26_000_000, `ROW_GROUP_SIZE ${rows}`, ', sha256(i::VARCHAR) AS note');
    const peak = peakBytes(program, ['sql', sql]);
    yield [rows.toLocaleString('en'), mebibytes(statSync(path).size), mebibytes(peak)];
  }
}
