// A panel's SQL, as the filters and the range make it.

import type { Table } from 'millrace';
import type { Filter, PanelKind, Range } from '../document.js';
import { MINUTE } from '../format.js';
import { newestRows } from '../sql/boxes.js';
import { type Narrowing, narrowed, type Outline, outlineOf } from '../sql/outline.js';
import { allOf, between, sqlName, sqlValue } from '../sql/text.js';
import { TableFilter } from './filtering.js';
import type { LiveTable, Runner } from './live-table.js';
import { asInterval, isFixed, isSliding, type Stretch, stepFor } from './range.js';
import type { Workspace } from './workspace.js';

const MOST_POINTS: Partial<Record<PanelKind, number>> = { candles: 90, heatmap: 90, number: 90 };
const USUAL_POINTS = 200;
const MOST_SENT_ROWS = 5000;

/** It cannot be asked yet. */
export class Waiting extends Error {}

/** It throws unless the table is ready, or is not known at all. */
export function findTable(workspace: Workspace, name: string): LiveTable | undefined {
  const table = workspace.table(name);
  const absence = workspace.unavailableFeeds.get(name);
  if (!table && absence) throw new Error(`The feed ${name} is not being read: ${absence}`);
  if (table ? !table.sample : absence === '' || workspace.tables.length === 0)
    throw new Waiting(`Waiting for ${name}`);
  return table;
}

function valuesOf(table: Table): string {
  if (table.numRows > MOST_SENT_ROWS)
    throw new Error(
      `A table of this tab can be joined to a server's only if it has at most ${MOST_SENT_ROWS} rows.`,
    );
  const rows = table
    .toRows()
    .map((row) => table.columns.map(({ name, type }) => sqlValue(row[name] ?? null, type)));
  const names = table.columns.map(({ name }) => sqlName(name));
  return `FROM (VALUES ${rows.map((row) => `(${row.join(', ')})`).join(', ')}) AS sent(${names.join(', ')})`;
}

export class PanelQuery {
  readonly outline: Outline;
  /** Those of the tab are sent along as values, if it reads a server's too. */
  readonly tables: LiveTable[];
  readonly runner: Runner;
  readonly range: Range;
  readonly timeZone: string;
  /** Only if it asks for `$step`. */
  readonly step: number | undefined;
  /** The filters that none of its tables could take. */
  readonly unfiltered: Filter[] = [];
  /** Those that only some of its leading tables could. */
  readonly partlyFiltered: Filter[] = [];
  readonly #text: string;
  readonly #kind: PanelKind;
  readonly #filters: TableFilter[];

