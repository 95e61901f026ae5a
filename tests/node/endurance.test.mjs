import assert from 'node:assert/strict';
import { test } from 'node:test';
import { lines, openStream } from '../support/engines.mjs';
import { checkIdentities, Rig } from '../support/rig.mjs';
import { wasmTwin } from '../support/twins.mjs';

const LABELLED = { format: 'csv', columns: { t: 'number', label: 'category' }, timeColumn: 't' };
const labelled = (from, count, repeats = 1) =>
  lines(count, (i) => `${from + i},label-${Math.floor((from + i) / repeats)}`);

for (const [how, keep, repeats] of [
  ['keepRows', { keepRows: 1000 }, 1],
  ['keepMs', { keepMs: 1000 }, 1],
  ['keepRows, each label thrice', { keepRows: 1000 }, 3],
]) {
  test(`memory levels off under millions of labels with ${how}`, async (t) => {
    const { stream } = await openStream(t, { ...LABELLED, ...keep });
    const window = await stream.windowAsync({
      by: 'label',
      every: 100,
      last: 1000,
      agg: { kinds: 'approxDistinct(t)' },
    });
    const peaks = [0, 0];
    for (let round = 0; round < 40; round++) {
      await stream.push(labelled(10_000_000 + round * 50_021, 50_021, repeats));
      const { memoryBytes, rows } = checkIdentities(await stream.flushAsync());
      assert.equal(rows, 1000);
      peaks[round >= 20 ? 1 : 0] = Math.max(peaks[round >= 20 ? 1 : 0], memoryBytes);
    }
    assert.ok(peaks[1] < 1.2 * peaks[0] && peaks[1] < 3 << 20, `${peaks}`);
    assert.ok((await window.statsAsync()).groups <= 1000);
    assert.equal(
      await stream
        .filter(`label == 'label-${Math.floor((10_000_000 + 40 * 50_021 - 1) / repeats)}'`)
        .maxAsync('t'),
      12_000_839,
    );
  });
}

test('a row with an early clock does not pin the rows behind it', async () => {
  const stream = await (await Rig.open(wasmTwin)).stream({
    format: 'csv',
    columns: { t: 'number' },
    timeColumn: 't',
    keepMs: 10,
  });
  const { rows, memoryBytes } = await stream.end(`1e9\n${lines(500_000, (i) => i)}`);
  assert.equal(rows, 10);
  assert.ok(memoryBytes < 300_000, `${memoryBytes}`);
});

test('keepRows is exact, and keeps the newest, however unevenly workers are fed', async () => {
  const rig = await Rig.open(wasmTwin, 3);
  const stream = await rig.stream({ ...LABELLED, keepRows: 5000 });
  let sent = 0;
  for (const [worker, count] of [
    [0, 20_000],
    [1, 10],
    [2, 4000],
    [1, 1],
    [0, 900],
    [2, 6000],
    [1, 7],
  ]) {
    rig.now++;
    await stream.feed(worker, labelled(sent, count));
    sent += count;
    assert.equal((await stream.stats()).rows, 5000);
    assert.deepEqual(await stream.query({ agg: { oldest: 'min(t)' } }), [{ oldest: sent - 5000 }]);
  }
});

test('keepBytes holds over all workers, and keeps most of what fits', async (t) => {
  const keepBytes = 1 << 20;
  const { stream } = await openStream(t, { ...LABELLED, keepBytes }, { workers: 3 });
  for (let round = 0; round < 10; round++) {
    await stream.push(labelled(round * 60_000, 60_000));
    const { memoryBytes } = checkIdentities(await stream.flushAsync());
    assert.ok(memoryBytes <= keepBytes && memoryBytes > keepBytes / 2, `${memoryBytes}`);
    assert.equal(await stream.maxAsync('t'), round * 60_000 + 59_999);
  }
});

test("a record's text is not stored again for each of its rows", async (t) => {
  const { stream } = await openStream(t, {
    format: 'ndjson',
    rows: 'r[]',
    columns: { note: { type: 'text', path: '$.note' } },
  });
  await stream.push(JSON.stringify({ note: 'x'.repeat(10_000), r: Array(10_000).fill(0) }));
  const { rows, memoryBytes } = await stream.endAsync();
  assert.ok(rows === 10_000 && memoryBytes < 1 << 20, `${memoryBytes}`);
});

test('a worker can be ended again and again, and rows that were counted are counted as lost', async (t) => {
  const { stream, engine } = await openStream(t, LABELLED, { workers: 1 });
  await stream.push(labelled(0, 1000));
  assert.equal(await stream.countAsync(), 1000);
  for (let round = 0; round < 5; round++) await engine.workers[0].terminate();
  assert.equal((await stream.flushAsync()).lostRows, 1000);
});

test('a dead worker is replaced, and what died with it is counted', async (t) => {
  const { stream, engine } = await openStream(t, LABELLED);
  const window = await stream.windowAsync({ agg: { n: 'count()' } });
  await stream.push(`${labelled(0, 100_000)}bad\n`);
  const before = await stream.flushAsync();
  const snapshot = await stream.snapshotAsync();
  const [doomed] = engine.workers;
  const dying = doomed.terminate();
  await assert.rejects(stream.countAsync(), { code: 'WORKER_DIED' });
  await dying;

  assert.notEqual(engine.workers[0], doomed);
  await stream.push(labelled(0, 100_000));
  const stats = checkIdentities(await stream.flushAsync());
  assert.deepEqual([stats.lostRows, stats.rowsIn, stats.badLines], [before.perWorker[0].rows, 200_000, 1]);
  assert.ok(stats.lostRows > 0 && stats.perWorker[0].rows > 0);
  assert.match(stats.errors[0].message, /window totals/);
  assert.deepEqual(await window.readAsync(), [{ n: stats.rows }]);
  await assert.rejects(snapshot.countAsync(), { code: 'WORKER_DIED' });
});

for (const [format, start, end] of [
  ['ndjson', '{"v":"', '"}'],
  ['json', '{"v":"', '"}'],
  ['csv', '', ''],
]) {
  test(`a ${format} record of 16 MiB is read, and a longer one costs only itself`, async (t) => {
    const { stream } = await openStream(t, { format, columns: { v: 'text' } }, { workers: 1 });
    const record = (bytes) => `${start}${'x'.repeat(bytes - start.length - end.length)}${end}\n`;
    for (const bytes of [20, 16 << 20, (16 << 20) + 1, 21, 40 << 20, 22]) await stream.push(record(bytes));
    const { rows, badLines, samples } = await stream.endAsync();
    assert.deepEqual([rows, badLines], [4, 2]);
    assert.match(samples[0].reason, /16 MiB/);
    assert.ok(samples[0].text.length < 1000);
  });
}

test('a quote still open after 1 MiB costs its own line, without waiting for the end', async (t) => {
  const { stream } = await openStream(t, LABELLED);
  await stream.push(`1,a\n2,"open\n${labelled(0, 100_000)}`);
  const { rows, badLines, samples } = await stream.flushAsync();
  assert.deepEqual([rows, badLines, samples[0].text], [100_001, 1, '2,"open']);
});
