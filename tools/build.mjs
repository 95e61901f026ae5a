import { main } from './process.mjs';
import { buildPackage, buildPage, buildProgram } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

main(() => {
  const env = toolchain();
  buildPackage(env);
  buildPage(env);
  buildProgram(env);
});
