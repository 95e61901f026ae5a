// Runs a flow script through the TypeScript driver, as flow_twin.cc does through the native one.
//
// A script is { flow, each?, actions?, concurrency?, timeout?, limits?, inject? }, on a fake clock.
//
//   flow      A source and then stages, each as [kind, ...arguments]. The terminal is forEach.
//   callback  { add } or { mod }, with { delays, concurrent, index, deaf } and lists of the values on which
//             it { throws, expects, hangs } or is { undecided }. A list counts as its sum.
//   actions   ['wait', ms], ['offer', name, ...values], ['end' or 'fail', name], ['state'], ['close'], ['closeScope']
//   inject    { at, kind }: 'error', 'cancel' or 'timeout' at that pull or call
//
// After the actions, time runs on until the flow has ended or no timer is left.

import { createHost, ExpectedError, FakeClock, SKIP, UNDECIDED } from '../../dist/index.js';
import { ask, END, Flow } from '../../dist/internal.js';
import { testProgram } from '../../tools/paths.mjs';
import { runProgramSync } from './waiting.mjs';

export const digest = (value) =>
  Array.isArray(value) ? value.reduce((sum, item) => sum + digest(item), 0) : value;
const coded = (code, Kind = Error) => Object.assign(new Kind(code), { code });

class Performance {
  clock = new FakeClock();
  providers = new Map();
  log = [];
  closes = [];
  steps = 0;
  marked = 0;
  mostMarked = 0;

  async run(script) {
    const { concurrency, timeout, limits, each = {}, actions = [] } = script;
    const host = await createHost({ clock: this.clock, limits });
    this.inject = script.inject;
    this.scope = host.scope({ concurrency, timeout });
    const flow = this.build(script.flow);
    let outcome;
    const running = flow
      .forEach(
        this.callback(each, () => {}, true),
        { concurrent: each.concurrent },
      )
      .then(
        (result) => ({ error: result === UNDECIDED ? 'UNDECIDED' : null, cleanupErrors: 0 }),
        // The native driver lists a failure of cleanup even when it stands as the error.
        ({ code, cleanupErrors = [] }) => ({
          error: code,
          cleanupErrors: cleanupErrors.length + /CLEANUP/.test(code),
        }),
      )
      .then((settled) => {
        outcome = settled;
      });
    for (const action of actions) await this.act(action, flow);
    await this.clock.advance(0);
    while (!outcome && this.clock.pending > 0) await this.clock.advance(1000);
    const ended = outcome !== undefined;
    await Promise.all([flow.close(), running]);
    await host.close();
    const { executor: _, ...status } = flow.status();
    return {
      ended,
      ...outcome,
      status,
      log: this.log,
      closes: this.closes,
      steps: this.steps,
      mostMarked: this.mostMarked,
      timers: this.clock.pending,
      census: ask('census'),
    };
  }

  note(entry) {
    this.log.push([this.clock.now(), entry]);
  }

  async act([verb, name, ...values], flow) {
    await this.clock.advance(verb === 'wait' ? name : 0);
    const provider = this.providers.get(name);
    if (verb === 'close') void flow.close();
    if (verb === 'closeScope') this.closeScope();
    if (verb === 'state') this.note(flow.status().state);
    if (verb === 'end') provider.end();
    if (verb === 'fail') provider.fail(coded('SCRIPTED'));
    for (const value of values) {
      if ((provider.offer ?? provider.publish).call(provider, value) === false) this.note('refused');
    }
  }

  /** The flow's terminal reports its cleanup too. */
  closeScope() {
    this.scope.close().catch(() => {});
  }

  step() {
    const fault = this.inject?.at === this.steps ? this.inject.kind : '';
    this.steps++;
    if (fault === 'cancel') this.closeScope();
    return fault;
  }

  /** Gives what `answer` does, at once or after this index's delay. The signal brings it sooner. */
  later({ delays = [0], deaf }, index, hangs, signalOf, answer) {
    const ms = delays[index % delays.length];
    if (ms === 0 && !hangs) return answer();
    return new Promise((resolve) => {
      const timer = hangs ? 0 : this.clock.setTimeout(resolve, ms);
      const stop = () => resolve(this.clock.clearTimeout(timer));
      if (deaf) return;
      if (signalOf().aborted) stop();
      signalOf().addEventListener('abort', stop);
    }).then(answer);
  }

