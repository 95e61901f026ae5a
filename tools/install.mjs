// Builds the program, and installs it with its libraries under a prefix: by default ~/.local.

import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { main, run } from './process.mjs';
import { buildPackage, buildPage, buildProgram } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

main(() => {
  const prefix = resolve(process.env.INIT_CWD ?? '.', process.argv[2] ?? join(homedir(), '.local'));
  const env = toolchain();
  buildPackage(env);
  buildPage(env);
  buildProgram(env);
  run('cmake', ['--install', 'build/native', '--prefix', prefix], { env });
  console.log(`Installed ${join(prefix, 'bin', 'millrace')}`);
});
