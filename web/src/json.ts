import { MillraceError } from './errors.js';

const MAX_DEPTH = 32;

/**
 * Like `JSON.stringify`, for options on their way to the core. Infinity and dates keep their
 * value, and what JSON cannot hold is refused rather than dropped.
 */
export function toJson(value: unknown, name = 'a value', depth = 0, inParams = false): string {
  const refuse = (problem: string) => new MillraceError('BAD_OPTION', `${name} ${problem}`);
  if (value instanceof Date) return toJson(value.getTime(), name, depth, inParams);
  if (value === Infinity || value === -Infinity) return value > 0 ? '1e999' : '-1e999';
  // As a parameter NaN is a missing value. As an option it would read as "not set".
  if (Number.isNaN(value) && !inParams) throw refuse('cannot be NaN');
  if (['function', 'symbol', 'bigint'].includes(typeof value)) throw refuse(`cannot be a ${typeof value}`);
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (depth > MAX_DEPTH) throw refuse('is nested too deeply to be an option');
  if (Array.isArray(value))
    return `[${Array.from(value, (item) => toJson(item, name, depth + 1, inParams))}]`;
  if (Symbol.iterator in value) throw refuse('must be a plain object or array');
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(
      ([key, member]) =>
        `${JSON.stringify(key)}:${toJson(member, `'${key}'`, depth + 1, inParams || key === 'params')}`,
    );
  return `{${members}}`;
}

/** A deep copy as the core would see it, which the caller can no longer change. */
export function frozen<Value>(value: Value): Value {
  return JSON.parse(toJson(value));
}
