// Hosts, scopes and permits. The rules of stages are in tests/cases/flows.mjs.

import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { describe, test } from 'node:test';
import { createHost, SKIP } from '../../dist/index.js';
import { aborted, fakeHost, never } from '../support/hosts.mjs';

const throwing = (error) => () => {
  throw error;
};

describe('the stack', () => {
  test('children, flows, subscriptions and resources are undone last in, first out, each awaited', async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const undone = [];
    const slowly = (name) => () => sleep(10).then(() => undone.push(`${name}@${clock.now()}`));
    const scope = host.scope();
    scope.defer(slowly('defer'));
    const running = scope.fromCallback(() => slowly('flow')).forEach(() => {});
    const child = scope.scope();
    await child.acquire(
      () => 'resource',
      (name) => slowly(name)(),
    );
    const waiting = scope.subscribe(scope.fromCallback(() => slowly('subscription'))).next();
    const closing = Promise.all([scope.close(), scope.close()]);
    assert.ok(scope.signal.aborted && child.signal.aborted);
    assert.deepEqual(await waiting, { done: true, value: undefined });
    await clock.advance(40);
    await Promise.all([closing, running]);
    assert.deepEqual(undone, ['subscription@10', 'resource@20', 'flow@30', 'defer@40']);
  });

  test('a failing undo stops nothing, and up to 16 hang on the first error', async (t) => {
    const { host } = await fakeHost(t);
    const first = new Error('first');
    let ran = 0;
    const body = (scope) => {
      for (let n = 0; n < 20; n++) (n % 2 ? scope : scope.scope()).defer(() => Promise.reject(++ran));
      throw first;
    };
    await assert.rejects(host.run({}, body), (error) => error === first);
    assert.deepEqual([ran, first.cleanupErrors], [20, Array.from({ length: 16 }, (_, n) => n + 1)]);

    const scope = host.scope();
    for (const name of ['a', 'b']) scope.defer(throwing(new Error(name)));
    await assert.rejects(scope.close(), { message: 'b', cleanupErrors: [new Error('a')] });
  });

  test('past the grace period the rest is still undone, once', async (t) => {
    const { host, clock } = await fakeHost(t);
    const scope = host.scope();
    const undo = t.mock.fn();
    scope.defer(undo);
    scope.fromCallback(() => undo).forEach(() => {});
    scope.defer(never);
    const closing = assert.rejects(scope.close(), { code: 'ASYNC_CLEANUP_GRACE_EXCEEDED' });
    await clock.advance(4999);
    assert.equal(undo.mock.callCount(), 0);
    await clock.advance(1);
    await closing;
    assert.equal(undo.mock.callCount(), 2);
  });

  test('an undo may close what is below it', async (t) => {
    const { host } = await fakeHost(t);
    const scope = host.scope();
    const [subscription, child] = [scope.subscribe(scope.timerStream(5)), scope.scope()];
    scope.defer(() => Promise.all([subscription.close(), child.close()]));
    await scope.close();
    assert.equal(subscription.state, 'closed');
  });

  test('what opens after the close is undone as it arrives', async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const scope = host.scope();
    const undone = [];
    const late = assert.rejects(
      scope.acquire(
        () => sleep(10).then(() => 'late'),
        (name) => undone.push(name),
      ),
      { code: 'ASYNC_CANCELLED' },
    );
    await scope.close();
    await clock.advance(10);
    await late;
    assert.throws(() => scope.defer(() => undone.push('deferred')), { code: 'CLOSED' });
    assert.deepEqual(undone, ['late', 'deferred']);
    await assert.rejects(scope.from([1]).collect(), { code: 'CLOSED' });
  });
});

