// One WebAssembly worker, from `push` to decoded columns, against plain Node.

import { SplitEngine } from '../dist/index.js';
import { chunksOf, FEEDS, generate } from './feeds.mjs';
import { answerOf, race, rate, timed, times } from './measure.mjs';

const CHUNK_BYTES = 256 * 1024;

/** One thread that splits lines, parses each, and fills typed arrays that were sized beforehand. */
async function plainNode(feed, bytes) {
  const to = Object.fromEntries(
    Object.keys(feed.columns).map((name) => [
      name,
      new (name === feed.key ? Uint32Array : Float64Array)(feed.rows),
    ]),
  );
  const codes = new Map();
  const code = (label) => codes.get(label) ?? codes.set(label, codes.size).size - 1;
  const { ms } = await timed(() => {
    const decoder = new TextDecoder();
    let rest = '';
    let row = 0;
    // Pieces of this size stay in V8's young generation, which is its fastest way.
    for (const chunk of chunksOf(bytes, 64 * 1024)) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
      rest = lines.pop();
      for (const line of lines) feed.fill(line, row++, to, code);
    }
  });
  const labels = [...codes.keys()];
  return { ms, answer: answerOf(to[feed.key], to[feed.value], (group) => labels[group]) };
}

/** Times `push` of all the bytes, up to the end of a flush. */
export function pushed(engine, feed, bytes, noteMemory) {
  return ingest(engine, feed, (stream) => pushAll(stream, bytes), noteMemory);
}

export async function pushAll(stream, bytes) {
  for (const chunk of chunksOf(bytes, CHUNK_BYTES)) await stream.push(chunk);
}

export async function ingest(engine, feed, send, noteMemory) {
  const stream = await engine.streamAsync({ format: feed.format, columns: feed.columns });
  const { ms, result: stats } = await timed(async () => {
    await send(stream);
    return stream.flushAsync();
  });
  noteMemory?.(stats.memoryBytes / stats.rows);
  const groups = await stream
    .groupBy({ key: feed.key })
    .aggAsync({ n: 'count()', sum: `sum(${feed.value})` });
  await stream.close();
  return { ms, answer: groups.toRows() };
}

export async function* decode() {
  yield ['Feed', 'Bytes a record', 'Plain Node', 'One worker', 'Ratio', 'Bytes a kept row'];
  for (const [name, feed] of Object.entries(FEEDS)) {
    const bytes = generate(feed);
    const engine = new SplitEngine({ workers: 1 });
    let rowBytes;
    const [theirs, ours] = await race(
      () => plainNode(feed, bytes),
      () =>
        pushed(engine, feed, bytes, (size) => {
          rowBytes = size;
        }),
    );
    await engine.close();
    yield [
      name,
      Math.round(bytes.length / feed.rows),
      rate(feed.rows, theirs),
      rate(feed.rows, ours),
      times(theirs / ours),
      rowBytes.toFixed(1),
    ];
  }
}

export async function* workers() {
  yield ['Feed', 'One worker', 'Two', 'Gain'];
  for (const name of ['orders, JSON lines', 'logs', 'shuffled']) {
    const feed = FEEDS[name];
    const bytes = generate(feed);
    const engines = [1, 2].map((count) => new SplitEngine({ workers: count }));
    const [one, two] = await race(...engines.map((engine) => () => pushed(engine, feed, bytes)));
    await Promise.all(engines.map((engine) => engine.close()));
    yield [name, rate(feed.rows, one), rate(feed.rows, two), times(one / two)];
  }
}
