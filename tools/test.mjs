// Sets up, builds, and runs every test and check. The last line is the count of them all.

import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { chromiumPath } from './browser.mjs';
import { fuzz, fuzzTargets } from './fuzzing.mjs';
import { root } from './paths.mjs';
import { run, ToolError } from './process.mjs';
import { cppFiles, findFiles } from './sources.mjs';
import { buildPackage, buildPage, buildPreset } from './targets.mjs';
import { tidy } from './tidy.mjs';
import { duckdbPath, toolchain } from './toolchain.mjs';

const NODE_TEST_FLAGS = ['--test-timeout=300000', `--test-concurrency=${availableParallelism()}`];
const total = { passed: 0, failed: 0 };
const times = [];

/** A step gives its own counts, or else counts as one. Returns whether it passed. */
async function step(name, body) {
  console.log(`\n== ${name}`);
  const start = Date.now();
  let counts;
  try {
    counts = (await body()) ?? { passed: 1, failed: 0 };
  } catch (error) {
    console.error(error instanceof ToolError ? error.message : error);
    counts = { passed: 0, failed: 1 };
  }
  times.push(`${name}: ${Math.round((Date.now() - start) / 1000)} s${counts.failed > 0 ? ', failed' : ''}`);
  total.passed += counts.passed;
  total.failed += counts.failed;
  return counts.failed === 0;
}

/** Runs a test program that writes a report. One that ends badly, or runs nothing, has failed. */
function runSuite(env, command, argumentsFor, count) {
  const report = join(root, 'build', 'test-report');
  rmSync(report, { force: true });
  const { status } = spawnSync(command, argumentsFor(report), { cwd: root, env, stdio: 'inherit' });
  const { passed, failed } = count(readFileSync(report, 'utf8'));
  return { passed, failed: Math.max(failed, status !== 0 || passed === 0 ? 1 : 0) };
}

function googleTest(env, preset, name = 'millrace_tests') {
  const program = join(root, 'build', preset, 'tests', name);
  return runSuite(
    env,
    program,
    (report) => ['--gtest_brief=1', `--gtest_output=json:${report}`],
    (text) => {
      const { tests, failures } = JSON.parse(text);
      return { passed: tests - failures, failed: failures };
    },
  );
}

function nodeTest(env, folder) {
  const reporters = (report) =>
    [
      ['spec', 'stdout'],
      ['tap', report],
    ].flatMap(([kind, to]) => [`--test-reporter=${kind}`, `--test-reporter-destination=${to}`]);
  const files = findFiles([folder], /\.test\.mjs$/);
  return runSuite(
    env,
    'node',
    (report) => ['--test', ...NODE_TEST_FLAGS, ...reporters(report), ...files],
    (text) => {
      const count = (name) => Number(new RegExp(`^# ${name} (\\d+)`, 'm').exec(text)[1]);
      return { passed: count('pass'), failed: count('tests') - count('pass') };
    },
  );
}

let env;
const built = await step('Set-up, the builds and tsc --strict', async () => {
  env = toolchain();
  env.CHROMIUM_PATH = await chromiumPath();
  duckdbPath();
  buildPackage(env);
  buildPage(env);
  buildPreset(env, 'native');
  buildPreset(env, 'checked');
  buildPreset(env, 'threads');
});
if (built) {
  await step('GoogleTest', () => googleTest(env, 'native'));
  await step('GoogleTest under sanitizers', () => googleTest(env, 'checked'));
  for (const preset of ['checked', 'threads'])
    await step(`Native flows, ${preset}`, () => googleTest(env, preset, 'flow_tests'));
  await step('Fuzzers', () => fuzz(fuzzTargets(), ['-seed=1', '-runs=3000', '-max_total_time=20']));
  await step('Node', () => nodeTest(env, 'tests'));
  for (const preset of ['checked', 'threads']) {
    const MILLRACE_PROGRAM = join(root, 'build', preset, 'bin', 'millrace');
    await step(`The server, ${preset}`, () => nodeTest({ ...env, MILLRACE_PROGRAM }, 'tests/server'));
  }
  await step('Chromium', () => nodeTest(env, 'e2e'));
  await step('Biome', () => void run('biome', ['ci', '--error-on-warnings'], { env }));
  await step(
    'clang-format',
    () => void run('clang-format', ['--dry-run', '--Werror', ...cppFiles()], { env }),
  );
  await step('clang-tidy', () => tidy(env));
}
console.log(`\n${times.join('\n')}\n\n${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;
