import { requireSignal } from '../cancel.js';
import { Closeable } from '../disposable.js';
import type { Duration } from '../duration.js';
import { closedError, MillraceError } from '../errors.js';
import { onlyOptions, optionsObject, requireFunction, wholeNumber } from '../options.js';
import type * as api from './api.js';
import type { Callback, RequireBody } from './api.js';
import { drain } from './driver.js';
import { Flow } from './flow.js';
import { cancelledError, Lifetime } from './lifetime.js';
import { TaskPool } from './pool.js';
import { Hub, Provider, Queue } from './providers.js';
import { Requirement } from './requirement.js';
import { callbackSource, eventSource, pullSource, reactiveSource, tickSource } from './sources.js';
import { isThenable, type Thrown } from './subject.js';
import { fileSource, httpSource, webSocketSource } from './transports.js';
import type { BufferOptions, Emit, MaybePromise, QueueOptions, ScopeOptions, Subscribable } from './types.js';

export class Scope extends Closeable implements api.Scope {
  /** @internal */
  readonly lifetime: Lifetime;

  /** @internal */
  constructor(lifetime: Lifetime) {
    super();
    this.lifetime = lifetime;
  }

  /** @internal */
  over(lifetime: Lifetime): Scope {
    return new Scope(lifetime);
  }

  get signal(): AbortSignal {
    return this.lifetime.signal;
  }

  close(): Promise<void> {
    return this.lifetime.close();
  }

  scope(options?: ScopeOptions): Scope {
    const { signal, ...rest } = optionsObject(options, 'a scope');
    if (signal !== undefined) requireSignal(signal);
    const child = new Lifetime(this.lifetime.hostState, this.lifetime.ask('scope', { options: rest }));
    if (signal) child.follow(signal);
    drain();
    return new Scope(child);
  }

  run<Result>(body: (scope: api.Scope) => MaybePromise<Result>): Promise<Result>;
  run<Result>(
    options: ScopeOptions | undefined,
    body: (scope: api.Scope) => MaybePromise<Result>,
  ): Promise<Result>;
  async run(...given: unknown[]): Promise<unknown> {
    const body = requireFunction(given.at(-1) as (scope: api.Scope) => unknown, 'the body of run()');
    const scope = this.scope(given.length > 1 ? (given[0] as ScopeOptions) : undefined);
    const { lifetime } = scope;
    let result: unknown;
    let thrown: Thrown | undefined;
    const running = (async () => {
      try {
        if (!lifetime.cancelled) result = await body(scope);
      } catch (error) {
        thrown = { error };
      }
    })();
    // A timeout or a signal does not wait for a body that ignores it.
    await Promise.race([
      running,
      lifetime.done.then(() => (lifetime.cancelled?.cause ? undefined : running)),
    ]);
    await lifetime.close(lifetime.cancelled?.cause ?? thrown);
    return result;
  }

  defer(undo: () => unknown): void {
    requireFunction(undo, 'an undo');
    if (!this.lifetime.cancelled) return this.lifetime.defer(undo);
    const error = closedError('scope');
    (async () => undo())().catch((failure) => Object.assign(error, { cleanupErrors: [failure] }));
    throw error;
  }

  async acquire<Resource>(
    open: (signal: AbortSignal) => MaybePromise<Resource>,
    undo: (resource: Resource) => unknown,
  ): Promise<Resource> {
    requireFunction(open, "the 'open' of acquire()");
    requireFunction(undo, 'an undo');
    this.lifetime.ask('mayAcquire');
    const opening = open(this.signal);
    const resource = (isThenable(opening) ? await opening : opening) as Resource;
    if (!this.lifetime.cancelled) {
      this.lifetime.defer(() => undo(resource));
      return resource;
    }
    const error =
      this.lifetime.cancelled.cause?.error ?? cancelledError('the scope closed while this was being opened');
    try {
      await undo(resource);
    } catch (failure) {
      this.lifetime.cleanupErrors.push(failure);
      this.lifetime.withCleanup({ error });
    }
    throw error;
  }

  from<Value, Open>(flow: api.Flow<Value, Open>): api.Flow<Value, Open>;
  from<Value>(items: Iterable<Value> | AsyncIterable<Value> | ReadableStream<Value>): api.Flow<Value>;
  from(items: unknown): api.Flow<unknown, unknown> {
    if (items instanceof Flow) return Flow.within(this, items);
    return Flow.source(this, 'pull', undefined, { source: pullSource(items) });
  }

