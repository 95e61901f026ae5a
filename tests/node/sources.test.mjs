import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { findFiles } from '../../tools/sources.mjs';

/** The types that a file defines outside an unnamed namespace, by their full names. */
function typesIn(path) {
  const text = readFileSync(join(root, path), 'utf8').replace(
    /^namespace \{$.*?^\} {2}\/\/ namespace$/gms,
    '',
  );
  const spaces = [];
  const lines =
    /^(?:namespace (\S+) \{|\} {2}\/\/ namespace |(?:class|struct|enum class) (\w+)(?: final)? [:{])/gm;
  return [...text.matchAll(lines)].flatMap(([, space, name]) => {
    if (name) return [[...spaces, name].join('::')];
    if (space) spaces.push(space);
    else spaces.pop();
    return [];
  });
}

// A linker would silently give one of them the other's destructor.
test('no two types in the program have one name', () => {
  const types = findFiles(['core', 'native'], /\.(cc|h)$/).flatMap((path) =>
    [...new Set(typesIn(path))].map((name) => ({ name, path })),
  );
  assert.ok(types.length > 200);
  const shared = Object.values(Object.groupBy(types, ({ name }) => name)).filter(({ length }) => length > 1);
  assert.deepEqual(shared, []);
});
