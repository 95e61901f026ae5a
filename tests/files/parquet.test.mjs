import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { inferColumns } from '../../dist/index.js';
import { parquetCorpus } from '../../tools/corpora.mjs';
import { program, root } from '../../tools/paths.mjs';
import { duckdbPath, pythonPath } from '../../tools/toolchain.mjs';
import { openStream } from '../support/engines.mjs';
import { query, sql } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { serve } from '../support/server.mjs';
import { httpFeed, scratchFolder } from '../support/servers.mjs';
import { checkedTwin, twins } from '../support/twins.mjs';
import { runProgramSync, within } from '../support/waiting.mjs';

const peers = (...args) =>
  runProgramSync(pythonPath(), [join(root, 'tests', 'support', 'parquet_peers.py'), ...args], {
    maxBuffer: 1 << 28,
  });
const duckdb = (text) =>
  runProgramSync(duckdbPath(), ['-jsonlines', '-c', `SET TimeZone = 'UTC'; ${text}`], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.endsWith('}'))
    .map((line) => JSON.parse(line));

const folder = scratchFolder({ after: (remove) => process.on('exit', remove) });
const pathOf = (name) => join(folder, name);
peers('write', folder);
duckdb(`COPY (FROM '${pathOf('plain.parquet')}') TO '${pathOf('duckdb.parquet')}' (PARQUET_VERSION V2)`);

/** Each Parquet file of a folder, with what pyarrow makes of it. */
function judged(where) {
  const paths = readdirSync(where)
    .filter((name) => name.endsWith('.parquet'))
    .map((name) => join(where, name));
  return JSON.parse(peers('values', ...paths)).map((values, index) => ({ path: paths[index], ...values }));
}

const { skip } = parquetCorpus;
const FILES = {
  'files from pyarrow, Polars and DuckDB': { files: judged(folder), least: 16 },
  "Parquet's own test files": { files: skip ? [] : judged(parquetCorpus.folder), least: 25, skip },
};

function assertColumns(rows, { path, columns }) {
  for (const [name, values] of Object.entries(columns)) {
    const found = rows.map((row) => (typeof row[name] === 'bigint' ? String(row[name]) : row[name]));
    assert.deepEqual(found, values, `${name} of ${path}`);
  }
}

for (const twin of twins) {
  const rig = await Rig.open(twin, 2);
  describe(twin.name, () => {
    after(() => rig.close());

    for (const [title, { files, least, skip }] of Object.entries(FILES)) {
      test(`${title} give pyarrow's values, however they are cut`, { skip }, async () => {
        assert.ok(files.length >= least);
        for (const file of files.filter(({ columns }) => Object.keys(columns).length > 0)) {
          const bytes = readFileSync(file.path);
          const stream = await rig.stream({});
          for (const chunk of new Random(bytes.length).cut(bytes, bytes.length / 5)) await stream.push(chunk);
          await stream.end();
          assertColumns(await stream.query({}), file);
          await stream.close();
        }
      });
    }
  });
}

for (const [title, { files, skip }] of Object.entries(FILES)) {
  test(`the command line reads ${title}, and names the columns that it leaves out`, { skip }, async () => {
    for (const file of files) {
      const { out, errors, status } = await query([file.path, '--threads', '3']);
      for (const name of file.rest) assert.ok(errors.includes(`'${name}'`), `${file.path}: ${errors}`);
      if (Object.keys(file.columns).length === 0) continue;
      assert.equal(status, 0, errors);
      const exactly = (_, value, { source }) =>
        /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? source : value;
      assertColumns(
        out
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line, exactly)),
        file,
      );
    }
  });
}

test('SQL over Parquet gives what DuckDB does, where statistics rule row groups out and where not', async () => {
  for (const where of [
    'id < 5',
    'id >= 2200',
    'id = 1100',
    'NOT id > 1099',
    'short IS NULL',
    'none IS NULL AND id > 2990',
    'single > 700 OR id = 1',
    "day > DATE '1977-01-01'",
    'cents >= 21.01',
    "label = 'oak'",
  ]) {
    const text = `SELECT label, count(*)::INT AS n, max(id)::INT AS last FROM '${pathOf('zstd-2.0.parquet')}' WHERE ${where} GROUP BY 1 ORDER BY 1`;
    assert.deepEqual((await sql([text])).rows, duckdb(text), where);
  }
});

