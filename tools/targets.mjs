// What can be built: the package (dist/), the page (build/page/) and the program (build/bin/).

import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.mjs';
import { run } from './process.mjs';

const copy = (from, to) => cpSync(join(root, from), join(root, to), { recursive: true });

export function buildPreset(env, preset, ...targets) {
  if (!existsSync(join(root, 'build', preset, 'build.ninja'))) {
    const configure = ['cmake', '--preset', preset, '--log-level=WARNING'];
    const [command, ...args] = preset === 'wasm' ? ['emcmake', ...configure] : configure;
    run(command, args, { env });
  }
  run('cmake', ['--build', '--preset', preset, ...targets.flatMap((target) => ['--target', target])], {
    env,
  });
}

/**
 * A `quick` module is linked without wasm-opt, and so is only for tests. It has a folder of its own, and
 * dist/ is always made afresh, so it cannot be left there for a later build to ship.
 */
export function buildPackage(env, { quick = false } = {}) {
  const kind = quick ? 'quick' : 'release';
  const module = `build/wasm/wasm/${kind}/core-module`;
  buildPreset(env, 'wasm', `module_${kind}`, 'regex_module');
  rmSync(join(root, 'dist'), { recursive: true, force: true });
  copy(`${module}.d.ts`, 'build/types/core-module.d.ts');
  run('tsc', ['-p', 'tsconfig.json'], { env });
  copy(`${module}.js`, 'build/modules/core-module.js');
  copy(`${module}.d.ts`, 'dist/core-module.d.ts');
  run('tsc', ['-p', 'web/ui/tsconfig.json'], { env });
  copy('web/ui/styles', 'build/modules/ui/styles');
  for (const name of ['index', 'types', 'document'])
    copy(`build/types/ui/${name}.d.ts`, `dist/ui/${name}.d.ts`);
  run('rolldown', ['--config', 'tools/rolldown.config.mjs', '--logLevel', 'warn'], { env });
  copy(`${module}.wasm`, 'dist/core-module.wasm');
  copy('build/wasm/wasm/regex-module.wasm', 'dist/regex-module.wasm');
}

/** The page is static files: its own and the package's. */
export function buildPage(env) {
  rmSync(join(root, 'build', 'page'), { recursive: true, force: true });
  copy('web/page/index.html', 'build/page/index.html');
  copy('web/page/site.json', 'build/page/site.json');
  copy('dist', 'build/page/millrace');
  run('tsc', ['-p', 'web/page/tsconfig.json'], { env });
}

/** It carries the page, which must be built first. */
export function buildProgram(env) {
  buildPreset(env, 'native', 'millrace');
}
