// The two hot sources.

import { type Deferred, deferred } from '../deferred.js';
import { closedError } from '../errors.js';
import { ask, drain, subjects } from './driver.js';
import type { Flow } from './flow.js';
import { EventKind, Op } from './protocol.js';
import type { Scope } from './scope.js';
import { type HostState, Subject, thrownIn } from './subject.js';
import type { BufferOptions, ProviderStatus } from './types.js';

export class Provider extends Subject {
  readonly kind: 'queue' | 'hub';
  readonly puts: Deferred<void>[] = [];
  #lastStatus: ProviderStatus | undefined;

  constructor(hostState: HostState, id: number, kind: 'queue' | 'hub') {
    super(hostState, id);
    this.kind = kind;
  }

  static withId(id: number): Provider {
    return subjects[id] as Provider;
  }

  say(what: number, value?: unknown): boolean {
    const taken = this.give(what, value);
    drain();
    return taken;
  }

  status(): ProviderStatus {
    return this.#lastStatus ?? ask('providerStatus', { provider: this.id });
  }

  flow<Value>(scope: Scope, options?: object): Flow<Value> {
    return scope.source(this.kind, options, {}, { name: 'flow', provider: this });
  }

  override obey(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.settle) this.#lastStatus = this.status();
    if (op !== Op.admit) return super.obey(op, step, job, slot, number);
    const [put] = this.puts.splice(job, 1);
    const refusal = thrownIn(slot);
    if (refusal) put?.reject(refusal.error);
    else put?.resolve();
  }
}

abstract class HotSource {
  /** @internal */
  readonly provider: Provider;
  /** @internal */
  protected readonly scope: Scope;

  /** @internal */
  constructor(scope: Scope, provider: Provider) {
    this.scope = scope;
    this.provider = provider;
  }

  /** Readers get what is buffered, and then the end. */
  end(): void {
    this.provider.say(EventKind.end);
  }

  fail(error: unknown): void {
    this.provider.say(EventKind.fail, error);
  }

  status(): ProviderStatus {
    return this.provider.status();
  }
}

/** Holds items for one reader at a time. */
export class Queue<Value> extends HotSource {
  /** Returns whether it was taken. */
  offer(value: Value): boolean {
    return this.provider.say(EventKind.item, value);
  }

  /** Waits for room, if the policy is `'block'`. Rejects if the queue has ended, failed or overflowed. */
  async put(value: Value): Promise<void> {
    if (this.provider.id === 0) throw closedError('queue');
    const answer = deferred();
    this.provider.puts.push(answer);
    this.provider.say(EventKind.put, value);
    return answer.promise;
  }

  /** `replay` begins with that many of the items that earlier readers took. */
  flow(options?: { replay?: number }): Flow<Value> {
    return this.provider.flow(this.scope, options);
  }
}

/** Gives each item to every reader that is running, through a buffer of the reader's own. */
export class Hub<Value> extends HotSource {
  publish(value: Value): void {
    this.provider.say(EventKind.item, value);
  }

  flow(buffer?: BufferOptions): Flow<Value> {
    return this.provider.flow(this.scope, buffer);
  }
}
