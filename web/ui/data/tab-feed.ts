import type { Connection, Scope, Stream, StreamOptions, Target } from 'millrace';
import type { FeedOptions } from '../document.js';
import { closeWith, ignore, ticks } from '../flows.js';
import { findOuterPaths, findRows } from './envelope.js';
import { LiveTable } from './live-table.js';
import { type Link, SourceState } from './source-state.js';
import type { Workspace } from './workspace.js';

export const KEPT_ROWS = 1_000_000;
const KEPT_BYTES = 512 * 2 ** 20;
const REMEMBERED_KEYS = 100_000;
const POLL_MS = 500;
const RETRY_MS = 5000;

/** Each name's last feed, whose stream must have closed before another can have the name. */
const predecessors = new WeakMap<Workspace, Map<string, TabFeed>>();

/** The options that a feed cannot change without being read anew. */
export function streamOptionsOf({
  format,
  pattern,
  rows,
  columns,
  key,
  deleteWhen,
}: FeedOptions): StreamOptions {
  return { infer: true, format, pattern, rows: rows || undefined, columns, key, deleteWhen };
}

/** The whole address of `src`, which may be relative. It throws if a browser cannot read it. */
export function addressOf(src: string): string {
  const text = src.trim();
  if (/^(tcp|listen):/i.test(text))
    throw new Error('A browser cannot read TCP. Run millrace ui on that address.');
  // A relative address of a socket is written ws:/path.
  const [, path] = /^ws:(\/(?!\/).*)/.exec(text) ?? [];
  const url = URL.canParse(path ?? text, location.href) ? new URL(path ?? text, location.href).href : '';
  if (!/^(ws|http)s?:/.test(url))
    throw new Error('Give an address that starts with ws://, wss://, http:// or https://.');
  return path ? url.replace(/^http/, 'ws') : url;
}

const mayBeLive = ({ protocol, pathname }: URL) => protocol.startsWith('ws') || !/\.\w{2,7}$/.test(pathname);

/** A socket, a download or a file, which one of the tab's workers reads into a table. */
export class TabFeed {
  readonly name: string;
  readonly state = new SourceState();
  table: LiveTable | undefined;
  /** The start of its input, as it came. */
  opening = '';
  /** Where its rows were found to be, if it was not told. */
  foundRows: string | undefined;
  /** Whether to connect again would repeat its rows. */
  readsFromStart = false;
  readonly #scope: Scope;
  readonly #workspace: Workspace;
  readonly #file: File | undefined;
  readonly #closed = Promise.withResolvers<void>();
  #options: FeedOptions;
  #tableScope: Scope | undefined;
  #connection: Connection | undefined;
  #link: Link = { state: 'connecting' };
  #searched = '';
  /** The length of the opening from which the table has its paths. */
  #mapped = 0;
  /** A connection retries by itself only once it has been made. */
  #retryAt: number | undefined;

  constructor(
    scope: Scope,
    workspace: Workspace,
    name: string,
    options: FeedOptions,
    file: File | undefined,
  ) {
    this.name = name;
    this.#scope = scope;
    this.#workspace = workspace;
    this.#options = options;
    this.#file = file;
  }

  /** For those options that need no new reading. */
  set options(options: FeedOptions) {
    this.#options = options;
    if (this.table) this.table.feed = { ...options, rows: options.rows ?? this.foundRows };
  }