test('pages of a million rows give what DuckDB reads in them, with nulls and dictionaries', async (t) => {
  const values = `i, CASE WHEN i % 7 > 0 THEN i / 4 END AS part, CASE WHEN i % 5 > 0 THEN 'k' || i % 300 END AS k,
    {'text': CASE WHEN i < 900000 THEN 'note ' || i END} AS s, NULL::INT AS none`;
  const asked = (from) => `SELECT k, count(*)::INT AS n, sum(part) AS part, min(s.text) AS text,
    sum(length(s.text) * (i % 11))::INT AS mixed, count(none)::INT AS none FROM ${from} GROUP BY 1 ORDER BY 1`;
  for (const codec of ['snappy', 'uncompressed']) {
    const path = pathOf(`${codec}.large`);
    duckdb(`COPY (SELECT ${values} FROM range(1200000) AS _(i)) TO '${path}'
      (FORMAT parquet, ROW_GROUP_SIZE 2000000, COMPRESSION ${codec})`);
    const expected = duckdb(asked(`read_parquet('${path}')`));
    assert.deepEqual((await sql([asked(`'${path}'`)])).rows, expected);
    const { engine, stream } = await openStream(t, { name: 'large' });
    await within((await stream.connect({ path })).done, 'the file');
    assert.deepEqual((await engine.sqlAsync(asked('large'))).toRows(), expected);
  }
});

test('files whose schemas differ give columns that have the values of all', async () => {
  const glob = pathOf('part?');
  assert.deepEqual((await query([glob])).rows.map(Object.values), [
    [1, null, '7', null],
    [2, null, '8', null],
    [1.5, 'a', '007', true],
    [2.5, 'b', 'x', null],
  ]);
  const { rows } = await sql([`SELECT sum(v) AS v, count_if(k = 'a') AS k, min(c) AS c FROM '${glob}'`]);
  assert.deepEqual(rows, [{ v: 7, k: 1, c: '007' }]);
});

describe('sources', () => {
  const bytes = readFileSync(pathOf('wide'));
  const TOTAL = [{ rows: 400_000, sum: (399_999 * 400_000) / 2 }];
  const OPTIONS = { columns: { n: 'number' } };
  const totalOf = async (stream) => [await stream.aggAsync({ rows: 'count()', sum: 'sum(n)' })];

  async function site(t, hasRanges) {
    const sent = { bytes: 0 };
    const url = await httpFeed(t, (_, request, response) => {
      const [, first, last] = (hasRanges && /(\d+)-(\d+)/.exec(request.headers.range ?? '')) || [];
      const body = first ? bytes.subarray(+first, +last + 1) : bytes;
      sent.bytes += body.length;
      const range = first && { 'content-range': `bytes ${first}-${last}/${bytes.length}` };
      response.writeHead(first ? 206 : 200, { 'content-length': body.length, ...range }).end(body);
    });
    return { url: new URL('wide.parquet', url).href, sent };
  }

  test('the package reads a path, and a site with or without ranges', async (t) => {
    const sites = [await site(t, true), await site(t, false)];
    for (const target of [
      { path: pathOf('wide') },

      ...sites.map(({ url }) => ({ url })),
    ]) {
      const { stream } = await openStream(t, OPTIONS);
      await within((await stream.connect(target)).done, 'the file');
      assert.deepEqual(await totalOf(stream), TOTAL);
    }
    assert.ok(sites[0].sent.bytes < bytes.length / 5);
  });

  test('only the row groups that `where` may want are fetched', async (t) => {
    const { url, sent } = await site(t, true);
    const { stream } = await openStream(t, { ...OPTIONS, where: 'n >= 399998' });
    await within((await stream.connect({ url })).done, 'the file');
    assert.deepEqual(await totalOf(stream), [{ rows: 2, sum: 799_997 }]);
    assert.equal((await stream.flushAsync()).filtered, 399_998);
    assert.ok(sent.bytes < 3 * 50_000 * 8);
  });

  test('the command line reads a pipe, gzip and a site', async (t) => {
    const total = ['--agg', 'rows=count()', '--agg', 'sum=sum(n)'];
    writeFileSync(pathOf('wide.gz'), gzipSync(bytes, { level: 1 }));
    assert.deepEqual((await query(total, bytes)).rows, TOTAL);
    for (const source of [pathOf('wide.gz'), (await site(t, true)).url])
      assert.deepEqual((await query([source, ...total])).rows, TOTAL);
  });

  test('the server stores a posted file and a path, through a crash', async (t) => {
    const streams = {
      posted: { durable: true },
      read: { ...OPTIONS, durable: true, sources: [{ path: pathOf('wide') }] },
    };
    const server = await serve(t, { streams });
    assert.equal((await server.post('posted', bytes)).status, 200);
    await server.until('read', ({ sources }) => sources[0].state === 'closed');
    await server.crashAndRestart();
    await server.until('read', ({ sources }) => sources[0].state === 'closed');
    for (const name of Object.keys(streams))
      assert.deepEqual(await totalOf((await server.connect()).stream(name)), TOTAL);
  });

  test('inferColumns goes by the schema', async () => {
    const { format, columns } = await inferColumns(readFileSync(pathOf('snappy-1.0.parquet')));
    assert.deepEqual(
      [format, columns.long, columns.time, columns.list],
      ['parquet', 'integer', 'date', undefined],
    );
  });
});

