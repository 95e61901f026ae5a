import { chromiumPath } from './browser.mjs';
import { main, run } from './process.mjs';
import { buildPackage, buildPage, buildProgram } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

main(async () => {
  const env = toolchain();
  buildPackage(env);
  buildPage(env);
  buildProgram(env);
  env.CHROMIUM_PATH = await chromiumPath();
  // The toolchain's Node, so that the plain-Node peer is always the same version.
  run('node', ['bench/main.mjs', ...process.argv.slice(2)], { env, stdio: 'inherit' });
});
