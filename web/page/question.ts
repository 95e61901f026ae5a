// From what is typed in the boxes to the options of a window.

import type { Heading } from './dom.js';
import {
  type Duration,
  type LiveWindow,
  MillraceError,
  type View as Rows,
  type Stream,
  type WindowOptions,
} from './millrace/index.js';
import type { View } from './view.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const BOXES = ['filter', 'by', 'agg', 'last'] as const;

/** A fault in one box. */
export class BoxError extends Error {
  readonly box: (typeof BOXES)[number];

  constructor(box: (typeof BOXES)[number], message: string) {
    super(message);
    this.box = box;
  }
}

export function asName(column: string): string {
  const plain = /^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$/.test(column) && !/^(true|false|null)$/.test(column);
  return plain ? column : `\`${column.replace(/[`\\]/g, '\\$&')}\``;
}

export function inMs(duration: Duration): number {
  const [, count, unit = 'ms'] = /^([\d.]+(?:e[+-]?\d+)?)\s*(ms|s|m|h|d)?$/.exec(String(duration)) ?? [];
  return typeof duration === 'number' ? duration : Math.round(Number(count) * (UNIT_MS[unit] ?? Number.NaN));
}

/** Reads `a, name=f(b, c)`. What has no name is named as it is written. */
export function namedList(text: string): [string, string][] {
  const items = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/(['"`])(?:\\.|(?!\1).)*\1|./gs)) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth <= 0 && (token === ',' || token === '\n')) items.push('');
    else items[items.length - 1] += token;
  }
  const named = (item: string): [string, string] => {
    const [, name, expression = ''] = /^([^=!<>('"`]+)=(?!=)(.*)/s.exec(item) ?? [];
    return name
      ? [name.trim(), expression.trim()]
      : [item.replace(/^(\w+)\(\)$|^`([^`\\]*)`$/, '$1$2'), item];
  };
  return items
    .map((item) => item.trim())
    .filter(Boolean)
    .map(named);
}

function namedIn(box: 'by' | 'agg', text: string, taken: string[]): Record<string, string> {
  const list = namedList(text);
  for (const [name, expression] of list) {
    if (taken.includes(name))
      throw new BoxError(box, `The name '${name}' is taken. Give another, as in other=${expression}.`);
    taken.push(name);
  }
  return Object.fromEntries(list);
}

export function windowOptions(view: View): WindowOptions {
  // The chart's series calls its time `t`.
  const taken = view.last ? ['t'] : [];
  const by = view.by && { by: namedIn('by', view.by, taken) };
  const options: WindowOptions = { ...by, agg: namedIn('agg', view.agg || 'count()', taken) };
  if (view.time) options.timeColumn = view.time;
  if (!view.last) return options;
  const last = inMs(view.last);
  if (!(last >= 1) || !/[a-z]$/.test(view.last))
    throw new BoxError('last', 'Give a length such as 30s, 5m, 1h or 7d, or nothing for all time.');
  // A file that has ended is no dead feed, however recent its times.
  return { ...options, last, ...(view.source === 'file' && { idle: false }) };
}

/** Throws a BoxError for a fault in the question. */
export async function openWindow(stream: Stream, view: View): Promise<{ rows: Rows; window: LiveWindow }> {
  const blaming = async <Result>(box: BoxError['box'], attempt: () => Result | Promise<Result>) => {
    try {
      return await attempt();
    } catch (error) {
      const typed = error instanceof MillraceError && /^(BAD_|LIMIT_|UNSUPPORTED)/.test(error.code);
      throw typed ? new BoxError(box, error.message) : error;
    }
  };
  const rows = await blaming('filter', () => (view.filter ? stream.filter(view.filter) : stream));
  const options = windowOptions(view);
  const { by } = options;
  // A window takes an unknown name for a field that is yet to come, and a query takes it for a slip.
  const none = stream.filter('false');
  if (view.filter) await blaming('filter', () => none.filter(view.filter).countAsync());
  if (by) await blaming('by', () => none.groupBy(by).aggAsync({}));
  return { rows, window: await blaming('agg', () => rows.windowAsync(options)) };
}

/** Those in which the newest row has a value, and so not those of a feed's greeting. */
async function columnsInUse(stream: Stream): Promise<Heading[]> {
  if (stream.columns.length === 0) return [];
  const newest = await stream.snapshotAsync({ newest: 1 });
  const rows = await newest.toRowsAsync().finally(() => newest.close());
  return newest.columns.filter(({ name }) => rows.some((row) => row[name] !== null));
}

/** A first question, for a feed of which the user has asked none. */
export async function suggest(source: string, stream: Stream): Promise<Partial<View>> {
  if (source === 'demo') {
    const agg = 'orders=count(), revenue=round(sum(price)), p99=p99(price), customers=approxDistinct(cust)';
    return { by: 'region', agg, last: '30s', time: 'ts', sort: '-revenue' };
  }
  const columns = source === 'url' ? await columnsInUse(stream) : stream.columns;
  const first = (type: string) => columns.find((column) => column.type === type)?.name;
  const [key, number] = [first('category'), first('number')];
  return {
    by: key === undefined ? '' : `${key === 't' ? 'key=' : ''}${asName(key)}`,
    agg: `${key === 'count' ? 'n=' : ''}count()${number === undefined ? '' : `, mean(${asName(number)})`}`,
    last: source === 'file' ? '' : '1m',
    time: source === 'file' ? (first('date') ?? '') : '',
    sort: key === 'count' ? '-n' : '-count',
  };
}
