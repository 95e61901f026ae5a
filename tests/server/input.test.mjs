// Untidy input gives the same answer on the command line, in the package and in the server.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { SplitEngine } from '../../dist/index.js';
import { fromJson } from '../../dist/internal.js';
import { lines } from '../support/engines.mjs';
import { query } from '../support/program.mjs';
import { serve, serverProgram } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';

const day = (text) => Date.parse(`${text}T00:00:00Z`);
const sum = (name) => ({ agg: { v: `sum(${name})` } });
const count = { agg: { v: 'count()' } };
const byDay = (name) => ({ by: { day: `bucket(${name}, 86400000)` }, agg: { n: 'count()' } });
const latin = (text) => Buffer.from(text, 'latin1');
const HELLO = '{"type":"hello"}\n';
const TWO_HOURS = '{"ts":1769853600,"n":1}\n{"ts":1769857200,"n":2}\n';
const BY_HOUR = { where: 'n > 0', by: { t: 'bucket(ts, 3600000)' }, agg: { n: 'sum(n)' } };
const HOURS = [
  { t: 1769853600000, n: 1 },
  { t: 1769857200000, n: 2 },
];
const timeIn = (text) => [`t\n"${text}"\n`, { agg: { v: 'max(t)' } }];
const DATE = { columns: { t: 'date' } };

/**
 * Each is [input, question, answer, stream options]. The parts of an array come with a pause between.
 * The answer is the rows, the one value `v`, or the words of a refusal.
 */
