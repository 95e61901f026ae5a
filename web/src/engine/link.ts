import type { Bytes } from '../core.js';
import { type Deferred, deferred } from '../deferred.js';
import { fromFailure, MillraceError } from '../errors.js';
import type { Port } from '../platform.js';
import type { Args, FromWorker, Methods, Notice, Start, ToEngine, ToWorker } from '../protocol.js';
import { type EngineWorker, startWorker } from '../start-worker.js';

export interface LinkEvents {
  message(message: ToEngine): void;
  notice(notice: Notice): void;
  /** Its pending calls have been failed with `error`. */
  died(error: MillraceError, failedToStart: boolean): void;
}

/** The engine's end of one worker, for that worker's life. */
export class Link {
  readonly worker: EngineWorker & Port<ToWorker>;
  readonly #index: number;
  readonly #events: LinkEvents;
  readonly #pending = new Map<number, Deferred<void>>();
  #lastCall = 0;
  #hasSpoken = false;
  #ended: MillraceError | undefined;

  constructor(index: number, events: LinkEvents) {
    this.#index = index;
    this.#events = events;
    this.worker = startWorker<ToWorker, FromWorker>(
      'engine',
      (message) => this.#receive(message),
      (cause, faulted) => this.#die(cause, faulted),
    );
  }

  /** Must come before anything else. */
  begin(start: Omit<Start, 'index'>): void {
    this.worker.postMessage({ ...start, index: this.#index }, []);
  }

  /** Gives it its channel to `peer`, in place of any to that one's predecessor. */
  meet(peer: Link, port: MessagePort): void {
    if (this.#ended) port.close();
    else this.worker.postMessage({ peer: peer.#index, port }, [port]);
  }

  /** Transfers a message of the core's. */
  post(bytes: Bytes): void {
    if (!this.#ended) this.worker.postMessage({ bytes }, [bytes.buffer]);
  }

  /** Asks something of its host. The promise need not be handled. */
  ask<Name extends keyof Methods>(method: Name, args: Args<Name>): Promise<void> {
    const answer = deferred();
    if (this.#ended) {
      answer.reject(this.#ended);
    } else {
      this.worker.postMessage({ call: ++this.#lastCall, method, args }, []);
      this.#pending.set(this.#lastCall, answer);
    }
    return answer.promise;
  }

  /** Fails its pending and later calls with `error`. */
  async end(error: MillraceError): Promise<void> {
    if (this.#ended) return;
    this.#ended = error;
    for (const answer of this.#pending.values()) answer.reject(error);
    this.#pending.clear();
    await this.worker.terminate();
  }

  #receive(message: FromWorker): void {
    if (this.#ended) return;
    if ('crash' in message) return this.#die(message.crash, true);
    this.#hasSpoken = true;
    if ('bytes' in message) return this.#events.message(message);
    if ('notice' in message) return this.#events.notice(message);
    const answer = this.#pending.get(message.call);
    this.#pending.delete(message.call);
    if (message.failure) answer?.reject(fromFailure(message.failure));
    else answer?.resolve();
  }

  #die(cause: string, faulted: boolean): void {
    if (this.#ended) return;
    const error = new MillraceError('WORKER_DIED', `worker ${this.#index} died: ${cause}`);
    void this.end(error);
    this.#events.died(error, faulted && !this.#hasSpoken);
  }
}
