// Runs of wrong times, at the start and later, against what a feed of only the right rows would give.

import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { openStream } from '../support/engines.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { countRight, csvOf, SKEWED, skewedRows } from '../support/skewed-feed.mjs';
import { twins } from '../support/twins.mjs';

const SUM = { agg: { right: 'sum(right)', n: 'count()' } };

/** Gives all that could be seen after each part. */
async function follow(rig, parts, random) {
  const stream = await rig.stream({ ...SKEWED, keepMs: '1m' });
  const read = await stream.window({ every: '1s', last: '30s', ...SUM });
  const seen = [];
  for (const part of parts) {
    for (const piece of random.cut(Buffer.from(csvOf(part)), random.pick([300, 20_000])))
      await stream.push(piece, { moves: random.below(6) });
    await stream.push('', { edge: 'pause' });
    seen.push({ window: await read(), kept: (await stream.query(SUM))[0] });
  }
  await stream.close();
  return seen;
}

for (const twin of twins) {
  const rigs = await Promise.all([1, 2, 5].map((workers) => Rig.open(twin, workers)));
  describe(twin.name, () => {
    after(() => rigs.map((rig) => rig.close()));

    test('wrong times cost no right row, and the workers change no answer', async () => {
      for (let seed = 0; seed < Number(process.env.TIME_RUNS ?? 8); seed++) {
        const random = new Random(seed);
        const rows = skewedRows(random, random.pick([1, 4000]));
        const parts = [];
        for (let at = 0; at < rows.length; at += parts.at(-1).length)
          parts.push(rows.slice(at, at + 1 + random.below(700)));
        const seen = await follow(rigs[0], parts, random);
        const { window, kept } = seen.at(-1);
        assert.deepEqual(
          [window.rows[0].right, kept.right],
          [countRight(rows, 30_000, 1000), countRight(rows, 60_000)],
          `seed ${seed}`,
        );
        for (const rig of rigs.slice(1))
          assert.deepEqual(await follow(rig, parts, random), seen, `seed ${seed}`);
      }
    });

    for (const [name, timeOf] of [
      ['has no times', () => ''],
      ['jumps every hundred rows', (i) => Math.floor(i / 100) * 3_600_000],
      ['has a row a minute', (i) => i * 60_000],
    ]) {
      test(`memory stays flat under a feed that ${name}`, async () => {
        const [rig] = rigs;
        rig.now += Date.UTC(2026, 0, 1); // So these are replays, whose jumps do not pass the clock.
        const stream = await rig.stream({ ...SKEWED, keepMs: '1s' });
        await stream.window({ every: '1s', last: '2s', ...SUM });
        for (let part = 0; part < 20; part++) {
          rig.now += 1000;
          await stream.push(csvOf(Array.from({ length: 2000 }, (_, i) => [timeOf(2000 * part + i), 1])), {
            edge: 'pause',
          });
        }
        // All the rows would take 640,000 bytes, before their expiries and their slices.
        const { memoryBytes } = await stream.stats();
        assert.ok(memoryBytes < 600_000, `${memoryBytes} bytes`);
        await stream.close();
      });
    }
  });
}

test('a watcher sees a live feed die', async (t) => {
  const { stream } = await openStream(t, SKEWED, { workers: 1 });
  const live = await stream.windowAsync({ last: '1s', agg: { n: 'count()' } });
  await stream.push(csvOf([[Date.now(), 1]]));
  await stream.flushAsync();
  assert.deepEqual(await live.watch().find(([{ n }]) => n === 0), [{ n: 0 }]);
});
