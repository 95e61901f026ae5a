// Joins what tsc has made into a few files. Fetching each module by itself took a third of the time to a first result.

import { join } from 'node:path';
import { root } from './paths.mjs';

const ENTRIES = ['index', 'node', 'worker', 'task-worker', 'internal'];

export default {
  input: ENTRIES.map((name) => join(root, 'build', 'modules', `${name}.js`)),
  cwd: join(root, 'build', 'modules'),
  platform: 'neutral',
  resolve: { mainFields: ['module', 'main'] },
  external: /^node:/,
  output: { dir: join(root, 'dist'), chunkFileNames: 'part-[name].js' },
};
