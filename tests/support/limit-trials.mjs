// A way past each limit in docs/reference/errors.md. Run with a limit's name, it prints how each of its trials was refused.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { zstdCompressSync } from 'node:zlib';
import { BatchEncoder, SplitEngine } from '../../dist/index.js';
import { batchFrame, frame, schemaFrame, u32 } from './frames.mjs';
import { parquetFile, parquetOfFields, parquetOfPages } from './parquet-bytes.mjs';
import { eventually } from './waiting.mjs';

const MIB = 2 ** 20;
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const columnsOf = (count, type) => Object.fromEntries(numbered(count, (index) => [`c${index}`, type]));

let engine;

async function filled(options, chunks, engineOptions) {
  engine = new SplitEngine({ workers: 1, ...engineOptions });
  const stream = await engine.streamAsync(options);
  for (const chunk of chunks) await stream.push(chunk);
  await stream.flushAsync();
  return stream;
}

const jsonLines = (...chunks) => filled({ format: 'ndjson', columns: { a: 'text' } }, chunks);
const csv = (columns, ...chunks) => filled({ format: 'csv', header: true, columns }, chunks);
const frames = (...chunks) => filled({ format: 'vectro', columns: { a: 'category' } }, chunks);

/** Throws the sample of a bad line, unless the one row after it was lost too. */
async function badLine(opening) {
  const { rowsIn, samples } = await (await opening).statsAsync();
  if (rowsIn === 1) throw { code: 'A bad line', message: samples[0].reason };
}

/** Each frame adds a label of 16 MiB. */
function* growingDictionary() {
  yield schemaFrame({ a: 'category' });
  for (let code = 0; code < 17; code++)
    yield batchFrame({ labels: [`${code}`.padEnd(16 * MIB)], codes: [null] });
}

function* endlessRecord() {
  const part = Buffer.alloc(MIB, 'x');
  yield '{"a":"';
  for (let count = 0; count < 400; count++) yield part;
  yield '"}\n{"a":"next"}\n';
}

