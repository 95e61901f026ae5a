import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.mjs';

/** The files under these folders whose names match, as paths from the root. */
export function findFiles(folders, pattern) {
  return folders
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
    )
    .filter((path) => pattern.test(path))
    .sort();
}

export const cppFiles = () => findFiles(['core', 'native', 'wasm', 'tests', 'bench/native'], /\.(cc|h)$/);

/** The public headers are included by their paths under this. */
export const PUBLIC_HEADERS = 'native/include/millrace/';

/** The project's headers that a C++ file includes, as paths from the root. */
export function includesOf(path) {
  const text = readFileSync(join(root, path), 'utf8');
  return [...text.matchAll(/^#include "((?:core|native|tests|bench|wasm)\/.*)"/gm)].map(([, name]) =>
    existsSync(join(root, PUBLIC_HEADERS, name)) ? PUBLIC_HEADERS + name : name,
  );
}
