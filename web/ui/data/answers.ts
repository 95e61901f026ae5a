// Keeps a panel's answer current: from its SQL, from a server's view, or from a window.

import type {
  ColumnInfo,
  LiveView,
  LiveWindow,
  Row,
  Scope,
  ServerStreamStats,
  ServerWindow,
  Stream,
  ViewReading,
  WindowOptions,
} from 'millrace';
import type { PanelOptions, WindowSource } from '../document.js';
import { closeWith, ticks } from '../flows.js';
import { type Answer, type Column, describeColumns, plainColumns, rolesOf } from './answer.js';
import type { LiveTable } from './live-table.js';
import type { PanelQuery } from './panel-query.js';
import { lookOf } from './sample.js';
import { inTurn } from './turns.js';

const REFRESH_MS = 500;
const RERUN_MS = 1500;
const MOST_ROWS = { bars: 1000, table: 200, rows: 200, histogram: 2000, chart: 20_000 };

export interface Reader {
  panel: PanelOptions;
  isSeen: boolean;
  /** Resolves once it wants another. */
  show(answer: Answer): Promise<void>;
}

const isOverTime = ({ kind }: PanelOptions): boolean => !Object.hasOwn(MOST_ROWS, kind);

/** The order and number of the rows that a panel needs. Of a chart that has too many, the newest are kept. */
function readOptions(panel: PanelOptions, columns: Column[], isOrdered: boolean) {
  const limit = MOST_ROWS[isOverTime(panel) ? 'chart' : (panel.kind as keyof typeof MOST_ROWS)];
  const { x, figures } = rolesOf(columns, isOverTime(panel), panel.value);
  const isChosen = columns.some(({ name }) => panel.sort === name || panel.sort === `-${name}`);
  const isRanked = !isOrdered && panel.kind !== 'rows' && (panel.kind !== 'table' || figures[0]?.isFigure);
  const leading = x ?? (isRanked ? figures[0] : undefined);
  const sort = isChosen && !x ? panel.sort : leading && `-${leading.name}`;
  return { limit, ...(sort && { sort: [sort] }) };
}

/** It changes as a stream's fields come. */
const shapeOf = ({ table, stats }: ViewReading) =>
  JSON.stringify([table.columns, stats.warnings, stats.keptUp]);

function awaitsFields({ table, stats }: ViewReading, rows: Row[], query?: PanelQuery): boolean {
  // A star names no field, so only its rows can say that the feed has not got past its greetings.
  if (table.columns.length === 0 || (query?.outline.hasStar && rows.every(lookOf))) return true;
  // A view warns of the fields that it has yet to see. They are null, and their types are guesses.
  const isBlank = ({ name }: ColumnInfo) => rows.every((row) => row[name] === null);
  return stats.warnings !== undefined && table.columns.some(isBlank);
}

/** A result may have a column before its table has been told of it. */
async function catchUpTables({ outline, tables }: PanelQuery, columns: readonly ColumnInfo[]): Promise<void> {
  const names = outline.hasStar
    ? columns.map(({ name }) => name)
    : outline.columns.flatMap(({ origin }) => origin?.columns ?? []);
  if (!names.every((name) => tables.some((table) => table.column(name))))
    await Promise.allSettled(tables.map(({ stream }) => stream.statsAsync()));
  for (const table of tables) table.refreshColumns();
}

