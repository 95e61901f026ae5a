import { Closeable } from '../disposable.js';
import type { Duration } from '../duration.js';
import { ignore, MillraceError } from '../errors.js';
import { frozen } from '../json.js';
import { optionsObject, requireFunction } from '../options.js';
import type * as api from './api.js';
import type { AnyFlow, Callback, Context, OpenOf, ValueOf, Verdict } from './api.js';
import { ask, drain } from './driver.js';
import { keyReader, validator } from './events.js';
import type { Owner } from './lifetime.js';
import { LineCutter } from './lines.js';
import { Link, type SourceFacts } from './link.js';
import { isPoolTask } from './pool.js';
import type { Run, Step, Terminal } from './run.js';
import type { AnyCallback, Reading } from './stage.js';
import { Subscription } from './subscription.js';
import type { CallbackOptions, EventsOptions, FlowStatus, MaybePromise } from './types.js';
import { type ExpectedError, type Skip, UNDECIDED, type Undecided } from './verdicts.js';

const UNSTARTED: FlowStatus = {
  state: 'created',
  reason: null,
  pulled: 0,
  pending: 0,
  published: 0,
  dropped: 0,
  discarded: 0,
  buffered: 0,
  closeCount: 0,
  segments: 0,
  executor: 'event-loop',
  queued: 0,
  running: 0,
  maxQueued: 0,
  maxRunning: 0,
};

/** The end of a chain of links, and the scope that is to run them. */
export class Flow<out Value, out Open = never> extends Closeable implements api.Flow<Value, Open> {
  readonly #scope: Owner;
  readonly #link: Link;

  /** @internal */
  constructor(scope: Owner, link: Link) {
    super();
    this.#scope = scope;
    this.#link = link;
  }

  /** @internal A flow of one source. Throws what the core has against the options. */
  static source<Value>(
    scope: Owner,
    kind: string,
    options: unknown,
    step: Omit<Step, 'plan'>,
    facts?: SourceFacts,
  ): api.Flow<Value> {
    const { lifetime } = scope;
    const link = Link.source(
      lifetime,
      kind,
      options === undefined ? undefined : frozen(options),
      step,
      facts,
    );
    if (options !== undefined) ask('check', { scope: lifetime.id, step: link.steps[0]?.plan() });
    return new Flow(scope, link);
  }

