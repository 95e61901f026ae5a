import { MillraceError } from './errors.js';

const MAX_DEPTH = 32;

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAY_HAVE_LONG_INTEGER = /(?:^|[:,[])-?\d{16,}(?:$|[,\]}])/;

/** An integer as JavaScript is given it: a number where that is exact, and otherwise a bigint. */
export function narrowed(integer: bigint): number | bigint {
  const number = Number(integer);
  return Number.isSafeInteger(number) ? number : integer;
}

/** The core takes plain digits for an exact integer, so a number that may have been rounded has an exponent. */
const markedAsFloat = (number: number) =>
  Math.abs(number) > Number.MAX_SAFE_INTEGER ? number.toExponential() : JSON.stringify(number);

function write(
  root: unknown,
  rootName: string,
  spellNumber: (number: number) => string,
  isParams = false,
): string {
  const spell = (value: unknown, name: string, depth: number, inParams: boolean): string => {
    const refuse = (problem: string) => new MillraceError('BAD_OPTION', `${name} ${problem}`);
    if (value instanceof Date) return spell(value.getTime(), name, depth, inParams);
    if (value === Infinity || value === -Infinity) return value > 0 ? '1e999' : '-1e999';
    // As a parameter NaN is a missing value. As an option it would read as "not set".
    if (Number.isNaN(value) && !inParams) throw refuse('cannot be NaN');
    if (typeof value === 'number') return spellNumber(value);
    if (typeof value === 'bigint' && inParams) {
      if (BigInt.asIntN(128, value) !== value) throw refuse('passes the 128 bits of an integer');
      return String(value);
    }
    if (['function', 'symbol', 'bigint'].includes(typeof value)) throw refuse(`cannot be a ${typeof value}`);
    if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
    if (depth > MAX_DEPTH) throw refuse('is nested too deeply to be an option');
    if (Array.isArray(value))
      return `[${Array.from(value, (item) => spell(item, name, depth + 1, inParams))}]`;
    if (Symbol.iterator in value) throw refuse('must be a plain object or array');
    const members = Object.entries(value)
      .filter(([, member]) => member !== undefined)
      .map(
        ([key, member]) =>
          `${JSON.stringify(key)}:${spell(member, `'${key}'`, depth + 1, inParams || key === 'params')}`,
      );
    return `{${members}}`;
  };
  return spell(root, rootName, 0, isParams);
}

/**
 * Like `JSON.stringify`, for options on their way to the core. Infinity, dates and a parameter's bigint keep
 * their value, and what JSON cannot hold is refused rather than dropped.
 */
export function toJson(value: unknown, name = 'a value'): string {
  return write(value, name, markedAsFloat);
}

export function paramsToJson(params: unknown): string {
  return write(params ?? {}, 'the parameters', markedAsFloat, true);
}

/** Like `toJson` for another program, with numbers as `JSON.stringify` spells them. */
export function messageToJson(message: unknown): string {
  return write(message, 'a message', JSON.stringify);
}

/** Like `JSON.parse`, for what the core or `toJson` wrote. An integer too long for a number is a bigint. */
export function fromJson<Value>(text: string): Value {
  if (!MAY_HAVE_LONG_INTEGER.test(text)) return JSON.parse(text);
  // A reviver sees a number only once it is rounded, so each is replaced by its place in a list.
  const numbers: (number | bigint)[] = [];
  const withPlaces = text.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith('"')) return token;
    return String(numbers.push(/^-?\d{16,}$/.test(token) ? narrowed(BigInt(token)) : Number(token)) - 1);
  });
  return JSON.parse(withPlaces, (_key, value) => (typeof value === 'number' ? numbers[value] : value));
}

/** A deep copy as the core would see it, which the caller can no longer change. */
export function frozen<Value>(value: Value): Value {
  return fromJson(toJson(value));
}