  /** Until the scope closes. A fault becomes its state. */
  async run(): Promise<void> {
    const [scope, workspace] = [this.#scope, this.#workspace];
    const named = predecessors.get(workspace) ?? new Map<string, TabFeed>();
    const earlier = named.get(this.name);
    scope.defer(() => this.#closed.resolve());
    try {
      if (earlier && !earlier.#scope.signal.aborted)
        throw new Error(`Another feed is called ${this.name} too.`);
      predecessors.set(workspace, named.set(this.name, this));
      workspace.unavailableFeeds.set(this.name, '');
      if (earlier) await earlier.#closed.promise;
      await this.#openTable(await this.#newStream(this.name));
      void this.start();
      await scope.every(ticks(scope, POLL_MS), () => this.#poll());
    } catch (error) {
      if (scope.signal.aborted) return;
      this.#report({ state: 'error', error: error as Error });
      workspace.unavailableFeeds.set(this.name, (error as Error).message);
    }
  }

  /** Connects. After `stop`, the rows that it had stay. */
  start(): Promise<void> {
    this.#report({ state: 'connecting' });
    return this.#connect();
  }

  async #connect(): Promise<void> {
    this.#retryAt = undefined;
    const onOpening = (text: string) => {
      this.opening += text;
    };
    try {
      const stream = this.table?.stream as Stream;
      const connection = await stream.connect(this.#target(), this.opening ? {} : { onOpening });
      this.#connection = closeWith(this.#scope, connection);
      connection.done.catch(ignore);
      this.readsFromStart = connection.readsFromStart;
      connection.subscribe((status) => connection === this.#connection && this.#report(status));
    } catch (error) {
      // A browser hides the reason.
      const cors = /^http/i.test(this.#options.src ?? '')
        ? ", and that its server allows this page's origin (CORS)"
        : '';
      const { code, message } = error as Error & { code?: string };
      if (code === 'CONNECT_FAILED' && this.table?.isSocket) this.#retryAt = Date.now() + RETRY_MS;
      this.#report({
        state: 'error',
        error: { message: code === 'CONNECT_FAILED' ? `${message}. Check the address${cors}` : message },
      });
    }
  }

  async stop(): Promise<void> {
    const connection = this.#connection;
    this.#connection = this.#retryAt = undefined;
    this.#report({ state: 'stopped' });
    await connection?.close();
  }

  #report(link: Link): void {
    this.#link = link;
    this.state.update([link], this.table?.stats?.rowsIn ?? 0);
    this.#workspace.changed();
  }

  #target(): Target {
    if (this.#file) return { file: this.#file };
    const url = addressOf(this.#options.src ?? '');
    if (!url.startsWith('ws')) return { url };
    const { server } = this.#workspace;
    const isServers = server && url.replace(/^ws/, 'http').startsWith(`${server.address}streams/`);
    const { send } = this.#options;
    return { url, reconnect: true, ...(send && { send: [send] }), ...(isServers && { token: server.token }) };
  }

  #newStream(name: string | undefined): Promise<Stream> {
    const options = this.#options;
    return this.#workspace.engine.streamAsync({
      ...streamOptionsOf({ ...options, rows: options.rows ?? this.foundRows }),
      ...(!this.#file && { keepRows: KEPT_ROWS }),
      ...(!options.key && { keepBytes: KEPT_BYTES }),
      ...(options.dedup && { dedup: { key: options.dedup, last: REMEMBERED_KEYS } }),
      name,
    });
  }

  async #openTable(stream: Stream): Promise<void> {
    const workspace = this.#workspace;
    closeWith(this.#scope, stream);
    this.#tableScope = this.#scope.scope();
    this.table = new LiveTable(this.name, workspace.engine, stream, workspace, this.state);
    this.table.dedupKey = this.#options.dedup;
    this.table.isSocket = !this.#file && mayBeLive(new URL(addressOf(this.#options.src ?? '')));
    this.options = this.#options;
    workspace.addTable(this.#tableScope, this.table);
    workspace.unavailableFeeds.delete(this.name);
  }

  async #poll(): Promise<void> {
    if (this.#retryAt && Date.now() > this.#retryAt) void this.#connect();
    const isUndecided = (this.#options.rows ?? this.foundRows) === undefined && !this.#options.pattern;
    if (isUndecided && this.#searched !== this.opening) {
      this.#searched = this.opening;
      this.foundRows = await findRows(this.opening);
      if (this.foundRows) await this.#readAgain();
    }
    const table = this.table as LiveTable;
    if (table.feed?.rows && this.#mapped !== this.opening.length) {
      this.#mapped = this.opening.length;
      table.paths = await findOuterPaths(this.opening, table.feed.rows);
    }
    await table.update(await table.stream.statsAsync(), [this.#link]).catch((error) => {
      if (error.code !== 'WORKER_DIED') throw error;
    });
    this.#workspace.changed();
  }

  /** Into a stream that has other options. If it can, it keeps the connection, and loses nothing. */
  async #readAgain(): Promise<void> {
    const [old, connection] = [this.table?.stream as Stream, this.#connection];
    // The old stream must give up its name first, and would close its connection with it.
    const interim = closeWith(this.#scope, await this.#newStream(undefined));
    const isHeld = connection !== undefined && (await interim.takeOver(connection));
    if (!isHeld) this.#connection = undefined;
    await this.#tableScope?.close();
    await old.close();
    const stream = await this.#newStream(this.name);
    await this.#openTable(stream);
    const isKept = isHeld && (await stream.takeOver(connection));
    if (!isKept) this.#connection = undefined;
    await interim.close();
    if (isKept) return;
    if (this.#link.state === 'online' && !this.#file) this.#report({ state: 'offline' });
    await this.start();
  }
}
