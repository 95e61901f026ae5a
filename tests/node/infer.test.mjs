import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inferColumns } from '../../dist/index.js';
import { lines, openStream } from '../support/engines.mjs';

const csv = (columns, more = {}) => ({ format: 'csv', header: true, delimiter: ',', ...more, columns });

const CASES = {
  'nested paths, quoted numbers and times': [
    '{"data":{"T":1790000000000,"p":"0.50","m":true,"xy":[1,2],"tags":[{"a":1}]},"a.b":"x","created_at":1790000000,"views":1790000000}\n{"data":{"T":17',
    {
      format: 'ndjson',
      columns: {
        'data.T': 'date',
        'data.p': 'number',
        'data.m': 'bool',
        'data.xy[0]': 'number',
        'data.xy[1]': 'number',
        'data.tags': 'category',
        'a.b': 'category',
        created_at: { type: 'date', unit: 's' },
        views: 'number',
      },
    },
  ],
  'codes, long ids and nanoseconds': [
    'zip,id,time_ns\n00501,1790000000000000001,1790000000000000001\n10001,5,1790000000000000002\n',
    csv({ zip: 'category', id: 'integer', time_ns: { type: 'date', unit: 'ns' } }),
  ],
  'a spreadsheet with titles and decimal commas': [
    'Report;;\r\n;;\r\nDay;Total;Paid\r\n31.01.2031;1,5;yes\r\n01.02.2031;NA;no\r\n',
    csv(
      { Day: { type: 'date', pattern: '%d.%m.%Y' }, Total: 'number', Paid: 'bool' },
      { delimiter: ';', decimal: ',' },
    ),
  ],
  'dates that could be either way round stay text': [
    'day\n01/02/2031\n03/04/2031\n',
    csv({ day: 'category' }),
  ],
  'no header': [
    '1\t2031-01-01\tx\n2\t2031-01-02\ty\n',
    csv({ column1: 'number', column2: 'date', column3: 'category' }, { header: false, delimiter: '\t' }),
  ],
  'a sample cut inside a date': ['n,t\n1,2031-01-01\n2,2031-01-02\n3,2031-', csv({ n: 'number', t: 'date' })],
  'values that rarely repeat': [
    `id,kind\n${lines(200, (i) => `u${i},k${i % 3}`)}`,
    csv({ id: 'text', kind: 'category' }),
  ],
  'an indented array, cut short': [
    '[\n  {\n    "a": 1\n  },\n  {\n    "a"',
    { format: 'json', columns: { a: 'number' } },
  ],
  'JSON lines among plain text': [
    'Starting, please wait\n{"a":1}\n',
    { format: 'ndjson', columns: { a: 'number' } },
  ],
  "a collector's prefix": [
    '[api] {"a":1}\n[api] {"a":2}\n',
    { format: 'ndjson', skipPrefix: true, columns: { a: 'number' } },
  ],
  'names that look like values': ['No,name\n1,a\n', csv({ No: 'number', name: 'category' })],
  'years as names': ['land,2022,2023\nNO,5,6\n', csv({ land: 'category', 2022: 'number', 2023: 'number' })],
  'a duration in another unit than its size suggests': [
    'response_time_ns\n400000000\n',
    csv({ response_time_ns: 'number' }),
  ],
  'an object in one cell': ['n,m\n1,a\n2,got {"a":2}\n3,b\n', csv({ n: 'number', m: 'category' })],
  'a field that is text in one record and an object in another': [
    '{"e":"x"}\n{"e":{"c":5}}\n',
    { format: 'ndjson', columns: { e: 'category', 'e.c': 'number' } },
  ],
  'JSON inside a string': [
    '{"MESSAGE":"{\\"ms\\":3}"}\n',
    { format: 'ndjson', columns: { 'MESSAGE.ms': 'number' } },
  ],
  'UTF-16': [Buffer.from('\ufeffa,é\n1,2\n', 'utf16le'), csv({ a: 'number', é: 'number' })],
};

for (const [title, [sample, expected]] of Object.entries(CASES)) {
  test(`inferColumns: ${title}`, async () => assert.deepEqual(await inferColumns(sample), expected));
}

test('inferColumns keeps what it is told, and refuses what it cannot tell', async () => {
  assert.deepEqual(await inferColumns('{"data":[{"p":"1"}]}', { rows: 'data[]' }), {
    format: 'ndjson',
    rows: 'data[]',
    columns: { p: 'number' },
  });
  await assert.rejects(inferColumns(' \n'), { code: 'BAD_INPUT' });
  const oldArrow = Buffer.from('9c0000001000000000000a000c000600', 'hex');
  await assert.rejects(inferColumns(oldArrow), {
    code: 'UNSUPPORTED',
    message: /Arrow stream from before 0.15/,
  });
  await assert.rejects(inferColumns('a,b;c\nd,e;f\n'), { code: 'BAD_INPUT', message: /set 'delimiter'/ });
  await assert.rejects(inferColumns('a', { formt: 'csv' }), { code: 'BAD_OPTION' });
});

test('a column of whole numbers still takes a fraction that comes much later', async (t) => {
  const { stream } = await openStream(t, await inferColumns('{"kg":6}\n'));
  await stream.push(`{"kg":6}\n${lines(100_000, () => '{"kg":0}')}{"kg":0.75}\n`);
  await stream.flushAsync();
  assert.equal(await stream.sumAsync('kg'), 6.75);
});

test('ids that float64 would merge stay apart', async (t) => {
  const text = 'id\n31000000000000000001\n31000000000000000002\n';
  const { stream } = await openStream(t, await inferColumns(text));
  await stream.push(text);
  await stream.flushAsync();
  assert.deepEqual(
    (await stream.groupBy('id').aggAsync({ n: 'count()' })).toColumns().id,
    text.split('\n').slice(1, 3).map(BigInt),
  );
});
