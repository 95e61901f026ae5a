import { BufferPool } from '../buffer-pool.js';
import { Core, coreModule } from '../core.js';
import type { Fanout } from '../core-module.js';
import { type Deferred, deferred } from '../deferred.js';
import { Closeable } from '../disposable.js';
import { closedError, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import { wholeNumber } from '../options.js';
import { isNode, yieldIfDue } from '../platform.js';
import type { Batch, EmitterOptions, EmitterStats } from '../types.js';
import { type Listener, listen, type Outlet, type Screen } from './listener.js';
import { packBatch } from './pack.js';
import type { ColumnInfo } from './unpack.js';

/** Serves column batches to whoever connects, each row to one of them. It needs Node. */
export class Emitter extends Closeable {
  readonly #core: Core;
  #lastReceiver = 0;
  /** It is alone in its instance of the core, and goes when that is collected. */
  readonly #fanout: Fanout;
  readonly #columns: ColumnInfo[];
  readonly #buffers: BufferPool;
  readonly #outlets = new Map<number, Outlet>();
  readonly #waiters = new Set<{ until: () => boolean } & Deferred<void>>();
  #listener!: Listener;
  #closing: Promise<void> | undefined;
  #linger: NodeJS.Timeout | undefined;

  static async listen(options: EmitterOptions): Promise<Emitter> {
    if (!isNode)
      throw new MillraceError(
        'UNSUPPORTED',
        'an Emitter listens on a port, which a browser cannot; use a BatchEncoder',
      );
    const core = await Core.create(await coreModule());
    const fanout = core.module.Fanout.create(toJson(options, "'options'"));
    const emitter = new Emitter(core, fanout);
    const address = { host: fanout.host(), port: fanout.port(), transport: fanout.transport() };
    const screen: Screen = {
      allowsOrigin: (origin) => fanout.allowsOrigin(origin),
      isHttp: (greeting) => core.module.Fanout.isHttp(greeting),
    };
    emitter.#listener = await listen(address, screen, (outlet) => emitter.#join(outlet));
    return emitter;
  }

  private constructor(core: Core, fanout: Fanout) {
    super();
    this.#core = core;
    this.#fanout = fanout;
    this.#columns = fanout.columns();
    this.#buffers = new BufferPool(core.limits);
  }

  get port(): number {
    return this.#listener.port;
  }

  stats(): EmitterStats {
    return { connections: this.#outlets.size, ...this.#counts };
  }

  /** Copies the batch at once, and resolves when its rows have been dealt. Awaiting it is the backpressure. */
  async write(batch: Batch): Promise<void> {
    if (this.#closing) throw closedError('emitter');
    this.#fanout.add(packBatch(this.#columns, batch, this.#core.limits));
    const written = this.#dealtRows + this.#counts.waitingRows;
    await this.#waitUntil(() => this.#dealtRows >= written);
    // A writer that never has to wait must still let new connections in.
    await yieldIfDue(this.#core.limits.timeSliceMs);
  }

  async waitForConnections(count = 1): Promise<void> {
    wholeNumber(count, 'the number of connections', 0);
    if (this.#closing) throw closedError('emitter');
    await this.#waitUntil(() => this.#outlets.size >= count);
  }

  /**
   * Sends what is pending and the end mark. When no frame has gone for 30 seconds it drops the
   * connections that are left, and rejects if that cost rows.
   */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    this.#listener.stop();
    let abandoned = 0;
    this.#linger = setTimeout(() => {
      abandoned += this.#counts.unsentRows;
      for (const { socket } of this.#outlets.values()) socket.destroy();
    }, this.#core.limits.lingerMs);

    await this.#waitUntil(() => this.#counts.waitingRows === 0 || this.#outlets.size === 0);
    for (const waiter of this.#waiters) waiter.reject(closedError('emitter'));
    this.#waiters.clear();
    for (const [receiver, outlet] of this.#outlets) {
      this.#fanout.end(receiver);
      this.#sendDelivery(receiver, () => {
        outlet.finish();
        this.#leave(receiver);
        // It stays open for its peer to close, since closing first could discard what that has not read.
        outlet.socket.setTimeout(this.#core.limits.lingerMs, () => outlet.socket.destroy());
      });
    }
    await this.#waitUntil(() => this.#outlets.size === 0);
    clearTimeout(this.#linger);
    this.#linger = undefined;
    if (abandoned > 0)
      throw new MillraceError(
        'CONNECT_FAILED',
        `${abandoned} rows were dealt to receivers that stalled, and never sent`,
      );
  }

  get #counts() {
    return this.#fanout.counts();
  }

  get #dealtRows(): number {
    const { unsentRows, sentRows, droppedRows } = this.#counts;
    return unsentRows + sentRows + droppedRows;
  }

  #join(outlet: Outlet): void {
    const receiver = ++this.#lastReceiver;
    this.#outlets.set(receiver, outlet);
    for (const event of ['end', 'close']) outlet.socket.on(event, () => this.#leave(receiver));
    this.#fanout.join(receiver);
    this.#sendDelivery(receiver);
    this.#advance();
  }

  #leave(receiver: number): void {
    if (!this.#outlets.delete(receiver)) return;
    this.#fanout.leave(receiver);
    this.#advance();
  }

  #waitUntil(until: () => boolean): Promise<void> {
    const waiter = { until, ...deferred() };
    this.#waiters.add(waiter);
    this.#advance();
    return waiter.promise;
  }

  /** Follows every change. */
  #advance(): void {
    for (let receiver = this.#fanout.deal(); receiver !== undefined; receiver = this.#fanout.deal())
      this.#sendDelivery(receiver);
    for (const waiter of this.#waiters) {
      if (waiter.until() && this.#waiters.delete(waiter)) waiter.resolve();
    }
  }

  /** Sends the delivery that the core has just made. */
  #sendDelivery(receiver: number, afterSending?: () => void): void {
    const messages = this.#fanout.viewDelivery().map((message) => this.#buffers.copyOf(message));
    const sent = () => {
      for (const message of messages) this.#buffers.giveBack(message);
      this.#linger?.refresh();
      this.#fanout.sent(receiver);
      afterSending?.();
      this.#advance();
    };
    for (const message of messages)
      this.#outlets.get(receiver)?.send(message, message === messages.at(-1) ? sent : undefined);
  }
}
