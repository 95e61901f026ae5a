import { main, run } from './process.mjs';
import { cppFiles } from './sources.mjs';
import { toolchain } from './toolchain.mjs';

main(() => {
  const env = toolchain();
  run('clang-format', ['-i', ...cppFiles()], { env });
  run('biome', ['check', '--write'], { env });
});
