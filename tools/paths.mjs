import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Shared by every clone of one user, so that the toolchain is fetched once. */
export const cache =
  process.env.MILLRACE_CACHE ?? join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace');

export const program = join(root, 'build', 'bin', 'millrace');

/** The IPC integration files of apache/arrow-testing, which are not part of this project. */
export const arrowCorpus = process.env.ARROW_TEST_FILES ?? join(root, '..', 'shared', 'corpora', 'arrow');
