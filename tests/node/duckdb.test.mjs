// Real data from the package vega-datasets, with nothing declared, against DuckDB's answers.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inferColumns } from '../../dist/index.js';
import { root } from '../../tools/paths.mjs';
import { duckdbPath } from '../../tools/toolchain.mjs';
import { lines, openStream } from '../support/engines.mjs';
import { query } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { runProgramSync } from '../support/waiting.mjs';

const dataset = (name) => join(root, 'node_modules', 'vega-datasets', 'data', name);

function duckdb(sql) {
  const settings = 'SET autoinstall_known_extensions = false;';
  return JSON.parse(
    runProgramSync(duckdbPath(), ['-json', '-c', settings + sql], { encoding: 'utf8', maxBuffer: 1 << 28 }),
  );
}

/** Sums may round differently, so numbers must agree to twelve digits. */
function assertSame(actual, expected, who) {
  assert.ok(expected.length > 1);
  const near = (a, b) =>
    typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) <= 1e-12 * Math.abs(b);
  const aligned = actual.map((row, index) =>
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [
        name,
        near(value, expected[index]?.[name]) ? expected[index][name] : value,
      ]),
    ),
  );
  assert.deepEqual(aligned, expected, who);
}

const QUAKES = {
  where: 'properties.mag >= 1',
  by: { net: 'properties.net' },
  agg: {
    n: 'count()',
    top: 'max(properties.mag)',
    depth: 'mean(geometry.coordinates[2])',
    felt: 'count(properties.felt)',
    latest: 'last(properties.place, properties.time)',
  },
};
const quakeSql = (
  from,
) => `SELECT properties.net AS net, count(*) n, max(properties.mag) top, avg(geometry.coordinates[3]) depth,
  count(properties.felt) felt, arg_max(properties.place, properties.time) latest FROM ${from} WHERE properties.mag >= 1 GROUP BY 1 ORDER BY 1`;

const QUESTIONS = [
  {
    file: 'seattle-weather.csv',
    by: { year: 'year(date)', weather: 'weather' },
    agg: {
      n: 'count()',
      rain: 'sum(precipitation)',
      spread: 'stddev(temp_max - temp_min)',
      first: 'min(date)',
    },
    sql: (path) =>
      `SELECT year(date) AS year, weather, count(*) n, sum(precipitation) rain, stddev(temp_max - temp_min) spread, epoch_ms(min(date)) AS first FROM '${path}' GROUP BY 1, 2 ORDER BY 1, 2`,
  },
  {
    file: 'airports.csv',
    where: 'like(name, "%Muni%") || contains(name, ",")',
    by: { state: 'state' },
    agg: { cities: 'countDistinct(city)', north: 'max(latitude)', name: 'min(upper(name))' },
    sql: (path) =>
      `SELECT state, count(DISTINCT city) cities, max(latitude) north, min(upper(name)) AS name FROM '${path}' WHERE name LIKE '%Muni%' OR contains(name, ',') GROUP BY 1 ORDER BY 1`,
  },
  {
    file: 'zipcodes.csv',
    where: 'latitude > 30',
    by: { area: 'substr(zip_code, 1, 3)' },
    agg: { n: 'count()', east: 'mean(longitude)' },
    sql: (path) =>
      `SELECT substr(zip_code, 1, 3) area, count(*) n, avg(longitude) east FROM '${path}' WHERE latitude > 30 GROUP BY 1 ORDER BY 1`,
  },
  {
    file: 'stocks.csv',
    by: { symbol: 'symbol' },
    agg: { open: 'first(price, date)', close: 'last(price, date)', until: 'max(date)' },
    sql: (path) =>
      `SELECT symbol, arg_min(price, day) AS open, arg_max(price, day) AS close, epoch_ms(max(day)) AS until FROM (SELECT *, strptime(date, '%b %d %Y') AS day FROM '${path}') GROUP BY 1 ORDER BY 1`,
  },
  {
    file: 'birdstrikes.csv',
    where: '`Flight Date` >= date("1995-01-01")',
    by: { size: '`Wildlife Size`', weekday: 'weekday(`Flight Date`)' },
    agg: {
      cost: 'sum(`Cost Total $`)',
      speeds: 'count(`Speed IAS in knots`)',
      speed: 'mean(`Speed IAS in knots`)',
    },
    sql: (path) =>
      `SELECT "Wildlife Size" size, isodow("Flight Date") weekday, sum("Cost Total $")::DOUBLE AS cost, count("Speed IAS in knots") speeds, avg("Speed IAS in knots") speed FROM '${path}' WHERE "Flight Date" >= '1995-01-01' GROUP BY 1, 2 ORDER BY 1, 2`,
  },
  {
    file: 'earthquakes.json',
    rows: 'features[]',
    ...QUAKES,
    sql: (path) => quakeSql(`(SELECT feature.* FROM (SELECT unnest(features) feature FROM '${path}'))`),
  },
  { file: 'earthquakes.json', asLines: true, ...QUAKES, sql: (path) => quakeSql(`'${path}'`) },
];

