// Runs clang-tidy on every core, skipping files that have passed as they now stand.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cache, root } from './paths.mjs';
import { capture, onEveryCore, ToolError } from './process.mjs';
import { cppFiles } from './sources.mjs';

const read = (path) => readFileSync(join(root, path), 'utf8');

/** A file and all of the project's that it includes. */
function withIncludes(path, found) {
  if (found.has(path)) return found;
  found.add(path);
  for (const [, header] of read(path).matchAll(/^#include "((?:core|native|tests|bench)\/.*)"/gm))
    withIncludes(header, found);
  return found;
}

/** Files that include themselves for each vector target, or that define main(), must stand alone. */
const standsAlone = (path) => /HWY_TARGET_INCLUDE|^int main\(/m.test(read(path));

/** The files of each folder together: most of the time goes on the libraries' headers, which they share. */
function batches() {
  const sources = cppFiles().filter((path) => path.endsWith('.cc'));
  const groups = new Map();
  for (const path of sources) {
    const name = standsAlone(path) ? path : path.endsWith('_test.cc') ? 'tests' : dirname(path);
    groups.set(name, [...(groups.get(name) ?? []), path]);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

/** Checks the first file, with the others included ahead of it. */
function argumentsFor([first, ...others], env) {
  const forWasm = first.startsWith('wasm');
  const flags = forWasm
    ? capture('em++', ['--cflags'], { env }).trim().split(/\s+/)
    : others.map((path) => `-include${join(root, path)}`);
  return [
    '--quiet',
    '-p',
    forWasm ? 'build/wasm' : 'build/native',
    ...flags.map((flag) => `--extra-arg=${flag}`),
    first,
  ];
}

export async function tidy(env) {
  const passes = join(cache, 'tidy');
  mkdirSync(passes, { recursive: true });
  const failed = [];
  await onEveryCore(batches(), async (batch) => {
    const files = batch.reduce((found, path) => withIncludes(path, found), new Set());
    const inputs = [env.CMAKE_PREFIX_PATH, ...['.clang-tidy', 'CMakeLists.txt', ...files].map(read)];
    const pass = join(passes, createHash('sha256').update(inputs.join('\0')).digest('hex'));
    if (existsSync(pass)) return;
    try {
      await promisify(execFile)('clang-tidy', argumentsFor(batch, env), {
        cwd: root,
        env,
        maxBuffer: 1 << 26,
      });
      writeFileSync(pass, '');
    } catch (error) {
      console.error(error.stdout || error.message);
      failed.push(dirname(batch[0]));
    }
  });
  if (failed.length > 0) throw new ToolError(`clang-tidy has findings in ${failed.join(', ')}`);
}
