import { totalBytes } from '../chunks.js';
import { type Bytes, Core, type CoreSettings, coreModule, type Request } from '../core.js';
import { closedError, ignore, MillraceError } from '../errors.js';
import type { Answer, Notice } from '../protocol.js';
import type { EngineWorker } from '../start-worker.js';
import { Link } from './link.js';
import type { EngineOwner } from './owner.js';

/** Something that has a part in the workers: a stream, snapshot, window or connection. */
export interface Resident {
  /** `link` has replaced a dead worker. Residents are told in the order they joined. */
  workerReplaced(index: number, link: Link, cause: MillraceError): void;
  notice?(notice: Notice, index: number): void;
  /** The engine has closed, and its workers are gone. */
  abandon?(): void;
}

/** Larger merges would hold up the caller's thread, and so go to a worker. */
const LOCAL_MERGE_BYTES = 64 * 1024;

/** A worker that faults this many times running without answering is not going to start. */
const MAX_FAILED_STARTS = 3;

/** An engine's workers, each replaced when it dies, and the core of the engine's own thread. */
export class Pool {
  readonly links: Link[] = [];
  readonly workers: EngineWorker[] = [];
  readonly ready: Promise<void>;
  readonly owner: EngineOwner;
  readonly #settings: CoreSettings;
  readonly #residents = new Map<number, Resident>();
  #loaded: { module: WebAssembly.Module; core: Core } | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: CoreSettings & { workers: number }, owner: EngineOwner) {
    this.owner = owner;
    this.#settings = settings;
    for (let index = 0; index < settings.workers; index++) this.#start(index, 0);
    this.ready = this.#load();
    this.ready.catch(ignore);
  }

  /**
   * This thread's own core, which holds the same objects as the workers' but no rows. It checks
   * options, finds where records end, and merges. Throws unless the engine is ready and open.
   */
  get core(): Core {
    if (!this.#loaded) throw closedError('engine');
    return this.#loaded.core;
  }

  get closed(): boolean {
    return this.#closing !== undefined;
  }

  join(id: number, resident: Resident): void {
    this.#residents.set(id, resident);
  }

  leave(id: number): void {
    this.#residents.delete(id);
  }

  callAll<Reply>(request: Request): Promise<Answer<Reply>[]> {
    return Promise.all(this.links.map((link) => link.call<Reply>(request)));
  }

  /** Frees something here and in every worker. It cannot fail, and is harmless after the close. */
  async release(request: Request): Promise<void> {
    this.#loaded?.core.call(request);
    await Promise.allSettled(this.links.map((link) => link.call(request)));
  }

  /** Has the workers tell each other their memory, once they have answered the calls so far. It cannot fail. */
  async recountMemory(): Promise<void> {
    await Promise.allSettled(this.links.map((link) => link.ask('tellMemory', {})));
  }

  /** Runs a "finish" call over partial results. `heavy` says that it is much work however small they are. */
  async merge<Reply>(request: Request, partials: Bytes[], heavy = false): Promise<Answer<Reply>> {
    const { core } = this;
    const bytes = totalBytes(partials);
    if (bytes > core.limits.maxQueryBytes) {
      throw new MillraceError(
        'LIMIT_EXCEEDED',
        "a query's groups or rows pass the limit of 400 MiB; add a filter or a limit",
      );
    }
    const sized = { ...request, sizes: partials.map((partial) => partial.length) };
    if (heavy || bytes > LOCAL_MERGE_BYTES) return (this.links[0] as Link).call(sized, partials);
    return { reply: core.call(sized, partials), output: core.output() };
  }

  close(): Promise<void> {
    if (!this.#closing) {
      this.#closing = Promise.all(this.links.map((link) => link.end(closedError('engine')))).then(ignore);
      this.#loaded = undefined;
      for (const resident of this.#residents.values()) resident.abandon?.();
      this.#residents.clear();
    }
    return this.#closing;
  }

  async #load(): Promise<void> {
    const module = await coreModule();
    const core = await Core.create(module, this.#settings);
    if (this.closed) return;
    this.#loaded = { module, core };
    for (const link of this.links) link.begin(module, this.#settings);
  }

  #start(index: number, failedStarts: number): Link {
    const link: Link = new Link(index, {
      notice: (notice) => this.#residents.get(notice.id)?.notice?.(notice, index),
      heldBytesChanged: () => this.#spreadMemoryNews(),
      died: (error, failedToStart) => this.#replace(index, failedToStart ? failedStarts + 1 : 0, error),
    });
    this.links[index] = link;
    this.workers[index] = link.worker;
    if (this.#loaded) link.begin(this.#loaded.module, this.#settings);
    return link;
  }

  #spreadMemoryNews(): void {
    if (this.links.length === 1) return;
    const total = this.links.reduce((sum, link) => sum + link.heldBytes, 0);
    for (const link of this.links) link.tellOfOthers(total - link.heldBytes);
  }

  #replace(index: number, failedStarts: number, cause: MillraceError): void {
    // The dead link stays if there is no hope, and fails every call with the cause.
    const link =
      failedStarts < MAX_FAILED_STARTS ? this.#start(index, failedStarts) : (this.links[index] as Link);
    this.#spreadMemoryNews();
    for (const resident of [...this.#residents.values()]) resident.workerReplaced(index, link, cause);
  }
}
