import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as arrowJs from 'apache-arrow';
import { BatchEncoder, FrameReader, inferColumns } from '../../dist/index.js';
import { arrowCorpus, compressedArrowCorpus } from '../../tools/corpora.mjs';
import { program, root } from '../../tools/paths.mjs';
import { pythonPath } from '../../tools/toolchain.mjs';
import { openStream } from '../support/engines.mjs';
import { query } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { checkedTwin, twins } from '../support/twins.mjs';
import { runProgramSync } from '../support/waiting.mjs';

const { folder: corpus, skip } = arrowCorpus;

const peers = (args, input) =>
  runProgramSync(pythonPath(), [join(root, 'tests', 'support', 'arrow_peers.py'), ...args], {
    input,
    maxBuffer: 1 << 28,
  });
const folder = scratchFolder({ after: (remove) => process.on('exit', remove) });
peers(['write', folder]);
const written = (name) => readFileSync(join(folder, name));

const rowsOf = (columns) =>
  (Object.values(columns)[0] ?? []).map((_, row) =>
    Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[row]])),
  );

const LONG = 'a label too long to be inline: é';
const TEXTS = ['', null, LONG, 'é'];
const CASES = {
  types: {
    duration: ['number', [1000, 2000, 3000, 4000]],
    half: ['number', [1.5, null, 2 ** -24, -Infinity]],
    id: ['category', ['18446744073709551615', null, '9007199254740993', '7']],
    wide: ['number', [Number('-1234567890123456789012345678901234567890.123'), null, 0.001, 0]],
    narrow: ['number', [-1.25, null, 0, 9]],
    ns: ['date', [Number('1790000000123.456789'), null, -1e-6, 0]],
    day: ['date', [-86_400_000, null, 20_000 * 86_400_000, 0]],
    flag: ['bool', [true, null, false, true]],
    plain: ['category', TEXTS],
    large: ['text', TEXTS],
    view: ['category', TEXTS],
    coded_view: ['text', TEXTS],
    'outer.inner.x': ['number', [1, null, null, null]],
  },
  replaced: { k: ['category', ['oak', 'elm', 'fir']] },
  grown: { k: ['category', ['oak', 'elm', 'fir', null, 'oak']] },
  lz4: { k: ['category', ['oak', 'elm', 'fir', null, 'oak']] },
  zstd: { k: ['category', ['oak', 'elm', 'fir', null, 'oak']] },
  polars: {
    n: ['number', [1, null, 3, 4]],
    s: ['text', TEXTS],
    c: ['category', ['b', 'a', null, 'b']],
    e: ['category', ['x', null, 'y', 'y']],
    t: ['date', [Date.UTC(2031, 2, 4, 4, 30) + 0.5, null, null, null]],
    big: ['category', [String(-(2n ** 100n)), null, '0', '1']],
  },
};
const part = (columns, index) =>
  Object.fromEntries(Object.entries(columns).map(([name, pair]) => [name, pair[index]]));
const filesOf = (name) =>
  [`${name}.arrows`, `${name}.arrow`].filter((file) => existsSync(join(folder, file)));

