// A Chromium worker on its own WebSocket, with a view running, against one that discards the same messages.

import assert from 'node:assert/strict';
import { Sender } from 'ws';
import { openChromium } from './chromium.mjs';
import { FEEDS, generate } from './feeds.mjs';
import { answerOf, median, milliseconds, race, rate, share } from './measure.mjs';

const DISTINCT_ROWS = 100_000;
const OPCODES = { text: 1, binary: 2 };

/** The messages are framed beforehand, so that the sender takes little of the machine. */
export function feedOf(rowsPerMessage, repeats, kind = 'text') {
  const lines = generate(FEEDS['orders, JSON lines'], DISTINCT_ROWS).toString().split(/^/m);
  const records = lines.map((line) => JSON.parse(line));
  const messages = DISTINCT_ROWS / rowsPerMessage;
  const frames = Array.from({ length: messages }, (_, index) =>
    Sender.frame(Buffer.from(lines.slice(index * rowsPerMessage, (index + 1) * rowsPerMessage).join('')), {
      fin: true,
      opcode: OPCODES[kind],
      mask: false,
    }),
  );
  const bytes = Buffer.concat(frames.flat());
  const once = answerOf(
    records.map(({ region }) => region),
    records.map(({ price }) => price),
  );
  return {
    bytes,
    rows: DISTINCT_ROWS * repeats,
    messages: messages * repeats,
    answer: once.map(({ key, n, sum }) => ({ key, n: n * repeats, sum: sum * repeats })),
    async serve(webSocket, tcpSocket) {
      for (let i = 0; i < repeats; i++) await new Promise((resolve) => tcpSocket.write(bytes, resolve));
      webSocket.close(1000);
    },
  };
}

export async function* browser() {
  yield ['Messages', 'Discarding', 'With a view', 'Share', "The page's longest stall", 'When idle'];
  const chromium = await openChromium();
  for (const [name, feed] of [
    ['64 KB of text', feedOf(1000, 30)],
    ['64 KB, binary', feedOf(1000, 30, 'binary')],
    ['One row', feedOf(1, 1)],
  ]) {
    const stalls = { idle: [], aggregate: [] };
    const run = async (job) => {
      const result = await chromium.run(job, feed.serve);
      stalls[job]?.push(result.stallMs);
      return result;
    };
    const [theirs, ours] = await race(
      async () => {
        const { ms, messages } = await run('discard');
        assert.equal(messages, feed.messages);
        return { ms, answer: feed.answer };
      },
      () => run('aggregate'),
      async () => ({ ...(await run('idle')), answer: null }),
    );
    const perSecond = (ms) =>
      feed.rows === feed.messages ? `${Math.round(feed.rows / ms)}k rows/s` : rate(feed.rows, ms);
    yield [
      name,
      perSecond(theirs),
      perSecond(ours),
      share(theirs / ours),
      milliseconds(median(stalls.aggregate)),
      milliseconds(median(stalls.idle)),
    ];
  }
  await chromium.close();
}
