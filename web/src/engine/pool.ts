import { BufferPool } from '../buffer-pool.js';
import { cancellable } from '../cancel.js';
import { type Bytes, Core, coreModule } from '../core.js';
import type { Engine } from '../core-module.js';
import { type Deferred, deferred } from '../deferred.js';
import { closedError, type Failure, fromFailure, ignore, type MillraceError } from '../errors.js';
import type { ColumnInfo } from '../frames/unpack.js';
import type { EngineSettings, Notice, ToEngine } from '../protocol.js';
import { regexModule } from '../regex.js';
import type { EngineWorker } from '../start-worker.js';
import type { WindowStats } from '../types.js';
import { CallQueue } from './call-queue.js';
import { Link } from './link.js';
import type { EngineOwner } from './owner.js';

/** What a call of the core's engine comes to. Only a query or a reading fills it. */
export interface Answer {
  columns: ColumnInfo[];
  stats: WindowStats;
  /** With no new row, a reading would give the same rows for at least this long. */
  steadyMs: number;
  /** Of a view. */
  revision: number;
  bytes: Bytes;
}

/** What the core's engine says of a stream or a view, unasked. */
export type StreamEvent =
  | { kind: 'changed'; windows: number[] }
  | { kind: 'rows'; columns: ColumnInfo[]; bytes: Bytes }
  | { kind: 'drained' }
  | { kind: 'inputRefused'; failure: Failure };

type EngineEvent = { id: number } & (StreamEvent | ({ kind: 'answered'; failure?: Failure } & Answer));

/** A stream or a connection, as its engine tells it of what concerns it. */
export interface EventHandler<Happened> {
  onEvent(event: Happened): void;
  /** The worker at `index` has died, and the engine has been told. */
  workerDied(index: number, cause: MillraceError): void;
  /** The engine has closed, and its workers are gone. */
  abandon(): void;
}

/** A worker that faults this many times running without answering is not going to start. */
const MAX_FAILED_STARTS = 3;

