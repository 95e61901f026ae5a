// JSON records past the limit of 16 MiB, which are too slow to try byte by byte as the cases are.

import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';

const FILLER = 'x'.repeat(10_000);
const many = (element) => Array(1700).fill(element).join();

for (const twin of twins) {
  const rig = await Rig.open(twin);
  const read = async (options, text) => {
    const stream = await rig.stream(options);
    for (let at = 0; at < text.length; at += 700_001) await stream.push(text.slice(at, at + 700_001));
    const stats = await stream.end();
    const rows = await stream.query({ by: 'name', agg: { p: 'sum(p)' } });
    await stream.close();
    return { stats, sums: Object.fromEntries(rows.map(({ name, p }) => [name, p])) };
  };
  const name = { type: 'category', path: '^.name' };

  describe(twin.name, () => {
    after(() => rig.close());

    test('a long record gives every element, with the fields before them', async () => {
      const features = many(`{"p":1,"x":"${FILLER}"}`);
      const { stats, sums } = await read(
        { format: 'auto', rows: 'a.features[]', columns: { p: 'number', name, '$.late': 'number' } },
        `{"skip":"${FILLER.repeat(2)}","name":"big","a":{"features":[${features}],"z":[{}]},"late":1}
         {"name":"small","a":{"features":[{"p":2}]},"late":2}`,
      );
      assert.deepEqual(sums, { big: 1700, small: 2 });
      assert.deepEqual([stats.badLines, stats.badValues['$.late']], [0, 1700]);
      assert.match(stats.samples.at(-1).reason, /before the array/);
    });

    test('so does a long element, and one that is cut short says so', async () => {
      const { stats, sums } = await read(
        { format: 'json', rows: 'results[].values[]', columns: { p: { type: 'number', path: '[0]' }, name } },
        `{"results":[{"name":"big","values":[${many(`[1,"${FILLER}"]`)}]},{"values":[[2]],"name":"small"}`,
      );
      assert.deepEqual(sums, { big: 1700, small: 2 });
      assert.equal(stats.badLines, 1);
      assert.match(stats.samples.at(-1).reason, /cut short/);
    });

    test('a long line is refused with the remedy', async () => {
      const { stats, sums } = await read(
        { format: 'ndjson', rows: 'f[]', columns: { p: 'number', name } },
        `{"f":[${many(`"${FILLER}"`)}]}\n{"name":"small","f":[{"p":2}]}\n`,
      );
      assert.deepEqual([sums, stats.badLines], [{ small: 2 }, 1]);
      assert.match(stats.samples.at(-1).reason, /set the format to 'json'/);
    });
  });
}
