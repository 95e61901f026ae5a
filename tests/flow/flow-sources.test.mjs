// Sources, terminals and claims, as JavaScript has them. The rules of stages are in tests/cases/flows.mjs.

import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { Readable } from 'node:stream';
import { describe, test } from 'node:test';
import { of, throwError } from 'rxjs';
import { z } from 'zod';
import { createHost, ExpectedError, UNDECIDED } from '../../dist/index.js';
import { root } from '../../tools/paths.mjs';
import { fakeHost, never } from '../support/hosts.mjs';
import { Random } from '../support/random.mjs';
import { runProgramSync } from '../support/waiting.mjs';

function* forever() {
  while (true) yield 1;
}

describe('from', () => {
  test('is lazy, and take(2) of an endless async generator runs its finally once', async (t) => {
    const { host } = await fakeHost(t);
    const events = [];
    async function* count() {
      try {
        for (let n = 1; ; n++) yield events.push(n);
      } finally {
        events.push('finally');
      }
    }
    const flow = host.from(count()).take(2);
    assert.deepEqual([events, flow.status().state], [[], 'created']);
    assert.deepEqual(await flow.collect(), [1, 2]);
    assert.deepEqual(events, [1, 2, 'finally']);
  });

  test('cancels a ReadableStream, even in a read or before one', async (t) => {
    const { host } = await fakeHost(t);
    for (const started of [true, false]) {
      const cancel = t.mock.fn();
      const stream = new ReadableStream({ cancel });
      const flow = host.from(stream);
      await Promise.all([started && flow.forEach(assert.fail), flow.close()]);
      assert.deepEqual([cancel.mock.callCount(), stream.locked], [1, false]);
    }
  });

  test("destroys one of Node's streams, read or not", async (t) => {
    const { host } = await fakeHost(t);
    for (const count of [0, 1]) {
      const stream = new Readable({ read() {} });
      const flow = host.from(stream).take(count);
      await Promise.all([flow.forEach(assert.fail), flow.close()]);
      assert.ok(stream.destroyed);
    }
  });

  test('a flow that can never run still closes, and leaves its siblings alone', async (t) => {
    const { host } = await fakeHost(t);
    const cancel = t.mock.fn();
    const scope = host.scope();
    const orphan = scope.from(new ReadableStream({ cancel }));
    await scope.close();
    const source = host.timerStream(1);
    const [running, sibling] = [source.map(String), source.map(String)];
    void running.forEach(assert.fail);
    await Promise.all([orphan, sibling].flatMap((flow) => [flow.close(), flow.close(), flow.done]));
    assert.deepEqual([cancel.mock.callCount(), running.status().state], [1, 'active']);
  });

  test('an endless source whose every item is filtered out lets a real timer close it', async () => {
    const host = await createHost();
    for (const flow of [host.from(forever()).filter(() => false), host.from(forever()).latest()]) {
      setTimeout(() => flow.close(), 0);
      await flow.forEach(
        (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve)),
      );
    }
    await host.close();
  });

  test('no stage recurses for each item, and the longest flow fits the stack', async (t) => {
    const { host } = await fakeHost(t);
    assert.equal(await host.from(forever()).drop(300_000).take(300_000).chunk(1).merge().count(), 300_000);
    const chain = (stages) => Array.from({ length: stages }).reduce((flow) => flow.take(5), host.from([1]));
    assert.equal(await chain(4096).first(), 1);
    await assert.rejects(chain(4097).first(), { code: 'ASYNC_LIMIT_EXCEEDED' });
  });

  test('a silent source merged with 200,000 items of 1 KB leaves the heap flat', () => {
    const script = `
      import { createHost } from 'millrace';
      const host = await createHost();
      const heap = () => (gc(), process.memoryUsage().heapUsed);
      const heaps = [];
      async function* items() { for (let n = 0; ; n++) yield Array(128).fill(n + 0.5); }
      await host.fromCallback(() => () => {}).merge(host.from(items())).take(200_000)
        .forEach((_, { index }) => index % 190_000 === 5000 && heaps.push(heap()));
      console.log(heaps[1] - heaps[0]);`;
    const growth = Number(
      runProgramSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', script], { cwd: root }),
    );
    assert.ok(growth < 1e6, `it grew by ${growth} bytes`);
  });
});

