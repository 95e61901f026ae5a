import { type RaisedAlert, type Scope, type ServerClient, SplitEngine } from 'millrace';
import { Palette } from '../charts/palette.js';
import type { Filter, Focus, Range } from '../document.js';
import { ignore } from '../flows.js';
import { Zone } from '../format.js';
import type { LiveTable, TableContext } from './live-table.js';
import { isFixed, type Stretch, USUAL_RANGES } from './range.js';

/** An alert's raising or clearing. */
export type AlertChange = Omit<RaisedAlert, 'since'> & { time: number };

/** What feeds and panels share: the tables, where SQL runs, and the filters, range and time zone. */
export class Workspace implements TableContext {
  readonly palette = new Palette();
  client: ServerClient | undefined;
  /** Only while the server is out of reach. */
  serverLostAt: number | undefined;
  /** For feeds that are routes of that server. */
  server: { address: string; token: string | undefined } | undefined;
  raisedAlerts: RaisedAlert[] = [];
  alertHistory: AlertChange[] = [];
  /** Why each feed that has no table has none, by its name. */
  readonly unavailableFeeds = new Map<string, string>();
  /** How many bars of filters are on show. With none, a panel shows its own. */
  filterBars = 0;
  /** Told of the user's own changes to the focus. */
  onFocus: ((focus: Focus) => void) | undefined;
  readonly #tables = new Set<LiveTable>();
  readonly #listeners = new Set<() => void>();
  #engine: SplitEngine | undefined;
  #ownsEngine = false;
  #focus: Focus = {};
  #zone = new Zone();
  #beforeZoom: Range | undefined;
  #fitted: Range = 'all';
  #isAnnouncing = false;

  constructor(engine?: SplitEngine) {
    this.#engine = engine;
  }

  /** Started when first needed, so a page that only shows a server has no workers. */
  get engine(): SplitEngine {
    this.#ownsEngine ||= !this.#engine;
    // All views live on one worker. Rows that another held would be sent to it anew for each panel, at each click.
    this.#engine ??= new SplitEngine({ workers: 1 });
    return this.#engine;
  }

  get tables(): LiveTable[] {
    return [...this.#tables];
  }

  get zone(): Zone {
    return this.#zone;
  }

  get focus(): Focus {
    return this.#focus;
  }

  get filters(): readonly Filter[] {
    return this.#focus.filters ?? [];
  }

  /** Unless one is chosen it is all of the data, until rows begin to leave: then it is about what is kept. */
  get range(): Range {
    return this.#focus.range ?? this.#fitted;
  }

  timeZone(): string {
    return this.#zone.name;
  }

  table(name: string): LiveTable | undefined {
    return this.tables.findLast((table) => table.name.toLowerCase() === name.toLowerCase());
  }

  /** Until `scope` closes. */
  addTable(scope: Scope, table: LiveTable): void {
    this.#tables.add(table);
    scope.defer(() => {
      this.#tables.delete(table);
      if (this.#tables.size === 0) this.#fitted = 'all';
      this.changed();
    });
    table.followExtent(scope).catch(ignore);
  }

  /** This makes it a source for `reactiveStream`. The listener is also called at once. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    listener();
    return () => this.#listeners.delete(listener);
  }

  changed(): void {
    if (this.#isAnnouncing) return;
    this.#isAnnouncing = true;
    queueMicrotask(() => {
      this.#isAnnouncing = false;
      this.#fitRange();
      for (const listener of [...this.#listeners]) listener();
    });
  }

  /** From a document. */
  setFocus({ filters, range, timeZone }: Focus): void {
    if (timeZone !== this.#focus.timeZone) this.#zone = new Zone(timeZone);
    this.#focus = { filters, range, timeZone };
    this.changed();
  }

  /** From the user. */
  refocus(changes: Focus): void {
    if (isFixed(changes.range) && !isFixed(this.#focus.range)) this.#beforeZoom = this.#focus.range;
    this.setFocus({ ...this.#focus, ...changes });
    this.onFocus?.(this.#focus);
  }

  /** Adds them or, if all are there, takes them away. */
  toggleFilters(toggled: Filter[]): void {
    const others = this.filters.filter(({ where }) => !toggled.some((each) => each.where === where));
    const wereAllThere = others.length + toggled.length === this.filters.length;
    this.refocus({ filters: wereAllThere ? others : [...others, ...toggled] });
  }

  zoom({ from, to }: Stretch): void {
    this.refocus({ range: { from: Math.floor(from), to: Math.ceil(to) } });
  }

  endZoom(): void {
    this.refocus({ range: this.#beforeZoom });
  }

  close(): void {
    if (this.#ownsEngine) void this.#engine?.close();
  }

  // A chart of all the data starts again whenever its step grows, and could then no longer cover it.
  #fitRange(): void {
    if (this.#fitted !== 'all') return;
    for (const { stats, extent, feed, state } of this.#tables) {
      if (!stats?.evicted || !extent || feed?.key || state.name !== 'live') continue;
      const isCurrent = Math.abs(Date.now() - extent.to) < (USUAL_RANGES[0] as number) / 2;
      const last = USUAL_RANGES.find((length) => length >= extent.to - extent.from);
      if (isCurrent && last) this.#fitted = { last };
    }
  }
}