const CASES = {
  'seconds after a greeting': [[HELLO, TWO_HOURS], BY_HOUR, HOURS],
  'numbers after a greeting': [[HELLO, '{"bid":9,"ask":10}\n'], { agg: { v: 'count(bid > ask)' } }, 0],
  'seconds after 30,000 other lines': ['{"type":"book"}\n'.repeat(30_000) + TWO_HOURS, BY_HOUR, HOURS],
  'a field on the last line': [
    `${'{"n":1}\n'.repeat(40_000)}{"n":2,"err":"disk"}\n`,
    { sort: '-n', limit: 1 },
    [{ n: 2, err: 'disk' }],
  ],
  'a field that is null until late': [['{"a":null}\n', '{"a":7}\n'], sum('a'), 7],
  'a dotted key and a nested one': [
    ['{"log.level":"info"}\n', '{"log":{"level":"warn"}}\n'],
    { by: { level: 'log.level' }, agg: { n: 'count()' } },
    [
      { level: 'info', n: 1 },
      { level: 'warn', n: 1 },
    ],
  ],
  'separators of thousands': ['shop,amount\nA,95.50\nB,"1,200.00"\n', sum('amount'), 1295.5],
  dollars: [
    'amount\n$95.50\n$120.00\n-$20.00\n',
    { agg: { sum: 'sum(amount)', max: 'max(amount)' } },
    [{ sum: 195.5, max: 120 }],
  ],
  'full-width digits': ['v\n１２００．５\n－２\n＄５\n', sum('v'), 1203.5],
  'a decimal comma that shows late in JSON': ['{"p":"1.200"}\n{"p":"2,5"}\n', sum('p'), 1202.5],
  'a long id after small ones': [
    '{"id":5}\n{"id":9007199254740993}\n{"id":9007199254740992}\n',
    { where: 'id == 9007199254740993', ...count },
    1,
  ],
  'amounts beyond 64 bits': [
    '{"wei":900000000000000000}\n{"wei":12000000000000000001}\n',
    { sort: '-wei', limit: 1 },
    [{ wei: 12000000000000000001n }],
  ],
  'a field of two shapes': [
    '{"b":"1.5","k":"quote"}\n{"b":[1],"k":"depth"}\n',
    { where: "k == 'quote'", ...sum('b') },
    1.5,
  ],
  "Python's NaN and Infinity": ['{"n":1,"r":0.5}\n{"n":2,"r":NaN}\n{"n":4,"r":Infinity}\n', sum('n'), 7],
  'seconds in a declared date': ['{"t":1769853600}\n', { agg: { v: 'max(t)' } }, 1769853600000, DATE],
  'an uptime that grows to the size of a time': [
    ['{"t":5000}\n', '{"t":1769853600}\n'],
    { agg: { v: 'max(t)' } },
    1769853600,
    DATE,
  ],
  'two units in one column': [
    't\n1735689540000\n1735689600000000\n',
    byDay('t'),
    [
      { day: day('2024-12-31'), n: 1 },
      { day: day('2025-01-01'), n: 1 },
    ],
  ],
  'dates as eight digits': ['date\n20310304\n20310305\n', { where: "date >= '2031-03-05'", ...count }, 1],
  'eight digits in a date column': [...timeIn('20260131'), day('2026-01-31'), DATE],
  'fourteen digits': [...timeIn('20260131100000'), day('2026-01-31') + 36e6, DATE],
  "a file name's clock": [...timeIn('2026-01-31_10-15'), day('2026-01-31') + 369e5, DATE],
  'day and month in doubt': [
    'day\n01/02/2031\n12/01/2030\n',
    { where: "day >= '2031-01-01'", ...count },
    /%d\/%m\/%Y/,
  ],
  'day and month in doubt, sorted': [
    'day\n01/02/2031\n12/01/2030\n',
    { sort: 'day', limit: 1 },
    /%d\/%m\/%Y/,
  ],
  'day and month that one value settles': [
    'day\n01/02/2031\n13/01/2030\n',
    { where: "day >= '2031-01-01'", ...count },
    1,
  ],
  'digits too fine for a date': [
    't\n2031-03-04T23:59:59.9999999Z\n',
    byDay('t'),
    [{ day: day('2031-03-04'), n: 1 }],
  ],
  "Java's zone": [...timeIn('2026-01-31T10:00:00Z[UTC]'), day('2026-01-31') + 36e6],
  "a zone's name": [...timeIn('2026-01-31 01:30:00 EST'), day('2026-01-31') + 234e5],
  "Go's monotonic clock": [...timeIn('2026-01-31 10:00:00 +0000 UTC m=+0.001'), day('2026-01-31') + 36e6],
  "a spreadsheet's serial": ['date\n46114\n', { agg: { v: 'max(date)' } }, day('2026-04-02')],
  'a count the size of a serial': ['views\n46114\n', { agg: { v: 'max(views)' } }, 46114],
  'arrays as records': ['["a",1]\n["b",2]\n', count, 2],
  'an array of objects after a greeting': [['{"result":null}\n', '[{"c":"2"},{"c":"4"}]\n'], sum('c'), 6],
  'rows inside an array': [
    '{"event":"hello"}\n[7,[["1.5","2"],["1.6","3"]],"trade","AB/CD"]\n[7,"hb"]\n',
    { by: { pair: 'pair' }, ...sum('q') },
    [{ pair: 'AB/CD', v: 5 }],
    {
      rows: '[1][]',
      columns: { q: { type: 'number', path: '[1]' }, pair: { type: 'category', path: '$[3]' } },
    },
  ],
  'a field outside the rows': [
    '{"symbol":"AB","data":[{"p":1},{"p":2}]}\n',
    { by: { symbol: 'symbol' }, ...sum('p') },
    [{ symbol: 'AB', v: 3 }],
    { rows: 'data[]' },
  ],
  'one line of 3,000 other keys': [
    `${lines(5000, (v) => `{"v":${v + 1}}`)}{${Array.from({ length: 3000 }, (_, k) => `"k${k}":1`)}}\n`,
    { agg: { v: 'sum(v) + sum(k2999)' } },
    12_502_501,
  ],
  'a map': [
    lines(5000, (i) => `{"v":${i},"m":{"u${i}":1}}`),
    { sort: '-v', limit: 1 },
    [{ v: 4999, m: '{"u4999":1}' }],
  ],
  'a comment before the header': [
    '# station 4, north\nday,temp\n2031-03-04,5\n',
    { agg: { v: 'mean(temp)' } },
    5,
  ],
  "R's row names": ['"day","temp"\n"1","2031-03-04",5\n', { agg: { v: 'mean(temp)' } }, 5],
  'short rows': ['a,b,note\n1,2\n3,4,hi\n5,6\n', sum('a'), 9],
  'quotes between tabs': ['n\ts\tm\n1\t"open\t1\n2\tmid\t2\n3\tscreen 36"\t4\n', count, 3],
  'a row of units and a total': ['city,rain\n,mm\nOslo,5\nBergen,20\nTotal,25\n', sum('rain'), 25],
  'Windows-1252': [latin('city;n\nParis;1\nOrléans;2\n'), sum('n'), /encoding/],
  'Windows-1252, as named': [
    latin('city;n\nParis;1\nOrléans;2\n'),
    sum('n'),
    3,
    { encoding: 'windows-1252' },
  ],
  'a header that is itself a comment': ['#day,temp\n2031-03-04,5\n', sum('temp'), 5],
  'a web page': ['\n<!DOCTYPE html>\n<p>a, b</p>\n<p>c, d</p>\n', count, /web page/],
  'a log with commas': [
    lines(
      50,
      (i) => `10.0.0.${i} - - [04/Mar/2031:10:00:00 +0000] "GET /a?x=1,2 HTTP/1.1" 200 ${i} "-" "curl/8"`,
    ),
    count,
    50,
  ],
};

