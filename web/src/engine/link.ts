import type { Bytes, CoreSettings, Request } from '../core.js';
import { type Deferred, deferred } from '../deferred.js';
import { fromFailure, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import type { Port } from '../platform.js';
import type { Answer, Args, FromWorker, Methods, Notice, Outcome, ToWorker } from '../protocol.js';
import { type EngineWorker, startWorker } from '../start-worker.js';

export interface LinkEvents {
  notice(notice: Notice): void;
  heldBytesChanged(): void;
  /** Its pending calls have been failed with `error`. */
  died(error: MillraceError, failedToStart: boolean): void;
}

/** The engine's end of one worker, for that worker's life. Calls are answered in order, scans apart. */
export class Link {
  readonly worker: EngineWorker & Port<ToWorker>;
  /** The memory of its streams and windows, as it last told. */
  heldBytes = 0;

  readonly #index: number;
  readonly #events: LinkEvents;
  readonly #pending = new Map<number, Deferred<unknown>>();
  #lastCall = 0;
  #hasAnswered = false;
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

  /** Must come before any call. */
  begin(module: WebAssembly.Module, settings: CoreSettings): void {
    this.worker.postMessage({ module, settings: { ...settings, worker: this.#index } }, []);
  }

  /** Any `payload` is transferred. The promise need not be handled. */
  ask<Name extends keyof Methods>(method: Name, args: Args<Name>): Promise<Outcome<Name>> {
    const answer = deferred<unknown>();
    if (this.#ended) {
      answer.reject(this.#ended);
    } else {
      const transfer = (args as { payload?: Bytes[] }).payload?.map((part) => part.buffer) ?? [];
      this.worker.postMessage({ call: ++this.#lastCall, method, args }, transfer);
      this.#pending.set(this.#lastCall, answer);
    }
    return answer.promise as Promise<Outcome<Name>>;
  }

  /** Calls the worker's core. */
  call<Reply>(request: Request, payload: Bytes[] = []): Promise<Answer<Reply>> {
    return this.ask('call', { request: toJson(request), payload }) as Promise<Answer<Reply>>;
  }

  tellOfOthers(othersBytes: number): void {
    if (!this.#ended) this.worker.postMessage({ othersBytes }, []);
  }

  /** Fails its pending and later calls with `error`. */
  async end(error: MillraceError): Promise<void> {
    if (this.#ended) return;
    this.#ended = error;
    this.heldBytes = 0;
    for (const answer of this.#pending.values()) answer.reject(error);
    this.#pending.clear();
    await this.worker.terminate();
  }

  #receive(message: FromWorker): void {
    if (this.#ended) return;
    if ('crash' in message) {
      this.#die(message.crash, true);
    } else if ('heldBytes' in message) {
      this.heldBytes = message.heldBytes;
      this.#events.heldBytesChanged();
    } else if ('confer' in message) {
      this.worker.postMessage(message, []);
    } else if ('notice' in message) {
      this.#events.notice(message);
    } else {
      this.#hasAnswered = true;
      const answer = this.#pending.get(message.call);
      this.#pending.delete(message.call);
      if (message.failure) answer?.reject(fromFailure(message.failure));
      else answer?.resolve(message.outcome);
    }
  }

  #die(cause: string, faulted: boolean): void {
    if (this.#ended) return;
    const error = new MillraceError('WORKER_DIED', `worker ${this.#index} died: ${cause}`);
    void this.end(error);
    this.#events.died(error, faulted && !this.#hasAnswered);
  }
}