describe('sources that push', () => {
  test('fromCallback delivers what is buffered, then its end, and awaits its cleanup', async (t) => {
    const { host, clock, sleep } = await fakeHost(t);
    const events = [];
    const setup = ({ emit, end }) => {
      events.push([1, 2, 3].map(emit));
      end();
      return () => sleep(5).then(() => events.push('cleaned'));
    };
    host
      .fromCallback(setup, { capacity: 2, overflow: 'dropNewest' })
      .collect()
      .then((items) => events.push(items));
    await clock.advance(5);
    assert.deepEqual(events, [[true, true, false], 'cleaned', [1, 2]]);
  });

  test('a setup must return its cleanup at once', async (t) => {
    const { host } = await fakeHost(t);
    const late = t.mock.fn();
    for (const setup of [({ end }) => end(), async () => late])
      await assert.rejects(host.fromCallback(setup).collect(), { code: 'ASYNC_STREAM_NO_CLEANUP' });
    assert.equal(late.mock.callCount(), 1);
  });

  test('uiStream listens only to the targets that the host has, and only while it runs', async (t) => {
    const box = new EventTarget();
    for (const uiTargets of [{ box }, new Map([['box', box]])]) {
      const host = await createHost({ uiTargets });
      t.after(() => host.close());
      assert.throws(() => host.uiStream('toString', 'input'), {
        code: 'BAD_OPTION',
        message: /'toString'.*'box'/,
      });
      const flows = [
        host.uiStream('box', 'input'),
        host.uiStream('box', 'input', { project: (event) => event.detail }),
      ];
      assert.equal(getEventListeners(box, 'input').length, 0);
      const firsts = flows.map((flow) => flow.first());
      box.dispatchEvent(new CustomEvent('input', { detail: 7 }));
      assert.deepEqual([await Promise.all(firsts), getEventListeners(box, 'input')], [['input', 7], []]);
    }
  });

  test('reactiveStream takes stores, snapshots and observables', async (t) => {
    const { host } = await fakeHost(t);
    const stop = t.mock.fn();
    const store = (...given) => ({
      subscribe: (listener) => listener(...given) ?? stop,
      getSnapshot: () => 'snapshot',
    });
    assert.equal(await host.reactiveStream(store('value')).first(), 'value');
    assert.equal(await host.reactiveStream(store()).first(), 'snapshot');
    assert.equal(stop.mock.callCount(), 2);
    assert.deepEqual(await host.reactiveStream(of(1, 2)).collect(), [1, 2]);
    await assert.rejects(host.reactiveStream(throwError(() => new Error('lost'))).collect(), {
      message: 'lost',
    });
  });

  test('a queue outlives its readers, who take turns and may ask for a replay', async (t) => {
    const { host } = await fakeHost(t);
    const queue = host.queue({ replay: 2 });
    for (const n of [1, 2, 3, 4]) queue.offer(n);
    assert.deepEqual(
      await queue
        .flow()
        .map((n) => -n)
        .take(3)
        .collect(),
      [-1, -2, -3],
    );
    assert.throws(() => queue.flow({ replay: 3 }), {
      code: 'BAD_OPTION',
      message: /the 2 that the queue keeps/,
    });
    const reading = queue.flow({ replay: 2 }).collect();
    await assert.rejects(queue.flow().first(), { code: 'ASYNC_STREAM_CLAIMED' });
    queue.end();
    assert.deepEqual([await reading, queue.offer(5)], [[2, 3, 4], false]);
    await assert.rejects(queue.put(5), { code: 'CLOSED' });
  });

  test('puts wait in order, up to a limit, and an end waits for them', async (t) => {
    const { host } = await fakeHost(t, { limits: { queue: 2 } });
    const queue = host.queue({ capacity: 1, overflow: 'block' });
    const puts = [1, 2, 3].map((n) => queue.put(n));
    await assert.rejects(queue.put(4), { code: 'ASYNC_LIMIT_EXCEEDED' });
    assert.deepEqual(queue.status(), { state: 'paused', buffered: 1, dropped: 0, waiting: 2, readers: 0 });
    queue.end();
    assert.deepEqual((await Promise.all([queue.flow().collect(), ...puts]))[0], [1, 2, 3]);
  });

  test('a burst does not overflow a reader that keeps up, however long it takes', async (t) => {
    const { host } = await fakeHost(t);
    const queue = host.queue({ capacity: 1 });
    const reading = queue.flow().count();
    let now = 0;
    t.mock.method(performance, 'now', () => ++now);
    for (let n = 0; n < 1000; n++) queue.offer(n);
    queue.end();
    assert.equal(await reading, 1000);
  });

  test('a close does not wait for a put that has no room', async (t) => {
    const { host } = await fakeHost(t);
    const queue = host.queue({ capacity: 1, overflow: 'block' });
    await Promise.all([host.from([1, 2, 3]).forEach((n) => queue.put(n)), host.close()]);
    assert.equal(queue.status().buffered, 1);
  });

  test('items that an early end overtakes are counted', async (t) => {
    const { host } = await fakeHost(t);
    const queue = host.scope({ concurrency: 2 }).queue({ capacity: 9, overflow: 'dropNewest' });
    for (let n = 0; n < 10; n++) queue.offer(n);
    const flow = queue
      .flow()
      .map(async (n) => n, { concurrent: true })
      .take(2);
    await flow.collect();
    const { published, discarded, dropped } = flow.status();
    assert.ok(discarded > 0);
    assert.deepEqual(
      [published + discarded + queue.status().buffered, dropped, queue.status().dropped],
      [9, 1, 1],
    );
  });

  test('a provider cannot vanish silently', async (t) => {
    const { host } = await fakeHost(t);
    const scope = host.scope();
    const [queue, hub] = [scope.queue({ capacity: 1, overflow: 'block' }), scope.hub()];
    const readers = [queue, hub].map((source) => host.subscribe(source.flow()));
    await queue.put('kept');
    hub.publish('kept');
    await Promise.all([assert.rejects(queue.put('waiting'), { code: 'ASYNC_CANCELLED' }), scope.close()]);
    for (const reader of readers) {
      assert.equal((await reader.next()).value, 'kept');
      await assert.rejects(reader.next(), { code: 'ASYNC_STREAM_PROVIDER_GONE' });
    }
    await assert.rejects(host.from(hub.flow()).first(), { code: 'ASYNC_STREAM_PROVIDER_GONE' });
  });

  test('a flow that publishes to a hub does not outrun a reader that keeps up', async (t) => {
    const { host } = await fakeHost(t);
    const hub = host.hub();
    const reading = hub.flow({ capacity: 1 }).map(String).map(Number).filter(Boolean).count();
    await host
      .from(forever())
      .take(50)
      .forEach((n) => hub.publish(n));
    hub.end();
    assert.equal(await reading, 50);
  });
});

