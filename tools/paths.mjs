import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Shared by every clone of one user, so that the toolchain is fetched once. */
export const cache =
  process.env.MILLRACE_CACHE ?? join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace');

/** Set by `npm test -- WORD`, under which one quick build stands in for every native one. */
export const quick = process.env.MILLRACE_QUICK === '1';

/** The path of a program under tests/support, as `preset` builds it. */
export const testProgram = (preset, name) => join(root, 'build', quick ? 'dev' : preset, 'tests', name);

/** The path of `millrace`, likewise. */
export function programOf(preset) {
  const folder = quick ? 'dev' : preset;
  return join(root, 'build', folder === 'native' ? '' : folder, 'bin', 'millrace');
}

export const program = programOf('native');
