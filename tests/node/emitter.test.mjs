import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { buffer, text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { WebSocket } from 'ws';
import { Emitter } from '../../dist/index.js';
import { program, programOf } from '../../tools/paths.mjs';
import { lines, openStream } from '../support/engines.mjs';
import { batchFrame, readFrames, schemaFrame } from '../support/frames.mjs';
import { query } from '../support/program.mjs';
import { exitOf, nextEvent, within } from '../support/waiting.mjs';

const COLUMNS = { n: 'number', k: 'category' };
const label = (n) => `of ${Math.floor(n / 1000)}`;

function batch(first, count) {
  const n = Float64Array.from({ length: count }, (_, index) => first + index);
  return { n, k: Array.from(n, label) };
}

async function listen(t, options) {
  const emitter = await Emitter.listen({ port: 0, columns: COLUMNS, ...options });
  t.after(() => emitter.close());
  return emitter;
}

const targetOf = (transport, port) => (transport === 'ws' ? { url: `ws://127.0.0.1:${port}/` } : { port });

/** The stream has each of 0 to count - 1 once, with its own label. */
async function assertHasEachOnce(stream, count) {
  const groups = await stream
    .groupBy('k')
    .aggAsync(
      { rows: 'count()', distinct: 'countDistinct(n)', least: 'min(n)', most: 'max(n)' },
      { sort: 'least' },
    );
  const expected = Array.from({ length: count / 1000 }, (_, i) => ({
    k: `of ${i}`,
    rows: 1000,
    distinct: 1000,
    least: 1000 * i,
    most: 1000 * i + 999,
  }));
  assert.deepEqual(groups.toRows(), expected);
}

/** A receiver that reads nothing until `drain` is called, which gives all that it was sent. */
async function stalledReceiver(transport, port) {
  if (transport === 'tcp') {
    const socket = connect(port, '127.0.0.1');
    await nextEvent(socket, 'connect');
    return {
      drain: () => within(buffer(socket), 'the end of the feed', () => ({ bytes: socket.bytesRead })),
      leave: () => socket.resetAndDestroy(),
    };
  }
  const socket = new WebSocket(targetOf(transport, port).url);
  const messages = [];
  socket.on('message', (message) => messages.push(message));
  await nextEvent(socket, 'open');
  socket.pause();
  return {
    async drain() {
      socket.resume();
      assert.equal((await nextEvent(socket, 'close'))[0], 1000);
      for (const message of messages) assert.equal(message.readUInt32LE(0), message.length - 4);
      return Buffer.concat(messages);
    },
  };
}

describe('Emitter', () => {
  for (const transport of ['tcp', 'ws']) {
    for (const format of ['vectro', 'arrow']) {
      test(`deals ${format} over ${transport} in turn, and its end mark ends each connection`, async (t) => {
        const emitter = await listen(t, { format, transport });
        const { stream } = await openStream(t, { format, columns: COLUMNS });
        const connections = await Promise.all(
          [0, 1].map((worker) => stream.connect(worker, targetOf(transport, emitter.port))),
        );
        await emitter.waitForConnections(2);
        await emitter.write(batch(0, 100_000));
        for (let first = 100_000; first < 104_000; first += 500) void emitter.write(batch(first, 500));
        await emitter.close();
        await Promise.all(connections.map(({ done }) => done));
        const { perWorker, errors } = await stream.flushAsync();
        assert.deepEqual([perWorker.map(({ rows }) => rows).sort(), errors], [[36_464, 67_536], []]);
        await assertHasEachOnce(stream, 104_000);
      });
    }

    test(`over ${transport}, a stalled receiver holds a bounded share, and the rest flows on`, async (t) => {
      const [total, step, rowBytes] = [5_000_000, 50_000, 12];
      const emitter = await listen(t, { transport });
      const stalled = await stalledReceiver(transport, emitter.port);
      const { stream } = await openStream(t, { format: 'vectro', columns: COLUMNS });
      const connection = await stream.connect(0, targetOf(transport, emitter.port));
      await emitter.waitForConnections(2);
      for (let first = 0; first < total; first += step) {
        await emitter.write(batch(first, step));
        assert.ok(emitter.stats().unsentRows * rowBytes <= 2 * (2 ** 23 + step * rowBytes));
      }
      const [held] = await Promise.all([stalled.drain(), emitter.close(), connection.done]);
      assert.ok(
        held.length > 2 ** 23 && held.length < (total * rowBytes) / 3,
        `it was sent ${held.length} bytes`,
      );
      await stream.push(held);
      await stream.endAsync();
      await assertHasEachOnce(stream, total);
      assert.deepEqual(emitter.stats(), {
        connections: 0,
        waitingRows: 0,
        unsentRows: 0,
        sentRows: total,
        droppedRows: 0,
      });
    });
  }

  test('a write waits for a receiver, with its own copy of the batch', async (t) => {
    const emitter = await listen(t);
    const given = batch(7, 1);
    const writing = emitter.write(given);
    given.n.fill(0);
    assert.equal(emitter.stats().waitingRows, 1);
    const receiver = await stalledReceiver('tcp', emitter.port);
    await writing;
    const [bytes] = await Promise.all([receiver.drain(), emitter.close()]);
    assert.deepEqual(readFrames(bytes), { rows: [{ n: 7, k: 'of 0' }], kinds: [1, 2, 3] });
  });

  test('what a receiver leaves behind is counted, and the rest waits for the next', async (t) => {
    const emitter = await listen(t);
    const first = await stalledReceiver('tcp', emitter.port);
    await emitter.waitForConnections(1);
    const writing = emitter.write(batch(0, 2_000_000));
    first.leave();
    const second = await stalledReceiver('tcp', emitter.port);
    const [bytes] = await Promise.all([second.drain(), writing.then(() => emitter.close())]);
    const { sentRows, droppedRows } = emitter.stats();
    assert.ok(droppedRows > 0);
    assert.equal(sentRows + droppedRows, 2_000_000);
    assert.deepEqual(readFrames(bytes).rows.at(-1), { n: 1_999_999, k: 'of 1999' });
  });

  test('closing gives up on a receiver that never reads, and says what that cost', async (t) => {
    const emitter = await Emitter.listen({ port: 0, columns: { n: 'number' } });
    const stalled = await stalledReceiver('tcp', emitter.port);
    t.after(stalled.leave);
    await emitter.waitForConnections(1);
    const writing = assert.rejects(emitter.write({ n: new Float64Array(4_000_000) }), { code: 'CLOSED' });
    t.mock.timers.enable({ apis: ['setTimeout'] });
    const closing = emitter.close();
    t.mock.timers.tick(30_000);
    await assert.rejects(closing, {
      code: 'CONNECT_FAILED',
      message: /rows were dealt to receivers that stalled/,
    });
    await writing;
  });

  test('wrong options, a port that is taken, and use after the close', async (t) => {
    const emitter = await listen(t);
    await assert.rejects(listen(t, { port: emitter.port }), {
      code: 'CONNECT_FAILED',
      message: /EADDRINUSE/,
    });
    for (const options of [{ port: 70_000 }, { transport: 'udp' }, { columns: {} }, { colums: {} }])
      await assert.rejects(listen(t, options), { code: 'BAD_OPTION' });
    const waiting = [emitter.write(batch(0, 1)), emitter.waitForConnections(1)].map((call) =>
      assert.rejects(call, { code: 'CLOSED' }),
    );
    await Promise.all([...waiting, emitter.close()]);
    await assert.rejects(emitter.write(batch(0, 1)), { code: 'CLOSED' });
  });
});

for (const path of new Set([program, programOf('checked')])) {
  async function emit(t, transport, args, input = '') {
    const child = spawn(path, ['emit', '--listen', `${transport}://127.0.0.1:0`, ...args]);
    t.after(() => child.kill());
    child.stdin.end(input);
    const [exit, errors] = [exitOf(child), text(child.stderr)];
    const ended = async () => ({ status: await exit(), errors: await errors });
    const [line] = await nextEvent(createInterface(child.stdout), 'line');
    const address = JSON.parse(line).listening;
    return { address, port: Number(new URL(address).port), ended };
  }

  describe(`millrace emit${path === program ? '' : ', checked'}`, () => {
    for (const transport of ['tcp', 'ws']) {
      test(`serves a pipe in every format over ${transport}`, async (t) => {
        for (const format of ['vectro', 'arrow', 'ndjson', 'csv']) {
          const input = lines(40_000, (n) => JSON.stringify({ n, k: label(n), unwanted: 1 }));
          const { port, ended } = await emit(
            t,
            transport,
            ['--output', format, '--select', 'n,k', '--wait-for', '2'],
            input,
          );
          const { stream } = await openStream(t, { format, columns: COLUMNS });
          await Promise.all(
            [0, 1].map(async (worker) => (await stream.connect(worker, targetOf(transport, port))).done),
          );
          assert.deepEqual(await ended(), { status: 0, errors: '' });
          assert.ok((await stream.flushAsync()).perWorker.every(({ rows }) => rows > 0));
          await assertHasEachOnce(stream, 40_000);
        }
      });
    }

    test('the demo goes past a stalled receiver, to millrace query', async (t) => {
      const { address, port, ended } = await emit(t, 'tcp', [
        'demo',
        '--limit',
        '3000000',
        '--wait-for',
        '2',
      ]);
      const stalled = await stalledReceiver('tcp', port);
      const [{ count }] = (await query([address, '--agg', 'count()'])).rows;
      const held = await stalled.drain();
      const [{ count: rest }] = (await query(['--agg', 'count()'], held)).rows;
      assert.deepEqual([count + rest, count > 2 * rest, (await ended()).status], [3_000_000, true, 0]);
    });

    test('the rows before a fault in its source all go, without an end mark', async (t) => {
      const frames = Array(20).fill(batchFrame(Array(50_000).fill(1)));
      const { port, ended } = await emit(
        t,
        'tcp',
        [],
        Buffer.concat([schemaFrame({ n: 'number' }), ...frames, frames[0].subarray(0, 99)]),
      );
      const { rows, kinds } = readFrames(await buffer(connect(port, '127.0.0.1')));
      assert.deepEqual([rows.length, kinds.at(-1), (await ended()).status], [1_000_000, 2, 1]);
    });

    test('--rate sets how many rows go at once', async (t) => {
      const { port } = await emit(t, 'tcp', [
        'demo',
        '--limit',
        '300',
        '--rate',
        '5000',
        '--select',
        'region',
      ]);
      const { rows, kinds } = readFrames(await buffer(connect(port, '127.0.0.1')));
      assert.deepEqual([rows.length, Object.keys(rows[0]), kinds], [300, ['region'], [1, 2, 2, 2, 3]]);
    });
  });
}
