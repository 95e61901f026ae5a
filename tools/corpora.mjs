// Other projects' test files, which are not part of this one. A test passes `skip` on to `test()`: it is
// false, or why the corpus cannot be used.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './paths.mjs';

function corpus(name, variable, usualFolder) {
  const folder = process.env[variable] ?? join(root, '..', 'shared', 'corpora', usualFolder);
  return {
    folder,
    skip: !existsSync(folder) && `${name} is not in ${folder}; set ${variable} to its folder`,
  };
}

/** The IPC integration files of apache/arrow-testing. */
export const arrowCorpus = corpus("Arrow's corpus", 'ARROW_TEST_FILES', 'arrow');

/** The LZ4 and zstd files of the same. */
export const compressedArrowCorpus = corpus(
  "Arrow's compressed corpus",
  'ARROW_COMPRESSED_FILES',
  'arrow-compressed',
);

/** Part of apache/parquet-testing. */
export const parquetCorpus = corpus("Parquet's corpus", 'PARQUET_TEST_FILES', 'parquet');

/** The parsing files of Nicolas Seriot's JSONTestSuite. */
export const jsonCorpus = corpus('JSONTestSuite', 'JSON_TEST_SUITE', 'json');
