// The panels that a table gets before anything is asked of it.

import type { ServerStreamStats } from 'millrace';
import type { Boxes, PanelKind, PanelOptions } from '../document.js';
import { binWidthFor, writeSql } from '../sql/boxes.js';
import { sqlName } from '../sql/text.js';
import type { LiveTable } from './live-table.js';
import { isIdName, isNumeric, type Sample } from './sample.js';
import type { Workspace } from './workspace.js';

const MOST_TABLES = 4;
const MOST_STACKED = 6;
/** No quantity is this large. */
const LEAST_ID = 1e15;
const ACCESS_COLUMNS = ['client', 'path', 'status', 'bytes'];

/** Numbers that are labels, of which a percentile says nothing. */
const CODE_NAME = /(^|[_.])(status|code|port|level|year|zip|pid|version|priority|severity|facility)$/i;
const PRICE_NAME = /(^|[_.])(price|px|p|last)$/i;
const SYMBOL_NAME = /(^|[_.])(symbol|sym|s|ticker|pair|instrument|product_id|market)$/i;

type Ask = (kind: PanelKind, title: string, boxes: Partial<Boxes>, binWidth?: number) => PanelOptions;

function asker(table: LiveTable, prefix: string): Ask {
  return (kind, title, given, binWidth) => {
    const boxes = { table: table.name, filter: '', by: '', agg: '', ...given };
    return { kind, title: prefix + title, sql: writeSql(kind, boxes, { time: table.time, binWidth }), boxes };
  };
}

/** Side by side, over the whole width. */
function line(h: number, panels: (PanelOptions | false | undefined)[], widths?: number[]): PanelOptions[] {
  const shown = panels.filter((panel): panel is PanelOptions => Boolean(panel));
  const width = (i: number) => (widths?.length === shown.length ? widths[i] : 12 / shown.length);
  return shown.map((panel, i) => ({ ...panel, w: width(i), h }));
}

function ofAccessLog(ask: Ask): PanelOptions[] {
  const agg = 'requests=count(*)';
  const byClass = "class=(status // 100)::INT || 'xx'";
  return [
    ...line(2, [
      ask('number', 'Requests', { agg }),
      ask('number', 'Server errors', { agg: 'errors=count_if(status >= 500)' }),
      ask('number', 'Not found', { agg: 'missing=count_if(status = 404)' }),
      ask('number', 'Bytes sent', { agg: 'bytes=sum(bytes)' }),
    ]),
    ...line(
      5,
      [
        ask('area', 'Requests by status class', { by: byClass, agg }),
        ask('bars', 'Status', { by: 'status', agg }),
      ],
      [9, 3],
    ),
    ...line(5, [
      ask('bars', 'Top paths', { by: 'path', agg }),
      ask('bars', 'Top clients', { by: 'client', agg }),
      ask('line', 'Bytes over time', { agg: 'bytes=sum(bytes)' }),
    ]),
  ];
}

