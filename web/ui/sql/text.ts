// Names and values as SQL. Whatever they hold stays a name or a value.

import type { Value } from 'millrace';

const KEYWORDS = new Set(
  `all and anti any array as asc asof at between both by case cast check collate column constraint create cross default
  desc describe distinct do else end except exists false fetch for foreign from full glob group having if ilike in initially
  inner intersect interval into is isnull join lateral leading left like limit natural not notnull null offset on only or order outer
  over pivot positional primary qualify references right select semi show similar some summarize table tablesample then to
  trailing true union unique unpivot using values when where window with`.split(/\s+/),
);

export function sqlName(name: string): string {
  const isPlain = /^[A-Za-z_]\w*$/.test(name) && !KEYWORDS.has(name.toLowerCase());
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function sqlValue(value: Value, type?: string): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  if (type === 'date') return `TIMESTAMPTZ '${new Date(Number(value)).toISOString()}'`;
  return typeof value === 'number' && !Number.isFinite(value) ? `'${value}'::DOUBLE` : String(value);
}

/** In brackets, unless it needs none. It may end in a comment. */
export function enclosed(expression: string): string {
  if (/^(\w+|"[^"]*")$/.test(expression)) return expression;
  return `(${expression}${expression.includes('--') ? '\n' : ''})`;
}

export function equalTo(expression: string, value: Value, type?: string): string {
  return `${enclosed(expression)} ${value === null ? 'IS NULL' : `= ${sqlValue(value, type)}`}`;
}

export function between(expression: string, from: number, to: number): string {
  const time = enclosed(expression);
  return `${time} >= ${sqlValue(from, 'date')} AND ${time} < ${sqlValue(to, 'date')}`;
}

export function allOf(conditions: (string | undefined | false)[]): string {
  const given = conditions.filter((condition): condition is string => Boolean(condition));
  return given.length === 1 && !given[0]?.includes('--') ? given.join() : given.map(enclosed).join(' AND ');
}

/** A name that SQL takes without quotes, and that is none of those `taken`. */
export function freshName(wanted: string, taken: Iterable<string>): string {
  const word =
    wanted
      .toLowerCase()
      .replace(/\W+/g, '_')
      .replace(/^[\d_]+|[\d_]+$/g, '') || 'data';
  const used = new Set([...KEYWORDS, ...[...taken].map((name) => name.toLowerCase())]);
  let name = word;
  for (let number = 2; used.has(name); number++) name = `${word}${number}`;
  return name;
}

/** Cuts at each comma or line end that is outside brackets and quotes. */
export function splitList(text: string): string[] {
  const items = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/(['"]).*?\1|./gs)) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth <= 0 && (token === ',' || token === '\n')) items.push('');
    else items[items.length - 1] += token;
  }
  return items.map((item) => item.trim()).filter(Boolean);
}

/** Reads `name=expression`, where the name may be left out. */
export function splitNamed(item: string): { name: string | undefined; expression: string } {
  const [, name, expression = item] = /^([^=!<>('"`]+)=(?!=)(.*)/s.exec(item) ?? [];
  return { name: name?.trim(), expression: expression.trim() };
}
