// Which rows of a table a dashboard's filters leave.

import type { Filter } from '../document.js';
import { columnsOf, type Narrowing } from '../sql/outline.js';
import { allOf, sqlName } from '../sql/text.js';
import type { LiveTable } from './live-table.js';

/** `*` in a subquery would not stand for a field that is yet to come, as all are when a copied query starts. */
const listed = (table: LiveTable) => table.columns.map(({ name }) => sqlName(name)).join(', ');

/** The filters that one table takes. */
export class TableFilter {
  readonly table: LiveTable;
  /** The tables that are joined to it for some filter, with the columns that are needed of each. */
  readonly lookups = new Map<LiveTable, Set<string>>();
  readonly #offered: LiveTable[];
  readonly #own: string[] = [];
  readonly #joined: string[] = [];

  /** `others` are those of the workspace, of which some may say that they join on one of its columns. */
  constructor(table: LiveTable, others: LiveTable[]) {
    this.table = table;
    this.#offered = others.filter(
      (other) => other !== table && other.feed?.joinOn && table.column(other.feed.joinOn),
    );
  }

  /** Returns false if it lacks a column. Where it and a lookup both have one, it is its own that is meant. */
  take({ where }: Filter): boolean {
    const lacking = columnsOf(where).filter((name) => !this.table.column(name));
    const holders = lacking.map((name) => this.#offered.find((lookup) => lookup.column(name)));
    if (holders.includes(undefined)) return false;
    lacking.forEach((name, index) => {
      const lookup = holders[index] as LiveTable;
      this.lookups.set(
        lookup,
        (this.lookups.get(lookup) ?? new Set<string>()).add(lookup.column(name)?.name ?? name),
      );
    });
    (lacking.length > 0 ? this.#joined : this.#own).push(where);
    return true;
  }

  /** `isPortable` leaves nothing to the stream's own options. */
  narrowing(isPortable = false): Narrowing {
    const { table } = this;
    const key = table.feed?.dedup;
    let rows = key && (isPortable || key !== table.dedupKey) ? this.#withoutRepeats(sqlName(key)) : '';
    if (this.#joined.length > 0) {
      const joins = [...this.lookups].map(([lookup, names]) => joinTo(lookup, [...names]));
      rows = `SELECT ${listed(table)} FROM ${rows ? `(${rows})` : sqlName(table.name)} ${joins.join(' ')} WHERE ${allOf(this.#joined)}`;
    }
    return { rows, where: allOf([table.condition, ...this.#own]) };
  }

  /** As with a stream's own `dedup`, a row that has no key is no repeat. */
  #withoutRepeats(key: string): string {
    const rows = `${listed(this.table)} FROM ${sqlName(this.table.name)} WHERE ${key} IS`;
    return `SELECT DISTINCT ON (${key}) ${rows} NOT NULL UNION ALL SELECT ${rows} NULL`;
  }
}

/** A row that matches nothing is kept, with nulls, and none is counted twice. */
function joinTo({ name, feed }: LiveTable, columns: string[]): string {
  const key = sqlName(feed?.joinOn ?? '');
  const once = feed?.key?.join() === feed?.joinOn ? '' : `DISTINCT ON (${key}) `;
  return `LEFT JOIN (SELECT ${once}${[key, ...columns.map(sqlName)].join(', ')} FROM ${sqlName(name)}) USING (${key})`;
}
