// Nexmark's queries over JSON lines: `millrace sql` on files, and views on one WebAssembly worker, against Flink and DuckDB.

import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { SplitEngine } from '../dist/index.js';
import { AUCTION_COLUMNS, AUCTION_QUERIES, auctionEvents } from '../tests/live/auctions.mjs';
import { Random } from '../tests/support/random.mjs';
import { program } from '../tools/paths.mjs';
import { duckdbPath } from '../tools/toolchain.mjs';
import { pushAll } from './decode.mjs';
import { milliseconds, raceFor, runJsonLines, timed, times } from './measure.mjs';
import { inFlink, openFlink } from './peers/flink.mjs';

const EVENTS = 2_000_000;
const EVENTS_PER_BLOCK = 10_000;
const ROUNDS = 3;
const TABLES = Object.keys(AUCTION_COLUMNS);

/** For each stretch of the feed, the bytes of each table. Times are written as Flink reads them most quickly. */
export function auctionBlocks() {
  const blocks = [];
  let count = 0;
  const spell = (ms) => new Date(ms).toISOString().replace('T', ' ').slice(0, -1);
  for (const [table, row] of auctionEvents(new Random(1), EVENTS, 1)) {
    if (count++ % EVENTS_PER_BLOCK === 0) blocks.push(Object.fromEntries(TABLES.map((name) => [name, []])));
    for (const time of ['t', 'expires']) if (time in row) row[time] = spell(row[time]);
    blocks.at(-1)[table].push(`${JSON.stringify(row)}\n`);
  }
  return blocks.map((block) =>
    Object.fromEntries(TABLES.map((name) => [name, Buffer.from(block[name].join(''))])),
  );
}

/** Flink gives a file to one thread. So each table has a file for each core, which take stretches in turn. */
export function writeTables(folder, blocks) {
  for (const table of TABLES) {
    mkdirSync(join(folder, table), { recursive: true });
    const parts = table === 'side' ? 1 : availableParallelism();
    for (let part = 0; part < parts; part++) {
      const own = blocks.filter((_, index) => index % parts === part).map((block) => block[table]);
      writeFileSync(join(folder, table, `${part}.json`), Buffer.concat(own), { flush: true });
    }
  }
}

const TYPES = { integer: 'BIGINT', text: 'VARCHAR', category: 'VARCHAR', date: 'TIMESTAMP' };

/** What stands in for `tumble`, `hop` and `session` there. */
const DUCKDB_MACROS = `
CREATE MACRO slice_start(t, size) AS time_bucket(size, t, TIMESTAMP '1970-01-01');
CREATE MACRO tumble(s, t, size) AS TABLE SELECT *, slice_start(t, size) AS window_start FROM query_table(s);
CREATE MACRO hop(s, t, slide, size) AS TABLE SELECT *, start - slide * back::INTEGER AS window_start
  FROM (SELECT *, slice_start(t, slide) AS start FROM query_table(s)), range((epoch(size) / epoch(slide))::BIGINT) steps(back);
CREATE MACRO session(s, t, gap, key) AS TABLE
  SELECT *, min(t) OVER (PARTITION BY key, visit) AS window_start, max(t) OVER (PARTITION BY key, visit) + gap AS window_end
  FROM (SELECT *, count_if(opens) OVER (PARTITION BY key ORDER BY t) AS visit
    FROM (SELECT *, coalesce(t >= gap + lag(t) OVER (PARTITION BY key ORDER BY t), true) AS opens FROM query_table(s)));`;

const tablesIn = (sql) =>
  TABLES.filter((table) => new RegExp(`(FROM |JOIN |(tumble|hop|session)\\()${table}\\b`).test(sql));

export function duckdbArguments(folder, sql) {
  const views = tablesIn(sql).map((table) => {
    const columns = Object.entries(AUCTION_COLUMNS[table]).map(([name, type]) => `${name}: '${TYPES[type]}'`);
    return `CREATE VIEW ${table} AS FROM read_json('${join(folder, table, '*')}', format = 'newline_delimited', columns = {${columns}});`;
  });
  // With that rewrite, 1.5.1 exchanges the two columns by which q18 is partitioned. It is no slower without.
  const setting = sql.includes('BY bidder, auction')
    ? "SET disabled_optimizers = 'top_n_window_elimination';"
    : '';
  return ['-jsonlines', '-c', setting + DUCKDB_MACROS + views.join('') + sql];
}

export const ourArguments = (folder, sql) => [
  'sql',
  sql,
  '--quiet',
  ...tablesIn(sql).map((table) => `${table}=${join(folder, table, '*')}`),
];

