// Types follow from values, and not from where the input is cut, when a field first comes, or how
// many threads read it.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, describe, test } from 'node:test';
import { fromJson } from '../../dist/internal.js';
import { programOf } from '../../tools/paths.mjs';
import { lines, openStream, until } from '../support/engines.mjs';
import { query, startQuery } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { scratchFolder, webSocketFeed } from '../support/servers.mjs';
import { twins } from '../support/twins.mjs';
import { nextEvent, within, write } from '../support/waiting.mjs';

const START = 1769853600;
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** Records whose fields each first come at a row of their own. With `conflicts`, some change type too. */
function lateRecords(random, rows, conflicts) {
  const from = Array.from({ length: 7 }, () => (random.chance(0.3) ? 0 : random.below(rows)));
  const since = (field, i, value) => (i >= from[field] ? value : undefined);
  return Array.from({ length: rows }, (_, i) => ({
    i,
    sym: since(0, i, `s${i % 3}`),
    ts: since(1, i, START + i),
    cents: since(2, i, 100_000 + i),
    inner: since(3, i, { ok: i % 2 === 0 }),
    code: conflicts && i === from[4] ? 'X77' : i % 50,
    id: conflicts && i === from[5] ? 9007199254740993n : i % 7,
    zip: conflicts && i === from[6] ? '02134' : 10_001,
  }));
}

const dollars = (cents) => (cents === undefined ? cents : `$${(cents / 4).toLocaleString('en-US')}`);
const asJson = (record) =>
  JSON.stringify(record, (_, value) => (typeof value === 'bigint' ? JSON.rawJSON(String(value)) : value));
const asLines = (records) =>
  lines(records.length, (i) => asJson({ ...records[i], cents: dollars(records[i].cents) }));

function asCsv(records) {
  const cells = ({ i, sym, ts, cents, inner, code, id, zip }) =>
    [i, sym, ts, cents && `"${dollars(cents)}"`, inner?.ok, code, id, zip].join(',');
  return `i,sym,ts,cents,inner.ok,code,id,zip\n${lines(records.length, (i) => cells(records[i]))}`;
}

const AGGREGATES = {
  n: 'count()',
  amount: 'sum(cents)',
  hour: 'max(hour(ts))',
  ok: 'count(inner.ok)',
  codes: 'countDistinct(code)',
  ids: 'sum(id)',
  zips: 'countDistinct(zip)',
};

const withoutDistinct = ({ codes, zips, ...rest }) => rest;
const IN_WINDOWS = withoutDistinct(AGGREGATES);

function model(records) {
  const symbols = [...new Set(records.map(({ sym }) => sym))].sort();
  return symbols.map((sym) => {
    const own = records.filter((record) => record.sym === sym);
    const times = own.filter(({ ts }) => ts).map(({ ts }) => new Date(ts * 1000).getUTCHours());
    const ids = own.reduce((sum, { id }) => sum + BigInt(id), 0n);
    return {
      sym: sym ?? null,
      n: own.length,
      amount: total(own.map(({ cents = 0 }) => cents / 4)),
      hour: times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : null,
      ok: own.filter(({ inner }) => inner?.ok).length,
      codes: new Set(own.map(({ code }) => code)).size,
      ids: ids < 2 ** 53 ? Number(ids) : ids,
      zips: new Set(own.map(({ zip }) => zip)).size,
    };
  });
}

/** Each piece is written only once the one before has left this process. */
async function queryInPieces(args, pieces, path) {
  const child = startQuery(args, path);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  for (const piece of pieces) await write(child.stdin, piece);
  child.stdin.end();
  const [out, errors, [status]] = await within(ended, 'the end of a query');
  return { out, errors, status };
}

test("a finite query's answer depends on no cut, late field, late type or number of threads", async (t) => {
  const flags = ['--by', 'sym', ...Object.entries(AGGREGATES).map(([name, call]) => `--agg=${name}=${call}`)];
  for (let seed = 0; seed < 10; seed++) {
    const random = new Random(seed);
    const records = lateRecords(random, random.pick([40, 9000, 25_000]), true);
    const input = Buffer.from((seed % 2 === 0 ? asLines : asCsv)(records));
    const file = join(scratchFolder(t), 'input');
    writeFileSync(file, input);
    const path = programOf(seed < 2 ? 'checked' : 'native');
    let printed;
    for (const threads of [1, 3]) {
      const ways = [
        (args) => query([file, ...args], '', path),
        (args) => queryInPieces(args, random.cut(input, 1 + input.length / 9), path),
      ];
      for (const run of ways) {
        const { out, errors, status } = await run([...flags, '--strict', `--threads=${threads}`]);
        assert.equal(status, 0, errors);
        assert.deepEqual(out.trim().split('\n').map(fromJson), model(records), `seed ${seed}`);
        const sorted = await run(['--sort=-i', '--output=csv', `--threads=${threads}`]);
        printed ??= sorted.out;
        assert.equal(sorted.out, printed, `seed ${seed}`);
      }
    }
    for (const kept of ['X77', '9007199254740993', '02134']) assert.ok(printed.includes(kept), kept);
  }
});

