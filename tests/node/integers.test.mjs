// The column type `integer`, through everything that reads or writes a value. BigInt is the judge.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { BatchEncoder, FrameReader, inferColumns } from '../../dist/index.js';
import { program, root } from '../../tools/paths.mjs';
import { pythonPath } from '../../tools/toolchain.mjs';
import { openStream } from '../support/engines.mjs';
import { batchFrame, endFrame, schemaFrame } from '../support/frames.mjs';
import { query } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Seen, serve } from '../support/server.mjs';

const [LEAST, MOST] = [-(2n ** 63n), 2n ** 63n - 1n];
const EDGES = [LEAST, MOST, null, 0n, -1n, 2n ** 53n - 1n, 2n ** 53n, 2n ** 53n + 1n, -(2n ** 53n) - 1n];
const ID = { id: 'integer' };

const pyarrow = (command, input) =>
  execFileSync(pythonPath(), [join(root, 'tests', 'support', 'arrow_peers.py'), command], { input });
const asGiven = (id) => (id !== null && id > -(2n ** 53n) && id < 2n ** 53n ? Number(id) : id);
const spelt = (ids) => ids.map((id) => id?.toString() ?? null);
const jsonLines = (ids) => ids.map((id) => `{"id":${id}}\n`).join('');
const vectro = (ids) => Buffer.concat([schemaFrame(ID, 2), batchFrame({ integers: ids }), endFrame]);

function randomIds(random, count) {
  const word = () => BigInt(random.below(2 ** 32));
  const any = () => BigInt.asIntN(1 + random.below(64), (word() << 32n) | word());
  return [...EDGES, ...Array.from({ length: count }, () => (random.chance(0.05) ? null : any()))];
}

async function encoded(format, columns, batch) {
  const encoder = await BatchEncoder.create({ format, columns });
  return Buffer.concat([encoder.schema(), encoder.encode(batch), encoder.end()]);
}

/** A stream that has had all of `input`, cut at random. */
async function filled(t, options, input, random = new Random(1)) {
  const { stream } = await openStream(t, options, { workers: 1 });
  for (const piece of random.cut(Buffer.from(input), 700)) await stream.push(piece);
  await stream.endAsync();
  return { stream, stats: await stream.flushAsync() };
}

const WRITERS = {
  'JSON lines of one layout': ['ndjson', jsonLines],
  'JSON lines of no layout': [
    'ndjson',
    (ids) => ids.map((id, row) => `{"k${row}":1, "id" : ${row % 2 ? id : `"${id}"`}}\n`).join(''),
  ],
  'JSON with escaped keys': ['json', (ids) => `[${ids.map((id, row) => `{"k${row}":1,"\\u0069d":${id}}`)}]`],
  CSV: ['csv', (ids) => `id,k\n${ids.map((id, row) => `${row % 3 ? (id ?? '') : `" ${id}"`},a\n`).join('')}`],
  vectro: ['vectro', vectro],
  Arrow: ['arrow', (id) => encoded('arrow', ID, { id })],
};

for (const [name, [format, write]] of Object.entries(WRITERS)) {
  test(`every digit of an integer is read from ${name}`, async (t) => {
    const random = new Random(name.length);
    const ids = randomIds(random, 5000);
    const input = await write(ids);
    const { stream, stats } = await filled(t, { format, columns: ID }, input, random);
    assert.deepEqual(await stream.toColumnsAsync(), { id: ids.map(asGiven) });
    assert.deepEqual([stats.badLines, stats.samples], [0, []]);
    const { out } = await query(['-', '--format', format, '--column', 'id:integer', '--select', 'id'], input);
    assert.equal(out, jsonLines(ids));
  });
}

const FRACTION = /not a whole number; make the column a number/;
const RANGE = /beyond the 64 bits.*category/;
const SPELLINGS = [
  ['12.0', 12],
  ['1e3', 1000],
  ['-0', 0],
  ['0.0e99999999999999999999999999999999999999999', 0],
  ['1200E-2', 12],
  ['9007199254740993.000', 2n ** 53n + 1n],
  ['-9.223372036854775808e18', LEAST],
  ['" +007 "', 7],
  ['"NA"', null],
  ['1.5', FRACTION],
  ['9007199254740993.0000001', FRACTION],
  ['1e-99999999999999999999999999999999999999999', FRACTION],
  ['9223372036854775808', RANGE],
  ['-9223372036854775809', RANGE],
  ['18446744073709551617', RANGE],
  ['1e19', RANGE],
  ['"twelve"', /not a number/],
];

