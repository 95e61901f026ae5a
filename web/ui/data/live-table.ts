import type {
  ColumnInfo,
  Scope,
  ServerClient,
  ServerStream,
  ServerStreamStats,
  SplitEngine,
  Stream,
  StreamStats,
} from 'millrace';
import type { FeedOptions } from '../document.js';
import { closeWith, ignore, retryWhileUnreachable, ticks, whenChanged } from '../flows.js';
import { SECOND } from '../format.js';
import { sqlName } from '../sql/text.js';
import { isRealTime, type Stretch } from './range.js';
import { Sample } from './sample.js';
import { type Link, SourceState } from './source-state.js';

const FIRST_ROWS = 200;
const NEWEST_ROWS = 800;
const RESAMPLE_MS = 10 * SECOND;
const REFRESH_MS = 500;

/** Where SQL runs. Panels cannot tell the two apart. */
export type Runner = SplitEngine | ServerClient;

export interface TableContext {
  timeZone(): string;
  changed(): void;
}

let lastId = 0;

/** A stream in the tab or on a server, with what a dashboard knows of it. */
export class LiveTable {
  /** Differs for a stream that has taken another's name. */
  readonly id = ++lastId;
  readonly name: string;
  readonly runner: Runner;
  readonly stream: Stream | ServerStream;
  readonly state: SourceState;
  /** Only for a feed of this tab. */
  feed: FeedOptions | undefined;
  /** The key by which the stream itself drops repeats. */
  dedupKey: string | undefined;
  isSocket = false;
  columns: readonly ColumnInfo[] = [];
  stats: StreamStats | undefined;
  sample: Sample | undefined;
  /** From its first row to just after its last. */
  extent: Stretch | undefined;
  /** No chart of it is cut finer. */
  grain = 0;
  controlMessageCount = 0;
  repeatedJoinKeys = 0;
  /** Of the columns that lie outside a feed's array of rows, which a declaration must give. */
  paths = new Map<string, string>();
  readonly #context: TableContext;
  #sampled = { at: 0, rows: 0, columns: 0 };

  constructor(
    name: string,
    runner: Runner,
    stream: Stream | ServerStream,
    context: TableContext,
    state = new SourceState(),
  ) {
    this.name = name;
    this.runner = runner;
    this.stream = stream;
    this.state = state;
    this.#context = context;
  }

  /** The column that ranges go by. */
  get time(): string | undefined {
    const columns = this.sample?.rows.length ? this.sample.columns : this.columns;
    return this.feed?.time ?? columns.find(({ type }) => type === 'date')?.name;
  }

  /** Leaves out a feed's control messages. */
  get condition(): string | undefined {
    return this.sample?.marker && `${sqlName(this.sample.marker)} IS NOT NULL`;
  }

  /** In any case, as SQL does. */
  column(name: string): ColumnInfo | undefined {
    return this.columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
  }

  /** A server's status may be older or newer than what its stream knows, and columns are only ever added. */
  refreshColumns(): void {
    const reported = (this.stats as ServerStreamStats | undefined)?.columns;
    const { columns } = this.stream;
    this.columns = reported && reported.length >= columns.length ? reported : columns;
  }

  async update(stats: StreamStats, links: readonly Link[]): Promise<void> {
    this.stats = stats;
    this.refreshColumns();
    const { columns } = this;
    this.state.update(links, stats.rowsIn);
    const [now, last] = [Date.now(), this.#sampled];
    const followsGap = now - (this.state.gaps.at(-1)?.to ?? 0) < RESAMPLE_MS;
    const isDue = last.rows < 2 * NEWEST_ROWS || followsGap || now - last.at > RESAMPLE_MS;
    if (this.sample && columns.length === last.columns && !(isDue && stats.rowsIn !== last.rows)) return;
    this.#sampled = { at: now, rows: stats.rowsIn, columns: columns.length };
    await this.#takeSample(stats.rows);
  }

  /** The time of the oldest row that it still has, if it has times. */
  async oldestKept(): Promise<number | null> {
    const table = await this.runner.sqlAsync<{ oldest: number | null }>(this.#extentSql(), {
      timeZone: this.#context.timeZone(),
    });
    return table.toRows()[0]?.oldest ?? null;
  }

  /** Keeps `extent` current until the scope closes. */
  followExtent(scope: Scope): Promise<unknown> {
    const queries = ticks(scope, REFRESH_MS / 5)
      .map(() => ({ sql: this.#extentSql(), timeZone: this.#context.timeZone() }))
      .filter(whenChanged((query) => JSON.stringify(query)));
    const follow = async ({ sql, timeZone }: { sql: string; timeZone: string }, own: Scope) => {
      const view = await this.runner.liveAsync<Record<string, number | null>>(sql, { timeZone });
      closeWith(own, view);
      await own.every(view.watch({ interval: REFRESH_MS }), ([row]) => {
        const { oldest = null, newest = null, others, repeats } = row ?? {};
        this.extent = oldest === null || newest === null ? undefined : { from: oldest, to: newest + 1 };
        this.controlMessageCount = others ?? 0;
        this.repeatedJoinKeys = repeats ?? 0;
        this.#context.changed();
      });
    };
    // If the time column is unusable, the panels that go by it say why.
    return queries
      .switchMap((query, call) =>
        retryWhileUnreachable(call.scope, (own) => follow(query, own)).catch(ignore),
      )
      .forEach(ignore);
  }

  #extentSql(): string {
    const time = `${this.time && this.column(this.time) ? sqlName(this.time) : 'NULL'}::TIMESTAMPTZ`;
    const wanted = this.condition ?? 'true';
    const bound = (name: string) =>
      `coalesce(${name}(${time}) FILTER (${wanted} AND ${isRealTime(time)}), ${name}(${time}) FILTER (${wanted}))`;
    const key = this.feed?.joinOn && this.column(this.feed.joinOn) && sqlName(this.feed.joinOn);
    return `SELECT ${bound('min')} AS oldest, ${bound('max')} AS newest, count(*) FILTER (NOT (${wanted})) AS others,
      ${key ? `count(${key}) - count(DISTINCT ${key})` : 0} AS repeats FROM ${sqlName(this.name)}`;
  }

  async #takeSample(kept: number): Promise<void> {
    const read = (clause: string) =>
      this.runner.sqlAsync(`FROM ${sqlName(this.name)} ${clause}`, { timeZone: this.#context.timeZone() });
    const parts =
      kept === 0 || this.columns.length === 0
        ? []
        : await Promise.all([
            read(`LIMIT ${FIRST_ROWS}`),
            read(`LIMIT ${NEWEST_ROWS} OFFSET ${Math.max(FIRST_ROWS, kept - NEWEST_ROWS)}`),
          ]);
    const rows = parts.flatMap((part) => part.toRows());
    this.sample = new Sample(this.columns, rows, this.isSocket, this.sample?.marker);
    const { time } = this;
    const isEpoch = parts[0]?.columns.find(({ name }) => name === time)?.type !== 'date';
    this.grain = time ? this.sample.grain(time, isEpoch) : 0;
  }
}
