import { deferred } from '../deferred.js';
import { Closeable } from '../disposable.js';
import {
  closedError,
  describe,
  type Failure,
  fromFailure,
  ignore,
  MillraceError,
  toFailure,
} from '../errors.js';
import { Listeners } from '../listeners.js';
import type { CheckedTarget, ConnectRequest, EventProgress, Notice } from '../protocol.js';
import type { ConnectionState, ConnectionStatus, Message, Target, TargetFunction } from '../types.js';
import type { Link } from './link.js';
import type { TableHandle } from './table-handle.js';
import { checkTarget, toOutgoing } from './target.js';

type OpeningListener = (text: string) => void;

let lastId = 0;

/** A socket or file that a worker reads into one stream or several. The first has its errors, and gives its time. */
export class Connection extends Closeable {
  #sources: readonly TableHandle[];
  readonly #onOpening: OpeningListener | undefined;
  readonly #worker: number;
  readonly #request: ConnectRequest;
  readonly #target: CheckedTarget | TargetFunction;
  readonly #online = deferred();
  readonly #done = deferred();
  readonly #statusListeners = new Listeners<ConnectionStatus>();
  readonly #unmatchedListeners = new Listeners<string>();
  #status: ConnectionStatus = { state: 'idle', attempt: 0, error: null };
  #reconnect: boolean | undefined;
  #readsFromStart = false;
  #events: EventProgress | undefined;
  /** Those made by workers that have since died. */
  #earlierAttempts = 0;
  #closing = false;

  /** @internal */
  static async open(
    sources: readonly TableHandle[],
    worker: number,
    target: Target | TargetFunction,
    onOpening: OpeningListener | undefined,
  ): Promise<Connection> {
    const connection = new Connection(sources, worker, target, onOpening);
    await connection.#online.promise;
    return connection;
  }