describe('ways of ending', () => {
  const terminals = (scope) => {
    const source = () => scope.timerStream(1000).take(1);
    const iterate = async () => {
      for await (const tick of source()) assert.fail(tick);
    };
    const quiet = [source().forEach(assert.fail), scope.every(source(), assert.fail), iterate()];
    const owing = [
      source().collect(),
      source().count(),
      source().first(),
      source().find(Boolean),
      source().all(Boolean),
      source().reduce(Math.max, 0),
    ];
    return Promise.allSettled([...quiet, ...owing]).then((results) =>
      results.map(({ reason }) => reason?.code),
    );
  };

  test('a close fails only the terminals that owe a value', async (t) => {
    const { host } = await fakeHost(t);
    const codes = terminals(host);
    await host.close();
    assert.deepEqual(await codes, [...Array(3).fill(undefined), ...Array(6).fill('ASYNC_CANCELLED')]);
  });

  test('a timeout fails them all, and run() does not wait for its body', async (t) => {
    const { host, clock } = await fakeHost(t);
    let codes;
    const running = assert.rejects(
      host.run({ timeout: '0.1s' }, (scope) => {
        codes = terminals(scope.scope());
        return never();
      }),
      { code: 'ASYNC_TIMEOUT' },
    );
    await clock.advance(100);
    await running;
    assert.deepEqual(await codes, Array(9).fill('ASYNC_TIMEOUT'));
  });

  test('so does a signal, whose listener does not outlast the scope', async (t) => {
    const { host } = await fakeHost(t);
    const controller = new AbortController();
    assert.equal(await host.run({ signal: controller.signal }, () => 7), 7);
    assert.deepEqual(getEventListeners(controller.signal, 'abort'), []);
    const codes = terminals(host.scope({ signal: controller.signal }));
    controller.abort('why');
    assert.deepEqual(await codes, Array(9).fill('ASYNC_CANCELLED'));
    await assert.rejects(host.run({ signal: controller.signal }, assert.fail), {
      code: 'ASYNC_CANCELLED',
      cause: 'why',
    });
  });

  test('a terminal settles only after its callbacks and their scopes have cleaned up', async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const events = [];
    const flow = host.from([1]);
    flow
      .forEach(async (_, { signal, scope }) => {
        scope.defer(() => sleep(20).then(() => events.push('undone')));
        await aborted(signal);
        await sleep(10);
        events.push('returned');
      })
      .then(() => events.push('settled'));
    void flow.close();
    await clock.advance(20);
    await flow.done;
    assert.deepEqual(events, ['returned', 'undone', 'settled']);
  });

  test('a flow also ends with the scope of a source that it has borrowed', async (t) => {
    const { host } = await fakeHost(t);
    const [lender, borrower] = [host.scope(), host.scope()];
    const running = borrower.every(lender.timerStream(5), assert.fail);
    await lender.close();
    assert.equal(await running, undefined);
  });
});

describe('permits', () => {
  function gauge(sleep) {
    const seen = { now: 0, most: 0 };
    seen.work = async (value) => {
      seen.most = Math.max(seen.most, ++seen.now);
      await sleep(10);
      seen.now--;
      return value;
    };
    return seen;
  }
  const ITEMS = Array.from({ length: 30 }, (_, n) => n);
  const overlap = (scope, work) => scope.from(ITEMS).map(work, { concurrent: true }).collect();

  for (const [name, most, start] of [
    ['the host itself runs one at a time', 1, (host, work) => [overlap(host, work)]],
    ['a child has 10', 10, (host, work) => [overlap(host.scope(), work)]],
    ['mapLimit has its n', 3, (host, work) => [host.mapLimit(ITEMS, 3, work)]],
    [
      'children share those of the scope above',
      4,
      (host, work) => {
        const parent = host.scope({ concurrency: 4 });
        return [3, 8].map((concurrency) => overlap(parent.scope({ concurrency }), work));
      },
    ],
  ]) {
    test(name, async (t) => {
      const { host, clock, sleep } = await fakeHost(t);
      const seen = gauge(sleep);
      const results = start(host, seen.work);
      await clock.advance(300);
      for (const result of results) assert.deepEqual(await result, ITEMS);
      assert.equal(seen.most, most);
    });
  }

  test('nesting three deep at L = 1 neither deadlocks nor overlaps', async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const seen = gauge(sleep);
    const nest =
      (depth) =>
      (value, { scope }) =>
        depth === 0 ? seen.work(value) : scope.mapLimit([1, 2], 2, nest(depth - 1));
    const result = host.scope({ concurrency: 1 }).from([1, 2]).map(nest(2), { concurrent: true }).collect();
    await clock.advance(80);
    assert.deepEqual([(await result).flat(2), seen.most], [[1, 2, 1, 2, 1, 2, 1, 2], 1]);
  });

  test('unmarked callbacks need none, and none is held while waiting for upstream', async (t) => {
    const { host } = await fakeHost(t);
    const scope = host.scope({ concurrency: 1 });
    void scope.queue().flow().forEach(assert.fail, { concurrent: true });
    assert.deepEqual(await overlap(scope, (n) => n), ITEMS);
    void scope.from([1]).forEach((_, { signal }) => aborted(signal), { concurrent: true });
    assert.deepEqual(await scope.from([1]).map(String).collect(), ['1']);
  });
});