describe('a file that cannot be read', () => {
  const sound = readFileSync(pathOf('checked'));
  const changed = (change) => {
    const bytes = Buffer.from(sound);
    change(bytes);
    return bytes;
  };

  test('is refused by name, on the command line and in the package', async (t) => {
    const encrypted = changed((bytes) => [0, bytes.length - 4].map((at) => bytes.write('PARE', at)));
    for (const [bytes, message] of [
      [sound.subarray(0, -100), /has no footer/],
      [encrypted, /is encrypted/],
      [changed((bytes) => bytes.writeUInt32LE(2 ** 31, bytes.length - 8)), /footer is longer than itself/],
      [readFileSync(pathOf('brotli')), /'id'.*Brotli/],
    ]) {
      writeFileSync(pathOf('refused'), bytes);
      const { out, errors, status } = await query([pathOf('refused')]);
      assert.deepEqual([out, status], ['', 1]);
      assert.match(errors, message);
      const { stream } = await openStream(t, {});
      await assert.rejects((await stream.connect({ path: pathOf('refused') })).done, { message });
    }
  });

  test('has its fault told before that of a later file in the same push', async (t) => {
    for (const twin of twins) {
      const rig = await Rig.open(twin);
      t.after(() => rig.close());
      const stream = await rig.stream({ format: 'parquet', columns: { absent: 'integer' } });
      const cut = sound.subarray(0, 100);
      await assert.rejects(stream.end(Buffer.concat([sound, cut])), { message: /no column 'absent'/ });
    }
  });

  test('gives no row of a page that fails its checksum', async (t) => {
    const at = sound.indexOf(Buffer.from(BigInt64Array.of(2000n, 2001n).buffer));
    const bytes = changed((all) => all.writeUInt8(1, at + 4));
    for (const twin of twins) {
      const rig = await Rig.open(twin);
      t.after(() => rig.close());
      const stream = await rig.stream({ columns: { id: 'integer' } });
      await assert.rejects(stream.end(bytes), { code: 'BAD_INPUT', message: /'id'.*checksum/ });
      const ids = (await stream.query({})).map(({ id }) => id);
      assert.ok(ids.length >= 1100 && ids.length <= 2000 && ids.every((id, row) => id === row));
    }
  });

  test('damage anywhere gives rows or a named error, and the sanitizers see nothing', async (t) => {
    const rig = await Rig.open(checkedTwin);
    t.after(() => rig.close());
    const random = new Random(5);
    let refused = 0;
    for (let trial = 0; trial < 120; trial++) {
      const bytes = readFileSync(
        pathOf(random.pick(['none-1.0.parquet', 'lz4-2.0.parquet', 'delta.parquet'])),
      );
      for (let hits = 0; hits < 8; hits++) bytes[random.below(bytes.length)] = random.pick([0, 0x7f, 0xff]);
      const stream = await rig.stream({});
      await stream.push(bytes, { edge: 'end' }).catch((error) => {
        assert.match(error.code ?? error.message, /^(BAD_INPUT|UNSUPPORTED|LIMIT_EXCEEDED)$/);
        refused++;
      });
      await stream.close();
    }
    assert.ok(refused > 20);
  });
});

