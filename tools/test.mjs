// Sets up, builds, and runs every test and check, or those that match the words given. The last
// line is the count of them all.

import { chromiumPath } from './browser.mjs';
import { CHECKS } from './checks.mjs';
import { natsPath, nginxPath } from './debian.mjs';
import { fuzz, fuzzTargets } from './fuzzing.mjs';
import { programOf } from './paths.mjs';
import { findFiles } from './sources.mjs';
import { buildPackage, buildPage, buildPreset } from './targets.mjs';
import { testMatching } from './test-matching.mjs';
import { googleTest, nodeTest, printTotals, step } from './test-steps.mjs';
import { duckdbPath, mosquittoPath, toolchain } from './toolchain.mjs';

const testsIn = (folder) => findFiles([folder], /\.test\.mjs$/);

async function testEverything() {
  let env;
  const built = await step('Set-up, the builds and tsc --strict', async () => {
    env = toolchain();
    env.CHROMIUM_PATH = await chromiumPath();
    duckdbPath();
    nginxPath();
    natsPath();
    mosquittoPath();
    buildPackage(env);
    buildPage(env);
    for (const preset of ['native', 'checked', 'threads']) buildPreset(env, preset);
  });
  if (!built) return;
  await step('GoogleTest', () => googleTest(env, 'native'));
  await step('GoogleTest under sanitizers', () => googleTest(env, 'checked'));
  for (const preset of ['checked', 'threads'])
    await step(`Native flows, ${preset}`, () => googleTest(env, preset, 'flow_tests'));
  await step('Fuzzers', () => fuzz(fuzzTargets(), ['-seed=1', '-runs=3000', '-max_total_time=20']));
  await step('Node', () => nodeTest(env, testsIn('tests')));
  for (const preset of ['checked', 'threads']) {
    const instrumented = { ...env, MILLRACE_PROGRAM: programOf(preset) };
    await step(`The server, ${preset}`, () => nodeTest(instrumented, testsIn('tests/server')));
  }
  await step('Browsers', () => nodeTest(env, testsIn('e2e')));
  for (const [name, check] of Object.entries(CHECKS)) await step(name, () => check(env));
}

const words = process.argv.slice(2);
await (words.length > 0 ? testMatching(words) : testEverything());
printTotals();
