import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, openStream, until } from '../support/engines.mjs';
import { checkIdentities } from '../support/rig.mjs';
import { tcpFeed } from '../support/servers.mjs';
import { within } from '../support/waiting.mjs';

const MiB = 1 << 20;
const LABELLED = { format: 'csv', columns: { t: 'number', label: 'category' }, timeColumn: 't' };
const labelled = (from, count) => lines(count, (i) => `${from + i},label-${from + i}`);

const PAIRS = { format: 'csv', columns: { a: 'number', b: 'number' } };
const PAIR = '12345678,1234567\n';

/** A row of 17 bytes is kept in 16, so a batch adds less than 1 MiB and a block. */
const mostHeld = (memoryBytes, workers) => (9 / 8) * memoryBytes + workers * 1.25 * MiB;

/** Pushes once, without waiting, so that all of it is dealt before any worker has been heard. */
async function pushAtOnce(stream, input) {
  await Promise.allSettled([stream.push(input), stream.flushAsync()]);
}

test('at memoryBytes a stream stops taking input, and stays queryable', async (t) => {
  const memoryBytes = 8 << 20;
  const { stream } = await openStream(t, LABELLED, { workers: 2, memoryBytes });
  await assert.rejects(
    async () => {
      for (let round = 0; round < 100; round++) await stream.push(labelled(round * 50_000, 50_000));
    },
    { code: 'LIMIT_EXCEEDED', message: /memoryBytes/ },
  );
  const stats = checkIdentities(await stream.flushAsync());
  assert.ok(
    stats.memoryBytes >= memoryBytes / 2 && stats.memoryBytes < 2.2 * memoryBytes && stats.droppedBytes > 0,
  );
  assert.equal(stats.errors[0].code, 'LIMIT_EXCEEDED');
  assert.equal(await stream.countAsync(), stats.rows);
  await assert.rejects(stream.push('1,a\n'), { code: 'LIMIT_EXCEEDED' });
});

/** Pushes until the stream is full, and gives the number of rows that were offered. */
async function fill(stream, rowsFrom) {
  for (let offered = 0; ; ) {
    try {
      await stream.push(rowsFrom(offered, 20_000));
      offered += 20_000;
      await stream.flushAsync();
    } catch (error) {
      assert.deepEqual([error.code, error.memoryFull], ['LIMIT_EXCEEDED', true]);
      return offered;
    }
  }
}

