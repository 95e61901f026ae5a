import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { BatchEncoder, FrameReader, inferColumns } from '../../dist/index.js';
import { openStream, until } from '../support/engines.mjs';
import { batchFrame, endFrame, frame, readFrames, schemaFrame, u32 } from '../support/frames.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { tcpFeed, webSocketFeed } from '../support/servers.mjs';
import { twins } from '../support/twins.mjs';

const COLUMNS = { n: 'number', k: 'category' };
const OPTIONS = { format: 'vectro', columns: COLUMNS };
const SCHEMA = schemaFrame(COLUMNS);
const FIRST = batchFrame([1, 2], { labels: ['oak', 'elm'], codes: [0, 1] });
const SECOND = batchFrame([3, null], { labels: ['fir'], codes: [2, null] });
const join = (...frames) => Buffer.concat(frames);
const byNumber = (rows) => rows.toSorted((a, b) => a.n - b.n);

/** Labels that grow, and schemas that start them over with the columns in another order. */
function randomFeed(random) {
  const feed = { frames: [], rows: [] };
  for (let schemas = 0; schemas < 3; schemas++) {
    const names = random.shuffled(['n', 'k', 'other']);
    feed.frames.push(
      schemaFrame(Object.fromEntries(names.map((name) => [name, COLUMNS[name] ?? 'category']))),
    );
    const known = [];
    for (let batches = random.below(8); batches > 0; batches--) {
      const labels = Array.from(
        { length: random.below(3) },
        () => 'é'.repeat(random.below(7)) + random.pick(['', 'a']),
      );
      known.push(...labels);
      const codes = Array.from({ length: random.below(200) }, () =>
        known.length && random.chance(0.9) ? random.below(known.length) : null,
      );
      const n = codes.map((code) => feed.rows.push({ n: feed.rows.length, k: known[code] ?? null }) - 1);
      const sent = { n, k: { labels, codes }, other: { labels: ['x'], codes: codes.map(() => 0) } };
      feed.frames.push(batchFrame(...names.map((name) => sent[name])));
    }
  }
  return feed;
}

const FAULTS = {
  'a code past the labels': [
    batchFrame([9], { labels: [], codes: [2] }),
    'BAD_INPUT',
    /'k'.*code 2.*2 labels/,
  ],
  'more rows than bytes': [frame(2, u32(0xfffffff0, 0), Buffer.alloc(64)), 'BAD_INPUT', /'n'.*do not fit/],
  'more labels than bytes': [frame(2, u32(0, 0), u32(0xffffffff, 0)), 'BAD_INPUT', /'k'.*do not fit/],
  'a label longer than its frame': [frame(2, u32(0, 0), u32(1, 0), u32(0xfffffffe)), 'BAD_INPUT', /'k'/],
  'a label that is not UTF-8': [
    batchFrame([9], { labels: [Buffer.of(0xc3)], codes: [2] }),
    'BAD_INPUT',
    /'k'.*UTF-8/,
  ],
  'bytes left over': [frame(2, FIRST.subarray(8), u32(0, 0)), 'BAD_INPUT', /longer than its columns/],
  'an unknown kind': [frame(7), 'BAD_INPUT', /kind/],
  'a length that is too short for a kind': [u32(0, 2), 'BAD_INPUT', /length/],
  'a frame past the limit': [u32(2 ** 28, 2), 'LIMIT_EXCEEDED', /256 MiB/],
  'a schema that lacks a column': [
    schemaFrame({ n: 'number', K: 'category' }),
    'BAD_INPUT',
    /no column 'k'.*'K'/,
  ],
  'a schema with another type': [
    schemaFrame({ n: 'category', k: 'category' }),
    'BAD_INPUT',
    /'n' is category/,
  ],
  'a schema with an unknown type': [schemaFrame({ ...COLUMNS, z: 'blob' }), 'BAD_INPUT', /'z'.*'blob'/],
  'a schema that is not JSON': [frame(1, u32(1, 123)), 'BAD_INPUT', /not JSON/],
  'a later version': [schemaFrame(COLUMNS, 3), 'UNSUPPORTED', /version 3/],
  'an integer in version 1': [schemaFrame({ ...COLUMNS, z: 'integer' }), 'BAD_INPUT', /'z'.*version 2/],
  'a batch after the end': [join(endFrame, SECOND), 'BAD_INPUT', /before any schema/],
  'labels from before the schema': [
    join(SCHEMA, batchFrame([9], { labels: [], codes: [0] })),
    'BAD_INPUT',
    /0 labels/,
  ],
};