describe('pyarrow, Polars and DuckDB read what Millrace writes', () => {
  const columns = { n: 'number', i: 'integer', h: 'hugeint', t: 'date', b: 'bool', c: 'category', s: 'text' };
  const text = `{"n":-0.5,"i":-9223372036854775808,"h":-99999999999999999999,"t":"2031-03-04T10:00:00.000250+05:30","b":true,"c":"é","s":""}
{"c":"é"}\n`;
  const TYPES = {
    pyarrow: ['double', 'int64', 'decimal128(38, 0)', 'timestamp[us, tz=UTC]', 'bool', 'string', 'string'],
    polars: [
      'Float64',
      'Int64',
      'Decimal(precision=38, scale=0)',
      "Datetime(time_unit='us', time_zone='UTC')",
      'Boolean',
      'String',
      'String',
    ],
    duckdb: [
      'DOUBLE',
      'BIGINT',
      'DECIMAL(38,0)',
      'TIMESTAMP WITH TIME ZONE',
      'BOOLEAN',
      'VARCHAR',
      'VARCHAR',
    ],
  };
  const FIRST = [
    '-0.5',
    '-9223372036854775808',
    '-99999999999999999999',
    '2031-03-04 04:30:00.00025',
    'true',
    'é',
    '',
  ];

  function readBy(library, path) {
    if (library !== 'duckdb') return Object.values(JSON.parse(peers('read', library, path)));
    const rows = duckdb(`SELECT COLUMNS(*)::VARCHAR FROM '${path}'`);
    return duckdb(`FROM (DESCRIBE '${path}')`).map((each) => [
      each.column_type,
      rows.map((row) => row[each.column_name]),
    ]);
  }

  function assertAllRead(bytes, rows = 2) {
    writeFileSync(pathOf('ours.parquet'), bytes);
    for (const [library, types] of Object.entries(TYPES)) {
      const found = readBy(library, pathOf('ours.parquet')).map(([type, values]) => [
        type,
        values.map((value) => value?.replace(/0?(Z|\+00(:00)?)$/, '') ?? null),
      ]);
      assert.deepEqual(
        found,
        types.map((type, index) => [type, [FIRST[index], FIRST[index] === 'é' ? 'é' : null].slice(0, rows)]),
        library,
      );
    }
  }

  test('toParquetAsync, of a stream, of no rows, and of a table that has outlived its engine', async (t) => {
    const { engine, stream } = await openStream(t, { name: 's', format: 'ndjson', columns });
    await stream.push(text);
    await stream.endAsync();
    assertAllRead(await stream.toParquetAsync());
    assertAllRead(await stream.filter('n > 0').toParquetAsync(), 0);
    const table = await engine.sqlAsync('SELECT * FROM s');
    await engine.close();
    assertAllRead(await table.toParquetAsync());
  });

  test('--output parquet', () => {
    const declared = Object.entries(columns).flatMap(([name, type]) => ['--column', `${name}:${type}`]);
    assertAllRead(runProgramSync(program, ['query', '--output', 'parquet', ...declared], { input: text }));
  });

  test('in several row groups, whose statistics DuckDB goes by', () => {
    const options = { maxBuffer: 1 << 28 };
    writeFileSync(
      pathOf('copy.parquet'),
      runProgramSync(program, ['sql', `FROM '${pathOf('wide')}'`, '--output', 'parquet'], options),
    );
    const ask = (name) =>
      duckdb(
        `SELECT count(*), min(padding), sum(n) FROM read_parquet('${pathOf(name)}') WHERE n BETWEEN 131000 AND 263000`,
      );
    assert.deepEqual(ask('copy.parquet'), ask('wide'));
    assert.ok(duckdb(`FROM parquet_file_metadata('${pathOf('copy.parquet')}')`)[0].num_row_groups > 2);
  });
});