for (const { file, asLines, rows, where, by, agg, sql } of QUESTIONS) {
  test(`${file}${asLines ? ', a feature a line' : ''}`, async (t) => {
    let path = dataset(file);
    if (asLines) {
      const { features } = JSON.parse(readFileSync(path));
      path = join(scratchFolder(t), 'features.ndjson');
      writeFileSync(
        path,
        lines(features.length, (index) => JSON.stringify(features[index])),
      );
    }
    const expected = duckdb(sql(path));

    const named = (flag, parts) => Object.entries(parts).flatMap(([name, text]) => [flag, `${name}=${text}`]);
    const args = [
      path,
      '--strict',
      ...named('--by', by),
      ...named('--agg', agg),
      ...(where ? ['--where', where] : []),
      ...(rows ? ['--rows', rows] : []),
    ];
    assertSame((await query(args)).rows, expected, 'native');

    const bytes = readFileSync(path);
    const { stream } = await openStream(t, await inferColumns(bytes, { rows }));
    await stream.push(bytes);
    assert.equal((await stream.endAsync()).badLines, 0);
    assertSame(
      (
        await stream
          .filter(where ?? 'true')
          .groupBy(by)
          .aggAsync(agg)
      ).toRows(),
      expected,
      'WebAssembly',
    );
  });
}

test("integer keys, arithmetic and sums have DuckDB's every digit", async (t) => {
  const random = new Random(1);
  const word = () => BigInt(random.below(2 ** 32));
  const id = () => (random.chance(0.05) ? '' : BigInt.asIntN(62, (word() << 32n) | word()));
  const text = `k,x\n${lines(20_000, () => `${2n ** 60n + BigInt(random.below(40))},${id()}`)}`;
  const path = join(scratchFolder(t), 'ids.csv');
  writeFileSync(path, text);
  const agg = { total: 'sum(x)', low: 'min(x - 7)', rest: 'sum(x % 1000)', top: 'max(x * 2 + k)' };
  const figures = Object.entries(agg).map(([name, text]) => `${text}::VARCHAR AS ${name}`);
  const expected = duckdb(
    `SELECT k::VARCHAR AS k, ${figures} FROM read_csv('${path}', columns = {k: 'BIGINT', x: 'BIGINT'}) GROUP BY 1 ORDER BY 1`,
  );
  const spelt = (rows) =>
    rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, value]) => [name, String(value)])));

  const { stream } = await openStream(
    t,
    { format: 'csv', columns: { k: 'integer', x: 'integer' } },
    { workers: 3 },
  );
  const window = await stream.windowAsync({ by: 'k', agg });
  await stream.push(text);
  await stream.endAsync();
  assertSame(spelt((await stream.groupBy('k').aggAsync(agg)).toRows()), expected, 'a query');
  assertSame(spelt(await window.readAsync()), expected, 'a window');
});