for (const twin of twins) {
  const rig = await Rig.open(twin, 3);
  describe(twin.name, () => {
    after(() => rig.close());

    test('frames cut anywhere and dealt to any worker give their rows', async () => {
      for (let seed = 0; seed < 12; seed++) {
        const random = new Random(seed);
        const { frames, rows } = randomFeed(random);
        const stream = await rig.stream({
          ...OPTIONS,
          columns: { n: 'number', k: random.pick(['category', 'text']) },
        });
        for (const chunk of random.cut(join(...frames, endFrame), seed === 0 ? 5 : 3000))
          await stream.push(chunk, { moves: random.below(6) });
        await stream.end();
        assert.deepEqual(byNumber(await stream.query({})), rows, `seed ${seed}`);
        await stream.close();
      }
    });

    for (const [name, [bytes, code, message]] of Object.entries(FAULTS)) {
      test(`${name} ends the input, and costs no earlier row`, async () => {
        const stream = await rig.stream(OPTIONS);
        await assert.rejects(stream.push(join(SCHEMA, FIRST, bytes, SECOND)), { code, message });
        await assert.rejects(stream.end(SECOND), { code });
        assert.equal((await stream.stats()).rows, 2);
        assert.equal((await stream.end(join(SCHEMA, FIRST, SECOND))).rows, 6);
        await stream.close();
      });
    }

    test('a frame that is cut off at any byte adds no rows', async () => {
      const stream = await rig.stream(OPTIONS);
      for (let kept = 1; kept < SECOND.length; kept++) {
        await assert.rejects(stream.end(join(SCHEMA, FIRST, SECOND.subarray(0, kept))), {
          code: 'BAD_INPUT',
          message: /cut off/,
        });
        assert.equal((await stream.stats()).rows, 2 * kept);
      }
    });

    test('numbers are read as dates in their unit, and as bools', async () => {
      const columns = { t: { type: 'date', unit: 's', path: 'n' }, flag: { type: 'bool', path: 'n' } };
      const stream = await rig.stream({ format: 'vectro', columns });
      const stats = await stream.end(join(schemaFrame({ n: 'number' }), batchFrame([0, 1, 2.5, null])));
      assert.deepEqual((await stream.query({})).map(Object.values), [
        [0, false],
        [1000, true],
        [2500, null],
        [null, null],
      ]);
      assert.deepEqual(stats.samples, [{ reason: 'not 1 or 0', column: 'flag', text: '2.5' }]);
    });
  });
}