  timerStream(ms: Duration, count?: number): api.Flow<number> {
    return Flow.source(this, 'timer', { ms, count }, { source: tickSource() }, { name: 'timerStream' });
  }

  fromCallback<Value>(setup: (emit: Emit<Value>) => () => unknown, buffer?: BufferOptions): api.Flow<Value> {
    const source = callbackSource(requireFunction(setup, 'the setup of fromCallback()'));
    return Flow.source(this, 'push', buffer, { source }, { name: 'fromCallback' });
  }

  uiStream<Value = string, Given extends Event = Event>(
    key: string,
    eventName: string,
    options?: BufferOptions & { project?: (event: Given) => Value },
  ): api.Flow<Value> {
    const { project = (event: Event) => event.type, ...buffer } = optionsObject(options, 'uiStream()');
    const source = eventSource(this.lifetime.hostState, key, eventName, project);
    return Flow.source(this, 'push', buffer, { source }, { name: 'uiStream', endless: true });
  }

  reactiveStream<Value>(source: Subscribable<Value>, buffer?: BufferOptions): api.Flow<Value> {
    return Flow.source(
      this,
      'push',
      buffer,
      { source: reactiveSource(source) },
      { name: 'reactiveStream', endless: true },
    );
  }

  httpStream(url: string | URL): api.Flow<string> {
    return Flow.source(this, 'pull', undefined, { source: httpSource(this, url) }, { endless: true });
  }

  fileStream(path: string): api.Flow<string> {
    return Flow.source(this, 'pull', undefined, { source: fileSource(this, path) });
  }

  webSocketStream(url: string | URL, buffer?: BufferOptions): api.Flow<string> {
    const options = {
      capacity: this.lifetime.hostState.limits.queue,
      ...optionsObject(buffer, 'webSocketStream()'),
    };
    return Flow.source(
      this,
      'push',
      options,
      { source: webSocketSource(this, url) },
      { name: 'webSocketStream', endless: true },
    );
  }

  queue<Value>(options?: QueueOptions): api.Queue<Value> {
    return new Queue(
      this,
      new Provider(this.lifetime.hostState, this.lifetime.ask('queue', { options }), 'queue'),
    );
  }

  hub<Value>(...none: []): api.Hub<Value> {
    if (none.length > 0)
      throw new MillraceError('BAD_OPTION', 'a hub has no options; give each reader its buffer, in flow()');
    return new Hub(this, new Provider(this.lifetime.hostState, this.lifetime.ask('hub'), 'hub'));
  }

  subscribe<Value, Open>(flow: api.Flow<Value, Open>): api.Subscription<Value, Open> {
    return Flow.within(this, flow).subscription(true);
  }

  async every<Value, Open>(
    flow: api.Flow<Value, Open>,
    body: Callback<Value, unknown>,
  ): Promise<undefined | Open> {
    return Flow.within(this, flow).runEvery(body);
  }

  async mapLimit<Value, Result>(
    items: Iterable<Value> | AsyncIterable<Value>,
    n: number,
    callback: Callback<Value, Result>,
  ): Promise<Result[]> {
    return this.run({ concurrency: wholeNumber(n, "mapLimit()'s n", 1) }, (scope) =>
      scope.from(items).map(callback, { concurrent: true }).collect(),
    );
  }

  provide(name: string, source: api.Queue<unknown> | api.Hub<unknown>): void {
    if (!(source instanceof Queue || source instanceof Hub))
      throw new MillraceError('BAD_OPTION', 'provide() needs a queue or a hub');
    this.lifetime.ask('provide', { name, provider: source.provider.id });
    drain();
  }

  require<Value = unknown>(name: string, body: RequireBody<Value>): { readonly done: Promise<void> } {
    requireFunction(body, 'the body of require()');
    const { done } = new Requirement(this, this.lifetime.ask('require', { name }), body);
    drain();
    return { done };
  }

  pool(moduleUrl: string | URL, options?: { workers?: number }): api.TaskPool {
    return new TaskPool(this.lifetime, moduleUrl, onlyOptions(options, 'a pool', ['workers']).workers);
  }
}
