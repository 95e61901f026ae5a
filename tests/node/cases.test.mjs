import { readdirSync, readFileSync } from 'node:fs';
import { after, describe, test } from 'node:test';
import { parseCases, runCase } from '../support/case-file.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { checkedTwin, vectorTwins, wasmTwin } from '../support/twins.mjs';

const folder = new URL('../cases/', import.meta.url);
const rigs = await Promise.all(
  [wasmTwin, checkedTwin, ...vectorTwins()].map(async (twin) => [twin.name, await Rig.open(twin)]),
);
after(() => rigs.map(([, rig]) => rig.close()));

// Expected numbers are compared exactly, so passing everywhere means agreeing to the bit.
const CUTS = {
  'as marked': undefined,
  'byte by byte': (bytes) => new Random(0).cut(bytes, bytes.length > 2000 ? 200 : 1),
  'at random': (bytes) => new Random(bytes.length).cut(bytes, 24 + bytes.length / 8),
};

for (const file of readdirSync(folder).filter((name) => name.endsWith('.txt'))) {
  describe(file, () => {
    for (const each of parseCases(readFileSync(new URL(file, folder), 'utf8'))) {
      test(each.title, async () => {
        for (const [twin, rig] of rigs) {
          for (const [how, cut] of Object.entries(CUTS)) {
            await runCase(rig, each, cut).catch((error) =>
              Promise.reject(new Error(`${twin}, cut ${how}, ${error.message}`)),
            );
          }
        }
      });
    }
  });
}