describe('the package', () => {
  test('a worker that replaces a dead one gets the labels that were sent before', async (t) => {
    const { engine, stream } = await openStream(t, OPTIONS, { workers: 1 });
    await stream.push(join(SCHEMA, FIRST));
    await stream.flushAsync();
    await engine.workers[0].terminate();
    await stream.push(batchFrame([3, 4], { labels: ['fir'], codes: [2, 0] }));
    assert.equal((await stream.endAsync()).lostRows, 2);
    assert.deepEqual(await stream.toRowsAsync(), [
      { n: 3, k: 'fir' },
      { n: 4, k: 'oak' },
    ]);
  });

  test('two connections to one worker keep their labels apart, and one fault ends only its own', async (t) => {
    const { stream } = await openStream(t, OPTIONS, { workers: 1 });
    const sockets = [];
    const port = await tcpFeed(t, (number, socket) => {
      sockets.push(socket);
      socket.write(join(SCHEMA, batchFrame([number], { labels: [`of ${number}`], codes: [0] })));
    });
    const [good, bad] = [await stream.connect(0, { port }), await stream.connect(0, { port })];
    await until(stream, ({ rows }) => rows === 2);
    sockets[1].write(batchFrame([9], { labels: [], codes: [1] }));
    await assert.rejects(bad.done, { code: 'BAD_INPUT', message: /'k'/ });
    // The end mark is enough, and what follows it is counted.
    sockets[0].write(join(batchFrame([3], { labels: [], codes: [0] }), endFrame, SCHEMA));
    await good.done;
    assert.deepEqual(
      byNumber(await stream.toRowsAsync()).map(({ k }) => k),
      ['of 1', 'of 2', 'of 1'],
    );
    assert.ok((await stream.statsAsync()).droppedBytes > SCHEMA.length);
  });

  test('a TCP feed that closes without its end mark is a loss', async (t) => {
    const { stream } = await openStream(t, OPTIONS);
    const endings = [SECOND.subarray(0, 20), Buffer.of(), endFrame];
    const port = await tcpFeed(t, (number, socket) => socket.end(join(SCHEMA, FIRST, endings[number - 1])));
    await (await stream.connect(0, { port })).done;
    const { rows, badLines, errors } = await stream.flushAsync();
    assert.deepEqual(
      [rows, badLines, errors.map(({ code }) => code)],
      [6, 1, ['BAD_INPUT', 'CONNECT_FAILED']],
    );
  });

  test('a WebSocket message holds whole frames', async (t) => {
    const { stream } = await openStream(t, OPTIONS);
    const url = await webSocketFeed(t, (number, socket) => {
      for (const message of [join(SCHEMA, FIRST), number === 1 ? SECOND : SECOND.subarray(0, 24), endFrame])
        socket.send(message);
    });
    await (await stream.connect(0, { url })).done;
    await assert.rejects((await stream.connect(1, { url })).done, {
      code: 'BAD_INPUT',
      message: /end of its message/,
    });
    assert.equal(await stream.countAsync(), 6);
    await assert.rejects(stream.connect(0, { url, overflow: 'dropOldest' }), {
      code: 'BAD_OPTION',
      message: /binary/,
    });
  });

  test('input in another format is named', async (t) => {
    const arrow = (await BatchEncoder.create({ columns: COLUMNS, format: 'arrow' })).schema();
    for (const [format, input, message] of [
      ['vectro', '{"n":1,"k":"a"}\n', /not start with a vectro frame/],
      ['vectro', arrow, /set the format to 'arrow'/],
      ['arrow', SCHEMA, /set the format to 'vectro'/],
      ['ndjson', arrow, /set the format to 'arrow'/],
      ['csv', SCHEMA, /set the format to 'vectro'/],
    ]) {
      const { stream } = await openStream(t, { format, columns: COLUMNS }, { workers: 1 });
      await assert.rejects(stream.push(input), { message });
    }
    assert.deepEqual(await inferColumns(join(SCHEMA, FIRST.subarray(0, 9))), OPTIONS);
  });

  test('BatchEncoder writes the documented bytes', async () => {
    const encoder = await BatchEncoder.create({ columns: { n: 'date', k: 'text' } });
    const written = join(
      encoder.schema(),
      encoder.encode({ n: Int8Array.of(1, 2), k: ['oak', 'elm'] }),
      encoder.encode({
        k: { codes: Int32Array.of(1, -1), labels: ['unused', 'fir'] },
        n: [new Date(3), undefined],
      }),
      encoder.end(),
    );
    assert.deepEqual(written, join(SCHEMA, FIRST, SECOND, endFrame));
  });

  test('BatchEncoder refuses a wrong batch by its column, and goes on', async () => {
    const encoder = await BatchEncoder.create({ columns: { ...COLUMNS, b: 'bool' } });
    const good = { n: [1], k: ['a'], b: [true] };
    for (const [change, message] of [
      [{ n: ['1'] }, /'n' has a string/],
      [{ n: [2n ** 53n + 1n] }, /'n'.*would round/],
      [{ n: 1 }, /'n' must be an array/],
      [{ k: [1] }, /'k' has a number/],
      [{ k: ['a', 'b'] }, /'k' has 2 values/],
      [{ k: { codes: [1], labels: ['a'] } }, /'k' has the code 1/],
      [{ b: [2] }, /'b' is of bools/],
      [{ z: [1] }, /'z' was not declared/],
    ]) {
      assert.throws(() => encoder.encode({ ...good, ...change }), { code: 'BAD_INPUT', message });
    }
    assert.deepEqual(readFrames(join(encoder.schema(), encoder.encode(good))).rows, [{ n: 1, k: 'a', b: 1 }]);
    await assert.rejects(BatchEncoder.create({ columns: COLUMNS, format: 'csv' }), { code: 'BAD_OPTION' });
  });

  test('long batches are split, and ever-new labels are started over', async (t) => {
    const encoder = await BatchEncoder.create({ columns: COLUMNS });
    const n = Float64Array.from({ length: 400_000 }, (_, index) => index);
    const bytes = join(
      encoder.schema(),
      encoder.encode({ n, k: Array.from(n, (index) => `label ${index}`) }),
    );
    const { kinds, rows } = readFrames(bytes);
    assert.equal(kinds.filter((kind) => kind === 2).length, 7);
    assert.ok(kinds.lastIndexOf(1) > 0);
    assert.ok(rows.length === n.length && rows.every((row, index) => row.k === `label ${index}`));

    const { stream } = await openStream(t, OPTIONS);
    await stream.push(bytes);
    await stream.endAsync();
    assert.deepEqual(await stream.aggAsync({ labels: 'countDistinct(k)' }), { labels: n.length });
    assert.deepEqual(await stream.filter('n == 399999').toRowsAsync(), [rows.at(-1)]);
  });

  test('FrameReader reports each frame, however it is cut', async () => {
    const events = [];
    const reader = await FrameReader.create({
      onSchema: (columns) => events.push(columns),
      onBatch: (batch, rows) => events.push([batch, rows]),
      onEnd: () => events.push('end'),
    });
    for (const byte of join(SCHEMA, FIRST, SECOND, endFrame)) reader.push(Uint8Array.of(byte));
    reader.end();
    assert.deepEqual(events, [
      COLUMNS,
      [{ n: Float64Array.of(1, 2), k: ['oak', 'elm'] }, 2],
      [{ n: Float64Array.of(3, Number.NaN), k: ['fir', null] }, 2],
      'end',
    ]);
    reader.push(SCHEMA.subarray(0, 12));
    assert.throws(() => reader.end(), { code: 'BAD_INPUT', message: /cut off/ });
    assert.throws(() => reader.push(SCHEMA), { code: 'BAD_INPUT' });
  });
});