function asFlags({ where, by = {}, agg = {}, sort, limit }, { columns = {}, ...options } = {}) {
  const column = ([name, given]) => `${name}:${given.type ?? given}${given.path ? `=${given.path}` : ''}`;
  return [
    ...Object.entries({ where, sort, limit, ...options }).map(
      ([name, value]) => value && `--${name}=${value}`,
    ),
    ...Object.entries(by).map(([name, text]) => `--by=${name}=${text}`),
    ...Object.entries(agg).map(([name, text]) => `--agg=${name}=${text}`),
    ...Object.entries(columns).map((entry) => `--column=${column(entry)}`),
  ].filter(Boolean);
}

async function askProgram(args, input) {
  const { status, out, errors } = await query(['--strict', ...args], input, serverProgram);
  if (status !== 0) {
    assert.equal(out, '');
    throw new Error(errors);
  }
  return out.split('\n').filter(Boolean).map(fromJson);
}

async function askStream(stream, parts, { where, by, agg, sort, limit }) {
  for (const part of parts) {
    await stream.push(part);
    if (part !== parts.at(-1)) await stream.flushAsync();
  }
  await stream.endAsync();
  const view = where ? stream.filter(where) : stream;
  if (sort) return (await view.topAsync(limit, sort)).toRows();
  return by ? (await view.groupBy(by).aggAsync(agg)).toRows() : [await view.aggAsync(agg)];
}

const cleanups = [];
let engine;
let client;
const nameOf = (index) => `s${index}`;

before(async () => {
  engine = new SplitEngine({ workers: 2 });
  const streams = Object.values(CASES).map(([, , , options], index) => [
    nameOf(index),
    { ...options, durable: true },
  ]);
  const server = await serve(
    { after: (cleanup) => cleanups.push(cleanup) },
    { streams: Object.fromEntries(streams) },
  );
  client = await server.connect();
});
after(() => Promise.all([engine.close(), ...cleanups.map((cleanup) => cleanup())]));

for (const [index, [title, [input, question, answer, options]]] of Object.entries(CASES).entries()) {
  const parts = [input].flat();
  const whole = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const surfaces = {
    'a file': (t) => {
      const path = join(scratchFolder(t), 'input');
      writeFileSync(path, whole);
      return askProgram([path, ...asFlags(question, options)]);
    },
    'a pipe': () => askProgram(asFlags(question, options), whole),
    'the package': async () => askStream(await engine.streamAsync(options), parts, question),
    'the server': () => askStream(client.stream(nameOf(index)), parts, question),
  };
  describe(title, () => {
    for (const [surface, ask] of Object.entries(surfaces)) {
      test(`${title}, from ${surface}`, async (t) => {
        if (answer instanceof RegExp) await assert.rejects(ask(t), answer);
        else assert.deepEqual(await ask(t), Array.isArray(answer) ? answer : [{ v: answer }]);
      });
    }
  });
}
