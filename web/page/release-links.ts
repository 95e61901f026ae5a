// Turns a link of version 0.1 into a document. It had one feed, and one window in the language of expressions.

import type { ColumnSet, ColumnType } from './millrace/index.js';
import type { DashboardDocument, FeedOptions, PanelOptions, WindowSource } from './millrace/ui/index.js';

/** A link's `window` when its question was its own, and not one of the server's. */
const OWN_WINDOW = '-';
const UNITS = ['s', 'ms', 'us', 'ns'];
const FEED = 'feed';

type Field = (name: string) => string;

/** Reads `a, name=f(b, c)`. What has no name is named as it is written. */
function namedList(text: string): Record<string, string> {
  const items = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/(['"`])(?:\\.|(?!\1).)*\1|./gs)) {
    depth += Number(token === '(') - Number(token === ')');
    if (depth <= 0 && (token === ',' || token === '\n')) items.push('');
    else items[items.length - 1] += token;
  }
  const named = (item: string) => {
    const [, name, expression = ''] = /^([^=!<>('"`]+)=(?!=)(.*)/s.exec(item) ?? [];
    return name
      ? [name.trim(), expression.trim()]
      : [item.replace(/^(\w+)\(\)$|^`([^`\\]*)`$/, '$1$2'), item];
  };
  return Object.fromEntries(
    items
      .map((item) => item.trim())
      .filter(Boolean)
      .map(named),
  );
}

/** From JSON that has, for each column that was corrected, its type and any pattern or unit. */
function columnsOf(json: string): ColumnSet | undefined {
  try {
    const corrections = Object.entries<[ColumnType, string]>(JSON.parse(json)).map(
      ([name, [type, detail]]) => {
        const spelling = type === 'date' &&
          detail && { [UNITS.includes(detail) ? 'unit' : 'pattern']: detail };
        return [name, { type, ...spelling }];
      },
    );
    return Object.fromEntries(corrections);
  } catch {
    return undefined;
  }
}

function feedOf(field: Field, source: string, server: string): FeedOptions {
  const common = { rows: field('within'), columns: columnsOf(field('columns')) };
  if (source === 'demo') return { ...common, src: 'ws:/feed' };
  if (source === 'file') return { ...common, file: 'that the link was made for' };
  if (source === 'url')
    return {
      ...common,
      src: field('url'),
      send: field('send') || undefined,
      withheld: field('censored') !== '' || undefined,
    };
  const address = `${server.replace(/^http/i, 'ws').replace(/\/$/, '')}/streams/${encodeURIComponent(field('stream'))}/rows`;
  return { src: address, format: 'vectro', columns: common.columns };
}

function panelsOf(field: Field, title: string, window: WindowSource, hasChart: boolean): PanelOptions[] {
  const table: PanelOptions = { kind: 'table', title, window, sort: field('sort') || undefined, w: 12, h: 6 };
  return hasChart
    ? [{ kind: 'line', title, window, value: field('charted') || undefined, w: 12, h: 5 }, table]
    : [table];
}

/** Nothing if it is no such link. `ownServer` is that which serves the page, if one does. */
export function fromReleaseLink(
  link: URLSearchParams,
  ownServer: string | undefined,
): DashboardDocument | undefined {
  const field: Field = (name) => link.get(name) ?? '';
  const source = field('source') || (link.has('stream') ? 'server' : link.has('url') ? 'url' : '');
  if (!['demo', 'url', 'file', 'server'].includes(source) || (source === 'url' && !field('url')))
    return undefined;
  const server = source === 'server' ? field('server') || ownServer : undefined;
  const [stream, name] = [field('stream'), field('window')];
  if (source === 'server' && name !== OWN_WINDOW) {
    const panels = stream && name ? panelsOf(field, `${stream}: ${name}`, { stream, name }, true) : undefined;
    return { version: 1, server, panels };
  }
  const window = {
    stream: FEED,
    where: field('filter') || undefined,
    by: field('by') ? namedList(field('by')) : undefined,
    agg: namedList(field('agg') || 'count()'),
    last: field('last') || undefined,
    timeColumn: field('time') || undefined,
    // A file that has ended is no dead feed, however recent its times.
    ...(source === 'file' && field('last') && { idle: false as const }),
  };
  const title = field('last') ? `The last ${field('last')}` : 'Totals';
  const newest: PanelOptions = {
    kind: 'rows',
    title: 'Newest rows',
    sql: `SELECT * FROM ${FEED}`,
    w: 12,
    h: 5,
  };
  return {
    version: 1,
    server,
    feeds: { [FEED]: feedOf(field, source, server ?? '') },
    panels: field('agg') ? [...panelsOf(field, title, window, field('last') !== ''), newest] : undefined,
  };
}