async function followView(
  scope: Scope,
  view: LiveView,
  reader: Reader,
  describe: (columns: readonly ColumnInfo[]) => Column[],
  query?: PanelQuery,
): Promise<void> {
  const isOrdered = query?.outline.isOrdered ?? true;
  let keptFrom: number | null | undefined;
  const show = async (reading: ViewReading, sort: string[] | undefined) => {
    const { table, stats } = reading;
    // A view that does not go by a time knows only when its first row arrived.
    if (stats.partial && query && (keptFrom === undefined || !stats.keptUp))
      keptFrom = query.tables.some((each) => each.stats?.evicted !== 0)
        ? ((await query.leader?.oldestKept()) ?? null)
        : undefined;
    const rows = table.toRows();
    await reader.show({
      // What the tables are known to have may grow after their rows have come.
      get columns() {
        return describe(table.columns);
      },
      rows,
      total: stats.groups,
      step: query?.step,
      partialFrom: stats.partial && (keptFrom === undefined ? stats.start : keptFrom),
      late: stats.late,
      noTime: stats.noTime,
      warnings: stats.warnings ?? [],
      awaitsFields: awaitsFields(reading, rows, query),
      isOrdered: isOrdered || reader.panel.sort !== undefined,
      isApproximate: query?.outline.isApproximate ?? false,
      whole: () =>
        view.tableAsync({ sort: isOverTime(reader.panel) ? sort?.map((name) => name.slice(1)) : sort }),
    });
  };

  // The order and the pace are chosen by one reading, and hold until another has a different shape.
  let first = await scope.from(view.readings({ limit: 1 })).first();
  while (first) {
    const [shape, { columns }] = [shapeOf(first), first.table];
    if (query) await catchUpTables(query, columns);
    const { limit, sort } = readOptions(reader.panel, describe(columns), isOrdered);
    const interval = first.stats.keptUp ? REFRESH_MS : RERUN_MS;
    first = await scope.from(view.readings({ limit, sort, interval })).find(async (reading) => {
      if (shapeOf(reading) !== shape) return true;
      await show(reading, sort);
      return false;
    });
  }
}

/** Each of these goes on until the scope closes, or throws. */
export async function followQuery(scope: Scope, query: PanelQuery, reader: Reader): Promise<void> {
  const { runner, options } = query;
  const sql = await query.narrow();
  const view = closeWith(
    scope,
    await inTurn(runner, reader.isSeen, scope.signal, () => runner.liveAsync(sql, options)),
  );
  await followView(scope, view, reader, (columns) => describeColumns(columns, query), query);
}

export function followNamedView(scope: Scope, view: LiveView, reader: Reader): Promise<void> {
  return followView(scope, closeWith(scope, view), reader, plainColumns);
}

async function openWindow(scope: Scope, table: LiveTable, source: WindowSource, timeZone: string) {
  const { stream: _, where, ...options } = source;
  if (source.name && 'window' in table.stream) return table.stream.window(source.name);
  if ('window' in table.stream) throw new Error("A server's window is given by its name.");
  const stream: Stream = table.stream;
  const rows = where ? stream.filter(where) : stream;
  return closeWith(scope, await rows.windowAsync({ timeZone, ...options } as WindowOptions));
}

export async function followWindow(
  scope: Scope,
  table: LiveTable,
  source: WindowSource,
  timeZone: string,
  reader: Reader,
): Promise<void> {
  const window: LiveWindow | ServerWindow = await openWindow(scope, table, source, timeZone);
  // It is asked anew each time, since a server's may have been redefined.
  await scope.every(ticks(scope, REFRESH_MS), async () => {
    const { agg = {}, last } =
      (table.stats as ServerStreamStats | undefined)?.windows?.[source.name ?? ''] ?? source;
    // A running total has no slices to draw.
    const isChart = isOverTime(reader.panel) && reader.panel.kind !== 'number';
    const series = isChart && last !== undefined;
    const panel: PanelOptions = isChart && !series ? { ...reader.panel, kind: 'bars' } : reader.panel;
    const describe = (all: readonly ColumnInfo[]) =>
      plainColumns(all).map((column) => {
        const aggregate = Object.hasOwn(agg, column.name) ? agg[column.name] : undefined;
        const isAdditive = /^(count|sum)\([^()]*\)$/.test(aggregate ?? '');
        return { ...column, isFigure: aggregate !== undefined && column.type !== 'date', isAdditive };
      });
    const heads = await window.tableAsync({ series, limit: 0 });
    const options = { series, ...readOptions(panel, describe(heads.columns), false) };
    const [result, stats] = await Promise.all([window.tableAsync(options), window.statsAsync()]);
    await reader.show({
      kind: panel.kind,
      columns: describe(result.columns),
      rows: result.toRows(),
      total: series ? result.numRows + Number(result.numRows === options.limit) : stats.groups,
      step: stats.every,
      span:
        stats.start === null || stats.end === null || !stats.every
          ? undefined
          : { from: stats.start, to: stats.end },
      partialFrom: stats.partial && stats.start,
      late: stats.late + stats.overflow,
      noTime: stats.noTime,
      warnings: [],
      isOrdered: panel.sort !== undefined,
      isApproximate: Object.values(agg).some((text) => /\b(p\d\d|approx\w+|quantile)\(/.test(text)),
      whole: () => window.tableAsync({ series, sort: series ? undefined : options.sort }),
    });
  });
}
