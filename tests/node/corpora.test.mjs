import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { jsonCorpus } from '../../tools/corpora.mjs';
import { root } from '../../tools/paths.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';

const { folder: jsonSuite, skip } = jsonCorpus;

/** Records may also hold NaN and the infinities, and a comma before their last brace. */
function judge(line) {
  const strict = line
    .toString()
    .replace(/(?<=[[:,])(NaN|-?Infinity)(?=[\]},])/g, 'null')
    .replace(/,\s*}\n$/, '}');
  try {
    return isUtf8(line) ? JSON.parse(strict) : undefined;
  } catch {
    return undefined;
  }
}

async function checkJsonFile(rig, name, value) {
  const line = Buffer.concat([Buffer.from('{"x":'), value, Buffer.from('}\n')]);
  const judged = judge(line);
  const neighbours = ['', '{"x":1}\n'.repeat(3), '{"x":"a"}\n'.repeat(3)];
  for (const columns of [
    { x: 'text' },
    { x: 'number' },
    { y: 'number' },
    { 'x[0]': 'text', 'x.a': 'number' },
  ]) {
    for (const before of neighbours) {
      const stream = await rig.stream({ format: 'ndjson', columns });
      const stats = await stream.end(Buffer.concat([Buffer.from(before), line, Buffer.from('{"x":2}\n')]));
      assert.deepEqual([stats.rows - (before ? 4 : 1), stats.badLines], judged ? [1, 0] : [0, 1], name);
      const element = judged?.x?.[0];
      if (
        columns['x[0]'] &&
        Array.isArray(judged?.x) &&
        (typeof element === 'string' || typeof element === 'number')
      ) {
        const text = (await stream.query({})).at(-2)['x[0]'];
        assert.equal(
          typeof element === 'number' ? Number(text) : text,
          element.toWellFormed?.() ?? element,
          name,
        );
      }
      await stream.close();
    }
  }
}

for (const twin of twins) {
  const rig = await Rig.open(twin);
  describe(twin.name, () => {
    after(() => rig.close());

    test('JSONTestSuite is judged as JSON.parse judges it', { skip }, async () => {
      const files = readdirSync(jsonSuite)
        .filter((name) => name.endsWith('.json'))
        .map((name) => [name, readFileSync(join(jsonSuite, name))]);
      const oneLine = files.filter(([, value]) => !value.includes('\n'));
      assert.ok(oneLine.length > 300);
      for (const [name, value] of oneLine) await checkJsonFile(rig, name, value);
    });

    test('csv-spectrum reads correctly a byte at a time', async () => {
      const folder = join(root, 'node_modules', 'csv-spectrum');
      const names = readdirSync(join(folder, 'csvs'));
      assert.ok(names.length >= 12);
      for (const name of names) {
        const bytes = readFileSync(join(folder, 'csvs', name));
        const expected = [
          JSON.parse(readFileSync(join(folder, 'json', name.replace('.csv', '.json')))),
        ].flat();
        // In this one the package's own answer has another telephone number than its input.
        if (name === 'location_coordinates.csv') expected[0]['Contact Phone Number'] = /^\d+/m.exec(bytes)[0];
        const stream = await rig.stream({
          format: 'csv',
          columns: Object.fromEntries(Object.keys(expected[0]).map((key) => [key, 'text'])),
        });
        for (const byte of new Random(0).cut(bytes, 1)) await stream.push(byte);
        assert.equal((await stream.end()).badLines, 0, name);
        const rows = await stream.query({});
        assert.deepEqual(
          rows.map((row) => Object.values(row).map((value) => value ?? '')),
          expected.map(Object.values),
          name,
        );
      }
    });
  });
}
