// npm run fuzz -- [seconds] [target…]

import { join } from 'node:path';
import { fuzz, fuzzTargets } from './fuzzing.mjs';
import { root } from './paths.mjs';
import { main } from './process.mjs';
import { buildPreset } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

main(async () => {
  buildPreset(toolchain(), 'checked', 'fuzzer');
  const [seconds = 600, ...chosen] = process.argv.slice(2);
  const targets = chosen.length > 0 ? chosen : fuzzTargets();
  const { failed } = await fuzz(targets, [`-max_total_time=${seconds}`], join(root, 'build', 'corpora'));
  process.exitCode = failed > 0 ? 1 : 0;
});