/** Those with the fewest values come first, and one that hardly repeats tells nothing. */
function tellingCategories(sample: Sample): string[] {
  const isLabel = ({ name, type }: { name: string; type: string }) =>
    type === 'category' || type === 'bool' || (isNumeric(type) && CODE_NAME.test(name));
  const rows = sample.rows.length;
  const rank = (name: string) => (sample.distinct(name) === 1 ? rows : sample.distinct(name));
  return sample.columns
    .filter(isLabel)
    .map(({ name }) => name)
    .filter(
      (name) =>
        sample.distinct(name) <= Math.max(5, 0.7 * rows) && !/^[[{]/.test(String(sample.values(name)[0])),
    )
    .filter((name) => rows < 50 || sample.distinct(name) > 1 || SYMBOL_NAME.test(name))
    .sort((a, b) => rank(a) - rank(b));
}

function histogramOf(ask: Ask, sample: Sample, name: string): PanelOptions {
  const values = sample
    .values(name)
    .map(Number)
    .sort((a, b) => a - b);
  const at = (share: number) => values[Math.floor(share * (values.length - 1))] ?? 0;
  const width = binWidthFor(at(0.01), at(0.99), values.every(Number.isInteger));
  return ask('histogram', `Spread of ${name}`, { by: sqlName(name) }, width);
}

function ofAnyTable(ask: Ask, table: LiveTable, sample: Sample): PanelOptions[] {
  const { time } = table;
  const categories = tellingCategories(sample);
  const numbers = sample.columns
    .filter(({ name, type }) => isNumeric(type) && !isIdName(name) && !CODE_NAME.test(name))
    .map(({ name }) => name)
    .filter((name) => sample.values(name).every((value) => Math.abs(Number(value)) < LEAST_ID));
  const price = numbers.find((name) => PRICE_NAME.test(name));
  const symbol = categories.find((name) => SYMBOL_NAME.test(name));
  const few = categories.filter((name) => sample.distinct(name) <= MOST_STACKED);
  const stacked = symbol ?? few.find((name) => CODE_NAME.test(name)) ?? few[0];
  const hasCandles = time && price && symbol;
  const percentiles = (name: string) =>
    ['p50', 'p95', 'p99'].map((p) => `${p}=${p}(${sqlName(name)})`).join(', ');
  const overTime: PanelOptions | undefined = time
    ? ask('area', stacked ? `Rows by ${stacked}` : 'Rows over time', { by: stacked ? sqlName(stacked) : '' })
    : table.feed?.src && table.isSocket && !table.feed.key
      ? {
          kind: 'area',
          title: 'Messages by arrival',
          window: { stream: table.name, agg: { rows: 'count()' }, last: '2m' },
        }
      : undefined;
  const spread = numbers.filter((name) => !hasCandles || name !== price).slice(0, 2);
  const ofNumber = (name: string) =>
    ask(time ? 'line' : 'table', `Percentiles of ${name}`, { agg: percentiles(name) });
  return [
    ...line(4, [ask('number', 'Rows', {}), overTime], [3, 9]),
    ...line(5, [
      hasCandles ? ask('candles', price, { by: sqlName(symbol), agg: sqlName(price) }) : undefined,
    ]),
    ...line(
      5,
      categories.slice(0, 4).map((name) => ask('bars', `Top ${name}`, { by: sqlName(name) })),
    ),
    ...line(time ? 4 : 3, [
      ...spread.map(ofNumber),
      spread[0] !== undefined && histogramOf(ask, sample, spread[0]),
    ]),
  ];
}

function ofServer(workspace: Workspace): PanelOptions[] {
  const views = (workspace.client?.views ?? []).map(
    (view): PanelOptions => ({ kind: 'table', title: view, view, w: 12, h: 4 }),
  );
  const windows = workspace.tables.flatMap(({ name: stream, stats }) =>
    Object.entries((stats as ServerStreamStats | undefined)?.windows ?? {}).flatMap(([name, { last }]) => {
      const panel = (kind: PanelKind) => ({ kind, title: `${stream}: ${name}`, window: { stream, name } });
      return line(5, [last !== undefined && panel('line'), panel('table')], [7, 5]);
    }),
  );
  return [...windows, ...views];
}

/** Once a table has shown this many rows, only a new column changes its panels. */
const SETTLED_ROWS = 500;
const settled = new WeakMap<LiveTable, { key: string; rows: number; panels: PanelOptions[] }>();

function panelsOfTable(table: LiveTable, prefix: string): PanelOptions[] {
  const { sample } = table;
  if (!sample?.rows.length) return [];
  const key = JSON.stringify([table.columns.length, table.time, prefix]);
  const known = settled.get(table);
  const rows = sample.rows.length;
  if (known?.key === key && (known.rows >= SETTLED_ROWS || (known.rows >= 20 && rows < 2 * known.rows)))
    return known.panels;
  const ask = asker(table, prefix);
  const isAccessLog = table.time && ACCESS_COLUMNS.every((name) => table.column(name));
  const panels = [
    ...(isAccessLog ? ofAccessLog(ask) : ofAnyTable(ask, table, sample)),
    ...line(6, [ask('rows', 'Newest rows', {})]),
  ];
  settled.set(table, { key, rows, panels });
  return panels;
}

export function firstView(workspace: Workspace): PanelOptions[] {
  const tables = workspace.tables.filter(({ feed }) => !feed?.joinOn).slice(0, MOST_TABLES);
  const prefixOf = ({ name }: LiveTable) => (tables.length > 1 ? `${name}: ` : '');
  return [...ofServer(workspace), ...tables.flatMap((table) => panelsOfTable(table, prefixOf(table)))];
}