  private constructor(
    sources: readonly TableHandle[],
    worker: number,
    target: Target | TargetFunction,
    onOpening: OpeningListener | undefined,
  ) {
    super();
    this.#sources = sources;
    const { pool } = this.#source;
    this.#onOpening = onOpening;
    this.#worker = worker;
    const fixed = typeof target === 'function' ? undefined : this.#check(target);
    this.#target = fixed ?? (target as TargetFunction);
    this.#request = {
      id: lastId + 1,
      inputs: sources.map(({ id: stream }) => ({ id: ++lastId, stream })),
      // Under a host, the worker asks before each attempt, so that a revoked grant takes effect.
      target: pool.owner.governs ? undefined : fixed,
      resume: undefined,
      keepsOpening: onOpening !== undefined,
    };
    for (const each of sources) each.dependents.add(this);
    pool.connections.set(this.#request.id, {
      worker,
      onEvent: (notice) => this.#onNotice(notice),
      workerDied: (index, cause) => index === worker && this.#resume(cause),
      abandon: () => this.#change('closed', null),
    });
    this.#link.ask('connect', this.#request).catch((error) => this.#onRefusal(error));
  }

  get state(): ConnectionState {
    return this.#status.state;
  }

  /** Whether it reads a file or an HTTP body, whose rows a new connection would repeat. */
  get readsFromStart(): boolean {
    return this.#readsFromStart;
  }

  /** Resolves when the connection has ended and its rows are decoded, or rejects if it failed for good. */
  get done(): Promise<void> {
    return this.#done.promise;
  }

  /** Reports the status at once and on each change. Returns the function that stops it. */
  subscribe(listener: (status: ConnectionStatus) => void): () => void {
    return this.#statusListeners.subscribe(listener, this.#status);
  }

  /** Gives the text of records that have none of the columns, such as heartbeats, at a bounded rate. */
  onUnmatched(listener: (text: string) => void): () => void {
    return this.#unmatchedListeners.add(listener);
  }

  /** Rejects if the connection is not online: nothing is queued. */
  async send(message: Message): Promise<void> {
    if (this.#finished) throw closedError('connection');
    await this.#link.ask('send', { id: this.#request.id, message: toOutgoing(message) });
  }

  /** @internal Resolves once every whole record received so far is stored. */
  flush(): Promise<void> {
    return this.#link.ask('flush', { id: this.#request.id });
  }

  /** @internal */
  async moveTo(source: TableHandle): Promise<boolean> {
    if (source.pool !== this.#source.pool)
      throw new MillraceError('BAD_OPTION', "the connection is another engine's");
    if (this.#finished) return false;
    const inputs = [{ id: ++lastId, stream: source.id }];
    const moved = await this.#link.ask('move', { id: this.#request.id, inputs }).then(
      () => true,
      (error) => (error.code === 'CLOSED' ? false : Promise.reject(error)),
    );
    if (!moved || this.#finished) return moved;
    for (const each of this.#sources) each.dependents.delete(this);
    source.dependents.add(this);
    this.#sources = [source];
    this.#request.inputs = inputs;
    return true;
  }

  async close(): Promise<void> {
    if (this.#finished) return;
    this.#closing = true;
    await this.#link.ask('disconnect', { id: this.#request.id }).catch(ignore);
    this.#change('closed', null);
  }

  get #source(): TableHandle {
    return this.#sources[0] as TableHandle;
  }

  get #link(): Link {
    return this.#source.pool.links[this.#worker] as Link;
  }

  get #finished(): boolean {
    return this.state === 'closed' || this.state === 'error';
  }

  /** After its worker has died, and its place is lost. */
  get #mayReopen(): boolean {
    return this.#reconnect ?? !this.#readsFromStart;
  }

  get #newestTime(): number | null {
    const time = this.#source.pool.engine.agreedTime(this.#source.id);
    return time === -Infinity ? null : time;
  }

  #noteError({ code, message }: Failure): void {
    this.#source.pool.engine.noteError(this.#source.id, code, message);
  }

  #check(target: Target): CheckedTarget {
    const { pool, id } = this.#source;
    const checked = checkTarget(pool.core, target, pool.engine.mayBeBinary(id));
    this.#reconnect = checked.reconnect;
    this.#readsFromStart = checked.kind === 'path' || checked.kind === 'file';
    return checked;
  }

  #onNotice(notice: Notice): void {
    if (notice.notice === 'status') {
      const error = notice.failure && fromFailure(notice.failure);
      if (error && notice.state !== 'connecting') this.#noteError(error);
      this.#change(notice.state, error, this.#earlierAttempts + notice.attempt);
    } else if (notice.notice === 'unmatched') {
      for (const record of notice.records) this.#unmatchedListeners.notify(record);
    } else if (notice.notice === 'opening') {
      this.#onOpening?.(notice.text);
    } else if (notice.notice === 'events') {
      this.#events = notice.events;
    } else if (notice.notice === 'download') {
      this.#readsFromStart = true;
    } else if (notice.notice === 'warning') {
      this.#noteError(notice.failure);
    } else if (notice.notice === 'needTarget') {
      void this.#supplyTarget(notice.attempt);
    }
  }

  async #supplyTarget(attempt: number): Promise<void> {
    const link = this.#link;
    let supplied: { target: CheckedTarget } | { failure: Failure };
    try {
      const context = { attempt: this.#earlierAttempts + attempt, newestTime: this.#newestTime };
      const target =
        typeof this.#target === 'function' ? this.#check(await this.#target(context)) : this.#target;
      this.#source.pool.owner.permit(target);
      supplied = { target };
    } catch (error) {
      const failed = new MillraceError('CONNECT_FAILED', `the target function failed: ${describe(error)}`);
      supplied = { failure: toFailure(error instanceof MillraceError ? error : failed) };
    }
    link.ask('supplyTarget', { id: this.#request.id, attempt, ...supplied });
  }

  #resume(cause: MillraceError): void {
    const neverOnline = this.state === 'idle' || (this.state === 'connecting' && this.#status.attempt === 1);
    if (this.#closing) {
      this.#change('closed', null);
    } else if (neverOnline || !this.#mayReopen) {
      this.#noteError({
        code: cause.code,
        message: 'a source of the dead worker was not opened again',
      });
      this.#change('error', cause);
    } else {
      this.#earlierAttempts = this.#status.attempt;
      const link = this.#link;
      const resumed = link.ask('connect', {
        ...this.#request,
        keepsOpening: false,
        resume: { events: this.#events },
      });
      resumed.catch((error) => link === this.#link && this.#change('error', error));
      this.#change('offline', cause);
    }
  }

  #onRefusal(error: MillraceError): void {
    if (error.code !== 'WORKER_DIED') this.#change('error', error);
  }

  #change(state: ConnectionState, error: MillraceError | null, attempt = this.#status.attempt): void {
    if (this.#finished) return;
    this.#status = { state, attempt, error };
    if (state === 'online') this.#online.resolve();
    if (this.#finished) {
      for (const each of this.#sources) each.dependents.delete(this);
      this.#source.pool.connections.delete(this.#request.id);
      this.#online.reject(error ?? closedError('connection'));
      if (state === 'error') this.#done.reject(error);
      else this.#done.resolve();
    }
    this.#statusListeners.notify(this.#status);
  }
}