for (const workers of [1, 3]) {
  test(`only the stream that has filled memory is refused, until there is room (workers: ${workers})`, async (t) => {
    const { stream: hog, engine } = await openStream(t, PAIRS, { workers, memoryBytes: 8 * MiB });
    const [kept, spare] = [
      await engine.streamAsync({ ...PAIRS, keepRows: 1000 }),
      await engine.streamAsync(PAIRS),
    ];
    await spare.push(PAIR.repeat(100_000));
    await fill(hog, (_, count) => PAIR.repeat(count));
    for (let round = 0; round < 5; round++) {
      await kept.push(PAIR.repeat(5000));
      assert.equal((await kept.flushAsync()).rowsIn, 5000 * (round + 1));
    }
    // The first refusal may have rested on an estimate that has since been corrected.
    await fill(hog, (_, count) => PAIR.repeat(count));
    await assert.rejects(hog.push('1,1\n2,cut sh'), { memoryFull: true });
    await spare.close();
    await hog.push('ort\n3,3\n');
    assert.deepEqual(await hog.filter('a < 10').toRowsAsync(), [
      { a: 2, b: null },
      { a: 3, b: 3 },
    ]);
  });

  for (const [what, keep, window] of [
    ['rows under keepMs', { keepMs: '1h' }],
    ["a window's totals", { keepRows: 0 }, { by: 'b', every: '1m', last: '1h', agg: { n: 'count()' } }],
  ]) {
    test(`a stream that is full of ${what} recovers by the clock (workers: ${workers})`, async (t) => {
      let now = Date.now();
      t.mock.method(Date, 'now', () => now);
      const options = { ...PAIRS, timeColumn: 'a', ...keep };
      const { stream } = await openStream(t, options, { workers, memoryBytes: 4 * MiB });
      const totals = window && (await stream.windowAsync(window));
      await fill(stream, (first, count) => lines(count, (i) => `0,${first + i}`));
      const { rowsIn } = await stream.statsAsync();
      now += 50 * 60_000;
      await assert.rejects(stream.push('1,-1\n'), { memoryFull: true });
      now += 11 * 60_000;
      await stream.push('2,-2\n');
      assert.equal(checkIdentities(await stream.flushAsync()).rowsIn, rowsIn + 1);
      if (totals) assert.deepEqual(await totals.readAsync(), [{ b: -2, n: 1 }]);
      else assert.deepEqual(await stream.toRowsAsync(), [{ a: 2, b: -2 }]);
    });
  }

  test(`a connection waits while its stream is full, and loses nothing (workers: ${workers})`, async (t) => {
    const { stream, engine } = await openStream(t, PAIRS, { workers, memoryBytes: 8 * MiB });
    const spare = await engine.streamAsync(PAIRS);
    await spare.push(PAIR.repeat(350_000));
    await spare.flushAsync();
    const port = await tcpFeed(t, (_, socket) => socket.end(PAIR.repeat(400_000)));
    const connection = await stream.connect(workers - 1, { port });
    const full = await until(stream, ({ errors }) => errors.length > 0);
    assert.ok(full.errors[0].memoryFull && full.rows < 400_000);
    await spare.close();
    await within(connection.done, 'the end of the connection');
    const { rows, droppedBytes, unparsedBytes } = await stream.flushAsync();
    assert.deepEqual([rows, droppedBytes, unparsedBytes], [400_000, 0, 0]);
  });

  test(`a connection goes on once keepMs has passed, and closes while it waits (workers: ${workers})`, async (t) => {
    const options = { ...PAIRS, timeColumn: 'a' };
    const { stream, engine } = await openStream(
      t,
      { ...options, keepMs: 100 },
      { workers, memoryBytes: 2 * MiB },
    );
    const port = await tcpFeed(t, (_, socket) => socket.end(PAIR.repeat(500_000)));
    await within((await stream.connect(0, { port })).done, 'the end of the connection');
    const { rowsIn, evicted, droppedBytes } = checkIdentities(await stream.flushAsync());
    assert.deepEqual([rowsIn, evicted > 0, droppedBytes], [500_000, true, 0]);
    await stream.close();

    const endless = await engine.streamAsync(options);
    const connection = await endless.connect(0, { port });
    await until(endless, ({ errors }) => errors.length > 0);
    await within(connection.close(), 'the connection to close');
    const stats = await endless.statsAsync();
    assert.ok(stats.droppedBytes > 0 && stats.unparsedBytes === 0);
  });
}

test("a full stream does not free a window by a fast sender's time", async (t) => {
  const now = Date.now();
  t.mock.method(Date, 'now', () => now);
  const { stream, engine } = await openStream(
    t,
    { ...PAIRS, timeColumn: 'a' },
    { workers: 1, memoryBytes: 4 * MiB },
  );
  const totals = await stream.windowAsync({ every: '1s', last: '10s', agg: { n: 'count()' } });
  const [right, fast] = [`${now},0\n`, `${now + 300_000},0\n`];
  await stream.push(right.repeat(100_000) + fast.repeat(20));
  const hog = await engine.streamAsync(PAIRS);
  await fill(hog, (_, count) => PAIR.repeat(count));
  await fill(stream, () => ',0\n'.repeat(1000));
  await hog.close();
  await stream.push(right.repeat(100));
  assert.deepEqual(await totals.readAsync(), [{ n: 100_100 }]);
});

test('a full stream takes rows so late that they evict all the others, but not a stray among the rest', async (t) => {
  const options = { ...PAIRS, timeColumn: 'a', keepMs: '1h' };
  const { stream } = await openStream(t, options, { workers: 2, memoryBytes: 4 * MiB });
  await fill(stream, (_, count) => '0,0\n'.repeat(count));
  await assert.rejects(stream.push('0,0\n1e8,0\n0,0\n'), { memoryFull: true });
  await stream.push('1e8,1\n'.repeat(1000));
  assert.ok((await stream.flushAsync()).rowsIn > 1000);
  assert.equal(await stream.filter('b == 1').countAsync(), 1000);
});

