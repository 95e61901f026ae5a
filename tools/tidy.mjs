// Runs clang-tidy on every core, skipping files that have passed as they now stand.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cache, root } from './paths.mjs';
import { capture, ToolError } from './process.mjs';
import { cppFiles } from './sources.mjs';

const read = (path) => readFileSync(join(root, path), 'utf8');

/** A file and all of the project's that it includes. */
function withIncludes(path, found = new Set()) {
  if (found.has(path)) return found;
  found.add(path);
  for (const [, header] of read(path).matchAll(/^#include "((?:core|native|tests)\/.*)"/gm))
    withIncludes(header, found);
  return found;
}

function argumentsFor(path, env) {
  if (!path.startsWith('wasm')) return ['-p', 'build/native', path];
  const emscriptenFlags = capture('em++', ['--cflags'], { env }).trim().split(/\s+/);
  return ['-p', 'build/wasm', ...emscriptenFlags.map((flag) => `--extra-arg=${flag}`), path];
}

export async function tidy(env) {
  const passes = join(cache, 'tidy');
  mkdirSync(passes, { recursive: true });
  const waiting = cppFiles().filter((path) => path.endsWith('.cc'));
  const failed = [];
  async function work() {
    for (let path = waiting.pop(); path; path = waiting.pop()) {
      const inputs = [
        env.CMAKE_PREFIX_PATH,
        ...['.clang-tidy', 'CMakeLists.txt', ...withIncludes(path)].map(read),
      ];
      const pass = join(passes, createHash('sha256').update(inputs.join('\0')).digest('hex'));
      if (existsSync(pass)) continue;
      try {
        await promisify(execFile)('clang-tidy', ['--quiet', ...argumentsFor(path, env)], {
          cwd: root,
          env,
          maxBuffer: 1 << 26,
        });
        writeFileSync(pass, '');
      } catch (error) {
        console.error(error.stdout || error.message);
        failed.push(path);
      }
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) throw new ToolError(`clang-tidy has findings in ${failed.join(', ')}`);
}
