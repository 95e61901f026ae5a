// Flink, and the auction queries in its dialect.

import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { flinkLibraries } from '../../tools/toolchain.mjs';

/** State is on the heap, with no checkpoints. Mini-batches and reused objects are how Flink's own Nexmark runs it. */
const SETTINGS = {
  'parallelism.default': availableParallelism(),
  'pipeline.object-reuse': true,
  'table.exec.mini-batch.enabled': true,
  'table.exec.mini-batch.allow-latency': '2s',
  'table.exec.mini-batch.size': 50_000,
  'table.local-time-zone': 'UTC',
  'taskmanager.memory.managed.size': '1g',
  'jobmanager.bind-host': '127.0.0.1',
  'taskmanager.bind-host': '127.0.0.1',
  'rest.bind-address': '127.0.0.1',
  'rest.address': '127.0.0.1',
};

/** `run(sql)` gives [ms, ...the last row]. */
export function openFlink() {
  const { java, jars } = flinkLibraries();
  const settings = Object.entries(SETTINGS).map((setting) => setting.join('='));
  const args = [
    '-Xmx8g',
    '-XX:+UseParallelGC',
    '-cp',
    join(jars, '*'),
    join(import.meta.dirname, 'Flink.java'),
  ];
  const child = spawn(java, [...args, ...settings], { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async run(sql) {
      child.stdin.write(`${sql.replaceAll('\n', ' ')}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`Flink could not run: ${sql}`);
      return JSON.parse(value);
    },
    close: () => child.stdin.end(),
  };
}

const TEN_SECONDS = "INTERVAL '10' SECOND";
const tumble = (table) => `TUMBLE(TABLE ${table}, DESCRIPTOR(t), ${TEN_SECONDS})`;
const IN_TIME = 'bid b JOIN auction a ON b.auction = a.id AND b.t BETWEEN a.t AND a.expires';

const ranked = (columns, from, over, test = '= 1') =>
  `SELECT * FROM (SELECT ${columns}, row_number() OVER (PARTITION BY ${over}) AS place FROM ${from}) WHERE place ${test}`;

/** Those that need more than a change of names. Flink has no window function over rows that change, which q6 needs. */
const REWRITTEN = {
  4: `SELECT category, avg(CAST(best AS DOUBLE)) AS usual
      FROM (SELECT a.id, a.category, max(b.price) AS best FROM ${IN_TIME} GROUP BY a.id, a.category) GROUP BY category`,
  5: `WITH counts AS (SELECT window_start, window_end, auction, count(*) AS bids
        FROM HOP(TABLE bid, DESCRIPTOR(t), INTERVAL '2' SECOND, ${TEN_SECONDS}) GROUP BY window_start, window_end, auction)
      SELECT c.window_start, auction, bids
      FROM counts c JOIN (SELECT window_start, window_end, max(bids) AS most FROM counts GROUP BY window_start, window_end) m
      ON c.window_start = m.window_start AND c.window_end = m.window_end AND bids >= most`,
  6: null,
  7: ranked(
    'window_start, window_end, auction, bidder, price',
    tumble('bid'),
    'window_start, window_end ORDER BY price DESC, t',
  ),
  8: `SELECT p.id, p.name, p.window_start
      FROM (SELECT id, name, window_start, window_end FROM ${tumble('person')} GROUP BY id, name, window_start, window_end) p
      JOIN (SELECT seller, window_start, window_end FROM ${tumble('auction')} GROUP BY seller, window_start, window_end) a
      ON p.id = a.seller AND p.window_start = a.window_start AND p.window_end = a.window_end`,
  9: ranked('a.id, a.item, a.reserve, b.bidder, b.price, b.t', IN_TIME, 'a.id ORDER BY b.price DESC, b.t'),
  11: `SELECT bidder, count(*) AS bids, window_start, window_end
       FROM SESSION(TABLE bid PARTITION BY bidder, DESCRIPTOR(t), ${TEN_SECONDS}) GROUP BY bidder, window_start, window_end`,
  12: `SELECT bidder, count(*) AS bids, window_start FROM ${tumble('bid')} GROUP BY bidder, window_start, window_end`,
  18: ranked('*', 'bid', 'bidder, auction ORDER BY t DESC'),
  19: ranked('*', 'bid', 'auction ORDER BY price DESC, t', '<= 10'),
};

const DAY = "date_format(t, 'yyyy-MM-dd')";
const RENAMED = [
  ["strftime(t, '%Y-%m-%d')", DAY],
  ["strftime(t, '%H:%M')", "date_format(t, 'HH:mm')"],
  [/AS (day|minute|first|second)\b/g, 'AS `$1`'],
  [/FILTER \(/g, 'FILTER (WHERE '],
  [/\blength\(/g, 'char_length('],
  ['regexp_matches', 'regexp'],
  ['avg(price)', 'avg(CAST(price AS DOUBLE))'],
  [/split_part\(url, '\/', (\d)\)/g, (_, part) => `split_index(url, '/', ${part - 1})`],
  [/^SELECT (\w+, )?date_format(.*)GROUP BY 1(, 2)?$/gs, `SELECT $1date_format$2GROUP BY $1${DAY}`],
];

/** Null if it cannot run there. */
export function inFlink(sql, number) {
  if (number in REWRITTEN) return REWRITTEN[number];
  return RENAMED.reduce((text, [ours, theirs]) => text.replaceAll(ours, theirs), sql);
}
