// Draws a window, this tab's or a server's: the table of groups, the chart and the newest rows.

import { Chart, MOST_LINES } from './chart.js';
import { asText, element, type Heading, isFigure, setChoices, setText, showTable } from './dom.js';
import { download, toCsv } from './export.js';
import type {
  LiveWindow,
  Params,
  Row,
  View as Rows,
  Scope,
  ServerWindow,
  WindowOptions,
  WindowStats,
} from './millrace/index.js';
import { asName, inMs } from './question.js';
import { replacing } from './replacing.js';
import { saveInAddress, type View } from './view.js';

const REFRESH_MS = 250;
const SHOWN_GROUPS = 100;
const SHOWN_ROWS = 8;
const SEARCHED_ROWS = 20_000;
const MOST_POINTS = 3600;

const chart = new Chart(element('chart'));

export interface Shown {
  window: LiveWindow | ServerWindow;
  definition: WindowOptions;
  /** Its rows come to an end, as a file's do. */
  finite?: boolean;
}

export function clearBoard(): void {
  chart.clear();
  for (const id of ['groups', 'rows']) showTable(id, [], []);
  for (const id of ['groups-note', 'chart-note']) setText(id, '');
}

/** Until the scope closes. */
export async function drawWindow(scope: Scope, shown: Shown, view: View): Promise<void> {
  const { window, definition } = shown;
  const { columns } = await window.tableAsync({ limit: 0 });
  const keys = columns.filter(({ name }) => !Object.hasOwn(definition.agg, name));
  const headings = columns.map((column) => ({ ...column, exact: keys.includes(column) }));
  const figures = columns.filter((column) => !keys.includes(column) && isFigure(column.type));
  setChoices(
    'charted',
    figures.map(({ name }) => [name, name]),
    view.charted,
  );
  if (!columns.some(({ name }) => view.sort === name || view.sort === `-${name}`)) view.sort = '';
  const sort = () => view.sort || undefined;

  const exports = ['csv', 'arrow'].map((format) =>
    scope.uiStream(`groups-${format}`, 'click', { overflow: 'dropNewest', project: () => format }),
  );
  const exporting = scope.every(scope.from<string>([]).merge(...exports), async (format) => {
    const table = await window.tableAsync({ sort: sort() });
    download(`groups.${format}`, format === 'csv' ? toCsv(table) : table.toArrow());
  });

  const sorted = scope.uiStream('groups', 'click', {
    project: ({ target }) => (target as Element).closest('button')?.value,
  });
  const choices = sorted
    .filter((name) => name !== undefined)
    .merge(scope.uiStream('charted', 'change', { project: () => undefined }));
  const draw = async (groups: Row[]) => {
    showTable('groups', headings, groups.slice(0, SHOWN_GROUPS), view.sort);
    const more =
      groups.length > SHOWN_GROUPS ? `These are the first ${SHOWN_GROUPS}. An export has them all.` : '';
    setText('groups-note', groups.length === 0 ? 'No rows in the window.' : more);
    const stats = await window.statsAsync();
    setText('groups-title', spanOf(definition, stats));
    await drawChart(shown, stats, keys, groups.slice(0, MOST_LINES));
  };
  const drawing = replacing(scope, scope.from([undefined]).merge(choices), (name) => {
    if (name !== undefined) view.sort = nextSort(view.sort, name, keys);
    view.charted = element<HTMLSelectElement>('charted').selectedIndex > 0 ? element('charted').value : '';
    saveInAddress(view);
    return (own) =>
      own.every(window.watch({ interval: REFRESH_MS, sort: sort(), limit: SHOWN_GROUPS + 1 }), draw);
  });
  await Promise.all([exporting, drawing]);
}

/** A key starts ascending and a figure descending, and a second press reverses either. */
function nextSort(sort: string, pressed: string, keys: readonly Heading[]): string {
  const isKey = keys.some(({ name }) => name === pressed);
  return sort === `-${pressed}` || (sort !== pressed && isKey) ? pressed : `-${pressed}`;
}

function spelt(ms: number): string {
  const units = [
    [86_400_000, 'day'],
    [3_600_000, 'hour'],
    [60_000, 'minute'],
    [1000, 'second'],
  ] as const;
  const [size, unit] = units.find(([each]) => ms % each === 0) ?? [1, 'millisecond'];
  return ms === size ? unit : `${ms / size} ${unit}s`;
}

