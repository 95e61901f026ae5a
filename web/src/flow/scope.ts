import { requireSignal } from '../cancel.js';
import { Closeable } from '../disposable.js';
import { closedError, MillraceError } from '../errors.js';
import { frozen } from '../json.js';
import { onlyOptions, optionsObject, wholeNumber } from '../options.js';
import type { Duration } from '../types.js';
import { ask, drain } from './driver.js';
import { Flow } from './flow.js';
import { cancelledError, Lifetime, requireFunction } from './lifetime.js';
import { Link, type SourceFacts } from './link.js';
import { TaskPool } from './pool.js';
import { Hub, Provider, Queue } from './providers.js';
import { type RequireBody, Requirement } from './requirement.js';
import type { Step } from './run.js';
import { callbackSource, eventSource, pullSource, reactiveSource, tickSource } from './sources.js';
import { isThenable, type Thrown } from './subject.js';
import type { Subscription } from './subscription.js';
import { fileSource, httpSource, webSocketSource } from './transports.js';
import type {
  BufferOptions,
  Callback,
  Emit,
  MaybePromise,
  QueueOptions,
  ScopeOptions,
  Subscribable,
} from './types.js';

/** An owner. All that is started in it sits on its one stack, and is undone last in, first out. */
export class Scope extends Closeable {
  /** @internal */
  readonly lifetime: Lifetime;

  /** @internal */
  constructor(lifetime: Lifetime) {
    super();
    this.lifetime = lifetime;
  }

  /** @internal The scope of a lifetime that the machine has begun. */
  over(lifetime: Lifetime): Scope {
    return new Scope(lifetime);
  }

  /** Aborts as it begins to close. */
  get signal(): AbortSignal {
    return this.lifetime.signal;
  }

  /** Cancels, and then unwinds. It rejects if some cleanup failed. */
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

