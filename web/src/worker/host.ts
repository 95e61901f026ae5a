import type { Bytes, Core } from '../core.js';
import type { Worker } from '../core-module.js';
import { nextTask } from '../platform.js';
import type { Start, ToEngine } from '../protocol.js';

/** How long a scan may run before it lets input and other calls in. */
const TURN_MS = 8;
const ENGINE = -1;

/** A connection, which must hear of the worker's messages. */
export interface Observer {
  /** Before the worker may report. */
  tellCounts(): void;
  /** After it has had a message. */
  check(): void;
}

/** Hosts the core's worker: carries its messages, and gives it time for scans and reports. */
export class WorkerHost {
  readonly core: Core;
  /** Whatever changes it must be followed by `settle()`. */
  readonly worker: Worker;
  readonly observers = new Set<Observer>();
  readonly #post: (message: ToEngine, transfer: ArrayBuffer[]) => void;
  readonly #peers: MessagePort[] = [];
  #spares: Bytes[] = [];
  #newsTimer: ReturnType<typeof setTimeout> | undefined;
  #roomTimer: ReturnType<typeof setTimeout> | undefined;
  #scanning = false;
  #hasAskedForCodecs = false;

  constructor(
    core: Core,
    { index, settings }: Pick<Start, 'index' | 'settings'>,
    post: (message: ToEngine, transfer: ArrayBuffer[]) => void,
  ) {
    this.core = core;
    this.worker = new core.module.Worker(index, settings.workers, settings.memoryBytes);
    this.#post = post;
  }

  /** Nothing more is heard from that peer's predecessor. */
  meet(peer: number, port: MessagePort): void {
    const old = this.#peers[peer];
    if (old) old.onmessage = null;
    old?.close();
    this.#peers[peer] = port;
    port.onmessage = (event) => this.#receive(event.data);
  }

  /** The buffer goes back with the next message, to be used again. */
  receiveFromEngine(bytes: Bytes): void {
    if (bytes.buffer.byteLength >= this.core.limits.decodeBytes) this.#spares.push(bytes);
    this.#receive(bytes);
  }

  settle(): void {
    this.#deliver();
    if (!this.#scanning && this.worker.busy()) void this.#scan();
    if (!this.#hasAskedForCodecs && this.worker.awaitsCodecs()) void this.#supplyCodecs();
    if (this.#newsTimer === undefined && this.worker.hasNews())
      this.#newsTimer = setTimeout(() => this.sendNews(), this.core.limits.reportDelayMs);
    if (this.#roomTimer === undefined && this.worker.isHeldUp())
      this.#roomTimer = setTimeout(() => this.#askForRoom(), this.core.limits.reportDelayMs);
  }

  /** For a change that can let any connection's morsels go on. */
  settleAll(): void {
    this.settle();
    for (const observer of this.observers) observer.check();
  }

  sendNews(): void {
    clearTimeout(this.#newsTimer);
    this.#newsTimer = undefined;
    for (const observer of this.observers) observer.tellCounts();
    this.worker.sendNews();
    this.settleAll();
  }

  #receive(bytes: Bytes): void {
    for (const observer of this.observers) observer.tellCounts();
    this.worker.receive(bytes);
    this.settleAll();
  }

  /** If they cannot be had, the worker dies with the reason, and its successor tries again. */
  async #supplyCodecs(): Promise<void> {
    this.#hasAskedForCodecs = true;
    await this.core.useCodecs();
    this.worker.noteCodecs();
    this.settleAll();
  }

  #askForRoom(): void {
    this.#roomTimer = undefined;
    this.worker.askForRoom(Date.now());
    this.settleAll();
  }

  #deliver(): void {
    const { worker } = this;
    for (let to = worker.nextEnvelope(); to !== undefined; to = worker.nextEnvelope()) {
      const bytes = worker.viewMessage().slice();
      if (to !== ENGINE) {
        this.#peers[to]?.postMessage(bytes, [bytes.buffer]);
        continue;
      }
      const attachment = worker.viewAttachment().slice();
      const spares = this.#spares;
      this.#spares = [];
      // Copying a few bytes costs less than transferring them.
      const large = [attachment, ...spares].filter((part) => part.buffer.byteLength > 1024);
      this.#post(
        { bytes, attachment, spares },
        large.map((part) => part.buffer),
      );
    }
  }

  async #scan(): Promise<void> {
    this.#scanning = true;
    for (let turnEnd = performance.now() + TURN_MS; this.worker.busy(); ) {
      this.worker.step();
      this.#deliver();
      if (performance.now() < turnEnd) continue;
      await nextTask();
      turnEnd = performance.now() + TURN_MS;
    }
    this.#scanning = false;
    this.settleAll();
  }
}