test('snapshots count toward memory: their derived columns, and the rows that only they hold', async (t) => {
  const { stream } = await openStream(
    t,
    { ...PAIRS, keepRows: 100_000 },
    { workers: 2, memoryBytes: 16 * MiB },
  );
  await stream.push(PAIR.repeat(100_000));
  const snapshots = [await stream.snapshotAsync()];
  const columns = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`d${i}`, `a + ${i}`]));
  await assert.rejects(snapshots[0].deriveAsync(columns(600)), {
    code: 'LIMIT_EXCEEDED',
    message: /snapshots/,
  });
  await assert.rejects(
    async () => {
      while (snapshots.length < 20) snapshots.push(await snapshots[0].deriveAsync(columns(2)));
    },
    { code: 'LIMIT_EXCEEDED' },
  );
  assert.ok(snapshots.length > 2);
  await assert.rejects(
    async () => {
      while (snapshots.length < 40) {
        await stream.push(PAIR.repeat(100_000));
        await stream.flushAsync();
        snapshots.push(await stream.snapshotAsync());
      }
    },
    { code: 'LIMIT_EXCEEDED', message: /snapshots hold their limit/ },
  );
  assert.equal(await snapshots[1].maxAsync('d1'), 12345679);
  await Promise.all(snapshots.map((snapshot) => snapshot.close()));
  assert.equal(await (await stream.snapshotAsync()).countAsync(), 100_000);
});

test('a query has less room where memoryBytes has little free, and large ones take turns at it', async (t) => {
  const { stream } = await openStream(t, PAIRS, { workers: 2, memoryBytes: 4 * MiB });
  await stream.push(lines(100_000, (i) => `${i},1`));
  const sums = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, i) => [`s${i}`, `sum(b + ${i})`]));
  const ask = (count) => stream.groupBy('a').aggAsync(sums(count), { sort: '-a', limit: 1 });
  await assert.rejects(ask(200), { code: 'LIMIT_EXCEEDED', message: /that memoryBytes leaves it/ });
  const answers = await Promise.all(Array.from({ length: 12 }, () => ask(20)));
  assert.deepEqual(
    answers.map((answer) => answer.toRows()[0].s19),
    Array(12).fill(20),
  );
});

test("one group's series costs what that group does, where the whole series is past the limit", async (t) => {
  const columns = { at: 'number', k: 'category' };
  const { stream } = await openStream(
    t,
    { format: 'csv', columns, timeColumn: 'at', keepRows: 0 },
    { workers: 2 },
  );
  const window = await stream.windowAsync({ by: 'k', every: 1, last: 20_000, agg: { n: 'count()' } });
  await stream.push(lines(20_000, (i) => `${i},g${i % 1000}`));
  const read = (having) => window.readAsync({ series: true, fill: true, having });
  await assert.rejects(read('n >= 0'), { code: 'LIMIT_EXCEEDED' });
  for (const having of ["k == 'g7'", "n >= 0 && endsWith(k, 'g7')"]) {
    const expected = Array.from({ length: 20_000 }, (_, at) => ({
      t: at,
      k: 'g7',
      n: Number(at % 1000 === 7),
    }));
    assert.deepEqual(await read(having), expected);
  }
});

test('a window has no limit on groups but memory, so its top is right', async (t) => {
  const { stream } = await openStream(t, { ...PAIRS, keepRows: 0 }, { workers: 1 });
  const window = await stream.windowAsync({ by: 'a', agg: { n: 'count()' } });
  await stream.push(lines(1_000_100, (i) => `${i},1`) + '-1,1\n'.repeat(5));
  assert.deepEqual(await window.readAsync({ sort: '-n', limit: 1 }), [{ a: -1, n: 5 }]);
});

