// A sender that writes as fast as its socket allows, to a worker that is slower.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import * as millrace from '../dist/index.js';
import { openChromium } from './chromium.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { mebibytes } from './measure.mjs';
import { readSlowly } from './page/slow-reader.mjs';

const ROWS_PER_MESSAGE = 1000;
const DISTINCT_MESSAGES = 200;
const MESSAGES = 12_000;

class Sender {
  sent = 0;
  /** The most that had been sent and not decoded, wherever it was waiting. */
  lead = 0;

  noteProgress(message) {
    this.lead = Math.max(this.lead, this.sent - Number(`${message}`.trim().split('\n').at(-1)));
  }

  async run(write) {
    const lines = generate(FEEDS['orders, JSON lines'], ROWS_PER_MESSAGE * DISTINCT_MESSAGES)
      .toString()
      .split(/^/m);
    const messages = Array.from({ length: DISTINCT_MESSAGES }, () =>
      Buffer.from(lines.splice(0, ROWS_PER_MESSAGE).join('')),
    );
    for (let count = 0; count < MESSAGES; count++) {
      const message = messages[count % DISTINCT_MESSAGES];
      await new Promise((resolve) => write(message, resolve));
      this.sent += message.length;
    }
  }
}

async function overTcp(sender) {
  const server = createServer(async (socket) => {
    socket.on('data', (message) => sender.noteProgress(message)).on('error', () => socket.destroy());
    await sender.run((message, done) => socket.write(message, done));
    socket.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return readSlowly(millrace, { port: server.address().port }).finally(() => server.close());
}

async function inChromium(sender) {
  const chromium = await openChromium();
  const reading = chromium.run('readSlowly', async (socket) => {
    socket.on('message', (message) => sender.noteProgress(message));
    await sender.run((message, done) => socket.send(message, done));
    socket.close(1000);
  });
  return reading.finally(chromium.close);
}

export async function* backpressure() {
  yield ['Transport', 'Sent', 'Largest backlog in the worker', 'Largest lead of the sender', 'Dropped'];
  for (const [name, run] of [
    ['TCP in Node', overTcp],
    ['WebSocket in Chromium', inChromium],
  ]) {
    const sender = new Sender();
    const { backlog, rowsIn, droppedBytes } = await run(sender);
    assert.equal(rowsIn, MESSAGES * ROWS_PER_MESSAGE);
    yield [name, mebibytes(sender.sent), mebibytes(backlog), mebibytes(sender.lead), droppedBytes];
  }
}