/** Hosts the core's engine: runs its workers, replaces those that die, and carries its messages. */
export class Pool {
  readonly links: Link[] = [];
  readonly workers: EngineWorker[] = [];
  readonly ready: Promise<void>;
  readonly owner: EngineOwner;
  /** For every call whose place among the pushes matters. */
  readonly queue = new CallQueue();
  /** The streams and views. */
  readonly handlers = new Map<number, EventHandler<StreamEvent>>();
  readonly connections = new Map<number, EventHandler<Notice> & { worker: number }>();
  readonly #settings: EngineSettings;
  readonly #calls = new Map<number, Deferred<Answer> & { atOnce: (() => void) | undefined }>();
  #module: WebAssembly.Module | undefined;
  #regex: WebAssembly.Module | undefined;
  #hasRegex = false;
  #loaded: { core: Core; engine: Engine; buffers: BufferPool } | undefined;
  #ticker: ReturnType<typeof setInterval> | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: EngineSettings, owner: EngineOwner) {
    this.owner = owner;
    this.#settings = settings;
    for (let index = 0; index < settings.workers; index++) this.#start(index, 0);
    this.ready = this.#load();
    this.ready.catch(ignore);
  }

  /** Throws unless the engine is ready and open. */
  get core(): Core {
    if (!this.#loaded) throw closedError('engine');
    return this.#loaded.core;
  }

  /** Likewise. Whatever changes it must be followed by `deliver()`. */
  get engine(): Engine {
    if (!this.#loaded) throw closedError('engine');
    return this.#loaded.engine;
  }

  get isReady(): boolean {
    return this.#loaded !== undefined;
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  /** The first worker has the views to keep up, and so is the last to be chosen. */
  leastConnectedWorker(): number {
    const counts = this.links.map(
      (_, index) => [...this.connections.values()].filter(({ worker }) => worker === index).length,
    );
    return counts.lastIndexOf(Math.min(...counts));
  }

  /** Makes a call in its turn, once RE2 has been fetched if it `usesRegex`. */
  withRegex<Value>(usesRegex: boolean, call: () => Promise<Value>): Promise<Value> {
    return this.queue.add(call, usesRegex && !this.#hasRegex ? () => this.#loadRegex() : undefined);
  }

  async #loadRegex(): Promise<void> {
    if (this.#hasRegex) return;
    const regex = await regexModule();
    this.#regex = regex;
    // The worker that replaces a dead one starts with it.
    await Promise.allSettled(this.links.map((link) => link.ask('useRegex', { regex })));
    await this.core.useRegex(regex);
    this.#hasRegex = true;
  }

  /** Later calls wait for them. If they fail to load, this rejects. */
  loadCodecs(): Promise<void> {
    return this.queue.add(ignore, () => Promise.all(this.links.map((link) => link.ask('useCodecs', {}))));
  }

  /** For a call that the engine has just begun. The promise need not be handled. `atOnce` comes before any later event. */
  answer(call: number, atOnce?: () => void): Promise<Answer> {
    const answer = deferred<Answer>();
    this.#calls.set(call, { ...answer, atOnce });
    this.deliver();
    return answer.promise;
  }

  /** Begins a query and gives its answer. */
  query(begin: () => number, usesRegex: boolean, signal: AbortSignal | undefined): Promise<Answer> {
    let call = 0;
    const work = () => {
      signal?.throwIfAborted();
      call = begin();
      return this.answer(call);
    };
    return cancellable(
      signal,
      () => this.withRegex(usesRegex, work),
      () => this.#cancel(call),
    );
  }

  #cancel(call: number): void {
    this.#loaded?.engine.cancel(call);
    this.deliver();
  }

  /** For an engine in which silence can have an effect. */
  startTicking(): void {
    this.#ticker ??= setInterval(() => {
      this.engine.tickAll(Date.now());
      this.deliver();
    }, this.core.limits.tickMs);
  }

  /** Frees a stream, snapshot, window or view. It cannot fail, and is harmless after the close. */
  async release(id: number): Promise<void> {
    if (this.#loaded) await this.answer(this.engine.close(id)).catch(ignore);
  }

  /** Posts the engine's messages and acts on its events, one of which may have an `attachment`. */
  deliver(attachment?: Bytes): void {
    while (this.#loaded?.engine.hasOutput()) {
      const { engine, buffers } = this.#loaded;
      for (let to = engine.nextEnvelope(); to !== undefined; to = engine.nextEnvelope())
        this.links[to]?.post(buffers.copyOf(...engine.viewMessage()));
      const event = engine.nextEvent() as EngineEvent | null;
      if (event?.kind === 'answered') {
        const answer = this.#calls.get(event.id);
        this.#calls.delete(event.id);
        answer?.atOnce?.();
        if (event.failure) answer?.reject(fromFailure(event.failure));
        else answer?.resolve({ ...event, bytes: attachment as Bytes });
      } else if (event) {
        this.handlers
          .get(event.id)
          ?.onEvent(event.kind === 'rows' ? { ...event, bytes: attachment as Bytes } : event);
      }
    }
  }

  close(): Promise<void> {
    if (!this.#closing) {
      const error = closedError('engine');
      this.#closing = Promise.all(this.links.map((link) => link.end(error))).then(ignore);
      this.#loaded = undefined;
      clearInterval(this.#ticker);
      for (const answer of this.#calls.values()) answer.reject(error);
      for (const handler of this.#everyone) handler.abandon();
      for (const map of [this.#calls, this.handlers, this.connections]) map.clear();
    }
    return this.#closing;
  }

  get #everyone() {
    return [...this.handlers.values(), ...this.connections.values()];
  }

  async #load(): Promise<void> {
    const module = await coreModule();
    if (this.closed) return;
    // The workers start their instances while this thread starts its own.
    this.#module = module;
    this.links.forEach((link, index) => this.#begin(link, module, this.links.slice(0, index)));
    const core = await Core.create(module);
    if (this.closed) return;
    const { workers, memoryBytes } = this.#settings;
    const engine = new core.module.Engine(workers, memoryBytes);
    this.#loaded = { core, engine, buffers: new BufferPool(core.limits) };
  }

  /** Workers pass bytes to each other over channels of their own, and never through this thread. */
  #begin(link: Link, module: WebAssembly.Module, peers: Link[]): void {
    link.begin({ module, regex: this.#regex, settings: this.#settings });
    for (const peer of peers) {
      const { port1, port2 } = new MessageChannel();
      link.meet(peer, port1);
      peer.meet(link, port2);
    }
  }

  #start(index: number, failedStarts: number): Link {
    const link = new Link(index, {
      message: (message) => this.#receive(message),
      notice: (notice) => this.connections.get(notice.id)?.onEvent(notice),
      died: (error, failedToStart) => this.#replace(index, failedToStart ? failedStarts + 1 : 0, error),
    });
    this.links[index] = link;
    this.workers[index] = link.worker;
    return link;
  }

  #receive({ bytes, attachment, spares }: ToEngine): void {
    for (const spare of spares) this.#loaded?.buffers.giveBack(spare);
    this.engine.receive(bytes);
    this.deliver(attachment);
  }

  #replace(index: number, failedStarts: number, cause: MillraceError): void {
    if (failedStarts >= MAX_FAILED_STARTS) {
      // The dead link stays, and every call fails with the cause.
      void this.ready.then(() => this.#loaded?.engine.fail(cause.message), ignore).then(() => this.deliver());
    } else {
      const link = this.#start(index, failedStarts);
      if (this.#module) this.#begin(link, this.#module, this.links.toSpliced(index, 1));
      this.#loaded?.engine.replaceWorker(index, cause.message);
      this.deliver();
    }
    for (const handler of this.#everyone) handler.workerDied(index, cause);
  }
}