  /** Runs `body` in a child scope, which is closed when that settles. */
  run<Result>(body: (scope: Scope) => MaybePromise<Result>): Promise<Result>;
  run<Result>(
    options: ScopeOptions | undefined,
    body: (scope: Scope) => MaybePromise<Result>,
  ): Promise<Result>;
  async run(...given: unknown[]): Promise<unknown> {
    const body = requireFunction(given.at(-1) as (scope: Scope) => unknown, 'the body of run()');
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

  /** On a scope that has closed it runs `undo` at once, and throws. */
  defer(undo: () => unknown): void {
    requireFunction(undo, 'an undo');
    if (!this.lifetime.cancelled) return this.lifetime.defer(undo);
    const error = closedError('scope');
    (async () => undo())().catch((failure) => Object.assign(error, { cleanupErrors: [failure] }));
    throw error;
  }

  /** If the scope closes while `open` is under way, its result is undone as it arrives. */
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

  /** Given a flow, it makes this scope that flow's owner. */
  from<Value, Open>(flow: Flow<Value, Open>): Flow<Value, Open>;
  from<Value>(items: Iterable<Value> | AsyncIterable<Value> | ReadableStream<Value>): Flow<Value>;
  from(items: unknown): Flow<unknown, unknown> {
    if (items instanceof Flow) return Flow.within(this, items);
    return this.source('pull', undefined, { source: pullSource(items) });
  }

  /** 1, 2, 3…, each `ms` after it was asked for. */
  timerStream(ms: Duration, count?: number): Flow<number> {
    return this.source('timer', { ms, count }, { source: tickSource() }, { name: 'timerStream' });
  }

  /** `setup` must return its cleanup function at once. */
  fromCallback<Value>(setup: (emit: Emit<Value>) => () => unknown, buffer?: BufferOptions): Flow<Value> {
    const source = callbackSource(requireFunction(setup, 'the setup of fromCallback()'));
    return this.source('push', buffer, { source }, { name: 'fromCallback' });
  }

  /** Events of one of the host's `uiTargets`: their type, or what `project` makes of them. */
  uiStream<Value = string, Given extends Event = Event>(
    key: string,
    eventName: string,
    options?: BufferOptions & { project?: (event: Given) => Value },
  ): Flow<Value> {
    const { project = (event: Event) => event.type, ...buffer } = optionsObject(options, 'uiStream()');
    const source = eventSource(this.lifetime.hostState, key, eventName, project);
    return this.source('push', buffer, { source }, { name: 'uiStream', endless: true });
  }

  reactiveStream<Value>(source: Subscribable<Value>, buffer?: BufferOptions): Flow<Value> {
    return this.source(
      'push',
      buffer,
      { source: reactiveSource(source) },
      { name: 'reactiveStream', endless: true },
    );
  }

  httpStream(url: string | URL): Flow<string> {
    return this.source('pull', undefined, { source: httpSource(this, url) }, { endless: true });
  }

  fileStream(path: string): Flow<string> {
    return this.source('pull', undefined, { source: fileSource(this, path) });
  }

  /** A socket cannot be slowed, so by default its buffer is as large as one can be. */
  webSocketStream(url: string | URL, buffer?: BufferOptions): Flow<string> {
    const options = {
      capacity: this.lifetime.hostState.limits.queue,
      ...optionsObject(buffer, 'webSocketStream()'),
    };
    return this.source(
      'push',
      options,
      { source: webSocketSource(this, url) },
      { name: 'webSocketStream', endless: true },
    );
  }

  queue<Value>(options?: QueueOptions): Queue<Value> {
    return new Queue(
      this,
      new Provider(this.lifetime.hostState, this.lifetime.ask('queue', { options }), 'queue'),
    );
  }

  hub<Value>(...none: []): Hub<Value> {
    if (none.length > 0)
      throw new MillraceError('BAD_OPTION', 'a hub has no options; give each reader its buffer, in flow()');
    return new Hub(this, new Provider(this.lifetime.hostState, this.lifetime.ask('hub'), 'hub'));
  }

  subscribe<Value, Open>(flow: Flow<Value, Open>): Subscription<Value, Open> {
    return Flow.within(this, flow).subscription(true);
  }

  /** Runs `body` for each item in order. It acquires on the scope that it is given, not on this one. */
  async every<Value, Open>(
    flow: Flow<Value, Open>,
    body: Callback<Value, unknown>,
  ): Promise<undefined | Open> {
    return Flow.within(this, flow).runEvery(body);
  }

  /** A concurrent `map` and `collect`, `n` at a time. */
  async mapLimit<Value, Result>(
    items: Iterable<Value> | AsyncIterable<Value>,
    n: number,
    callback: Callback<Value, Result>,
  ): Promise<Result[]> {
    return this.run({ concurrency: wholeNumber(n, "mapLimit()'s n", 1) }, (scope) =>
      scope.from(items).map(callback, { concurrent: true }).collect(),
    );
  }

  /** Offers a source to the whole host, until this scope closes. */
  provide(name: string, source: Queue<unknown> | Hub<unknown>): void {
    if (!(source instanceof Queue || source instanceof Hub))
      throw new MillraceError('BAD_OPTION', 'provide() needs a queue or a hub');
    this.lifetime.ask('provide', { name, provider: source.provider.id });
    drain();
  }

  /** Runs `body` in a child scope whenever `name` is provided, and closes that scope when it is withdrawn. */
  require<Value = unknown>(name: string, body: RequireBody<Value>): { readonly done: Promise<void> } {
    requireFunction(body, 'the body of require()');
    const { done } = new Requirement(this, this.lifetime.ask('require', { name }), body);
    drain();
    return { done };
  }

  /** Runs a module's exports on worker threads, which end with this scope. */
  pool(moduleUrl: string | URL, options?: { workers?: number }): TaskPool {
    return new TaskPool(this.lifetime, moduleUrl, onlyOptions(options, 'a pool', ['workers']).workers);
  }

  /** @internal */
  source<Value>(kind: string, options: unknown, step: Omit<Step, 'plan'>, facts?: SourceFacts): Flow<Value> {
    const link = Link.source(
      this.lifetime,
      kind,
      options === undefined ? undefined : frozen(options),
      step,
      facts,
    );
    if (options !== undefined) ask('check', { scope: this.lifetime.id, step: link.steps[0]?.plan() });
    return new Flow(this, link);
  }
}
