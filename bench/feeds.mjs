// Made-up feeds. Each says how Millrace and plain Node read the same columns from it, and has one
// question, `sum(value)` and `count()` by `key`, with which their answers are compared.

import { BatchEncoder } from '../dist/index.js';
import { Random } from '../tests/support/random.mjs';

const START = 1_790_000_000_000;
const REGIONS = ['AMER', 'APAC', 'EMEA', 'LATAM', 'EU'];
const SYMBOLS = Array.from({ length: 200 }, (_, i) => `${(i * 7919 + 1000).toString(36).toUpperCase()}USDT`);
const ROUTES = Array.from(
  { length: 60 },
  (_, i) => `/api/v${1 + (i % 2)}/${['users', 'orders', 'café', 'search'][i % 4]}/${i}`,
);
const AGENTS = ['Mozilla/5.0 (X11; Linux) "beta"', 'curl/8.5.0', 'Bot™ C:\\crawl'];

const BROWSERS = [
  'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36',
  'Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148',
  'Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0',
  'curl/8.5.0',
];
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const ACCESS_LINE =
  /^\S+ \S+ \S+ \[(\d\d)\/(\w{3})\/(\d{4}):(\d\d):(\d\d):(\d\d) ([+-]\d\d)(\d\d)\] "\S+ ([^ ?]+)[^"]*" (\d{3}) (\d+)/;

const order = (random, i) => ({
  ts: START + i,
  cust: random.below(50_000),
  price: (1 + random.below(50_000)) / 100,
  region: random.pick(REGIONS),
});

const ORDERS = {
  format: 'ndjson',
  columns: { ts: 'date', cust: 'number', price: 'number', region: 'category' },
  key: 'region',
  value: 'price',
  rows: 3_000_000,
  fill(line, row, to, code) {
    const record = JSON.parse(line);
    to.ts[row] = record.ts;
    to.cust[row] = record.cust;
    to.price[row] = record.price;
    to.region[row] = code(record.region);
  },
};

export const FEEDS = {
  'orders, JSON lines': { ...ORDERS, line: (random, i) => JSON.stringify(order(random, i)) },
  'orders, CSV': {
    ...ORDERS,
    format: 'csv',
    line: (random, i) => Object.values(order(random, i)).join(','),
    fill(line, row, to, code) {
      const fields = line.split(',');
      to.ts[row] = Number(fields[0]);
      to.cust[row] = Number(fields[1]);
      to.price[row] = Number(fields[2]);
      to.region[row] = code(fields[3]);
    },
  },
  trades: {
    format: 'ndjson',
    columns: {
      ts: { type: 'date', path: 'data.T' },
      symbol: { type: 'category', path: 'data.s' },
      price: { type: 'number', path: 'data.p' },
      size: { type: 'number', path: 'data.q' },
    },
    key: 'symbol',
    value: 'price',
    rows: 1_000_000,
    line(random, i) {
      const s = random.pick(SYMBOLS);
      const [p, q] = [random.next() * 70_000, random.next() * 10].map((number) => number.toFixed(8));
      return JSON.stringify({
        stream: `${s.toLowerCase()}@trade`,
        data: {
          e: 'trade',
          E: START + i + 3,
          s,
          t: 4_000_000_000 + i,
          p,
          q,
          T: START + i,
          m: random.chance(0.5),
        },
      });
    },
    fill(line, row, to, code) {
      const { data } = JSON.parse(line);
      to.ts[row] = data.T;
      to.symbol[row] = code(data.s);
      to.price[row] = Number(data.p);
      to.size[row] = Number(data.q);
    },
  },
  logs: {
    format: 'ndjson',
    columns: {
      time: 'date',
      route: { type: 'category', path: 'request.path' },
      status: 'number',
      ms: 'number',
    },
    key: 'route',
    value: 'ms',
    rows: 800_000,
    line(random, i) {
      const time = new Date(START + 3 * i).toISOString();
      const request = {
        method: random.pick(['GET', 'GET', 'POST']),
        path: random.pick(ROUTES),
        agent: random.pick(AGENTS),
      };
      const client = {
        ip: `10.0.${random.below(256)}.${random.below(256)}`,
        city: random.pick(['Zürich', 'Oslo', '東京']),
      };
      const tags = ['edge', 'cache', 'eu'].slice(random.below(3));
      const [status, ms] = [random.pick([200, 200, 200, 404, 503]), random.below(90_000) / 100];
      return JSON.stringify(
        random.chance(0.7)
          ? { time, level: 'info', request, status, ms, client, tags }
          : { level: 'warn', time, client, request, tags, ms, status },
      );
    },
    fill(line, row, to, code) {
      const record = JSON.parse(line);
      to.time[row] = Date.parse(record.time);
      to.route[row] = code(record.request.path);
      to.status[row] = record.status;
      to.ms[row] = record.ms;
    },
  },
  'access log': {
    format: 'access',
    columns: { time: 'date', path: 'category', status: 'number', bytes: 'number' },
    key: 'path',
    value: 'bytes',
    rows: 1_000_000,
    line(random, i) {
      const [, day, month, year, clock] = new Date(START + 20 * i).toUTCString().split(' ');
      const client = random.chance(0.9)
        ? `10.${random.below(256)}.${random.below(256)}.${random.below(256)}`
        : `2001:db8::${random.below(65_536).toString(16)}`;
      const target = encodeURI(random.pick(ROUTES)) + (random.chance(0.3) ? `?page=${random.below(99)}` : '');
      const request = `${random.pick(['GET', 'GET', 'POST'])} ${target} HTTP/1.1`;
      const referrer = random.chance(0.5) ? '-' : `https://shop.example/items/${random.below(9000)}`;
      const [status, bytes] = [random.pick([200, 200, 200, 304, 404, 503]), random.below(90_000)];
      return `${client} - - [${day}/${month}/${year}:${clock} +0000] "${request}" ${status} ${bytes} "${referrer}" "${random.pick(BROWSERS)}"`;
    },
    fill(line, row, to, code) {
      const [, day, month, year, hour, minute, second, zoneHours, zoneMinutes, path, status, bytes] =
        ACCESS_LINE.exec(line);
      to.time[row] = Date.UTC(
        year,
        MONTHS.indexOf(month) / 3,
        day,
        hour - zoneHours,
        minute - (zoneHours[0] + zoneMinutes),
        second,
      );
      to.path[row] = code(path);
      to.status[row] = Number(status);
      to.bytes[row] = Number(bytes);
    },
  },
  shuffled: {
    ...ORDERS,
    rows: 1_500_000,
    line(random, i) {
      const gap = () => ' '.repeat(random.below(3));
      const members = random
        .shuffled(Object.entries(order(random, i)))
        .map(([key, value]) => `${gap()}"${key}"${gap()}:${gap()}${JSON.stringify(value)}${gap()}`);
      return `{${members}}`;
    },
  },
};

