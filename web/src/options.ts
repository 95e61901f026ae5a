// The core checks options. These are for the few that never reach it, or must fail before it has loaded.

import { MillraceError } from './errors.js';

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

export function requireFunction<Given>(value: Given, what: string): Given {
  if (typeof value === 'function') return value;
  throw new MillraceError('BAD_OPTION', `${what} must be a function`);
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