async function defineTables(flink, database, folder) {
  await flink.run(`CREATE DATABASE ${database}`);
  for (const [table, types] of Object.entries(AUCTION_COLUMNS)) {
    const columns = Object.entries(types).map(
      ([name, type]) => `\`${name}\` ${TYPES[type]}${type === 'date' ? '(3)' : ''}`,
    );
    if ('t' in types) columns.push("WATERMARK FOR t AS t - INTERVAL '4' SECOND");
    await flink.run(
      `CREATE TABLE ${database}.${table} (${columns}) WITH ('connector' = 'filesystem', 'path' = '${join(folder, table)}', 'format' = 'json')`,
    );
  }
}

/** One row, in which every value of the result has a part. So printing does not count, and no work can be left out. */
export async function digestOf(folder, sql) {
  const { answer: columns } = await runJsonLines(
    duckdbPath(),
    duckdbArguments(folder, `FROM (DESCRIBE ${sql})`),
  );
  return (query, quote = '"', length = 'length') => {
    const sums = columns.map(({ column_name: name, column_type: type }, index) => {
      const measure = { VARCHAR: length, TIMESTAMP: 'second' }[type] ?? '';
      return `sum(CAST(${measure}(${quote}${name}${quote}) AS DOUBLE)) AS c${index}`;
    });
    return `SELECT count(*) AS n, ${sums.join(', ')} FROM (${query})`;
  };
}

const answerOfDigest = ([n, ...sums]) => sums.map((sum, key) => ({ key, n: Number(n), sum }));

const onFiles = (command, args) => async () => {
  const { ms, answer } = await runJsonLines(command, args);
  return { ms, answer: answerOfDigest(Object.values(answer[0])) };
};

/** Bids are not kept. People and auctions are, by their ids. */
export const asView = (engine, blocks, sql) => async () => {
  const streams = {};
  for (const name of tablesIn(sql)) {
    const keeping = name === 'bid' ? { keepRows: 0 } : { key: 'id' };
    streams[name] = await engine.streamAsync({
      name,
      format: 'ndjson',
      columns: AUCTION_COLUMNS[name],
      ...keeping,
    });
  }
  const view = await engine.liveAsync(sql);
  const { ms, result } = await timed(async () => {
    for (const block of blocks) for (const name in streams) await pushAll(streams[name], block[name]);
    for (const stream of Object.values(streams)) await stream.endAsync();
    return view.readAsync();
  });
  for (const each of [view, ...Object.values(streams)]) await each.close();
  return { ms, answer: answerOfDigest(Object.values(result[0])) };
};

/** Its first run gives the digest, and warms it up. The timed ones discard their rows, and lose their time on empty files. */
function onFlink(flink, sql, digest, number) {
  const runOn = (database, statement) => flink.run(`USE ${database}`).then(() => flink.run(statement));
  const sink = `default_database.nowhere${number}`;
  let answer;
  return async () => {
    if (answer === undefined) {
      answer = answerOfDigest((await runOn('feed', digest(sql, '`', 'char_length'))).slice(1));
      await runOn('nothing', `CREATE TABLE ${sink} WITH ('connector' = 'blackhole') AS ${sql}`);
      return { ms: 0, answer };
    }
    const [empty] = await runOn('nothing', `INSERT INTO ${sink} ${sql}`);
    const [full] = await runOn('feed', `INSERT INTO ${sink} ${sql}`);
    return { ms: full - empty, answer };
  };
}

export async function* auctions(folder) {
  yield [
    'Query',
    'Flink',
    'DuckDB',
    'millrace sql',
    'One worker, live',
    'Against Flink',
    'Against DuckDB',
    'Live against Flink',
  ];
  const blocks = auctionBlocks();
  const flink = openFlink();
  for (const [database, some] of Object.entries({ feed: blocks, nothing: [] })) {
    writeTables(join(folder, database), some);
    await defineTables(flink, database, join(folder, database));
  }
  const files = join(folder, 'feed');
  for (const [number, sql] of AUCTION_QUERIES.entries()) {
    const digest = await digestOf(files, sql);
    const theirs = inFlink(sql, number);
    const engine = new SplitEngine({ workers: 1 });
    const [duckdb, ours, live, streaming] = await raceFor(ROUNDS, [
      onFiles(duckdbPath(), duckdbArguments(files, digest(sql))),
      onFiles(program, ourArguments(files, digest(sql))),
      asView(engine, blocks, digest(sql)),
      ...(theirs === null ? [] : [onFlink(flink, theirs, digest, number)]),
    ]);
    await engine.close();
    const orDash = (cell) => (theirs === null ? '–' : cell());
    yield [
      `q${number}`,
      orDash(() => milliseconds(streaming)),
      ...[duckdb, ours, live].map(milliseconds),
      orDash(() => times(streaming / ours)),
      times(duckdb / ours),
      orDash(() => times(streaming / live)),
    ];
  }
  flink.close();
}