/** What the JSON beside an integration file says of one field: `{ name: [type, values] }`. */
function expectedColumns(json, field, arrays, prefix = '') {
  const { name, unit, scale, precision } = field.type;
  const valuesOf = (array, read) =>
    Array.from({ length: array.count }, (_, row) => (array.VALIDITY?.[row] ? read(array, row) : null));
  const path = prefix + field.name;
  if (name === 'struct') {
    const children = (index) =>
      arrays.map(({ children, VALIDITY }) => ({
        ...children[index],
        VALIDITY: children[index].VALIDITY.map((valid, row) => valid & VALIDITY[row]),
      }));
    return Object.assign(
      {},
      ...field.children.map((child, index) => expectedColumns(json, child, children(index), `${path}.`)),
    );
  }
  const exponent = { SECOND: 3, MILLISECOND: 0, MICROSECOND: -3, NANOSECOND: -6 }[unit];
  const scaled = (power) => (array, row) => Number(`${array.DATA[row]}e${power}`);
  const view = ({ VIEWS, VARIADIC_DATA_BUFFERS }, row) => {
    const { INLINED, SIZE, BUFFER_INDEX, OFFSET } = VIEWS[row];
    return (
      INLINED ??
      Buffer.from(VARIADIC_DATA_BUFFERS[BUFFER_INDEX], 'hex').toString('utf8', OFFSET, OFFSET + SIZE)
    );
  };
  const [type, read] =
    {
      null: ['number'],
      int: ['number', scaled(0)],
      floatingpoint: [
        'number',
        ({ DATA }, row) => (precision === 'SINGLE' ? Math.fround(DATA[row]) : DATA[row]),
      ],
      decimal: ['number', scaled(-scale)],
      bool: ['bool', ({ DATA }, row) => DATA[row]],
      date: ['date', ({ DATA }, row) => Number(DATA[row]) * (unit === 'DAY' ? 86_400_000 : 1)],
      timestamp: ['date', scaled(exponent)],
      duration: ['number', scaled(exponent)],
      utf8: ['category', ({ DATA }, row) => DATA[row]],
      largeutf8: ['text', ({ DATA }, row) => DATA[row]],
      utf8view: ['text', view],
    }[name] ?? [];
  if (!type) return {};
  if (!field.dictionary) return { [path]: [type, arrays.flatMap((array) => valuesOf(array, read))] };
  const labels = valuesOf(
    json.dictionaries.find(({ id }) => id === field.dictionary.id).data.columns[0],
    read,
  );
  return { [path]: [type, arrays.flatMap((array) => valuesOf(array, ({ DATA }, row) => labels[DATA[row]]))] };
}

function corpusCases(corpus, extension) {
  return readdirSync(corpus)
    .filter((name) => name.endsWith('.json.gz'))
    .map((name) => {
      const json = JSON.parse(gunzipSync(readFileSync(join(corpus, name))));
      const columns = json.schema.fields.map((field, index) =>
        expectedColumns(
          json,
          field,
          json.batches.map((batch) => batch.columns[index]),
        ),
      );
      return [
        name,
        readFileSync(join(corpus, name.replace('.json.gz', extension))),
        Object.assign({}, ...columns),
      ];
    });
}

async function assertReads(rig, name, bytes, columns) {
  const random = new Random(bytes.length);
  const expected = rowsOf(part(columns, 1));
  for (const workers of [1, 2]) {
    const stream = await rig.stream({ format: 'arrow', columns: part(columns, 0) });
    for (const chunk of random.cut(bytes, workers === 1 ? 40 : 400))
      await stream.push(chunk, { moves: random.below(2 * workers) });
    await stream.end();
    const order = (rows) => (workers === 1 ? rows : rows.map((row) => JSON.stringify(row)).sort());
    assert.deepEqual(order(await stream.query({})), order(expected), name);
    await stream.close();
  }
}

