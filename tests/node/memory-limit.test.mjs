import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, openStream, until } from '../support/engines.mjs';
import { checkIdentities } from '../support/rig.mjs';
import { tcpFeed } from '../support/servers.mjs';

const MiB = 1 << 20;
const LABELLED = { format: 'csv', columns: { t: 'number', label: 'category' }, timeColumn: 't' };
const labelled = (from, count) => lines(count, (i) => `${from + i},label-${from + i}`);

/** A row of 17 bytes is kept in 16, so a batch of 1 MiB adds less than that. */
const PAIRS = { format: 'csv', columns: { a: 'number', b: 'number' } };
const PAIR = '12345678,1234567\n';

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
    assert.ok(held >= memoryBytes && held <= (9 / 8) * memoryBytes + workers * 1.25 * MiB, `${held}`);
  });
}

test('a query and a close that wait while workers confer are answered in order', async (t) => {
  const { stream } = await openStream(t, PAIRS, { workers: 3, memoryBytes: 64 * MiB });
  const input = Buffer.alloc(500_000 * PAIR.length, PAIR);
  const counts = [];
  for (let round = 0; round < 4; round++) {
    stream.push(input).catch(() => {});
    counts.push(stream.countAsync());
  }
  assert.deepEqual(await Promise.all(counts), [500_000, 1_000_000, 1_500_000, 2_000_000]);
  const pushing = Promise.allSettled([stream.push(input)]);
  await stream.close();
  await pushing;
});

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
