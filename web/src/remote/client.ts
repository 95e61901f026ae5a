import { cancellable, requireSignal } from '../cancel.js';
import { sharedCore } from '../core.js';
import { deferred } from '../deferred.js';
import { Closeable } from '../disposable.js';
import { LiveView } from '../engine/live-view.js';
import { EngineOwner } from '../engine/owner.js';
import { readSqlCall, readViewCall } from '../engine/sql.js';
import type { Table } from '../engine/table.js';
import { ignore, MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { Listeners } from '../listeners.js';
import { onlyOptions } from '../options.js';
import type { ConnectionSupervisor } from '../supervisor.js';
import type { ConnectionState, ConnectionStatus, Row, SqlOptions, ViewOptions } from '../types.js';
import { ClientTransport } from './client-transport.js';
import { runCommand } from './command.js';
import { ServerStream } from './stream.js';
import { askForTable } from './table.js';
import { Topic } from './topic.js';
import type {
  CommandOptions,
  CommandProgress,
  Commands,
  RaisedAlert,
  ServerOptions,
  ServerStreamStats,
  SourceProgress,
} from './types.js';
import { ClientView, NamedView } from './view.js';

/** Resolves once the server has said hello. From then on the client reconnects by itself. */
export async function connectServer(address: string | URL, options?: ServerOptions): Promise<ServerClient> {
  const given = onlyOptions(options, 'connectServer()', ['token', 'host', 'retryFirstAttempt', 'signal']);
  if (given.signal !== undefined) requireSignal(given.signal);
  const owner = new EngineOwner(given.host);
  let transport: ClientTransport | undefined;
  try {
    const [core, scope] = await Promise.all([sharedCore(), owner.scope()]);
    transport = new ClientTransport(core, String(address), given, owner, scope.lifetime.hostState.clock);
    const { supervisor } = transport;
    // However the scope comes to close, its flows end first, and so end quietly.
    scope.defer(() => supervisor.close());
    const online = deferred();
    const stop = supervisor.subscribe(({ state }) => {
      if (state === 'online' || state === 'closed' || state === 'error') online.resolve();
    });
    supervisor.start();
    await cancellable(given.signal, () => online.promise).finally(stop);
    transport.requireOpen();
    return new ServerClient(transport, scope);
  } catch (error) {
    transport?.supervisor.close();
    owner.close();
    throw error;
  }
}

/** A connection to `millrace serve`. Calls wait while it is offline, and listeners and flows outlive its sockets. */
export class ServerClient extends Closeable {
  readonly #transport: ClientTransport;
  readonly #scope: Scope;
  readonly #streams = new Map<string, ServerStream>();

  /** @internal */
  constructor(transport: ClientTransport, scope: Scope) {
    super();
    this.#transport = transport;
    this.#scope = scope;
  }

  get supervisor(): ConnectionSupervisor {
    return this.#transport.supervisor;
  }

  get state(): ConnectionState {
    return this.supervisor.state;
  }

  /** False with a read token. */
  get mayWrite(): boolean {
    return this.#transport.hello.mayWrite === true;
  }

  /** The names of the views in the server's configuration. */
  get views(): readonly string[] {
    return this.#transport.hello.views ?? [];
  }

  /** Reports the connection's status at once and on each change. Returns the function that stops it. */
  subscribe(listener: (status: ConnectionStatus) => void): () => void {
    return this.supervisor.subscribe(listener);
  }

  stream(name: string): ServerStream {
    const { streams } = this.#transport.hello;
    this.#requireAmong('stream', name, Object.keys(streams));
    const stream = this.#streams.get(name) ?? new ServerStream(this.#transport, this.#scope, name);
    this.#streams.set(name, stream);
    return stream;
  }

  /** Answers DuckDB's `SELECT` over the rows that the server's streams keep now. */
  async sqlAsync<Result = Row>(text: string, given?: SqlOptions): Promise<Table<Result>> {
    const { signal, options } = readSqlCall(text, given);
    return (await askForTable(this.#transport, { op: 'sql', sql: text, options }, signal))
      .table as Table<Result>;
  }

  /** The same query, kept current on the server for as long as this client lasts. */
  async liveAsync<Result = Row>(text: string, given?: ViewOptions): Promise<LiveView<Result>> {
    const source = await ClientView.open(this.#transport, text, readViewCall(text, given));
    return new LiveView(source, this.#scope.scope());
  }

  /** One of the views in the server's configuration. */
  view<Result = Row>(name: string): LiveView<Result> {
    this.#requireAmong('view', name, this.views);
    return new LiveView(new NamedView(this.#transport, name), this.#scope.scope());
  }

  topic<Data = unknown>(name: string): Topic<Data> {
    this.#requireAmong('topic', name, this.#transport.hello.topics);
    return new Topic(this.#transport, this.#scope, name);
  }

  /** It is sent again after a reconnect, which is safe: the server does each id once. */
  command<Name extends keyof Commands>(
    name: Name,
    args: Commands[Name]['args'],
    options?: CommandOptions,
  ): Promise<Commands[Name]['result']> {
    return runCommand(this.#transport, name, args, options);
  }

  /** Gives the events kept of a command, and then the rest, each once. Returns the function that stops it. */
  onProgress(id: string, listener: (event: CommandProgress) => void): () => void {
    return this.#listen('progress', id, listener);
  }

  /** Gives only what happens from now on, and while online. Returns the function that stops it. */
  onSourceProgress(id: string, listener: (event: SourceProgress) => void): () => void {
    return this.#listen('sourceProgress', id, listener);
  }

  /** Each stream's statistics, by its name. A slow reader gets the latest. */
  status(): Flow<Record<string, ServerStreamStats>> {
    return this.#latest('status');
  }

  /** The alerts that are now raised, likewise. Every change is in the topic 'alerts'. */
  alerts(): Flow<RaisedAlert[]> {
    return this.#latest('alerts');
  }

  /** Ends its flows, and fails the calls that have had no answer. Work on the server goes on. */
  async close(): Promise<void> {
    // Not awaited, since one of its flows' own callbacks may be the caller.
    this.#scope.close().catch(ignore);
    this.supervisor.close();
  }

  #requireAmong(kind: string, name: string, known: readonly string[]): void {
    this.#transport.requireOpen();
    if (known.includes(name)) return;
    const list = known.map((each) => `'${each}'`).join(', ') || 'none';
    throw new MillraceError('BAD_OPTION', `the server has no ${kind} '${String(name)}'; it has ${list}`);
  }

  #listen<Event>(op: string, key: string, listener: (event: Event) => void): () => void {
    if (typeof key !== 'string' || key === '')
      throw new MillraceError('BAD_OPTION', "a command's id is needed");
    const listeners = new Listeners<Event>();
    listeners.add(listener);
    const id = this.#transport.ask<Event>(
      { op, key },
      { item: (event) => listeners.notify(event), fail: ignore },
    );
    return () => this.#transport.withdraw(id);
  }

  #latest<Value>(op: string): Flow<Value> {
    this.#transport.requireOpen();
    return this.#scope.fromCallback<Value>(
      ({ emit, fail }) => {
        const id = this.#transport.ask<Value>({ op }, { item: emit, fail });
        return () => this.#transport.withdraw(id);
      },
      { capacity: 1, overflow: 'dropOldest' },
    );
  }
}
