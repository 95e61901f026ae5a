import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { program, programOf } from '../../tools/paths.mjs';
import { lines } from '../support/engines.mjs';
import { query as queryWith, startQuery } from '../support/program.mjs';
import { closedPort, scratchFolder, tcpFeed } from '../support/servers.mjs';
import { nextEvent } from '../support/waiting.mjs';

const ORDERS =
  'ts,price,region\n2031-01-01T00:00:01Z,1.5,EU\n2031-01-01T00:01:02Z,2,US\n2031-01-01T00:01:30Z,4,EU\n';

function file(t, name, bytes) {
  const path = join(scratchFolder(t), name);
  writeFileSync(path, bytes);
  return path;
}

for (const [build, path] of [
  ['release', program],
  ['checked', programOf('checked')],
]) {
  const query = (args, input) => queryWith(args, input, path);

  describe(build, () => {
    test('groups, aggregates, having, sort and limit', async () => {
      assert.deepEqual((await query(['--by', 'region'], ORDERS)).rows, [
        { region: 'EU', count: 2 },
        { region: 'US', count: 1 },
      ]);
      const args = [
        '--by',
        'big=price>=2',
        '--agg',
        'sum(price)',
        '--agg',
        'n=count(region=="EU")',
        '--having',
        'max(price) > 0',
        '--sort=-sum(price)',
        '--limit',
        '1',
        '-',
      ];
      assert.deepEqual((await query(args, ORDERS)).rows, [{ big: true, 'sum(price)': 6, n: 1 }]);
      assert.deepEqual((await query(['--agg', 'count()'], '')).rows, [{ count: 0 }]);
    });

    test('keys and printed values are not respelt in silence', async () => {
      const versions = '{"v":"3.10"}\n{"v":"3.1"}\n';
      assert.deepEqual(
        (await query(['--by', 'v'], versions)).rows.map(({ v }) => v),
        ['3.1', '3.10'],
      );
      assert.equal((await query([], versions)).out, versions);
      assert.deepEqual((await query(['--where', 'a < b'], '{"a":"9","b":"10"}\n')).rows, [{ a: 9, b: 10 }]);
      assert.match(
        (await query(['--by', 'v'], 'v\n3.10\n3.1\n')).errors,
        /3\.1 and 3\.10 are one.*v:category/,
      );
      assert.deepEqual((await query([], 'phone\n+4712345678\n')).rows, [{ phone: '+4712345678' }]);
    });

    test('says what a likely slip would otherwise hide', async () => {
      const years = 'country,2019,2020\nNO,1,2\nSE,3,4\n';
      for (const [args, input, status, message] of [
        [['--agg', 'sum(2019)'], years, 2, /write `2019`/],
        [['--by', 'price=2'], ORDERS, 2, /compare with ==/],
        [['--by', 'region', '--column', 'regoin:text'], ORDERS, 0, /not used.*did you mean 'region'/],
        [['--where', 'stauts != 5', '--limit', '1'], '{"status":5}\n', 0, /did you mean 'status'/],
        [['--agg', 'count()'], 'Ann,Oslo\nBo,Bergen\n', 0, /taken for a header/],
      ]) {
        const result = await query(args, input);
        assert.match(result.errors, message);
        assert.equal(result.status, status);
      }
      const rounded = 'round(mean(price), 1)';
      const sorted = await query(['--by', 'region', '--agg', rounded, `--sort=${rounded},region`], ORDERS);
      assert.deepEqual(
        sorted.rows.map(({ region }) => region),
        ['US', 'EU'],
      );
    });

    test('prints a table or CSV, with dates as dates', async () => {
      const args = [
        '--every',
        '1m',
        '--time',
        'ts',
        '--agg',
        'last=last(region)',
        '--agg',
        'third=sum(price)/9',
        '--output',
      ];
      assert.equal(
        (await query([...args, 'table'], ORDERS)).out,
        [
          't                     last           third',
          '--------------------  ----  --------------',
          '2031-01-01T00:00:00Z  EU    0.166666666667',
          '2031-01-01T00:01:00Z  EU    0.666666666667\n',
        ].join('\n'),
      );
      assert.equal(
        (await query([...args, 'csv', '--limit', '1'], ORDERS)).out,
        't,last,third\n2031-01-01T00:00:00Z,EU,0.16666666666666666\n',
      );
    });

    test('input stays text on its way out', async () => {
      const input = lines(4, (i) => JSON.stringify({ s: ['=1+1', '\u001b[2J\u009b', 'a,"b"', '@x'][i] }));
      assert.equal(
        (await query(['--output', 'csv'], input)).out,
        `s\n'=1+1\n\u001b[2J\u009b\n"a,""b"""\n'@x\n`,
      );
      for (const output of ['table', 'ndjson'])
        assert.match((await query(['--output', output], input)).out, /\\u001b\[2J\\u009b/);
      assert.match((await query([], '{"a":1}\n\u001b[2J\n')).errors, /\\u001b\[2J/);
    });

    test('threads keep the order of the input, and of its line numbers', async (t) => {
      const text = `id,note\r\n${lines(120_000, (id) => (id === 100_000 ? 'bad\r' : `${id},"line\r\nend"\r`))}`;
      const source = file(t, 'big.csv', text);
      const { rows, errors } = await query([source, '--threads', '3', '--select', 'id']);
      assert.equal(rows.length, 119_999);
      assert.ok(rows.every(({ id }, index) => id === index + (index >= 100_000)));
      assert.match(errors, /big\.csv:200002: expected 2 fields but found 1: bad/);
      assert.deepEqual(
        (await query([source, '--threads', '3', '--agg', 'a=first(id)', '--agg', 'z=last(id)'])).rows,
        [{ a: 0, z: 119_999 }],
      );
      assert.deepEqual(
        (await query([source, '--threads', '3', '--sort', 'note', '--limit', '2', '--select', 'id'])).rows,
        [{ id: 0 }, { id: 1 }],
      );
      assert.equal((await query([source, '--threads', '3', '--limit', '50000'])).rows.length, 50_000);
    });

    test('reads several sources: files, gzip and TCP, each in its own dialect', async (t) => {
      const port = await tcpFeed(t, (_, socket) => socket.end('Region;Price\nEU;0,25'));
      const zipped = gzipSync(ORDERS);
      const sources = [
        file(t, 'empty', ''),
        file(t, 'a.csv', ORDERS),
        file(t, 'b', Buffer.concat([zipped, zipped])),
        `tcp://127.0.0.1:${port}`,
      ];
      assert.deepEqual((await query([...sources, '--agg', 'sum=sum(price)'])).rows, [{ sum: 22.75 }]);
    });

    test('a field may come late, and is an error if it never does', async () => {
      const input = `${lines(80_000, () => '{"request":{"method":"GET"}}')}{"late":{"ms":"2.5"},"ok":true}\n`;
      assert.deepEqual((await query(['--where', 'ok', '--agg', 'ms=sum(late.ms)'], input)).rows, [
        { ms: 2.5 },
      ]);
      const { status, out, errors } = await query(['--by', 'method'], input);
      assert.deepEqual([status, out], [1, '']);
      assert.match(errors, /'method'; did you mean 'request\.method'/);
    });

    test('a use decides between a number and text, and ids are never rounded', async () => {
      const input = `zip,id\n${lines(150_000, () => '00501,1')}10001,31000000000000000001\n`;
      assert.deepEqual((await query(['--by', 'zip', '--limit', '1'], input)).rows, [
        { zip: '00501', count: 150_000 },
      ]);
      assert.deepEqual((await query(['--agg', 'max=max(zip)'], input)).rows, [{ max: 10_001 }]);
      assert.equal(
        (await query(['--by', 'id', '--output', 'csv'], input)).out,
        'id,count\n1,150000\n31000000000000000001,1\n',
      );
    });

    test('long integers that a question computes with are exact, with nothing declared', async () => {
      const args = [
        '--where',
        'id != 1234567890123456788',
        '--agg',
        'sum=sum(id)',
        '--output',
        'csv',
        '--strict',
      ];
      const input = 'id\n1234567890123456789\n1234567890123456788\n2\n';
      assert.equal((await query(args, input)).out, 'sum\n1234567890123456791\n');
    });

    test('inference never changes an answer without saying so', async () => {
      for (const [input, args, rows, message] of [
        ['v\n9\n100\n#N/A\n', ['--sort=-v', '--limit', '1'], [{ v: 100 }], /1 bad value/],
        [
          'id\n31234567890123456789\n31234567890123456788\n',
          ['--where', 'id == 31234567890123456789', '--agg', 'count()'],
          [{ count: 1 }],
          /^$/,
        ],
        [
          `zip\n${'10001\n'.repeat(60_000)}02134\n`,
          ['--by', 'zip'],
          [
            { zip: '02134', count: 1 },
            { zip: '10001', count: 60_000 },
          ],
          /^$/,
        ],
        [
          'start\n1704448800\n0\n',
          ['--every', '1d', '--time', 'start'],
          [
            { t: 0, count: 1 },
            { t: 1704412800000, count: 1 },
          ],
          /date in s/,
        ],
        [
          'day\n20240105\n',
          ['--every', '1d', '--time', 'day'],
          [{ t: Date.UTC(2024, 0, 5), count: 1 }],
          /read as a date/,
        ],
        ['price\n1,5\n2,25\n', ['--decimal', ',', '--agg', 'v=sum(price)'], [{ v: 3.75 }], /^$/],
        [Buffer.concat([gzipSync('v\n1\n'), Buffer.alloc(9)]), [], [{ v: 1 }], /^$/],
      ]) {
        const result = await query(args, input);
        assert.deepEqual(result.rows, rows, `${args}`);
        assert.match(result.errors, message);
      }
      for (const [input, args, message] of [
        ['n;v\na;1.234\nb;9\n', ['--agg', 'v=sum(v)'], /decimal/],
        ['name,city,\nann,Rome,x\nbob,Oslo,y\n', [], /expected 2 fields but found 3/],
        ['{"data":[{"a":1}]}', ['--agg', 'sum(a)'], /--rows 'data\[\]'/],
        ['{"data":[{"a":1}]}', ['--rows', 'dta[]'], /no array at the path/],
      ]) {
        const { status, errors } = await query(args, input);
        assert.equal(status, 1);
        assert.match(errors, message);
      }
    });

    test('options override what is inferred', async () => {
      const columns = ['--column', 'day:date(%d/%m/%Y)', '--column', 'n:number'];
      assert.deepEqual(
        (
          await query(
            [...columns, '--no-header', '--delimiter', 'tab', '--decimal', ','],
            '02/01/1970\t1,250\n',
          )
        ).rows,
        [{ day: 86_400_000, n: 1.25 }],
      );
      const batches = 'x {"at":2,"d":[{"i":1},{"i":1},{"i":2}]}\n';
      const args = ['--skip-prefix', '--rows', 'd[]', '--dedup', 'i', '--column', 'at:date(s)=$.at'];
      assert.deepEqual((await query(args, batches)).rows, [
        { i: 1, at: 2000 },
        { i: 2, at: 2000 },
      ]);
    });

    test('what was skipped is summarised, and fails under --strict', async () => {
      const input = `${lines(20, () => '{"n":1}')}oops\n{"n":"two"}\n`;
      const run = (...more) => query(['--agg', 'sum=sum(n)', ...more], input);
      const { rows, errors } = await run();
      assert.deepEqual(rows, [{ sum: 20 }]);
      assert.equal(
        errors,
        [
          "millrace: read 21 rows and skipped 1 bad line, 1 bad value of 'n'",
          'millrace: standard input:21: not a JSON object: oops',
          "millrace: standard input:22: 'n': not a number: two\n",
        ].join('\n'),
      );
      assert.equal((await run('--quiet')).errors, '');
      assert.equal((await run('--strict')).status, 1);
    });

    test('a failure is status 1 and wrong usage is 2, each with its cause', async (t) => {
      for (const [args, status, message] of [
        [['--by', 'regin'], 1, /no column 'regin'; did you mean 'region'/],
        [[join(scratchFolder(t), 'absent')], 1, /absent: cannot read it: No such file/],
        [[scratchFolder(t)], 1, /Is a directory/],
        [[`tcp://127.0.0.1:${await closedPort()}`], 1, /cannot connect/],
        [[file(t, 'cut.gz', gzipSync(ORDERS).subarray(0, -9))], 1, /cut short/],
        [[file(t, 'a.zst', Buffer.from('28b52ffd00', 'hex'))], 1, /zstd/],
        [['--where', 'price >'], 2, /expected a value/],
        [['--agg', 'sum(region)'], 2, /'region' is text/],
        [['--every', '1m'], 2, /needs --time/],
        [['--column', 'price:money'], 2, /NAME:TYPE/],
        [['--format', 'xml'], 2, /one of 'ndjson'/],
        [['--limit', '-1'], 2, /--limit/],
        [['--bogus'], 2, /--bogus.*--help/],
      ]) {
        const result = await query(args, ORDERS);
        assert.deepEqual([result.status, result.out], [status, ''], `${args}: ${result.errors}`);
        assert.match(result.errors, message);
      }
      assert.match((await query(['--help'])).out, /Examples:\n {2}millrace query/);
    });

    test('a pipe that stays open gives its rows as they come, and a limit ends it', async () => {
      const child = startQuery(['--limit', '2'], path);
      child.stdin.write('{"n":1}\n');
      assert.equal(`${await nextEvent(child.stdout, 'data')}`, '{"n":1}\n');
      child.stdin.write('{"n":2}\n{"n":3}\n');
      assert.equal(`${await nextEvent(child.stdout, 'data')}`, '{"n":2}\n');
      assert.deepEqual(await nextEvent(child, 'close'), [0, null]);
    });

    test('a closed pipe ends it quietly', async (t) => {
      const child = startQuery(
        [
          file(
            t,
            'big',
            lines(500_000, (n) => `{"n":${n}}`),
          ),
        ],
        path,
      );
      child.stderr.on('data', (message) => assert.fail(`${message}`));
      await nextEvent(child.stdout, 'data');
      child.stdout.destroy();
      assert.deepEqual(await nextEvent(child, 'close'), [0, null]);
    });
  });
}
