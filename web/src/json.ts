import { MillraceError } from './errors.js';

const MAX_DEPTH = 32;

/**
 * Like `JSON.stringify`, for options on their way to the core. Infinity and dates keep their
 * value, and what JSON cannot hold is refused rather than dropped.
 */
export function toJson(value: unknown, name = 'a value', depth = 0): string {
  if (value instanceof Date) return toJson(value.getTime());
  if (value === Infinity || value === -Infinity) return value > 0 ? '1e999' : '-1e999';
  if (typeof value === 'function' || typeof value === 'symbol' || typeof value === 'bigint') {
    throw new MillraceError('BAD_OPTION', `${name} cannot be a ${typeof value}`);
  }
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (depth > MAX_DEPTH)
    throw new MillraceError('BAD_OPTION', `${name} is nested too deeply to be an option`);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => toJson(item, name, depth + 1))}]`;
  if (Symbol.iterator in value)
    throw new MillraceError('BAD_OPTION', `${name} must be a plain object or array`);
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(key)}:${toJson(member, `'${key}'`, depth + 1)}`);
  return `{${members}}`;
}

/** A deep copy as the core would see it, which the caller can no longer change. */
export function frozen<Value>(value: Value): Value {
  return JSON.parse(toJson(value));
}
