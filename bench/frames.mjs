// Orders as binary frames into one WebAssembly worker: pushed, against the same rows as CSV; and over
// TCP, against a receiver that discards the bytes.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { Emitter, SplitEngine } from '../dist/index.js';
import { ingest, pushed } from './decode.mjs';
import { FEEDS, generate, generateBatches, generateFrames } from './feeds.mjs';
import { race, rate, timed, times } from './measure.mjs';

const CSV = FEEDS['orders, CSV'];
const KINDS = [
  ['vectro', 65_536],
  ['vectro', 4096],
  ['arrow', 65_536],
];

/** Each gives the port on which it will send all the orders once. */
const SENDERS = {
  'An Emitter': async ({ format, frameRows }) => {
    const batches = [...generateBatches(frameRows)];
    return async () => {
      const emitter = await Emitter.listen({ port: 0, columns: CSV.columns, format });
      emitter.waitForConnections(1).then(async () => {
        for (const batch of batches) await emitter.write(batch);
        await emitter.close();
      });
      return emitter.port;
    };
  },
  'Frames made beforehand': async ({ format, frameRows }) => {
    const bytes = await generateFrames(format, frameRows);
    const server = createServer((socket) => socket.on('error', () => socket.destroy()).end(bytes));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return () => server.address().port;
  },
};

// A sender has a thread of its own.
if (!isMainThread) {
  const listen = await SENDERS[workerData.sender](workerData);
  parentPort.on('message', async () => parentPort.postMessage(await listen()));
}

/** It reads as the worker does, into one buffer over and over, which is the least work that Node can do. */
async function discard(port, leastBytes) {
  let received = 0;
  const callback = (count) => {
    received += count;
  };
  const onread = { buffer: Buffer.alloc(256 * 1024), callback };
  const { ms } = await timed(() => once(connect({ port, host: '127.0.0.1', onread }), 'end'));
  assert.ok(received > leastBytes);
  return { ms, answer: null };
}

export async function* frames() {
  yield ['Format', 'Rows a frame', 'As CSV', 'As frames', 'Ratio'];
  const text = generate(CSV);
  for (const [format, frameRows] of KINDS) {
    const bytes = await generateFrames(format, frameRows);
    const engine = new SplitEngine({ workers: 1 });
    const [asText, asFrames] = await race(
      () => pushed(engine, CSV, text),
      () => pushed(engine, { ...CSV, format }, bytes),
    );
    await engine.close();
    yield [
      format,
      frameRows.toLocaleString('en'),
      rate(CSV.rows, asText),
      rate(CSV.rows, asFrames),
      times(asText / asFrames),
    ];
  }
}

export async function* sockets() {
  yield ['Sender', 'Format', 'Rows a frame', 'Discarding', 'One worker', 'Share'];
  const judge = new SplitEngine({ workers: 1 });
  const known = await pushed(judge, CSV, generate(CSV));
  await judge.close();
  for (const sender of Object.keys(SENDERS)) {
    for (const [format, frameRows] of KINDS) {
      const thread = new Worker(new URL(import.meta.url), { workerData: { sender, format, frameRows } });
      const port = async () => {
        thread.postMessage(null);
        return (await once(thread, 'message'))[0];
      };
      const engine = new SplitEngine({ workers: 1 });
      const receive = (target) =>
        ingest(engine, { ...CSV, format }, async (stream) => (await stream.connect(0, target)).done);
      const [, ours, theirs] = await race(
        () => known,
        async () => receive({ port: await port() }),
        async () => discard(await port(), 28 * CSV.rows),
      );
      await Promise.all([engine.close(), thread.terminate()]);
      yield [
        sender,
        format,
        frameRows.toLocaleString('en'),
        rate(CSV.rows, theirs),
        rate(CSV.rows, ours),
        `${Math.round((100 * theirs) / ours)}%`,
      ];
    }
  }
}