describe('rows that are printed', () => {
  const LATE = `${'{"n":1}\n'.repeat(40_000)}{"n":"x","err":"disk"}\n`;

  test('have every column of a file or a quick pipe from the first row', async (t) => {
    const [first, second] = ['a.csv', 'b.csv'].map((name) => join(scratchFolder(t), name));
    writeFileSync(first, 'k,n\nx,1\n');
    writeFileSync(second, 'K;N;fee\ny;2;0,5\n');
    assert.equal((await query([first, second, '--output=csv'])).out, 'k,n,fee\nx,1,\ny,2,0.5\n');
    writeFileSync(first, LATE);
    const { rows } = await query([first]);
    assert.deepEqual(
      [rows.length, rows[0], rows.at(-1)],
      [40_001, { n: '1', err: null }, { n: 'x', err: 'disk' }],
    );
  });

  test('gain columns on a live pipe, or fail by name where the header is fixed', async () => {
    for (const [output, status, out, errors] of [
      ['ndjson', 0, '{"n":"x","err":"disk"}\n', /^$/],
      ['table', 0, '\nn  err\n-  ----\nx  disk\n', /^$/],
      ['csv', 1, '', /'err' came after.*--select/],
    ]) {
      const child = startQuery([`--output=${output}`]);
      child.stdin.write('{"n":1}\n');
      for (let first = ''; !first.includes('1'); ) first += await nextEvent(child.stdout, 'data');
      const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
      child.stdin.end('{"n":"x","err":"disk"}\n');
      const [rest, told, [code]] = await within(ended, 'the end of a query');
      assert.deepEqual([code, rest], [status, out]);
      assert.match(told, errors);
    }
  });
});

test('codes that turn to text late are all counted, and piped CSV can be left as it is', async () => {
  const codes = `code\n${lines(60_001, (i) => 100_000 + i)}X77\nY88\n`;
  assert.deepEqual((await query(['--agg=n=countDistinct(code)', '--strict'], codes)).rows, [{ n: 60_003 }]);
  assert.equal((await query(['--output=csv'], 'user\n@bob\n')).out, "user\n'@bob\n");
  assert.equal((await query(['--output=csv', '--raw-text'], 'user\n@bob\n')).out, 'user\n@bob\n');
  assert.deepEqual((await query(['--agg=a=sum(a)'], '#a,b\n1,2\n')).rows, [{ a: 1 }]);
});

describe('a misread input', () => {
  const amounts = (bad) => `k,v\n${lines(100, (i) => `${i < 50 ? 'a' : 'b'},${i < bad ? 'oops' : 1}`)}`;

  test('gives no answer past a tenth, unless the query is lenient', async () => {
    assert.deepEqual((await query(['--agg=v=sum(v)'], amounts(10))).rows, [{ v: 90 }]);
    const { status, out, errors } = await query(['--agg=v=sum(v)'], amounts(11));
    assert.deepEqual([status, out], [1, '']);
    assert.match(errors, /11 of the 100 values of 'v' cannot be read, such as 'oops'.*--column.*--lenient/);
    assert.deepEqual((await query(['--agg=v=sum(v)', '--lenient'], amounts(11))).rows, [{ v: 89 }]);
  });

  test('is judged by the rows that --where keeps, or would keep if they could be read', async () => {
    const ask = (where, bad) => query(['--agg=v=sum(v)', `--where=${where}`], amounts(bad));
    assert.deepEqual(
      [(await ask("k == 'b'", 40)).rows, (await ask("k == 'b'", 40)).errors],
      [[{ v: 50 }], ''],
    );
    assert.equal((await ask("k == 'a'", 6)).status, 1);
    assert.equal((await ask("k == 'a' && v > 0", 6)).status, 1);
  });

  test('counts damaged records, but not plain lines among JSON', async () => {
    const among = (line) =>
      query(
        ['--agg=count()'],
        lines(20, (i) => (i % 2 ? line : '{"a":1}')),
      );
    assert.deepEqual((await among('  at main (app.js:3)')).rows, [{ count: 10 }]);
    assert.match((await among('{"a":')).errors, /10 of 20 records cannot be read/);
  });

  test('takes no type from a line that is skipped', async () => {
    for (const input of [
      `n,m\n${lines(40, (i) => (i === 30 ? 'oops,1,2' : `${i},1`))}`,
      lines(40, (i) => (i === 30 ? '{"n":"oops","m":' : `{"n":${i},"m":1}`)),
    ]) {
      assert.deepEqual((await query(['--select=n'], input)).rows.at(-1), { n: 39 });
    }
  });

  test('is not what a few numbers among names make of a sort', async () => {
    const names = `name\n1984\n2001\n${lines(60, (i) => (i < 20 ? i : `film ${i}`))}`;
    assert.deepEqual((await query(['--sort=-name', '--limit=1'], names)).rows, [{ name: 'film 59' }]);
  });
});

