// The shape of the source tree: what may depend on what, and how large a folder may grow.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { findFiles, includesOf, PUBLIC_HEADERS } from '../../tools/sources.mjs';

const MAX_FILES_IN_FOLDER = 35;

/** A folder may include from itself and from those before it. */
const LAYERS = Object.entries({
  core: 'base vector storage formats parser planner function execution runtime protocol flow',
  native: 'base libraries net sources sinks flow engine journal client cluster cli server',
}).flatMap(([top, folders]) => folders.split(' ').map((folder) => `${top}/${folder}`));

/** The only headers of the core that are installed. */
const PUBLIC_CORE = ['core/base/int128.h', 'core/base/json.h', 'core/base/status.h', 'core/base/word.h'];

/** Imports and re-exports, of types too. */
function importsOf(path) {
  const text = readFileSync(join(root, path), 'utf8');
  return [...text.matchAll(/\b(?:from |import ?\(?)'(\.[^']*)'/g)].map(([, name]) =>
    join(dirname(path), name).replace(/\.js$/, '.ts'),
  );
}

const graphOf = (files, edgesOf) => new Map(files.map((path) => [path, edgesOf(path)]));
const cppGraph = (top) => graphOf(findFiles([top], /\.(cc|h)$/), includesOf);
const GRAPHS = {
  core: cppGraph('core'),
  native: cppGraph('native'),
  'web/src': graphOf(findFiles(['web/src'], /\.ts$/), importsOf),
  'web/ui': graphOf(findFiles(['web/ui'], /\.ts$/), importsOf),
};

/** One circle for each edge that closes any. */
function findCircles(graph) {
  const circles = [];
  const seen = new Set();
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(' > '));
    if (seen.has(path)) return;
    seen.add(path);
    // Highway has a file include itself once for each vector target.
    for (const next of graph.get(path) ?? []) if (next !== path) visit(next, [...trail, path]);
  };
  for (const path of graph.keys()) visit(path, []);
  return circles;
}

const edgesWhere = (graph, isWrong) =>
  [...graph].flatMap(([from, all]) => all.filter((to) => isWrong(from, to)).map((to) => `${from} > ${to}`));

/** A public header belongs to the folder that it is included as. The program's main file is last. */
function layerOf(path) {
  if (dirname(path) === 'native') return LAYERS.length;
  const layer = LAYERS.indexOf(path.replace(PUBLIC_HEADERS, '').split('/', 2).join('/'));
  assert.notEqual(layer, -1, `${path} is in none of the known folders`);
  return layer;
}

test('the search for circles finds one', () => {
  const graph = new Map(Object.entries({ a: ['b', 'd'], b: ['c', 'd'], c: ['b'] }));
  assert.deepEqual(findCircles(graph), ['b > c > b']);
});

for (const [top, graph] of Object.entries(GRAPHS)) {
  test(`no files in ${top} depend on one another in a circle`, () => {
    assert.ok(edgesWhere(graph, (_, to) => graph.has(to)).length > graph.size, 'too few edges were found');
    assert.deepEqual(findCircles(graph), []);
  });
}

for (const top of ['core', 'native']) {
  test(`the folders of ${top} depend one way`, () => {
    assert.deepEqual(
      edgesWhere(GRAPHS[top], (from, to) => layerOf(to) > layerOf(from)),
      [],
    );
  });
}

test('public headers include only public headers', () => {
  const isPublic = (path) => path.startsWith(PUBLIC_HEADERS) || PUBLIC_CORE.includes(path);
  assert.deepEqual(
    edgesWhere([...GRAPHS.core, ...GRAPHS.native], (from, to) => isPublic(from) && !isPublic(to)),
    [],
  );
});

test(`no folder has more than ${MAX_FILES_IN_FOLDER} files`, () => {
  const counts = new Map();
  for (const path of findFiles(['core', 'native', 'wasm', 'web', 'tests', 'tools', 'docs'], /\.\w+$/))
    counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
  assert.deepEqual(
    [...counts].filter(([, count]) => count > MAX_FILES_IN_FOLDER),
    [],
  );
});