for (const twin of twins) {
  const rig = await Rig.open(twin, 2);
  describe(twin.name, () => {
    after(() => rig.close());
    const refuses = async (bytes, columns, error) =>
      assert.rejects((await rig.stream({ format: 'arrow', columns })).end(bytes), error);

    test("Arrow's integration streams give the values in their JSON", { skip }, async () => {
      const cases = corpusCases(corpus, '.stream');
      assert.ok(cases.length >= 12);
      for (const [name, bytes, columns] of cases) await assertReads(rig, name, bytes, columns);
    });

    test('so do its compressed streams and files', { skip: compressedArrowCorpus.skip }, async () => {
      const cases = ['.stream', '.arrow_file'].flatMap((form) =>
        corpusCases(compressedArrowCorpus.folder, form),
      );
      assert.equal(cases.length, 8);
      for (const [name, bytes, columns] of cases) await assertReads(rig, name, bytes, columns);
    });

    test('a big-endian stream is refused by name', { skip }, () =>
      refuses(
        readFileSync(join(corpus, 'refused_bigendian.stream')),
        { ints: 'number' },
        { code: 'UNSUPPORTED', message: /big-endian/ },
      ),
    );

    test('streams and files from pyarrow and Polars', async () => {
      for (const [name, columns] of Object.entries(CASES)) {
        for (const file of filesOf(name)) await assertReads(rig, file, written(file), columns);
      }
      const twice = { k: ['category', [...CASES.grown.k[1], ...CASES.grown.k[1]]] };
      await assertReads(
        rig,
        'two files',
        Buffer.concat([written('grown.arrow'), written('grown.arrow')]),
        twice,
      );
      await assertReads(rig, 'no rows', written('polars-empty.arrow'), { n: ['number', []] });
    });

    test('a stream from Arrow JS, whose dictionary grows', async () => {
      const type = new arrowJs.Dictionary(new arrowJs.Utf8(), new arrowJs.Int16());
      const values = ['oak', null, 'elm', 'oak', 'fir', 'é'];
      const chunks = [
        ...arrowJs.builderThroughIterable({
          type,
          nullValues: [null],
          highWaterMark: 2,
          queueingStrategy: 'count',
        })(values),
      ];
      const table = new arrowJs.Table({
        k: chunks[0].concat(...chunks.slice(1)),
        s: arrowJs.vectorFromArray(values, new arrowJs.Utf8()),
      });
      assert.equal(table.batches.length, 3);
      const views = new arrowJs.Table({ s: arrowJs.vectorFromArray(TEXTS, new arrowJs.Utf8View()) });
      await assertReads(rig, 'views', arrowJs.tableToIPC(views), { s: ['text', TEXTS] });
      for (const kind of ['stream', 'file'])
        await assertReads(rig, kind, arrowJs.tableToIPC(table, kind), {
          k: ['category', values],
          s: ['text', values],
        });
    });

    test('a schema that does not match names the column', async () => {
      for (const [columns, message] of [
        [{ plain: 'number' }, /'plain' is Arrow's Utf8.*declare it as text/],
        [{ half: 'category' }, /'half' is Arrow's Float/],
        [{ day: 'bool' }, /'day' is Arrow's Date/],
        [{ skip_map: 'number' }, /'skip_map' is Arrow's Map.*convert/],
        [{ outer: 'text' }, /'outer' is Arrow's Struct/],
        [{ veiw: 'text' }, /no column 'veiw'.*'view'/],
      ]) {
        await refuses(written('types.arrows'), columns, { code: 'BAD_INPUT', message });
      }
      await refuses(
        written('grown.arrow').subarray(0, -1),
        { k: 'text' },
        { code: 'BAD_INPUT', message: /cut off/ },
      );
    });

    test('with `exact`, an integer that would be rounded is a bad value', async () => {
      const stream = await rig.stream({ format: 'arrow', columns: { id: { type: 'number', exact: true } } });
      const { badValues, samples } = await stream.end(written('types.arrows'));
      assert.deepEqual([badValues, samples.at(-1).text], [{ id: 2 }, '9007199254740993']);
    });
  });
}

test('damage anywhere gives rows or a named error, and the sanitizers see nothing', async (t) => {
  const rig = await Rig.open(checkedTwin);
  t.after(() => rig.close());
  const random = new Random(4);
  for (const [name, columns] of Object.entries(CASES)) {
    for (const file of filesOf(name)) {
      const stream = await rig.stream({ format: 'arrow', columns: part(columns, 0) });
      let refused = 0;
      for (let trial = 0; trial < 400; trial++) {
        const bytes = written(file);
        for (let hits = 1 + random.below(3); hits > 0; hits--)
          bytes[random.below(bytes.length)] = random.pick([0, 1, 0x7f, 0x80, 0xff, random.below(256)]);
        await stream.push(bytes, { edge: 'end' }).catch((error) => {
          assert.match(error.code ?? error.message, /^(BAD_INPUT|UNSUPPORTED|LIMIT_EXCEEDED)$/);
          refused++;
        });
      }
      assert.ok(refused > 50 && (await stream.query({})).length > 50, file);
      await stream.close();
    }
  }
});

const READERS = {
  pyarrow: (bytes) => JSON.parse(peers(['read', 'pyarrow'], bytes)),
  polars: (bytes) => JSON.parse(peers(['read', 'polars'], bytes)),
  'Arrow JS': (bytes) => [...arrowJs.tableFromIPC(bytes)].map((row) => row.toJSON()),
};

function assertAllRead(bytes, rows) {
  for (const [name, read] of Object.entries(READERS)) assert.deepEqual(read(bytes), rows, name);
}

describe('pyarrow, Polars and Arrow JS read what Millrace writes', () => {
  const columns = { n: 'number', t: 'date', b: 'bool', c: 'category', s: 'text' };
  const data = {
    n: [-0.1, null, 1e300, 4],
    t: [1_790_000_000_000.5, -1, null, 0],
    b: [true, false, null, true],
    c: TEXTS,
    s: TEXTS.toReversed(),
  };
  const rows = rowsOf(data);
  const text = rows.map((row) => JSON.stringify(row)).join('\n');

  test('toArrowAsync, and a table that has outlived its engine', async (t) => {
    const { engine, stream } = await openStream(t, { format: 'ndjson', columns }, { workers: 1 });
    await stream.push(text);
    await stream.endAsync();
    assertAllRead(await stream.toArrowAsync(), rows);
    assertAllRead(await stream.toArrowAsync({ file: true }), rows);
    assertAllRead(await stream.filter('n > $least', { least: 1e301 }).toArrowAsync(), []);
    const table = await stream.groupBy('c').aggAsync({ total: 'sum(n)' });
    await engine.close();
    assertAllRead(table.toArrow(), table.toRows());
    assertAllRead(table.toArrow({ file: true }), table.toRows());
  });

  test('a BatchEncoder whose dictionary stays, grows and is replaced', async () => {
    const encoder = await BatchEncoder.create({ columns: { c: 'category' }, format: 'arrow' });
    const batches = [
      [null],
      ['a', 'b'],
      ['b'],
      Array.from({ length: 70_000 }, (_, i) => `n${i % 300}`),
      ['z', null],
    ];
    const bytes = Buffer.concat([
      encoder.schema(),
      ...batches.map((c) => encoder.encode({ c })),
      encoder.end(),
    ]);
    assertAllRead(bytes, rowsOf({ c: batches.flat() }));

    const seen = [];
    (await FrameReader.create({ onBatch: ({ c }) => seen.push(c) })).push(bytes);
    assert.deepEqual(seen.flat(), batches.flat());
  });

  test('a date that no timestamp can hold is refused', async () => {
    const encoder = await BatchEncoder.create({ columns: { t: 'date' }, format: 'arrow' });
    assert.throws(() => encoder.encode({ t: [1.79e18] }), { code: 'BAD_INPUT', message: /'t'.*unit/ });
  });

  test('millrace query --output arrow', () => {
    const declared = Object.entries(columns).flatMap(([name, type]) => ['--column', `${name}:${type}`]);
    for (const form of ['arrow', 'feather'])
      assertAllRead(runProgramSync(program, ['query', '--output', form, ...declared], { input: text }), rows);
    assert.deepEqual(
      READERS.pyarrow(runProgramSync(program, ['query', '--output', 'arrow'], { input: '' })),
      [],
    );
  });
});

describe('the command line', () => {
  test('reads streams and files, from a path, a pipe or gzip, with nothing declared', async () => {
    for (const [name, columns] of Object.entries(CASES)) {
      for (const file of filesOf(name)) {
        const expected = rowsOf(part(columns, 1));
        writeFileSync(join(folder, 'packed'), gzipSync(written(file)));
        for (const source of [join(folder, file), '-', join(folder, 'packed')]) {
          const { rows, errors } = await query([source], source === '-' ? written(file) : '');
          assert.deepEqual(rows, expected, `${file} from ${source}`);
          assert.equal(/left out.*'skip_union'/.test(errors), name === 'types');
        }
      }
    }
  });

  test('gives every thread the dictionaries, and keeps the order of rows', async () => {
    const count = 300_000;
    for (const format of ['arrow', 'vectro']) {
      const encoder = await BatchEncoder.create({ columns: { n: 'number', k: 'category' }, format });
      const parts = [encoder.schema()];
      for (let first = 0; first < count; first += 5000) {
        const n = Array.from({ length: 5000 }, (_, index) => first + index);
        parts.push(encoder.encode({ n, k: n.map((each) => (each % 2 ? 'odd' : `from ${first}`)) }));
      }
      writeFileSync(join(folder, 'long'), Buffer.concat(parts));
      const { rows } = await query([
        join(folder, 'long'),
        '--threads',
        '3',
        '--by',
        'k',
        '--agg',
        'count()',
        '--agg',
        'last=last(n)',
        '--sort',
        'last',
      ]);
      assert.equal(rows.length, 61);
      assert.deepEqual(
        [rows[7], rows[60]],
        [
          { k: 'from 35000', count: 2500, last: 39_998 },
          { k: 'odd', count: count / 2, last: count - 1 },
        ],
      );
    }
  });

  test('loses neither a long id that comes late nor a field whose path is a name', async () => {
    const ids = BigInt64Array.from({ length: 5000 }, (_, row) => (row < 4999 ? 1n : 2n ** 60n + 1n));
    const late = await query(
      ['--agg', 'id=max(id)', '--strict'],
      arrowJs.tableToIPC(arrowJs.tableFromArrays({ id: ids })),
    );
    assert.deepEqual([late.status, late.out], [0, '{"id":1152921504606846977}\n']);
    const clash = arrowJs.tableFromJSON([{ 'a.b': 1, a: { b: 10 } }]);
    assert.deepEqual((await query([], arrowJs.tableToIPC(clash))).rows, [{ 'a.b': 1, '$.a.b': 10 }]);
  });

  test("finds a time's unit beside columns that share a name", async () => {
    const names = ['id', 'id', 'ts'];
    const children = [1n, 2n, 1_790_000_000n].map((value) =>
      arrowJs.makeData({ type: new arrowJs.Int64(), data: BigInt64Array.of(value) }),
    );
    const fields = names.map((name, index) => new arrowJs.Field(`${name}${index}`, new arrowJs.Int64()));
    const data = arrowJs.makeData({ type: new arrowJs.Struct(fields), length: 1, children });
    // Arrow JS merges fields of one name, so the names are made alike in its bytes.
    const bytes = Buffer.from(
      arrowJs.tableToIPC(new arrowJs.Table(new arrowJs.RecordBatch(new arrowJs.Schema(fields), data))),
    );
    bytes.write('id0', bytes.indexOf('id1'));
    assert.deepEqual((await query(['--agg', 'year=max(year(ts2))'], bytes)).rows, [{ year: 2026 }]);
  });

  test('prints the rows before a fault, and fails by its name', async () => {
    const { out, errors, status } = await query([], written('grown.arrows').subarray(0, -12));
    assert.deepEqual([out, status], ['{"k":"oak"}\n{"k":"elm"}\n', 1]);
    assert.match(errors, /standard input: a frame was cut off/);
    assert.match(
      (await query([join(folder, 'types.arrow'), '--by', 'flga'])).errors,
      /'flga'; did you mean 'flag'/,
    );
  });
});

test('inferColumns takes the types from the schema, and keeps the digits of long ids', async () => {
  const { format, columns } = await inferColumns(written('types.arrows'));
  assert.deepEqual(
    [format, columns],
    [
      'arrow',
      {
        ...part(CASES.types, 0),
        large: 'category',
        coded_view: 'category',
        'outer.inner.x': { type: 'number', exact: true },
      },
    ],
  );
});
