import { readdirSync } from 'node:fs';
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