describe('every, provide and require', () => {
  test("every's body has a scope for each item, and may not use the outer one", async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const events = [];
    const hub = host.hub();
    void hub.flow().forEach(String);
    const running = host.every(host.from([1, 2]), async (n, { scope }) => {
      scope.defer(() => events.push(`closed ${n}`));
      hub.publish(n);
      assert.throws(() => host.defer(assert.fail), { code: 'UNSUPPORTED', message: /every/ });
      await sleep(5);
      events.push(n);
    });
    host.defer(() => {});
    await clock.advance(10);
    await running;
    assert.deepEqual(events, [1, 'closed 1', 2, 'closed 2']);
    await assert.rejects(
      host.every(host.from([1]), (_, { scope }) => scope.defer(throwing(new Error('undo')))),
      { message: 'undo' },
    );
  });

  test('a name is withdrawn when its source goes, whoever provided it', async (t) => {
    const { host } = await fakeHost(t);
    const scope = host.scope();
    const queue = scope.queue();
    host.provide('ticks', queue);
    const signals = [];
    host.require('ticks', (_, { signal }) => signals.push(signal));
    await scope.close();
    host.require('ticks', (_, { signal }) => signals.push(signal));
    assert.deepEqual(
      signals.map(({ aborted }) => aborted),
      [true],
    );
    assert.throws(() => host.provide('ticks', queue), { code: 'CLOSED' });
  });

  test('a body runs for each provision, and its scope closes first', async (t) => {
    const { host } = await fakeHost(t);
    const events = [];
    const user = host.scope();
    const { done } = user.require('ticks', (flow, scope) => {
      scope.defer(() => events.push('withdrawn'));
      return flow.forEach((tick) => events.push(tick));
    });
    for (const kind of ['queue', 'hub']) {
      await host.run((provider) => {
        provider.defer(() => events.push(`${kind} gone`));
        const source = provider[kind]();
        provider.provide('ticks', source);
        assert.throws(() => host.provide('ticks', source), { code: 'BAD_OPTION' });
        (source.offer ?? source.publish).call(source, kind);
      });
    }
    await user.close();
    await done;
    assert.deepEqual(events, ['queue', 'withdrawn', 'queue gone', 'hub', 'withdrawn', 'hub gone']);
    host.provide('ticks', host.hub());
    await assert.rejects(host.require('ticks', throwing(new Error('body'))).done, { message: 'body' });
  });

  /** Each is given `sleep` and the function that ends it. The next body must begin at that time. */
  const LINGERERS = {
    'its scope has closed': [100, (_, scope, sleep, end) => scope.defer(() => sleep(100).then(end))],
    'it has returned': [
      100,
      (flow, _, sleep, end) => flow.forEach(() => {}).finally(() => sleep(100).then(end)),
    ],
    'the grace period of one that never returns': [5000, (_flow, _scope, _sleep, end) => never(end())],
  };
  for (const [what, [due, linger]] of Object.entries(LINGERERS)) {
    test(`a name that is provided again at once waits for the last body: until ${what}`, async (t) => {
      const { host, clock, sleep } = await fakeHost(t);
      const events = [];
      host.require('ticks', (flow, scope) => {
        if (events.push(`begun@${clock.now()}`) === 1)
          return linger(flow, scope, sleep, () => events.push('ended'));
        return flow.forEach((tick) => events.push(tick));
      });
      const closings = [];
      for (const tick of ['first', 'passed over']) {
        const scope = host.scope();
        scope.provide('ticks', scope.queue());
        if (tick === 'first') await clock.advance(0);
        closings.push(scope.close());
      }
      const queue = host.queue();
      host.provide('ticks', queue);
      queue.offer('last');
      await clock.advance(10_000);
      await Promise.all(closings);
      assert.deepEqual(events, ['begun@0', 'ended', `begun@${due}`, 'last']);
    });
  }
});

