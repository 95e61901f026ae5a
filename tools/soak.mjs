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
  run('node', ['e2e/soak.mjs'], { env, stdio: 'inherit' });
});
