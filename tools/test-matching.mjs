// `npm test -- WORD…`: builds only what the matching tests need, from the `dev` preset.
//
// A word picks the check of that name, or else the test files that have it in their path, or else
// the tests that have it in their title.

import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chromiumPath } from './browser.mjs';
import { CHECKS } from './checks.mjs';
import { root } from './paths.mjs';
import { ToolError } from './process.mjs';
import { findFiles } from './sources.mjs';
import { buildPackage, buildPage, buildPreset } from './targets.mjs';
import { googleTest, nodeTest, step } from './test-steps.mjs';
import { toolchain } from './toolchain.mjs';

const read = (path) => readFileSync(join(root, path), 'utf8');
const isNative = (path) => path.endsWith('.cc');
const nativeTarget = (path) => (path.endsWith('/flow_test.cc') ? 'flow_tests' : 'millrace_tests');
const nativeNames = (path) =>
  [...read(path).matchAll(/^TEST\w*\(\s*(\w+),\s*(\w+)/gm)].map(([, suite, name]) => `${suite}.${name}`);

/** Gives `{ files, title }`, where `title` is set if only some of their tests match. */
function select(word) {
  const all = findFiles(['tests', 'e2e'], /(\.test\.mjs|_test\.cc)$/);
  const named = all.filter((path) => path.includes(word));
  if (named.length > 0) return { files: named };
  const cases = findFiles(['tests/cases'], /\.txt$/)
    .map(read)
    .join('');
  const titles = (path) =>
    isNative(path)
      ? nativeNames(path)
      : (path.endsWith('/cases.test.mjs') ? cases : read(path)).match(/(^== |\b(test|describe)\().*/gm);
  const files = all.filter((path) => titles(path)?.some((title) => title.includes(word)));
  if (files.length === 0) throw new ToolError(`No check, test file or title has '${word}'.`);
  return { files, title: word };
}

/** A test's source, with that of the support files that it imports. */
function sourceOf(path, seen = new Set()) {
  if (seen.has(path) || path.startsWith('tools/')) return '';
  seen.add(path);
  const text = read(path);
  const imports = [...text.matchAll(/^(?:import|\}) .*from '(\..*\.mjs)';$/gm)];
  return text + imports.map(([, name]) => sourceOf(join(dirname(path), name), seen)).join('');
}

async function buildFor(files, env) {
  const source = files.map((path) => (isNative(path) ? '' : sourceOf(path))).join('');
  const inBrowser = files.some((path) => path.startsWith('e2e/'));
  if (inBrowser) env.CHROMIUM_PATH = await chromiumPath();
  if (inBrowser || source.includes('dist/')) buildPackage(env, { quick: true });
  if (inBrowser) buildPage(env);
  const targets = new Set([
    ...files.filter(isNative).map(nativeTarget),
    ...(source.match(/\w+_twin\b/g) ?? []),
  ]);
  if (/import .*\bprogram(Of)?\b.*paths\.mjs/.test(source)) targets.add('millrace');
  if (targets.size > 0) buildPreset(env, 'dev', ...targets);
}

async function runTests({ files, title }, env) {
  for (const target of new Set(files.filter(isNative).map(nativeTarget))) {
    const names = files.filter(isNative).flatMap(nativeNames);
    const filter = names.filter((name) => name.includes(title ?? '')).map((name) => `*${name}*`);
    await step(target, () => googleTest(env, 'dev', target, [`--gtest_filter=${filter.join(':')}`]));
  }
  const scripts = files.filter((path) => !isNative(path));
  const flags = title ? [`--test-name-pattern=${title.replace(/[^\w ]/g, '\\$&')}`] : [];
  if (scripts.length > 0) await step('Node', () => nodeTest(env, scripts, flags));
}

export async function testMatching(words) {
  const checks = words.filter((word) => Object.hasOwn(CHECKS, word));
  let env;
  let selections;
  const built = await step('The builds', async () => {
    selections = words.filter((word) => !checks.includes(word)).map(select);
    env = { ...toolchain(), MILLRACE_QUICK: '1' };
    if (checks.includes('clang-tidy')) {
      buildPreset(env, 'wasm', 'generated_headers');
      buildPreset(env, 'native', 'generated_headers');
    }
    await buildFor(
      selections.flatMap(({ files }) => files),
      env,
    );
  });
  if (!built) return;
  const whole = new Set(selections.flatMap(({ files, title }) => (title ? [] : files)));
  await runTests({ files: [...whole] }, env);
  for (const selection of selections) if (selection.title) await runTests(selection, env);
  for (const name of checks) await step(name, () => CHECKS[name](env));
}
