// npm runs this before it packs, and when it installs from a git URL.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.mjs';
import { main } from './process.mjs';
import { buildPackage } from './targets.mjs';
import { toolchain } from './toolchain.mjs';

// npm may be in the middle of installing the packages itself.
main(() => buildPackage(toolchain({ withPackages: !existsSync(join(root, 'node_modules', '.bin', 'tsc')) })));
