import { MillraceError } from '../errors.js';
import { frozen } from '../json.js';
import { onlyOptions } from '../options.js';
import type { SqlOptions, ViewOptions } from '../types.js';

function requireSql(text: string): void {
  if (typeof text !== 'string') throw new MillraceError('BAD_OPTION', 'the SQL must be a string');
}

/** The arguments of `sqlAsync`, for an engine or a server. */
export function readSqlCall(text: string, given: SqlOptions | undefined) {
  requireSql(text);
  const { signal, ...options } = onlyOptions(given, 'SQL', ['params', 'timeZone', 'signal']);
  return { signal, options: frozen(options) };
}

/** Likewise of `liveAsync`. */
export function readViewCall(text: string, given: ViewOptions | undefined): ViewOptions {
  requireSql(text);
  return frozen(onlyOptions(given, 'a view', ['name', 'params', 'timeZone', 'keepWindows']));
}