/** A window is whole slices, and may lack old rows, so its length alone does not say where it starts. */
function spanOf({ last }: WindowOptions, { start, partial }: WindowStats): string {
  const length = last ? `The last ${spelt(inMs(last))}` : 'All time';
  if (start === null || !(last || partial)) return length;
  const since = asText(start, { type: 'date' }).replace(/( 00:00:00)?\.000Z$/, ' UTC');
  return `${length}, ${partial ? 'but only ' : ''}since ${since}`;
}

function whyNoChart(every: number, figure: string, names: string[]): string {
  if (every === 0) return 'Give the window a length to see it over time.';
  if (names.includes('t')) return "A chart needs the name 't' for its time, and this window has taken it.";
  return figure === '' ? 'No aggregate is a number.' : '';
}

/** A line for each of these groups. */
async function drawChart(
  { window, definition, finite }: Shown,
  { start, end, every = 0 }: WindowStats,
  keys: readonly Heading[],
  groups: Row[],
): Promise<void> {
  const figure = element('charted').value;
  const lack = whyNoChart(every, figure, [...keys.map(({ name }) => name), ...Object.keys(definition.agg)]);
  setText('chart-note', lack || (groups.length === 0 ? 'No rows in the window.' : ''));
  setText('chart-title', every === 0 ? 'Over time' : `Each ${spelt(every)}`);
  if (lack || groups.length === 0) return chart.clear();

  const params: Params = {};
  const isGroup = (group: Row, index: number) =>
    keys
      .map(({ name }, key) => {
        params[`k${index}_${key}`] = group[name] ?? null;
        return group[name] === null ? `isMissing(${asName(name)})` : `${asName(name)} == $k${index}_${key}`;
      })
      .join(' && ');
  const having = keys.length > 0 ? groups.map(isGroup).join(' || ') : undefined;
  const series = await window.readAsync({ series: true, having, params });
  if (start === null || end === null) return;

  // A feed's newest slice is still filling, and would look like a fall.
  const drawnEnd = finite ? end : Math.max(start + every, end - every);
  const length = Math.min(Math.ceil((drawnEnd - start) / every), MOST_POINTS);
  const times = Array.from({ length }, (_, index) => drawnEnd - (length - index) * every);
  const idOf = (row: Row) => JSON.stringify(keys.map(({ name }) => row[name]?.toString()));
  const heightOf = (row: Row) => (row[figure] === null ? null : Number(row[figure]));
  const values = new Map(series.map((row) => [`${row.t}${idOf(row)}`, heightOf(row)]));
  const ofNothing = /^\s*(count|sum|rate)\([^()]*\)\s*$/.test(definition.agg[figure] ?? '') ? 0 : null;
  const first = Number(series[0]?.t);
  chart.show(
    times,
    groups.map((group) => ({
      label:
        keys.map(({ name, type }) => asText(group[name] ?? null, { type, exact: true })).join(', ') || figure,
      values: times.map((time) => values.get(`${time}${idOf(group)}`) ?? (time < first ? null : ofNothing)),
    })),
  );
}

/** Until the scope closes. */
export async function drawRows(scope: Scope, rows: Rows): Promise<void> {
  const refresh = async () => {
    if (rows.columns.length === 0) return;
    const newest = await rows.snapshotAsync({ newest: SEARCHED_ROWS });
    try {
      const clock = newest.columns.find(({ type }) => type === 'date')?.name;
      const headings = newest.columns.map((column) => ({ ...column, exact: true }));
      const shown = clock
        ? (await newest.topAsync(SHOWN_ROWS, `-${clock}`)).toRows()
        : await lastRows(newest);
      if (!scope.signal.aborted) showTable('rows', headings, shown);
    } finally {
      await newest.close();
    }
  };
  await Promise.all([
    scope.every(scope.from([0]).merge(scope.timerStream(2 * REFRESH_MS)), refresh),
    scope.every(scope.uiStream('rows-arrow', 'click', { overflow: 'dropNewest' }), async () =>
      download('rows.arrow', await rows.toArrowAsync()),
    ),
  ]);
}

async function lastRows(rows: Rows): Promise<Row[]> {
  const few = await rows.snapshotAsync({ newest: SHOWN_ROWS });
  const last = await few.toRowsAsync().finally(() => few.close());
  return (last.length < SHOWN_ROWS ? await rows.toRowsAsync() : last).slice(-SHOWN_ROWS).reverse();
}
