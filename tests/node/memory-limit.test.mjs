import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, openStream, until } from '../support/engines.mjs';
import { checkIdentities } from '../support/rig.mjs';
import { tcpFeed } from '../support/servers.mjs';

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

test('a stream that was refused takes a new input once there is room', async (t) => {
  const { stream: full, engine } = await openStream(t, LABELLED, { workers: 1, memoryBytes: 100_000 });
  const other = await engine.streamAsync({ ...LABELLED, keepRows: 10 });
  await full.push(labelled(0, 9000));
  await full.flushAsync();
  await other.push('1,refused\n2,cut sh');
  await assert.rejects(other.flushAsync(), { code: 'LIMIT_EXCEEDED' });
  await full.close();
  await other.endAsync();
  await other.push('3,taken\n');
  assert.deepEqual(await other.toRowsAsync(), [{ t: 3, label: 'taken' }]);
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
    assert.ok(held >= memoryBytes && held <= mostHeld(memoryBytes, workers), `${held}`);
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
  while (windows.length < 2) windows.push(await idle.windowAsync({ by: 'a', agg: { n: 'count()' } }));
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
