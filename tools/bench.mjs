import { join } from 'node:path';
import { chromiumPath } from './browser.mjs';
import { root } from './paths.mjs';
import { main, run } from './process.mjs';
import { buildPackage, buildPage, buildPreset } from './targets.mjs';
import { installPackages, toolchain } from './toolchain.mjs';

main(async () => {
  const env = toolchain();
  buildPackage(env);
  buildPage(env);
  buildPreset(env, 'native', 'millrace', 'millrace_decode', 'simdjson_decode', 'kafka_peer');
  installPackages(join(root, 'bench', 'peers'));
  env.CHROMIUM_PATH = await chromiumPath();
  // The toolchain's Node, so that the plain-Node peer is always the same version.
  run('node', ['bench/main.mjs', ...process.argv.slice(2)], { env, stdio: 'inherit' });
});