describe('a pool', () => {
  const tasks = new URL('../support/pool-tasks.mjs', import.meta.url);

  test('is concurrent, ordered and traced', async (t) => {
    const { host } = await fakeHost(t, { trace: true });
    const scope = host.scope();
    const flow = scope.from([5, 6, 7]).map(scope.pool(tasks, { workers: 2 }).task('square'));
    assert.deepEqual(await flow.collect(), [
      [25, 0],
      [36, 1],
      [49, 2],
    ]);
    assert.deepEqual([flow.status().executor, flow.status().maxRunning], ['workers', 3]);
    const events = host.trace().events.filter(({ type }) => type.startsWith('worker'));
    assert.equal(events.filter(({ type }) => type === 'worker-result').length, 3);
    assert.equal(Math.max(...events.map(({ pool }) => pool.running)), 2);
    assert.deepEqual(
      [events[0].type, events[0].path],
      ['worker-dispatch', 'host/scope-1/flow-2/region-0/item-0'],
    );
  });

  test('passes errors on as what they were', async (t) => {
    const { host } = await fakeHost(t);
    const pool = host.pool(tasks, { workers: 1 });
    const run = (name, items) =>
      host
        .from(items)
        .map(pool.task(name))
        .recover(() => SKIP)
        .collect();
    assert.deepEqual(await run('picky', [1, 2, 3]), [1, 3]);
    await assert.rejects(run('picky', [4]), { name: 'RangeError', code: 'E_LARGE', message: 'too large' });
    await assert.rejects(run('sqaure', [1]), { code: 'BAD_OPTION', message: /exports .*square/ });
    await assert.rejects(run('picky', [() => {}]), { code: 'BAD_INPUT' });
    await assert.rejects(run('exit', [1]), { code: 'WORKER_DIED' });
  });

  test('stops a task that never returns, and goes on', async (t) => {
    const { host } = await fakeHost(t);
    const scope = host.scope();
    const pool = scope.pool(tasks, { workers: 1 });
    const flow = scope.from([1, 2]).map(pool.task('spin'));
    await Promise.all([flow.forEach(assert.fail), flow.close()]);
    assert.equal(await pool.task('picky')(1), 1);
  });
});

test('the trace has the last 2,048 events, with paths and counts', async (t) => {
  const { host } = await fakeHost(t, { trace: true });
  await host
    .scope()
    .from([7, 8])
    .filter((n) => n > 7)
    .collect();
  const { events } = host.trace();
  assert.deepEqual(
    events.map(({ type }) => type),
    ['stream-open', 'item-start', 'item-end', 'item-start', 'item-end', 'stream-publish', 'stream-close'],
  );
  assert.deepEqual(
    [events[3].path, events[3].scheduler],
    ['host/scope-1/flow-2/region-0/item-1', { queued: 0, running: 1 }],
  );
  assert.deepEqual([events[5].index, events[5].outputIndex], [1, 0]);
  await host.from(Array(3000)).count();
  await host.close();
  assert.deepEqual([host.trace().events.length, host.trace().dropped], [2048, 7 + 3002 - 2048]);
});

test('wrong options of hosts and scopes are refused', async (t) => {
  for (const options of [
    { limts: {} },
    { limits: { chunkBytes: 2 ** 21 } },
    { limits: { queue: 0 } },
    { clock: {} },
    { grants: ['all'] },
    { services: { fetch: 1 } },
  ])
    await assert.rejects(createHost(options), { code: 'BAD_OPTION' });
  const { host } = await fakeHost(t);
  for (const options of [
    { concurrency: 0 },
    { concurrency: 65 },
    { timeout: -1 },
    { signal: {} },
    { services: {} },
  ])
    assert.throws(() => host.scope(options), { code: 'BAD_OPTION' });
  const nested = (depth) => Array.from({ length: depth }).reduce((scope) => scope.scope(), host);
  nested(256);
  assert.throws(() => nested(257), { code: 'ASYNC_LIMIT_EXCEEDED' });
});
