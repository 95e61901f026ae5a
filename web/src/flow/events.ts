// The two callbacks behind `events`.

import { MillraceError } from '../errors.js';
import { isThenable } from './subject.js';
import type { EventsOptions, StandardSchema } from './types.js';

type Checked = Awaited<ReturnType<StandardSchema<unknown>['~standard']['validate']>>;

export function validator(schema: StandardSchema<unknown> | undefined): (value: unknown) => unknown {
  const standard = schema?.['~standard'];
  if (typeof standard?.validate !== 'function')
    throw new MillraceError(
      'BAD_OPTION',
      "events() needs a 'schema' that is a Standard Schema, as those of Zod and Valibot are",
    );
  return (value) => {
    const checked = standard.validate(value);
    return isThenable(checked) ? checked.then(eventOf) : eventOf(checked);
  };
}

function eventOf(checked: Checked): unknown {
  if (!checked.issues) return checked.value;
  const { message, path = [] } = checked.issues[0] ?? { message: 'it gave no reason' };
  const place = path.map((part) => String((part as { key?: unknown })?.key ?? part)).join('.');
  throw new MillraceError(
    'ASYNC_STREAM_SCHEMA',
    `an event does not fit its schema${place && ` at ${place}`}: ${message}`,
    { cause: checked.issues },
  );
}

/** Gives an event's key as text that tells 1 from '1'. */
export function keyReader(
  key: NonNullable<EventsOptions<Record<PropertyKey, unknown>>['key']>,
): (event: never) => unknown {
  if (!['string', 'number', 'symbol', 'function'].includes(typeof key))
    throw new MillraceError('BAD_OPTION', "the 'key' of events() must be a property's name or a function");
  const spell = (value: unknown) => (value === undefined || value === null ? undefined : spellKey(value));
  return (event: Record<PropertyKey, unknown>) => {
    const value = typeof key === 'function' ? key(event) : event?.[key];
    return isThenable(value) ? value.then(spell) : spell(value);
  };
}

function spellKey(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  if (value instanceof Date) return `@${value.getTime()}`;
  if (Array.isArray(value)) return `[${value.map(spellKey)}]`;
  if (Object(value) !== value && typeof value !== 'symbol') return String(value);
  throw new MillraceError(
    'BAD_INPUT',
    "an event's key must be a string, a number, a bool, a date, or an array of them",
  );
}