  /** It throws `Waiting`, or a mistake in the SQL. */
  constructor(workspace: Workspace, kind: PanelKind, sql: string) {
    this.outline = outlineOf(sql);
    this.tables = this.outline.tables.flatMap((name) => findTable(workspace, name) ?? []);
    const { client } = workspace;
    const isServers =
      client && (this.tables.length === 0 || this.tables.some(({ runner }) => runner === client));
    this.runner = isServers ? client : workspace.engine;
    this.timeZone = workspace.zone.name;
    this.range = workspace.range;

    const { hasStar, isOrdered, isLimited } = this.outline;
    const listsAll = kind === 'rows' && hasStar && !isOrdered && !isLimited;
    this.#text = sql.replace(/;\s*$/, '') + (listsAll ? `\n${newestRows(this.leader?.time)}` : '');
    this.step = /\$step\b/.test(sql) ? this.#chooseStep(kind) : undefined;

    this.#kind = kind;
    this.#filters = this.tables.map((table) => new TableFilter(table, workspace.tables));
    for (const filter of workspace.filters) this.#apply(filter);
    this.tables = [
      ...new Set([...this.tables, ...this.#filters.flatMap(({ lookups }) => [...lookups.keys()])]),
    ];
  }

  /** The table whose rows it is chiefly about. */
  get leader(): LiveTable | undefined {
    return this.tables.find((table) => this.#leads(table));
  }

  /** From the first row of its tables to the last. */
  get extent(): Stretch | undefined {
    const extents = this.tables.flatMap((table) => (this.#leads(table) && table.extent) || []);
    if (extents.length === 0) return undefined;
    return {
      from: Math.min(...extents.map(({ from }) => from)),
      to: Math.max(...extents.map(({ to }) => to)),
    };
  }

  get options() {
    return { timeZone: this.timeZone, ...(this.step && { params: { step: asInterval(this.step) } }) };
  }

  /** The same for two that need no new view between them. */
  get key(): string {
    const tables = this.tables.map(({ id, runner, stats }) => [id, runner !== this.runner && stats?.rowsIn]);
    return JSON.stringify([this.#text, this.#narrowings(), this.options, tables]);
  }

  /** What is run, for this panel or for another query of its tables. `isPortable` asks nothing of the streams' options. */
  async narrow(sql = this.#text, isPortable = false): Promise<string> {
    const sent: Record<string, Narrowing> = {};
    for (const table of this.tables) {
      if (table.runner === this.runner) continue;
      const all = `FROM ${sqlName(table.name)} LIMIT ${MOST_SENT_ROWS + 1}`;
      sent[table.name] = { rows: valuesOf(await table.runner.sqlAsync(all, { timeZone: this.timeZone })) };
    }
    // In two steps, since a condition may read such a table too.
    return narrowed(narrowed(sql, this.#narrowings(isPortable)), sent);
  }

  /** The rows that go into it, of which `conditions` pick some. Nothing if it is a union. */
  rowsBehind(conditions: string[]): string | undefined {
    const { with: named, from, where } = this.outline;
    const all = allOf([where, ...conditions]);
    return from && `${named ? `WITH ${named}\n` : ''}SELECT * FROM ${from}${all && `\nWHERE ${all}`}`;
  }

  #leads(table: LiveTable): boolean {
    return this.outline.leadingTables.some((name) => name.toLowerCase() === table.name.toLowerCase());
  }

  #chooseStep(kind: PanelKind): number {
    const { range, extent, leader } = this;
    const most = MOST_POINTS[kind] ?? USUAL_POINTS;
    const grain = leader?.grain ?? 0;
    if (isFixed(range)) return stepFor(range.to - range.from, most, grain);
    if (isSliding(range)) return stepFor(range.last, most, grain);
    if (!extent && leader?.time && leader.sample?.values(leader.time).length) throw new Waiting('Loading');
    // A feed that has just begun would otherwise start again at each of many small steps.
    const least = leader?.state.name === 'ended' ? 0 : MINUTE;
    return stepFor(Math.max(least, extent ? extent.to - extent.from : 0), most, grain);
  }

  /** A table that is only joined to may have a column of the same name with another meaning, so it comes second. */
  #apply(filter: Filter): void {
    const leaders = this.#filters.filter(({ table }) => this.#leads(table));
    const takers = leaders.filter((each) => each.take(filter));
    if (takers.length > 0 && takers.length < leaders.length) this.partlyFiltered.push(filter);
    if (takers.length > 0) return;
    // An outer join would keep the rows that the filter is meant to take out.
    const others = this.outline.hasOuterJoin ? [] : this.#filters.filter((each) => !leaders.includes(each));
    if (others.filter((each) => each.take(filter)).length === 0) this.unfiltered.push(filter);
  }

  #narrowings(isPortable = false): Record<string, Narrowing> {
    const entries = this.#filters.map((each) => [
      each.table.name,
      { ...each.narrowing(isPortable), ...this.#rangeOf(each.table) },
    ]);
    return Object.fromEntries(entries);
  }

  #rangeOf({ time, feed }: LiveTable): Narrowing {
    const { range } = this;
    // A keyed table has the present rows, however long ago each was written.
    if (!time || feed?.key) return {};
    if (isFixed(range)) return { period: between(sqlName(time), range.from, range.to) };
    if (!isSliding(range) || this.#kind === 'rows') return {};
    return { leadingWhere: `${sqlName(time)} > now() - INTERVAL '${range.last / 1000} seconds'` };
  }
}