describe('terminals', () => {
  test('give their results, or UNDECIDED', async (t) => {
    const { host } = await fakeHost(t);
    const flow = () => host.from([1, 2, 3]);
    const results = [
      flow().count(),
      flow().first(),
      flow().drop(3).first(),
      flow().find(async (n) => n > 1),
      flow().find(() => false),
      flow().all((n) => n < 3),
      flow().all(Boolean),
      flow().reduce(async (text, n, { index }) => `${text}${n}@${index} `, ''),
    ];
    assert.deepEqual(await Promise.all(results), [
      3,
      1,
      undefined,
      2,
      undefined,
      false,
      true,
      '1@0 2@1 3@2 ',
    ]);
    const doubt = (n) => n < 2 || UNDECIDED;
    const doubted = [
      flow().filter(doubt).collect(),
      flow().all(doubt),
      flow().find(() => UNDECIDED),
      flow().chunkBy(doubt).count(),
    ];
    assert.deepEqual(await Promise.all(doubted), Array(4).fill(UNDECIDED));
  });

  test('count refuses what is not known to end, and collect has a limit', async (t) => {
    const { host, clock } = await fakeHost(t, { uiTargets: { box: new EventTarget() } });
    for (const flow of [
      host.timerStream(1),
      host.uiStream('box', 'input'),
      host.from([1]).take(1).merge(host.timerStream(1)),
    ])
      await assert.rejects(flow.count(), { code: 'UNSUPPORTED', message: /take/ });
    const bounded = host.timerStream(1).take(2).merge(host.timerStream(1, 1)).count();
    await clock.advance(2);
    assert.equal(await bounded, 3);
    assert.equal((await host.from(forever()).take(10_000).collect()).length, 10_000);
    await assert.rejects(host.from(forever()).take(10_001).collect(), { code: 'ASYNC_LIMIT_EXCEEDED' });
  });

  test('claim their sources, and refuse a second claim before anything starts', async (t) => {
    const { host } = await fakeHost(t);
    const setup = t.mock.fn(() => () => {});
    const [once, other] = [host.from([1]), host.fromCallback(setup)];
    const doubled = Array.from({ length: 60 }).reduce((flow) => flow.merge(flow), once);
    await assert.rejects(other.merge(doubled).first(), { code: 'ASYNC_STREAM_CLAIMED' });
    assert.equal(await once.first(), 1);
    await assert.rejects(other.merge(once.map(String)).first(), { code: 'ASYNC_STREAM_CLAIMED' });
    assert.equal(setup.mock.callCount(), 0);
    const nested = (depth) =>
      Array.from({ length: depth }).reduce((flow) => flow.merge(host.from([])), host.from([1]));
    assert.equal(await nested(64).count(), 1);
    await assert.rejects(nested(65).count(), { code: 'ASYNC_LIMIT_EXCEEDED' });
  });

  test('leaving `for await` closes the flow', async (t) => {
    const { host } = await fakeHost(t);
    const flow = host.from(forever());
    for await (const _ of flow) break;
    assert.deepEqual([flow.status().state, flow.status().closeCount, flow.status().pulled], ['closed', 1, 1]);
  });

  test('a subscription closes although its provider has silently died', async (t) => {
    const { host } = await fakeHost(t);
    async function* dies() {
      yield 1;
      await never();
    }
    const subscription = host.subscribe(host.from(dies()));
    assert.equal(subscription.state, 'created');
    assert.deepEqual([await subscription.next(), subscription.state], [{ done: false, value: 1 }, 'active']);
    const waiting = subscription.next();
    await subscription.close();
    assert.deepEqual([await waiting, subscription.state], [{ done: true, value: undefined }, 'closed']);
  });
});