/** Readings of `names` weather stations, as `name;temperature`. */
export function stations(names) {
  const random = new Random(names);
  const letters = () =>
    Array.from({ length: 2 + random.below(random.chance(0.8) ? 8 : 22) }, () =>
      random.pick([...'aabcdeeéfghiiklmnoöoprstuvz']),
    );
  const all = Array.from(
    { length: names },
    (_, i) => `${(10 + i).toString(36).toUpperCase()}${letters().join('')}`,
  );
  return {
    key: 'name',
    value: 'temperature',
    rows: 6_000_000,
    line(random) {
      const station = random.below(names);
      return `${all[station]};${((station % 35) - 5 + 20 * (random.next() - random.next())).toFixed(1)}`;
    },
  };
}

export function generate(feed, rows = feed.rows) {
  const random = new Random(1);
  const parts = [];
  for (let first = 0; first < rows; first += 10_000) {
    parts.push(
      Buffer.from(
        Array.from(
          { length: Math.min(10_000, rows - first) },
          (_, i) => `${feed.line(random, first + i)}\n`,
        ).join(''),
      ),
    );
  }
  return Buffer.concat(parts);
}

/** The same orders as `generate` gives, as columns. */
export function* generateBatches(batchRows) {
  const random = new Random(1);
  for (let first = 0; first < ORDERS.rows; first += batchRows) {
    const rows = Array.from({ length: Math.min(batchRows, ORDERS.rows - first) }, (_, i) =>
      order(random, first + i),
    );
    const [ts, cust, price] = ['ts', 'cust', 'price'].map((name) =>
      Float64Array.from(rows, (row) => row[name]),
    );
    yield {
      ts,
      cust,
      price,
      region: { codes: Uint32Array.from(rows, (row) => REGIONS.indexOf(row.region)), labels: REGIONS },
    };
  }
}

export async function generateFrames(format, frameRows) {
  const encoder = await BatchEncoder.create({ columns: ORDERS.columns, format });
  return Buffer.concat([
    encoder.schema(),
    ...Array.from(generateBatches(frameRows), (batch) => encoder.encode(batch)),
    encoder.end(),
  ]);
}

export function* chunksOf(bytes, size) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