const rigsByTwin = await Promise.all(twins.map((twin) => Promise.all([1, 3].map((n) => Rig.open(twin, n)))));
after(() => rigsByTwin.flat().map((rig) => rig.close()));

for (const [index, { name }] of twins.entries()) {
  describe(`a stream without columns, ${name}`, () => {
    test('gives the same answers however its input is cut and its workers are timed', async () => {
      for (let seed = 0; seed < 8; seed++) {
        const random = new Random(seed);
        const records = lateRecords(random, random.pick([40, 3000]), false);
        const input = Buffer.from((seed % 2 === 0 ? asLines : asCsv)(records));
        for (const rig of rigsByTwin[index]) {
          const stream = await rig.stream({ dedup: { key: 'i', last: 10 } });
          const read = await stream.window({ by: 'sym', agg: IN_WINDOWS });
          const isFed = random.chance(0.3);
          for (const piece of random.cut(input, 1 + input.length / random.pick([1, 12]))) {
            const how = { edge: random.pick(['more', 'pause']), moves: random.below(8) };
            await (isFed ? stream.feed(rig.workers - 1, piece, how) : stream.push(piece, how));
          }
          await (isFed
            ? stream.feed(rig.workers - 1, '', { edge: 'end' })
            : stream.push('', { edge: 'end', moves: 0 }));
          assert.deepEqual(
            await stream.query({ by: 'sym', agg: AGGREGATES }),
            model(records),
            `seed ${seed}`,
          );
          assert.deepEqual((await read()).rows, model(records).map(withoutDistinct), `seed ${seed}`);
          assert.equal((await stream.stats()).warnings, undefined);
          await stream.close();
        }
      }
    });

    test('counts every row, and keeps each field, whenever a worker dies', async () => {
      for (let seed = 0; seed < 20; seed++) {
        const random = new Random(seed);
        const rig = await Rig.open(twins[index], random.pick([1, 2, 3]), seed);
        const stream = await rig.stream({ format: 'ndjson' });
        const read = await stream.window({ agg: { n: 'count()', late: 'count(f9)' } });
        const death = random.below(30);
        for (let round = 0; round < 40; round++) {
          const field = `f${Math.floor(round / 4)}`;
          await stream.push(
            lines(5, () => `{"round":${round},"${field}":1}`),
            { moves: random.below(9) },
          );
          if (random.chance(0.2)) await rig.call('query', { id: stream.id, options: { limit: 1 } });
          if (round === death) await rig.call('kill', { worker: random.below(rig.workers) });
        }
        const { rowsIn, rows } = await stream.end();
        const kept = await stream.query({});
        assert.deepEqual([rowsIn, kept.length], [200, rows], `seed ${seed}`);
        assert.ok(
          kept.every((row) => row[`f${Math.floor(row.round / 4)}`] === 1),
          `seed ${seed}`,
        );
        assert.deepEqual((await read()).rows, [{ n: rows, late: 20 }], `seed ${seed}`);
        rig.close();
      }
    });
  });
}