describe('stages of JavaScript alone', () => {
  test('events checks a schema, and drops keys seen lately', async (t) => {
    const { host } = await fakeHost(t);
    const schema = z.object({
      id: z.union([z.string(), z.number()]).optional(),
      n: z.coerce.number().default(0),
    });
    const flow = host
      .from([1, '1', 1, undefined, undefined, 2, 1].map((id) => ({ id, n: '5' })))
      .events({ schema, key: 'id', dedup: 2 });
    assert.deepEqual(
      (await flow.collect()).map(({ id, n }) => id ?? n),
      [1, '1', 5, 5, 2, 1],
    );
    assert.equal(flow.status().dropped, 1);
    const keyed = (keys) =>
      host
        .from(keys)
        .events({ schema: z.any(), key: (key) => key })
        .count();
    assert.equal(await keyed([1, 1n, [1], ['1'], new Date(1), [1]]), 5);
    await assert.rejects(keyed([new Map()]), { code: 'BAD_INPUT' });
    await assert.rejects(
      host
        .from([{ id: [] }])
        .events({ schema })
        .count(),
      { code: 'ASYNC_STREAM_SCHEMA', message: /at id/ },
    );
  });

  test('lines recuts text, wherever it was cut', async (t) => {
    const { host } = await fakeHost(t, { limits: { streamBytes: 8 } });
    const text = 'a\r\n\nb\rc\nlast';
    for (let at = 0; at <= text.length; at++)
      assert.deepEqual(
        await host
          .from([text.slice(0, at), text.slice(at)])
          .lines()
          .collect(),
        ['a', '', 'b\rc', 'last'],
      );
    await assert.rejects(host.from(forever()).map(String).lines().first(), {
      code: 'ASYNC_STREAM_BYTE_LIMIT',
    });
    await assert.rejects(host.from([1]).lines().first(), { code: 'BAD_INPUT' });
  });

  test('throttle refuses a clock that goes back, or is not finite', async (t) => {
    for (const times of [[5, 4], [Number.NaN], [Infinity]]) {
      const host = await createHost({
        clock: { now: () => times.shift(), setTimeout() {}, clearTimeout() {} },
      });
      t.after(() => host.close());
      await assert.rejects(host.from([1, 2]).throttle(10).collect(), { code: 'BAD_INPUT', message: /clock/ });
    }
  });
});

