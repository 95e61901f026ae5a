import { MillraceError } from '../errors.js';
import { frozen } from '../json.js';
import { onlyOptions } from '../options.js';
import type { SqlOptions } from '../types.js';

/** The arguments of `sqlAsync`, for an engine or a server. */
export function readSqlCall(text: string, given: SqlOptions | undefined) {
  if (typeof text !== 'string') throw new MillraceError('BAD_OPTION', 'the SQL must be a string');
  const { signal, ...options } = onlyOptions(given, 'SQL', ['params', 'timeZone', 'signal']);
  return { signal, options: frozen(options) };
}