/** Reads a folder that has these files. If it is followed, this throws the stream's first error. */
async function fromFiles(contents, follow = false) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  try {
    for (const [index, content] of contents.entries()) writeFileSync(join(folder, `f${index}`), content);
    const stream = await filled({}, []);
    const { done } = await stream.connect({ path: join(folder, '*'), follow });
    if (follow) throw await eventually(async () => (await stream.statsAsync()).errors[0]);
    await done;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function sql(text) {
  engine = new SplitEngine({ workers: 1 });
  return engine.sqlAsync(text);
}

const encode = async (columns, batch) => (await BatchEncoder.create({ columns })).encode(batch);

/** By limit: each trial, and words that its refusal must have. */
export const TRIALS = {
  'A record': [[() => badLine(jsonLines(...endlessRecord())), '16 MiB']],
  'JSON nesting': [[() => badLine(jsonLines(`{"b":${'['.repeat(MIB)}\n{"a":"next"}\n`)), '1,024']],
  'A quoted CSV field': [[() => badLine(csv({ a: 'text' }, `a\n"${'x'.repeat(2 * MIB)}"\nnext\n`)), '1 MiB']],
  'Titles before a CSV header': [
    [() => csv({ a: 'text' }, `${'title\n'.repeat(1001)}a\nx\n`), "no column 'a'"],
  ],
  'A binary frame': [[() => frames(schemaFrame({ a: 'category' }), u32(256 * MIB, 2)), '256 MiB']],
  "A binary schema's names": [[() => frames(frame(1, u32(5 * MIB), Buffer.alloc(5 * MIB, ' '))), '4 MiB']],
  "One binary input's dictionaries": [
    [
      () => filled({ format: 'vectro', columns: { a: 'category' }, keepRows: 0 }, growingDictionary()),
      '256 MiB',
    ],
  ],
  'A Parquet footer; its fields': [
    [() => fromFiles([parquetFile(Buffer.alloc(129 * MIB, 0x15))]), '128 MiB'],
    [() => fromFiles([parquetOfFields(100_001)]), '100,000'],
  ],
  'A compressed page or array, unpacked; all those read at once': [
    [() => fromFiles([parquetOfPages(1, 257 * MIB, Buffer.of(0))]), '256 MiB'],
    [() => fromFiles([parquetOfPages(3, 180 * MIB, zstdCompressSync(Buffer.alloc(180 * MIB)))]), '512 MiB'],
  ],
  'A zstd window': [[() => fromFiles([Buffer.from('28b52ffd00a0010000', 'hex')]), '128 MiB']],
  "A glob's files; the logs followed among them": [
    [() => fromFiles(Array(100_001).fill('')), '100,000'],
    [() => fromFiles(Array(501).fill(''), true), '500'],
  ],
  'A batch that is sent; a row of it': [
    [() => encode(columnsOf(130, 'number'), columnsOf(130, new Float64Array(MIB))), '1 GiB'],
    [() => encode({ a: 'text' }, { a: ['x'.repeat(129 * MIB)] }), '128 MiB'],
  ],
  Columns: [
    [() => csv(columnsOf(4097, 'number')), '4,096'],
    [() => csv({ a: 'text' }, `${'a,'.repeat(MIB)}a\n`), '4,096'],
  ],
  'An expression': [
    [async () => (await jsonLines()).filter(`a == '${'x'.repeat(MIB)}'`), '64 KiB'],
    [async () => (await jsonLines()).filter('('.repeat(60_000)), '256'],
  ],
  SQL: [
    [() => sql(`SELECT '${'x'.repeat(MIB)}'`), '1 MiB'],
    [() => sql(`SELECT ${'('.repeat(500_000)}`), '256'],
    [() => sql(`SELECT 1${' + 1'.repeat(200_000)}`), '256'],
    [
      () =>
        sql(
          `SELECT n AS a0${numbered(60, (n) => `, a${n} + a${n} AS a${n + 1}`).join('')} FROM (SELECT 1 AS n)`,
        ),
      '200,000',
    ],
    [
      () =>
        sql(
          `WITH t0 AS (SELECT 1)${numbered(60, (n) => `, t${n + 1} AS (FROM t${n} UNION ALL FROM t${n})`).join('')} FROM t60`,
        ),
      '1,000',
    ],
  ],
  'A text made by a function; all such texts': [
    [
      async () => {
        const grown = numbered(9, () => {}).reduce(
          (inner) => `replace(${inner}, 'x', '${'x'.repeat(100)}')`,
          'a',
        );
        return (await jsonLines('{"a":"x"}\n')).maxAsync(`length(${grown})`);
      },
      '16 MiB',
    ],
    [
      async () => {
        const stream = await csv({ a: 'category' }, `a\n${numbered(300, (index) => `x${index}\n`).join('')}`);
        const grown = numbered(3, () => {}).reduce(
          (inner) => `replace(${inner}, 'x', '${'x'.repeat(240)}')`,
          'a',
        );
        return (await stream.windowAsync({ agg: { most: `max(length(${grown}))` } })).readAsync();
      },
      '512 MiB',
    ],
  ],
  'An integer that is worked out': [
    [async () => (await csv({ n: 'integer' }, 'n\n9223372036854775807\n')).maxAsync('n + 1'), '64 bits'],
    [
      async () =>
        (await csv({ n: 'integer' }, 'n\n9223372036854775807\n')).aggAsync({
          cube: 'sum(n) * sum(n) * sum(n)',
        }),
      '128 bits',
    ],
  ],
  'Different calls of aggregates': [
    [
      async () => {
        const sum = (first) => numbered(2100, (index) => `sum(${first + index})`).join('+');
        return (await jsonLines()).aggAsync({ some: sum(0), more: sum(2100) });
      },
      '4,096',
    ],
  ],
  'Slices in a window': [
    [
      async () => (await jsonLines()).windowAsync({ every: 1, last: '365d', agg: { n: 'count()' } }),
      '100,000',
    ],
  ],
  'Rows made by `fill`': [
    [
      async () => {
        const stream = await csv({ t: 'number' }, `t\n${numbered(50_000, (t) => `${t}\n`).join('')}`);
        const window = await stream.windowAsync({
          by: { key: 't' },
          timeColumn: 't',
          every: 1,
          last: 100_000,
          agg: { n: 'count()' },
        });
        return window.readAsync({ series: true, fill: true });
      },
      '10,000,000',
    ],
  ],
  "A query's groups or rows": [
    [
      async () => {
        const stream = await csv({ a: 'number' }, `a\n${numbered(200_000, (a) => `${a}\n`).join('')}`);
        const sums = Object.fromEntries(numbered(400, (index) => [`s${index}`, `sum(a + ${index})`]));
        return stream.groupBy('a').aggAsync(sums);
      },
      '400 MiB',
    ],
  ],
  "An engine's memory": [
    [
      () =>
        filled({ format: 'csv', columns: { a: 'number' } }, Array(1000).fill('1\n'.repeat(MIB)), {
          memoryBytes: 16 * MIB,
        }),
      'memoryBytes',
    ],
  ],
  Workers: [[() => filled({}, [], { workers: 257 }), '256']],
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const refusals = [];
  for (const [trial] of TRIALS[process.argv[2]]) {
    refusals.push(
      await trial().then(
        () => ({}),
        ({ code, message }) => ({ code, message }),
      ),
    );
    await engine?.close();
  }
  console.log(JSON.stringify(refusals));
}
