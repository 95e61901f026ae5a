// The core checks options. These are for the few that never reach it, or must fail before it has loaded.

import { MillraceError } from './errors.js';
import type { StreamOptions } from './types.js';

export function optionsObject<Options extends object>(
  options: Options | undefined,
  owner: string,
): Partial<Options> {
  if (options === undefined || options === null) return {};
  if (typeof options === 'object' && !Array.isArray(options)) return options;
  throw new MillraceError('BAD_OPTION', `the options of ${owner} must be an object`);
}

export function onlyOptions<Options extends object>(
  options: Options | undefined,
  owner: string,
  known: readonly string[],
): Partial<Options> {
  const given = optionsObject(options, owner);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown === undefined) return given;
  throw new MillraceError(
    'BAD_OPTION',
    `'${unknown}' is not an option of ${owner}, which takes ${known.join(', ')}`,
  );
}

export function wholeNumber(
  value: unknown,
  name: string,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= least && value <= most) return value;
  const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
  throw new MillraceError('BAD_OPTION', `${name} must be a whole number, ${range}, not ${String(value)}`);
}

/** JavaScript moves keys like `2024` to the front, so such columns cannot be read by position. */
export function withKnownOrder(options: StreamOptions): StreamOptions {
  const names = options?.format === 'csv' ? Object.keys(options.columns ?? {}) : [];
  const isInteger = (name: string) => /^(0|[1-9]\d{0,8})$/.test(name);
  if (!names.some(isInteger) || names.every(isInteger)) return options;
  if (options.header !== false) return { ...options, header: true };
  throw new MillraceError(
    'BAD_OPTION',
    `the column '${names[0]}' has lost its place, as an object's integer keys do; rename it`,
  );
}
