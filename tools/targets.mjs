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
  run('rolldown', ['--config', 'tools/rolldown.config.mjs', '--logLevel', 'warn'], { env });
  copy(`${module}.d.ts`, 'dist/core-module.d.ts');
  copy(`${module}.wasm`, 'dist/core-module.wasm');
  copy('build/wasm/wasm/regex-module.wasm', 'dist/regex-module.wasm');
}

/** The page is static files: its own, the package and the chart library. */
export function buildPage(env) {
  rmSync(join(root, 'build', 'page'), { recursive: true, force: true });
  copy('web/page/index.html', 'build/page/index.html');
  copy('web/page/site.json', 'build/page/site.json');
  copy('web/page/page.css', 'build/page/page.css');
  copy('dist', 'build/page/millrace');
  copy('node_modules/uplot/dist/uPlot.esm.js', 'build/page/uplot.js');
  copy('node_modules/uplot/dist/uPlot.min.css', 'build/page/uplot.css');
  run('tsc', ['-p', 'web/page/tsconfig.json'], { env });
}

/** It carries the page, which must be built first. */
export function buildProgram(env) {
  buildPreset(env, 'native', 'millrace');
}
