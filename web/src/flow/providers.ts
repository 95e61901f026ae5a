// The two hot sources.

import { type Deferred, deferred } from '../deferred.js';
import { closedError } from '../errors.js';
import type * as api from './api.js';
import { ask, drain, subjects } from './driver.js';
import { Flow } from './flow.js';
import type { Owner } from './lifetime.js';
import { EventKind, Op } from './protocol.js';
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

  flow<Value>(scope: Owner, options?: object): api.Flow<Value> {
    return Flow.source(scope, this.kind, options, {}, { name: 'flow', provider: this });
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.settle) this.#lastStatus = this.status();
    if (op !== Op.admit) return super.handle(op, step, job, slot, number);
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
  protected readonly scope: Owner;

  /** @internal */
  constructor(scope: Owner, provider: Provider) {
    this.scope = scope;
    this.provider = provider;
  }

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

export class Queue<Value> extends HotSource implements api.Queue<Value> {
  offer(value: Value): boolean {
    return this.provider.say(EventKind.item, value);
  }

  async put(value: Value): Promise<void> {
    if (this.provider.id === 0) throw closedError('queue');
    const answer = deferred();
    this.provider.puts.push(answer);
    this.provider.say(EventKind.put, value);
    return answer.promise;
  }

  flow(options?: { replay?: number }): api.Flow<Value> {
    return this.provider.flow(this.scope, options);
  }
}

export class Hub<Value> extends HotSource implements api.Hub<Value> {
  publish(value: Value): void {
    this.provider.say(EventKind.item, value);
  }

  flow(buffer?: BufferOptions): api.Flow<Value> {
    return this.provider.flow(this.scope, buffer);
  }
}
