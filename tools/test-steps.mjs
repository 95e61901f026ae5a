// Runs the steps of `npm test`, and counts what passes, fails and is skipped in them all.

import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { root } from './paths.mjs';
import { ToolError } from './process.mjs';

const NODE_TEST_FLAGS = ['--test-timeout=300000', `--test-concurrency=${availableParallelism()}`];
const total = { passed: 0, failed: 0, skipped: 0 };
const times = [];

/** A step gives its own counts, or else counts as one. Returns whether it passed. */
export async function step(name, body) {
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
  total.skipped += counts.skipped ?? 0;
  return counts.failed === 0;
}

/** Runs a test program that writes a report. One that ends badly, or runs nothing, has failed. */
function runSuite(env, command, argumentsFor, count) {
  const report = join(root, 'build', 'test-report');
  rmSync(report, { force: true });
  const { status } = spawnSync(command, argumentsFor(report), { cwd: root, env, stdio: 'inherit' });
  const { passed, failed, skipped = 0 } = count(readFileSync(report, 'utf8'));
  return { passed, failed: Math.max(failed, status !== 0 || passed + skipped === 0 ? 1 : 0), skipped };
}

export function googleTest(env, preset, name = 'millrace_tests', flags = []) {
  const program = join(root, 'build', preset, 'tests', name);
  return runSuite(
    env,
    program,
    (report) => ['--gtest_brief=1', `--gtest_output=json:${report}`, ...flags],
    (text) => {
      const { tests, failures } = JSON.parse(text);
      return { passed: tests - failures, failed: failures };
    },
  );
}

export function nodeTest(env, files, flags = []) {
  const reporters = (report) =>
    [
      ['spec', 'stdout'],
      ['tap', report],
    ].flatMap(([kind, to]) => [`--test-reporter=${kind}`, `--test-reporter-destination=${to}`]);
  return runSuite(
    env,
    'node',
    (report) => ['--test', ...NODE_TEST_FLAGS, ...flags, ...reporters(report), ...files],
    (text) => {
      const count = (name) => Number(new RegExp(`^# ${name} (\\d+)`, 'm').exec(text)[1]);
      // The toolchain's Node leaves out of its report the tests that a title has filtered out.
      const [passed, skipped] = [count('pass'), count('skipped')];
      return { passed, failed: count('tests') - passed - skipped, skipped };
    },
  );
}

export function printTotals() {
  const skipped = total.skipped > 0 ? `, ${total.skipped} skipped` : '';
  console.log(`\n${times.join('\n')}\n\n${total.passed} passed, ${total.failed} failed${skipped}`);
  process.exitCode = total.failed > 0 ? 1 : 0;
}