for (const [format, line] of [
  ['ndjson', (text) => `{"id":${text}}\n`],
  ['csv', (text) => `${text}\n`],
]) {
  test(`in ${format}, a whole number is an integer however it is spelt, and no other is`, async (t) => {
    const options = { format, columns: ID, ...(format === 'csv' && { header: false }) };
    const { stream, stats } = await filled(t, options, SPELLINGS.map(([text]) => line(text)).join(''));
    const outcomes = SPELLINGS.map(([, outcome]) => outcome);
    const reasons = outcomes.filter((outcome) => outcome instanceof RegExp);
    assert.deepEqual(
      (await stream.toColumnsAsync()).id,
      outcomes.map((outcome) => (reasons.includes(outcome) ? null : outcome)),
    );
    assert.equal(stats.badValues.id, reasons.length);
    for (const [index, reason] of reasons.entries()) assert.match(stats.samples[index].reason, reason);
  });
}

test('an integer heeds the decimal mark and `exact`, and is repeated for each element', async (t) => {
  const columns = { a: 'integer', b: { type: 'integer', exact: true } };
  const csv = await filled(t, { format: 'csv', decimal: ',', columns }, 'a;b\n12,0;7\n1.000;007\n');
  assert.deepEqual(await csv.stream.toColumnsAsync(), { a: [12, 1000], b: [7, null] });
  assert.deepEqual(csv.stats.badValues, { a: 0, b: 1 });

  const outer = { format: 'ndjson', rows: 'l[]', columns: { id: { type: 'integer', path: '$.id' } } };
  const { stream } = await filled(t, outer, `{"id":${MOST},"l":[1,2]}\n{"l":[1,2]}\n`);
  assert.deepEqual((await stream.toColumnsAsync()).id, [MOST, MOST, null, null]);
});

test("every storage of pyarrow's numbers is read as integers, and none is inferred as one", async (t) => {
  const expected = {
    int8: [-128, null, 127],
    uint8: [1, null, 255],
    int16: [-32768, null, 32767],
    uint16: [1, null, 65535],
    int32: [-(2 ** 31), null, 2 ** 31 - 1],
    uint32: [1, null, 2 ** 32 - 1],
    int64: [LEAST, null, MOST],
    uint64: [1, null, null],
    float: [LEAST, null, null],
    single: [12, null, null],
    decimal: [LEAST, null, null],
    cents: [2n ** 53n + 1n, null, null],
    coded: [MOST, null, null],
    nothing: [null, null, null],
  };
  const input = pyarrow('integers');
  const columns = Object.fromEntries(Object.keys(expected).map((name) => [name, 'integer']));
  const { stream, stats } = await filled(t, { format: 'arrow', columns }, input);
  assert.deepEqual(await stream.toColumnsAsync(), expected);
  const bad = {
    uint64: RANGE,
    float: FRACTION,
    single: RANGE,
    decimal: RANGE,
    cents: FRACTION,
    coded: RANGE,
  };
  assert.deepEqual(
    stats.samples.map(({ column }) => column),
    Object.keys(bad),
  );
  for (const { column, reason } of stats.samples) assert.match(reason, bad[column]);
  assert.equal(stats.samples[0].text, '18446744073709551615');
  assert.doesNotMatch(JSON.stringify(await inferColumns(input)), /"integer"/);
});

test('integers are written as Arrow, vectro, CSV and a table', async (t) => {
  const input = jsonLines(EDGES);
  const printed = (output) =>
    execFileSync(program, ['query', '-', '--column', 'id:integer', '--output', output], { input });
  const { stream } = await filled(t, { format: 'ndjson', columns: ID }, input);
  for (const arrow of [await stream.toArrowAsync(), printed('arrow')])
    assert.deepEqual(JSON.parse(pyarrow('spell', arrow)), { id: ['int64', spelt(EDGES)] });
  assert.deepEqual(printed('vectro'), vectro(EDGES));
  assert.equal(String(printed('csv')), `id\n${EDGES.map((id) => `${id ?? '""'}\n`).join('')}`);
  assert.deepEqual(
    String(printed('table')).split('\n').slice(2, -1),
    EDGES.map((id) => String(id).padStart(20)),
  );
});