  /** @internal The same flow, to be run and owned by `scope`. */
  static within<Value, Open>(scope: Owner, flow: api.Flow<Value, Open>): Flow<Value, Open> {
    return new Flow(scope, new Link([], [Flow.#linkOf(flow)]));
  }

  static #linkOf(flow: AnyFlow): Link {
    if (flow instanceof Flow) return flow.#link;
    throw new MillraceError('BAD_OPTION', 'a flow is needed here; make one with from()');
  }

  map<Result>(callback: Callback<Value, Result>, options?: CallbackOptions): api.Flow<Result, Open> {
    return this.#then(this.#callbackStep('map', callback, 'value', options));
  }

  filter<Kept extends Value>(
    predicate: (value: Value, context: Context) => value is Kept,
    options?: CallbackOptions,
  ): api.Flow<Kept, Open>;
  filter<Result extends Verdict>(
    predicate: Callback<Value, Result>,
    options?: CallbackOptions,
  ): api.Flow<Value, Open | Extract<Result, Undecided>>;
  filter(predicate: Callback<Value, unknown>, options?: CallbackOptions): AnyFlow {
    return this.#then(this.#callbackStep('filter', predicate, 'test', options));
  }

  recover<Result extends Verdict | Skip>(
    handler: Callback<ExpectedError, Result>,
    options?: CallbackOptions,
  ): api.Flow<Value | Exclude<Result, Skip>, Open> {
    return this.#then(this.#callbackStep('recover', handler, 'recovery', options));
  }

  take(n: number): api.Flow<Value, Open> {
    return this.#then(this.#step('take', { n }));
  }

  drop(n: number): api.Flow<Value, Open> {
    return this.#then(this.#step('drop', { n }));
  }

  chunk(n: number): api.Flow<Value[], Open> {
    return this.#then(this.#step('chunk', { n }));
  }

  window(size: number, step?: number): api.Flow<Value[], Open> {
    return this.#then(this.#step('window', { size, step }));
  }

  chunkBy<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): api.Flow<Value[], Open | Extract<Result, Undecided>> {
    return this.#then(this.#callbackStep('chunkBy', predicate, 'test'));
  }

  merge<Others extends AnyFlow[]>(
    ...others: Others
  ): api.Flow<Value | ValueOf<Others[number]>, Open | OpenOf<Others[number]>> {
    const inputs = [this, ...others].map(Flow.#linkOf);
    return new Flow(this.#scope, new Link([this.#step('merge', { inputs: inputs.length })], inputs));
  }

  timeout(ms: Duration): api.Flow<Value, Open> {
    return this.#then(this.#step('timeout', { ms }));
  }

  debounce(ms: Duration): api.Flow<Value, Open> {
    return this.#then(this.#step('debounce', { ms }));
  }

  throttle(ms: Duration, options?: { trailing?: boolean }): api.Flow<Value, Open> {
    return this.#then(this.#step('throttle', { ...optionsObject(options, 'throttle()'), ms }));
  }

  latest(): api.Flow<Value, Open> {
    return this.#then(this.#step('latest'));
  }

  switchMap<Result>(callback: Callback<Value, Result>): api.Flow<Result, Open> {
    return this.#then(this.#callbackStep('switchMap', callback, 'value'));
  }

  events<Event>(options: EventsOptions<Event>): api.Flow<Event, Open> {
    const { schema, key, ...rest } = optionsObject(options, 'events()');
    const checking = this.#callbackStep('validate', validator(schema), 'value');
    const dedup = this.#step('dedup', rest, 'events');
    if (key === undefined) return this.#then(checking);
    return this.#then(checking, { ...dedup, callback: keyReader(key as string), reading: 'key' });
  }

  lines(): api.Flow<string, Open> {
    return this.#then({
      ...this.#step('recut'),
      source: new LineCutter(this.#scope.lifetime.hostState.limits.streamBytes),
    });
  }

  async collect(): Promise<Value[] | Open> {
    return this.#gather(this.#step('collect'), (items) => items);
  }

  async count(): Promise<number | Open> {
    return this.#finish(this.#step('count'), (run) => run.status().published);
  }

  async first(): Promise<Value | undefined | Open> {
    return this.#gather(this.#step('first'), (found) => found[0]);
  }

  async find<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): Promise<Value | undefined | Open | Extract<Result, Undecided>> {
    return this.#gather(this.#callbackStep('find', predicate, 'test'), (found) => found[0]);
  }

  async all<Result extends Verdict>(
    predicate: Callback<Value, Result>,
  ): Promise<boolean | Open | Extract<Result, Undecided>> {
    return this.#gather(this.#callbackStep('all', predicate, 'test'), (found) => found.length === 0);
  }

  async reduce<Total>(
    reducer: (total: Total, value: Value, context: Context) => MaybePromise<Total>,
    initial: Total,
  ): Promise<Total | Open> {
    requireFunction(reducer, 'the callback of reduce()');
    const callback = (value: Value, context: Context) => reducer(run.total as Total, value, context);
    const run = this.#link.launch(this.#scope, this.#callbackStep('reduce', callback, 'total'), {});
    run.total = initial;
    return settle(run, () => run.total as Total);
  }

  async forEach(callback: Callback<Value, unknown>, options?: CallbackOptions): Promise<undefined | Open> {
    return this.#finish(this.#callbackStep('forEach', callback, 'nothing', options), () => undefined);
  }

  /** @internal */
  async runEvery(body: Callback<Value, unknown>): Promise<undefined | Open> {
    requireFunction(body, 'the body of every()');
    const sealed: typeof body = (value, context) => this.#scope.lifetime.runBody(() => body(value, context));
    return this.#finish(this.#callbackStep('every', sealed, 'nothing'), () => undefined);
  }

  /** @internal */
  subscription(impatient: boolean): Subscription<Value, Open> {
    return new Subscription(
      (terminal) => this.#link.launch(this.#scope, this.#step('subscribe'), terminal),
      impatient,
    );
  }

  [Symbol.asyncIterator](): AsyncIterator<Value> {
    return this.subscription(false);
  }

  status(): FlowStatus {
    const { run, first } = this.#link;
    if (run) return run.status();
    const { buffered = 0, dropped = 0, state } = first.provider?.status() ?? {};
    return { ...UNSTARTED, buffered, dropped, state: state === 'paused' ? state : 'created' };
  }

  get done(): Promise<void> {
    return this.#link
      .whenClaimed()
      .then((run) => run?.outcome)
      .then(ignore);
  }

  async close(): Promise<void> {
    const { run } = this.#link;
    if (run) {
      run.stop();
      await run.outcome;
      return;
    }
    let subscription: Subscription<Value, Open>;
    try {
      subscription = this.subscription(true);
    } catch {
      // It could never have run: its scope has closed, or a source is another flow's.
      return this.#link.abandon();
    }
    await subscription.close();
  }

  #then<Next, NextOpen>(...steps: Step[]): api.Flow<Next, NextOpen> {
    return new Flow(this.#scope, new Link(steps, [this.#link]));
  }

  /** Throws what the core has against the options. */
  #step(kind: string, options?: unknown, name?: string): Step {
    const plan = { kind, name, options: options === undefined ? undefined : frozen(options) };
    if (options !== undefined) ask('check', { scope: this.#scope.lifetime.id, step: plan });
    return { plan: () => plan };
  }

  #callbackStep(kind: string, callback: AnyCallback, reading: Reading, options?: CallbackOptions): Step {
    requireFunction(callback, `the callback of ${kind}()`);
    const onWorkers = isPoolTask(callback);
    const marked =
      onWorkers && ['map', 'filter', 'forEach'].includes(kind)
        ? { concurrent: true, ...optionsObject(options, `${kind}()`) }
        : options;
    return { ...this.#step(kind, marked), callback, reading, onWorkers };
  }

  #gather<Result>(last: Step, result: (found: Value[]) => Result): Promise<Result | Open> {
    const found: Value[] = [];
    return this.#finish(last, () => result(found), { publish: (value) => found.push(value as Value) });
  }

  #finish<Result>(last: Step, result: (run: Run) => Result, terminal: Terminal = {}): Promise<Result | Open> {
    return settle(this.#link.launch(this.#scope, last, terminal), result);
  }
}

async function settle<Result, Open>(run: Run, result: (run: Run) => Result): Promise<Result | Open> {
  drain();
  const { thrown, undecided } = await run.outcome;
  if (thrown) throw thrown.error;
  return undecided ? (UNDECIDED as Open) : result(run);
}
