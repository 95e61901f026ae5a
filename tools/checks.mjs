// The checks that run no test, by name.

import { run } from './process.mjs';
import { cppFiles } from './sources.mjs';
import { tidy } from './tidy.mjs';

export const CHECKS = {
  biome: (env) => void run('biome', ['ci', '--error-on-warnings'], { env }),
  'clang-format': (env) => void run('clang-format', ['--dry-run', '--Werror', ...cppFiles()], { env }),
  'clang-tidy': tidy,
};