test("a vectro schema's integers are inferred as such, and can be read as other types", async (t) => {
  const input = vectro(EDGES);
  assert.deepEqual(await inferColumns(input), { format: 'vectro', columns: ID });
  assert.equal((await query(['-'], input)).out, jsonLines(EDGES));
  const seen = [];
  const onSchema = (columns) => seen.push(columns);
  (await FrameReader.create({ onSchema, onBatch: onSchema })).push(input);
  assert.deepEqual(seen, [ID, { id: EDGES.map(asGiven) }]);

  const as = (type, more) => ({ type, path: 'id', ...more });
  const columns = { text: as('text'), n: as('number'), t: as('date', { unit: 's' }) };
  const { stream } = await filled(t, { format: 'vectro', columns }, vectro([5n, null]));
  assert.deepEqual(await stream.toRowsAsync(), [
    { text: '5', n: 5, t: 5000 },
    { text: null, n: null, t: null },
  ]);
});

test('a batch gives integers as numbers, bigints or typed arrays, and nothing is rounded', async () => {
  const sent = (id) => encoded('vectro', ID, { id });
  assert.deepEqual(await sent([1, MOST, undefined, Number.NaN]), vectro([1n, MOST, null, null]));
  assert.deepEqual(await sent(BigInt64Array.of(7n, LEAST, 0n).subarray(1)), vectro([LEAST, 0n]));
  assert.deepEqual(await sent(Int32Array.of(-3)), vectro([-3n]));
  for (const [id, message] of [
    [[1, 1.5], /'id' has 1.5 in row 1.*not whole/],
    [[Infinity], /not whole/],
    [[MOST + 1n], /passes 64 bits/],
    [BigUint64Array.of(MOST + 1n), /passes 64 bits/],
    [['1'], /has a string/],
  ])
    await assert.rejects(sent(id), { code: 'BAD_INPUT', message });
});

test('a durable server keeps integers through a restart, and their column keeps its type', async (t) => {
  const streams = { s: { format: 'ndjson', columns: ID, durable: true } };
  const server = await serve(t, { streams });
  const spreads = [254n, 255n, 65_535n, 2n ** 32n - 2n, 2n ** 32n - 1n];
  const posts = [
    [null],
    ...spreads.flatMap((spread) => [
      [LEAST, null, LEAST + spread],
      [MOST - spread, MOST],
    ]),
    randomIds(new Random(7), 3000),
  ];
  for (const ids of posts) assert.equal((await server.post('s', jsonLines(ids))).status, 200);
  await server.crashAndRestart();
  const client = await server.connect();
  assert.deepEqual(await client.stream('s').toColumnsAsync(), { id: posts.flat().map(asGiven) });

  await server.stop();
  streams.s.columns = { id: 'number' };
  assert.match((await server.refusal()).errors, /stored as integer and cannot become number/);
});

test("in a server's watched rows and alerts, a large number stays a number", async (t) => {
  const windows = { w: { by: 'k', agg: { top: 'max(x)' }, alerts: { any: 'top > 0' } } };
  const columns = { k: 'category', x: 'number' };
  const server = await serve(t, { streams: { s: { format: 'ndjson', columns, windows } } });
  const row = { k: ':12345678901234567890,"', top: 1e16 };
  await server.post('s', JSON.stringify({ k: row.k, x: row.top }));
  const client = await server.connect();
  const some = (items) => items.length > 0;
  assert.deepEqual(await new Seen(client.stream('s').window('w').watch()).until(some), [row]);
  assert.deepEqual((await new Seen(client.alerts()).until(some))[0].row, row);
});

test('a bigint parameter keeps its digits, within 128 bits', async (t) => {
  const columns = { n: 'number' };
  const server = await serve(t, { streams: { s: { format: 'ndjson', columns } } });
  const stream = (await server.connect()).stream('s');
  const params = { long: 2n ** 100n + 1n, short: 5n, float: 2 ** 60 };
  await stream
    .filter('n != $long && n != $short && n != $float', params)
    .windowAsync({ name: 'w', agg: { n: 'count()' } });
  const { windows } = await stream.statsAsync();
  assert.deepEqual(windows.w.filters[0].params, { ...params, short: 5 });
  assert.throws(() => stream.filter('n == $n', { n: 2n ** 127n }), {
    code: 'BAD_OPTION',
    message: /128 bits/,
  });
});