test('wrong durations, capacities, keys and policies are refused as the flow is built', async (t) => {
  const { host } = await fakeHost(t, { uiTargets: { box: new EventTarget() } });
  const flow = host.from([]);
  const block = { overflow: 'block' };
  for (const ms of [0, -1, 1.5, 2 ** 31, Number.NaN, Infinity, 'soon', undefined]) {
    for (const build of [flow.debounce, flow.throttle, flow.timeout])
      assert.throws(() => build.call(flow, ms), { code: 'BAD_OPTION' });
    assert.throws(() => host.timerStream(ms), { code: 'BAD_OPTION' });
  }
  for (const build of [
    () => flow.take(-1),
    () => flow.drop(0.5),
    () => flow.chunk(0),
    () => flow.window(2, 0),
    () => flow.map(7),
    () => flow.map(String, { parallel: true }),
    () => flow.merge([1]),
    () => flow.events({}),
    () => flow.events({ schema: z.any(), key: {} }),
    () => flow.throttle(1, { leading: true }),
    () => host.from(7),
    () => host.queue({ capacity: 0 }),
    () => host.queue({ overflow: 'drop' }),
    () => host.queue({ resumeAfter: 5 }),
    () => host.fromCallback(String, block),
    () => host.uiStream('box', 'input', block),
    () => host.hub().flow(block),
    () => host.reactiveStream({}),
  ]) {
    assert.throws(build, { code: 'BAD_OPTION' }, String(build));
  }
  assert.throws(() => host.queue({ capacity: 4097 }), { code: 'ASYNC_LIMIT_EXCEEDED' });
});

test('a flow cannot tell whether its items went through a lane', async (t) => {
  // A traced host has no lanes.
  const hosts = [
    (await fakeHost(t, { limits: { pulls: 170 } })).host,
    (await fakeHost(t, { limits: { pulls: 170 }, trace: true })).host,
  ];
  async function perform(host, seed) {
    const random = new Random(seed);
    const seen = [];
    const meddle = (context) => {
      const { pulled, published } = random.chance(0.02) ? flow.status() : {};
      if (pulled !== undefined) seen.push([pulled, published]);
      if (context && random.chance(0.02)) context.scope.defer(() => seen.push('undone'));
      if (random.chance(0.001)) void flow.close();
      if (random.chance(0.002))
        throw random.chance(0.7) ? new ExpectedError('expected') : new Error('thrown');
      if (context && random.chance(0.02)) seen.push(context.signal.aborted);
    };
    const callback = (result) => (value, context) => {
      seen.push(context.index);
      meddle(context);
      return random.chance(0.2)
        ? Promise.resolve(result(value)).finally(() => meddle(context))
        : result(value);
    };
    function* items(count) {
      for (let n = 0; n < count; n++) yield meddle() ?? n;
    }
    const stages = [
      (above) => above.map(callback((n) => n + 1)),
      (above) => above.filter(callback((n) => (random.chance(0.001) ? UNDECIDED : n % 3))),
      (above) => above.recover(() => -1),
    ];
    const flow = Array.from({ length: random.below(4) }).reduce(
      (above) => random.pick(stages)(above),
      host.from(items(random.below(200))),
    );
    const terminals = [
      () => flow.collect(),
      () => flow.forEach(callback(String)),
      () => flow.reduce((sum, n, context) => callback((each) => sum + each)(n, context), 0),
    ];
    const result = await random
      .pick(terminals)()
      .catch(({ message }) => message);
    return { seen, result, status: flow.status() };
  }
  for (let seed = 0; seed < 300; seed++)
    assert.deepEqual(await perform(hosts[0], seed), await perform(hosts[1], seed), `seed ${seed}`);
});

test('types infer through a chain', () => {
  const flags = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2022',
  ];
  assert.equal(
    runProgramSync('tsc', [...flags, 'tests/types/flows.ts', 'tests/types/streams.ts'], {
      cwd: root,
      encoding: 'utf8',
    }),
    '',
  );
});