  callback(spec, result, logs) {
    return (value, context) => {
      if (logs) this.note(value);
      const fault = this.step();
      const number = spec.index ? context.index : digest(value);
      if (spec.concurrent) this.mostMarked = Math.max(this.mostMarked, ++this.marked);
      return this.later(
        spec,
        context.index,
        fault === 'timeout' || spec.hangs?.includes(number),
        () => context.signal,
        () => {
          if (spec.concurrent) this.marked--;
          if (fault === 'error' || spec.throws?.includes(number)) throw coded('SCRIPTED');
          if (spec.expects?.includes(number)) throw coded('EXPECTED', ExpectedError);
          return result(number);
        },
      );
    };
  }

  pulled(values, spec = {}) {
    const place = this.closes.push(0) - 1;
    const controller = new AbortController();
    let next = 0;
    const pull = (port) => {
      const fault = this.step();
      const index = next++;
      this.later(
        spec,
        index,
        fault === 'timeout',
        () => controller.signal,
        () => {
          const done = index === values.length;
          if (fault === 'error' || (done && spec.fails)) port.fail(coded('SCRIPTED'));
          else if (done) port.end();
          else port.emit(values[index]);
        },
      );
    };
    const close = () => {
      this.closes[place]++;
      controller.abort();
      if (spec.badClose) throw coded('CLEANUP');
    };
    // Not from(), which leaves an iterator alone once it has finished, and so hides some closes.
    const take = () => {
      let answer = END;
      const port = {
        end() {},
        emit: (value) => {
          answer = value;
        },
        fail: (error) => {
          throw error;
        },
      };
      pull(port);
      return answer;
    };
    const immediate = !spec.delays?.some(Boolean) && this.inject?.kind !== 'timeout';
    return Flow.source(this.scope, 'pull', undefined, {
      source: { pull, close, take: immediate ? take : undefined },
    });
  }

  source(kind, first, second) {
    if (kind === 'from') return this.pulled(first, second);
    if (kind === 'timer') return this.scope.timerStream(first, second).map((tick) => tick);
    if (!this.providers.has(first))
      this.providers.set(first, kind === 'hub' ? this.scope.hub() : this.scope.queue(second));
    return this.providers.get(first).flow(kind === 'hub' ? second : undefined);
  }

  stage(flow, kind, first, second) {
    const options = { concurrent: first?.concurrent };
    const predicate = () =>
      this.callback(first, (n) => (first.undecided?.includes(n) ? UNDECIDED : n % first.mod !== 0));
    // The native twin has a map here too, to give a list its type.
    const lists = (chunks) => chunks.map((list) => list);
    if (kind === 'map' || kind === 'switchMap')
      return flow[kind](
        this.callback(first, (n) => n + (first.add ?? 0)),
        options,
      );
    if (kind === 'filter') return flow.filter(predicate(), options);
    if (kind === 'recover') return flow.recover(() => first ?? SKIP);
    if (kind === 'chunkBy') return lists(flow.chunkBy(predicate()));
    if (kind === 'chunk' || kind === 'window') return lists(flow[kind](first, second));
    if (kind === 'tag') return flow.map((value) => 10 * digest(value) + first);
    if (kind === 'merge') return flow.merge(...first.map((chain) => this.build(chain)));
    return flow[kind](first, second);
  }

  build([source, ...stages]) {
    return stages.reduce((flow, stage) => this.stage(flow, ...stage), this.source(...source));
  }
}

function nativeDriver(preset) {
  return (scripts) => {
    const input = scripts.map((script) => `${JSON.stringify(script)}\n`).join('');
    const output = runProgramSync(testProgram(preset, 'flow_twin'), [], {
      input,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
    });
    return output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  };
}

/** Each takes scripts, and gives their outcomes. */
export const drivers = {
  async TypeScript(scripts) {
    const outcomes = [];
    for (const script of scripts) outcomes.push(await new Performance().run(script));
    return outcomes;
  },
  'native, checked': nativeDriver('checked'),
  'native, under ThreadSanitizer': nativeDriver('threads'),
};
