// Runs clang-tidy on every core, skipping files that have passed as they now stand.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { cache, root } from './paths.mjs';
import { capture, onEveryCore, ToolError } from './process.mjs';
import { cppFiles, includesOf } from './sources.mjs';
import { tidyPath } from './toolchain.mjs';

const read = (path) => readFileSync(join(root, path), 'utf8');

/** A file and all of the project's that it includes. */
function withIncludes(path, found) {
  if (found.has(path)) return found;
  found.add(path);
  for (const header of includesOf(path)) withIncludes(header, found);
  return found;
}

/**
 * What the compiler is given in one go, which is mostly a folder's files: the time goes on the
 * libraries' headers, which they share. The largest come first.
 */
function unitsOf(preset, folders) {
  const isOurs = (path) => folders.includes(path.split('/')[0]);
  return JSON.parse(read(`build/${preset}/compile_commands.json`))
    .map(({ file }) => {
      const joined = [...readFileSync(file, 'utf8').matchAll(/^#include "(\/.*\.cc)"/gm)];
      const paths = joined.length > 0 ? joined.map(([, path]) => path) : [file];
      return { preset, file, sources: paths.map((path) => relative(root, path)).filter(isOurs) };
    })
    .filter(({ sources }) => sources.length > 0)
    .sort((a, b) => b.sources.length - a.sources.length);
}

function allUnits() {
  const units = [...unitsOf('native', ['core', 'native', 'tests', 'bench']), ...unitsOf('wasm', ['wasm'])];
  const covered = new Set(units.flatMap(({ sources }) => sources));
  const missed = cppFiles().filter((path) => path.endsWith('.cc') && !covered.has(path));
  if (missed.length > 0)
    throw new ToolError(`No build has ${missed.join(', ')}, so clang-tidy cannot check it.`);
  return units;
}

function argumentsFor({ preset, file }, env) {
  const flags = preset === 'wasm' ? capture('em++', ['--cflags'], { env }).trim().split(/\s+/) : [];
  return ['--quiet', '-p', `build/${preset}`, ...flags.map((flag) => `--extra-arg=${flag}`), file];
}

export async function tidy(env) {
  const passes = join(cache, 'tidy');
  mkdirSync(passes, { recursive: true });
  const program = tidyPath();
  const failed = [];
  await onEveryCore(allUnits(), async (unit) => {
    const files = unit.sources.reduce((found, path) => withIncludes(path, found), new Set());
    const inputs = [program, env.CMAKE_PREFIX_PATH, ...['.clang-tidy', 'CMakeLists.txt', ...files].map(read)];
    const pass = join(passes, createHash('sha256').update(inputs.join('\0')).digest('hex'));
    if (existsSync(pass)) return;
    try {
      await promisify(execFile)(program, argumentsFor(unit, env), {
        cwd: root,
        env,
        maxBuffer: 1 << 26,
      });
      writeFileSync(pass, '');
    } catch (error) {
      console.error(error.stdout || error.message);
      failed.push(dirname(unit.sources[0]));
    }
  });
  if (failed.length > 0) throw new ToolError(`clang-tidy has findings in ${failed.join(', ')}`);
}
