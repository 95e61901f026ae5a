// What a page pays before its first answer.

import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build } from 'vite';
import { root } from '../tools/paths.mjs';
import { milliseconds, race, share } from './measure.mjs';

export async function* startup() {
  yield ['DuckDB-Wasm', 'Millrace', 'Share'];
  const script = join(root, 'bench', 'peers', 'first-result.mjs');
  const start = (engine) => () => JSON.parse(execFileSync(process.execPath, [script, engine]));
  const [theirs, ours] = await race(start('duckdb'), start('millrace'));
  yield [milliseconds(theirs), milliseconds(ours), share(ours / theirs)];
}

const FIRST = [
  ['The module', /^core.*\.wasm$/],
  ["The workers' script", /^worker/],
  ['The library', /^library/],
];

const PARTS = [
  ...FIRST,
  ['In all', { test: (name) => FIRST.some(([, pattern]) => pattern.test(name)) }],
  ['RE2, only with a regular expression', /^regex/],
  ['The rest, such as codecs, on first use', /^(?!core|worker|library|regex)/],
];

/** As Vite builds a page that imports the engine. */
export async function* download(folder) {
  yield ['Part', 'Size', 'Gzipped'];
  const input = join(folder, 'library.js');
  writeFileSync(
    input,
    `import { SplitEngine } from ${JSON.stringify(join(root, 'dist', 'index.js'))};\nglobalThis.engine = new SplitEngine();`,
  );
  await build({
    root: folder,
    logLevel: 'error',
    worker: { format: 'es' },
    build: { rollupOptions: { input } },
  });
  const assets = join(folder, 'dist', 'assets');
  for (const [part, pattern] of PARTS) {
    const files = readdirSync(assets)
      .filter((name) => pattern.test(name))
      .map((name) => readFileSync(join(assets, name)));
    const size = (pack) => `${Math.round(files.reduce((sum, file) => sum + pack(file).length, 0) / 1000)} KB`;
    yield [part, size((file) => file), size((file) => gzipSync(file, { level: 9 }))];
  }
}