for (const [workers, count] of [
  [2, 1],
  [6, 1],
  [3, 20],
]) {
  test(`${workers} workers share memoryBytes however much is dealt ahead (streams: ${count})`, async (t) => {
    const memoryBytes = 32 * MiB;
    const { stream, engine } = await openStream(t, PAIRS, { workers, memoryBytes });
    const streams = [stream];
    while (streams.length < count) streams.push(await engine.streamAsync(PAIRS));
    const rows = 6_000_000 / count;
    const input = Buffer.alloc(rows * PAIR.length, PAIR);
    await Promise.all(streams.map((each) => pushAtOnce(each, input)));

    let held = 0;
    for (const each of streams) {
      const stats = checkIdentities(await each.statsAsync());
      assert.equal(stats.rows + stats.droppedBytes / PAIR.length, rows);
      held += stats.memoryBytes;
    }
    // Streams that come last still get their quarter of an even share.
    const floors = count > 1 ? memoryBytes / 4 : 0;
    assert.ok(
      held >= (count > 1 ? 8 / 9 : 1) * memoryBytes && held <= mostHeld(memoryBytes, workers) + floors,
      `${held}`,
    );
  });
}

for (const keep of [{ keepRows: 400_000 }, { keepMs: 1_000_000 }]) {
  test(`calls that wait while workers confer lose no row to later pushes, with ${Object.keys(keep)}`, async (t) => {
    const [first, second] = [1e7, 2e7].map((from) => Buffer.from(lines(400_000, (i) => `${from + i},1`)));
    for (let round = 0; round < 8; round++) {
      const options = { ...PAIRS, timeColumn: 'a', ...keep };
      const { stream, engine } = await openStream(t, options, { workers: 3, memoryBytes: 32 * MiB });
      const [, count, snapshot] = await Promise.all([
        stream.push(first),
        stream.countAsync(),
        stream.snapshotAsync(),
        stream.push(second),
      ]);
      assert.deepEqual([count, await snapshot.countAsync()], [400_000, 400_000]);
      await engine.close();
    }
  });
}

test('windows on an idle stream count towards memoryBytes', async (t) => {
  const memoryBytes = 64 * MiB;
  const { stream: idle, engine } = await openStream(t, PAIRS, { workers: 4, memoryBytes });
  await idle.push(lines(200_000, (i) => `${i},1`));
  await idle.flushAsync();
  const windows = [];
  while (windows.length < 3) windows.push(await idle.windowAsync({ by: 'a', agg: { n: 'count()' } }));
  const busy = await engine.streamAsync(PAIRS);
  await pushAtOnce(busy, Buffer.alloc(4_000_000 * PAIR.length, PAIR));
  const [quiet, filled] = await Promise.all(
    [idle, busy].map(async (each) => (await each.statsAsync()).memoryBytes),
  );
  assert.ok(quiet > memoryBytes / 3 && quiet + filled <= mostHeld(memoryBytes, 4), `${quiet} ${filled}`);
});

for (const [what, free] of Object.entries({
  'a closed stream': ({ stream }) => stream.close(),
  'a dead worker': ({ engine }) => engine.workers[0].terminate(),
})) {
  test(`the memory of ${what} is room for the other workers`, async (t) => {
    const { stream, engine } = await openStream(t, PAIRS, { workers: 2, memoryBytes: 16 * MiB });
    await pushAtOnce(stream, Buffer.alloc(1_200_000 * PAIR.length, PAIR));
    await free({ stream, engine });
    const next = await engine.streamAsync(PAIRS);
    await next.push(PAIR.repeat(50_000));
    assert.equal((await next.endAsync()).rows, 50_000);
  });
}

for (const [way, feed] of Object.entries({
  pushed: pushAtOnce,
  'read by a connection': async (stream, input, t) => {
    const port = await tcpFeed(t, (_, socket) => socket.on('error', () => {}).end(input));
    await stream.connect(0, { port });
  },
})) {
  test(`short records of a wide stream stop near memoryBytes when ${way}`, async (t) => {
    const memoryBytes = 64 * MiB;
    const columns = Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`c${i}`, 'number']));
    const { stream } = await openStream(t, { format: 'ndjson', columns }, { workers: 1, memoryBytes });
    await feed(stream, Buffer.alloc(9 * 100_000, '{"c0":1}\n'), t);
    const stats = await until(stream, ({ errors }) => errors.length > 0);
    assert.equal(stats.errors[0].code, 'LIMIT_EXCEEDED');
    assert.ok(
      stats.memoryBytes >= memoryBytes && stats.memoryBytes < 2.1 * memoryBytes,
      `${stats.memoryBytes}`,
    );
  });
}