describe('on a live stream', () => {
  test('a type stands, and what contradicts it is counted', async (t) => {
    const { stream } = await openStream(t);
    await stream.push('{"code":7,"id":1}\n');
    await stream.flushAsync();
    await stream.push('{"code":"X77","id":9007199254740993}\n');
    const { badValues, samples } = await stream.flushAsync();
    assert.deepEqual(badValues, { code: 1, id: 1 });
    assert.deepEqual(samples.map((sample) => sample.text).sort(), ['9007199254740993', 'X77']);
    assert.equal(await stream.sumAsync('id'), 2 ** 53);
  });

  test('a slip in a name is an error in a query, and a warning for a window or a declared column', async (t) => {
    const { stream, engine } = await openStream(t);
    assert.deepEqual(
      [await stream.sumAsync('prize'), await stream.toRowsAsync(), stream.columns],
      [0, [], []],
    );
    const window = await stream.windowAsync({ agg: { total: 'sum(prize)' } });
    const declared = await engine.streamAsync({ columns: { prize: 'number' } });
    for (const each of [stream, declared]) {
      await each.push('{"price":5,"x-id":1}\n');
      assert.deepEqual((await each.flushAsync()).warnings, [
        "no record has a value for 'prize'; did you mean 'price'?",
      ]);
    }
    await assert.rejects(stream.sumAsync('prize'), /did you mean 'price'/);
    await assert.rejects(stream.aggAsync({ v: 'sum(x-id)' }), /write `x-id`/);
    await window.close();
    assert.equal((await stream.statsAsync()).warnings, undefined);
  });

  test('a column that is declared beside inferred ones is found wherever they would be', async (t) => {
    const columns = { symbol: 'text', 'a[b]': 'category' };
    const { stream } = await openStream(t, { infer: true, rows: 'data[]', columns });
    await stream.push('{"symbol":"AB","data":[{"p":"1.5","a[b]":2}]}\n');
    await stream.flushAsync();
    assert.deepEqual(await stream.toRowsAsync(), [{ symbol: 'AB', 'a[b]': '2', p: 1.5 }]);
  });

  test('a greeting whose time is 0 settles neither the type nor the unit', async (t) => {
    // The second is an uptime, which passes the size of a time in seconds.
    for (const [times, n] of [
      [[START, START + 3600], 1],
      [[5, 2e9, 2e9 + 3600], 2],
    ]) {
      const { stream } = await openStream(t, { timeColumn: 'T', maxAhead: false });
      const window = await stream.windowAsync({ every: '1s', last: '1m', agg: { n: 'count(q)' } });
      for (const line of ['{"event":"hello","T":0}', ...times.map((T) => `{"T":${T},"q":1}`)]) {
        await stream.push(`${line}\n`);
        await stream.flushAsync();
      }
      assert.deepEqual(await window.readAsync(), [{ n }]);
    }
  });

  test('input that contradicts how earlier input was read is a warning', async (t) => {
    for (const [first, then, warning] of [
      ['{"v":"1.200"}', '{"v":"2,50"}', /'v' has a decimal comma/],
      ['{"d":"13/04/2031"}', '{"d":"04/13/2031"}', /day first and others the month/],
      ['k,qty,price\na,1,100\nb,2,200', 'k,price,qty\nc,300,3', /'k,price,qty' is another header/],
    ]) {
      const { stream } = await openStream(t);
      await stream.push(`${first}\n`);
      assert.equal((await stream.flushAsync()).warnings, undefined);
      await stream.push(`${then}\n`);
      assert.match((await stream.endAsync()).warnings.join(), warning);
    }
  });

  test('a window by a time that has not come yet starts when it does', async (t) => {
    const { stream } = await openStream(t);
    const window = await stream.windowAsync({
      timeColumn: 'ts',
      every: '1s',
      last: '1m',
      agg: { n: 'sum(n)' },
    });
    await stream.push('{"type":"hello"}\n');
    await stream.flushAsync();
    const early = await stream.snapshotAsync();
    await stream.push(`{"ts":${START},"n":1}\n{"ts":${START + 3600},"n":2}\n`);
    assert.deepEqual(await window.readAsync(), [{ n: 2 }]);
    assert.deepEqual(await early.toRowsAsync(), [{ ts: null, type: 'hello' }]);
  });

  test('a connection loses nothing while its columns are worked out', async (t) => {
    const url = await webSocketFeed(t, (_, socket) => {
      for (let i = 0; i < 500; i++) socket.send(`{"i":${i},"f${Math.floor(i / 50)}":1}`);
    });
    const { stream } = await openStream(t);
    await stream.connect(1, { url });
    await until(stream, ({ rows }) => rows === 500);
    assert.deepEqual(await stream.aggAsync({ i: 'sum(i)', last: 'sum(f9)' }), { i: 124_750, last: 50 });
  });
});

test('a key with thousands of values is a category, though few repeat in its first rows', async (t) => {
  const { stream } = await openStream(t);
  await stream.windowAsync({ by: ['name', 'id'], agg: { n: 'count()' } });
  const random = new Random(1);
  const some = () => `s${random.below(10_000)}`;
  await stream.push(lines(400, (i) => JSON.stringify({ name: some(), id: `i${i}`, note: some() })));
  await stream.flushAsync();
  assert.deepEqual(
    stream.columns.map(({ type }) => type),
    ['category', 'text', 'text'],
  );
});

for (const first of ['{ }', '[ ]', '"[info] up"', '"{user} left"', '"[1]"']) {
  test(`a field that starts as ${first} still gains the members that come later`, async (t) => {
    const { stream } = await openStream(t);
    const isText = first.startsWith('"') && first !== '"[1]"';
    for (const value of [first, isText ? '"{\\"id\\":5}"' : '{"id":5}', '{"id":2}']) {
      await stream.push(`{"u":${value}}\n`);
      await stream.flushAsync();
    }
    assert.equal(await stream.sumAsync('u.id'), 7);
  });
}
