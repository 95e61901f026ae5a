// `millrace serve` while one client asks the costliest questions that the limits allow: how much
// memory it takes, and how long another client's small POST waits.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { lines } from '../tests/support/engines.mjs';
import { Server } from '../tests/support/server.mjs';
import { mebibytes, median, milliseconds, timed, times } from './measure.mjs';

const MEMORY_BYTES = 256 * 2 ** 20;
const QUERY_BYTES = 400 * 2 ** 20;
const ROWS = 1_000_000;
const GROUPS = 100_000;
const SLICES = 1000;
const SPELL_MS = 3000;
const POST_EVERY_MS = 5;

const named = (count, make) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`c${i}`, make(i)]));
const many = (count, ask) => Array.from({ length: count }, ask);

/** Each begins some requests at once. */
const QUESTIONS = {
  'Derive 600 columns': async ({ stream }) => {
    const snapshot = await stream.snapshotAsync();
    return [snapshot.deriveAsync(named(600, (i) => `x + ${i}`)).finally(() => snapshot.close())];
  },
  'Derive 4 columns, in 15 snapshots': async ({ stream }) => {
    const snapshot = await stream.snapshotAsync();
    const derived = many(15, () => snapshot.deriveAsync(named(4, (i) => `x + ${i}`)));
    await Promise.allSettled(derived);
    await snapshot.close();
    return derived.map(async (each) => (await each).close());
  },
  'Group by 1M keys, 8 at once': ({ stream }) =>
    many(8, () => stream.groupBy('x').aggAsync({ n: 'count()' }, { sort: '-n', limit: 10 })),
  'The same with 400 sums': ({ stream }) =>
    many(8, () => stream.groupBy('x').aggAsync(named(400, (i) => `sum(x + ${i})`))),
  'Sort and return 1M rows, 8 at once': ({ stream }) => many(8, () => stream.sortAsync('-x')),
  'Top 10 of 100,000 groups, 40 at once': ({ server }) =>
    many(40, () => server.window('big', 'keys', '?sort=-n&limit=10')),
  'A whole series of 1M cells, 8 at once': ({ stream }) =>
    many(8, () => stream.window('series').tableAsync({ series: true, fill: true })),
  "One group's series": ({ stream }) => [
    stream.window('series').readAsync({ series: true, having: 'g == 7' }),
  ],
};

/** On a thread of its own, so that reading large answers does not count as waiting. */
async function postUntilTold(url) {
  const agent = new Agent({ keepAlive: true });
  const post = async () => {
    const [response] = await once(request(url, { method: 'POST', agent }).end('1\n'), 'response');
    assert.equal(response.statusCode, 200);
    await once(response.resume(), 'end');
  };
  let told = false;
  parentPort.once('message', () => {
    told = true;
  });
  for (let i = 0; i < 200; i++) await post();
  parentPort.postMessage('warm');
  const waits = [];
  for (; !told; await sleep(POST_EVERY_MS)) waits.push((await timed(post)).ms);
  agent.destroy();
  parentPort.postMessage(waits);
}

async function waitsDuring(server, work) {
  const poster = new Worker(new URL(import.meta.url), { workerData: `${server.url}/streams/small` });
  await once(poster, 'message');
  await work();
  poster.postMessage('stop');
  return (await once(poster, 'message'))[0];
}

/** A third stream takes all the memory that it may. */
async function withFilledServer(work) {
  const cleanups = [];
  const agg = { n: 'count()' };
  const big = {
    format: 'csv',
    columns: { at: 'number', x: 'number', key: 'number', g: 'number' },
    timeColumn: 'at',
    windows: { keys: { by: 'key', agg }, series: { by: 'g', every: 1, last: SLICES, agg } },
  };
  const small = { format: 'csv', columns: { n: 'number' }, keepRows: 1000 };
  const filler = { format: 'csv', columns: { n: 'number' } };
  const config = { streams: { big, small, filler }, memoryBytes: MEMORY_BYTES };
  const server = new Server({ after: (cleanup) => cleanups.push(cleanup) }, config);
  try {
    await server.start();
    const groups = ROWS / SLICES;
    const row = (i) => `${Math.floor(i / groups)},${i},${i % GROUPS},${i % groups}`;
    for (let first = 0; first < ROWS; first += GROUPS)
      assert.equal(
        (
          await server.post(
            'big',
            lines(GROUPS, (i) => row(first + i)),
          )
        ).body.rows,
        GROUPS,
      );
    while ((await server.post('filler', '1\n'.repeat(500_000))).status === 200);
    return await work(server, await server.connect());
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

function peakBytes(server) {
  const status = readFileSync(`/proc/${server.running.child.pid}/status`, 'utf8');
  return 1024 * Number(/VmHWM:\s+(\d+)/.exec(status)[1]);
}

const percentile99 = (values) => values.toSorted((a, b) => a - b)[Math.floor(0.99 * values.length)];

export async function* fairness() {
  const allowed = mebibytes(MEMORY_BYTES + QUERY_BYTES);
  yield [
    'One client asks',
    'Answered',
    'Refused',
    `Peak memory, of ${allowed}`,
    'A POST waits',
    'Against idle',
    'p99',
  ];
  for (const [name, ask] of Object.entries(QUESTIONS)) {
    yield await withFilledServer(async (server, client) => {
      const idle = await waitsDuring(server, () => sleep(SPELL_MS / 3));
      const outcomes = [];
      const busy = await waitsDuring(server, async () => {
        for (const end = performance.now() + SPELL_MS; performance.now() < end; )
          outcomes.push(...(await Promise.allSettled(await ask({ server, stream: client.stream('big') }))));
      });
      const refusals = outcomes.filter(({ status }) => status === 'rejected');
      for (const { reason } of refusals) assert.equal(reason.code, 'LIMIT_EXCEEDED', reason.message);
      return [
        name,
        outcomes.length - refusals.length,
        refusals.length,
        mebibytes(peakBytes(server)),
        milliseconds(median(busy)),
        times(median(busy) / median(idle)),
        milliseconds(percentile99(busy)),
      ];
    });
  }
}

if (!isMainThread) await postUntilTold(workerData);
