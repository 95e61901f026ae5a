// Joins what tsc has made into a few files. Fetching each module by itself took a third of the time to a first result.

import { join } from 'node:path';
import { root } from './paths.mjs';

const ENTRIES = ['index', 'node', 'worker', 'task-worker', 'internal'];

const library = {
  input: ENTRIES.map((name) => join(root, 'build', 'modules', `${name}.js`)),
  cwd: join(root, 'build', 'modules'),
  platform: 'neutral',
  resolve: { mainFields: ['module', 'main'] },
  external: /^node:/,
  output: { dir: join(root, 'dist'), chunkFileNames: 'part-[name].js' },
};

/** With the libraries that they use, and beside the package, which they import. */
const components = {
  input: join(root, 'build', 'modules', 'ui', 'index.js'),
  cwd: root,
  platform: 'browser',
  external: /^millrace(\/|$)/,
  moduleTypes: { '.css': 'text' },
  output: {
    dir: join(root, 'dist', 'ui'),
    chunkFileNames: 'part-[name].js',
    paths: { millrace: '../index.js', 'millrace/internal': '../internal.js' },
    minify: true,
  },
};

export default [library, components];
