import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { SplitEngine } from '../../dist/index.js';
import { openStream } from '../support/engines.mjs';
import { fakeHost } from '../support/hosts.mjs';
import { within } from '../support/waiting.mjs';

const OPTIONS = { format: 'csv', columns: { n: 'number' } };
const TOTAL = { agg: { total: 'sum(n)' } };

async function hosted(t) {
  const { host, clock } = await fakeHost(t);
  const engine = new SplitEngine({ host, workers: 2 });
  const stream = await engine.streamAsync(OPTIONS);
  const add = (n) => stream.push(`${n}\n`).then(() => stream.flushAsync());
  return { host, clock, engine, stream, add, live: await stream.windowAsync(TOTAL) };
}

/** Resolves to the first reading of which `wanted` holds. */
const when = (store, wanted) =>
  within(
    new Promise((resolve) => {
      const stop = store.subscribe((rows) => wanted(rows) && queueMicrotask(() => resolve(stop() ?? rows)));
    }),
    wanted,
    store.getSnapshot,
  );

describe('watch', () => {
  test('gives the present at once, then the latest once an interval, and never queues', async (t) => {
    const { host, clock, add, live } = await hosted(t);
    await add(1);
    const flow = live.watch({ interval: 500 });
    const reader = host.subscribe(flow);
    assert.deepEqual((await reader.next()).value, [{ total: 1 }]);

    const second = reader.next();
    await add(2);
    await clock.advance(499);
    await add(3);
    assert.equal(flow.status().published, 1);
    await clock.advance(1);
    assert.deepEqual((await second).value, [{ total: 6 }]);

    for (let n = 0; n < 30; n++) await add(1);
    await clock.advance(5000);
    assert.deepEqual([(await reader.next()).value, flow.status().buffered], [[{ total: 36 }], 0]);
  });

  test('says nothing of a change that leaves the reading as it was', async (t) => {
    const { host, clock, add, live } = await hosted(t);
    await add(1);
    const reader = host.subscribe(live.watch());
    await reader.next();
    const next = reader.next();
    await add(0);
    await clock.advance(100);
    await live.readAsync();
    await add(4);
    await clock.advance(100);
    assert.deepEqual((await next).value, [{ total: 5 }]);
  });

  for (const owner of ['live', 'stream', 'engine', 'host']) {
    test(`ends quietly when the ${owner} is closed, from inside too`, async (t) => {
      const made = await hosted(t);
      const flow = made.live.watch();
      await flow.forEach(() => (owner === 'host' ? void made.host.close() : made[owner].close()));
      assert.equal(flow.status().reason, 'closed');
    });
  }

  test('refuses wrong options at once', async (t) => {
    const { live } = await hosted(t);
    for (const options of [{ interval: 0 }, { sort: 'nope' }, { intreval: 5 }]) {
      assert.throws(() => live.watch(options), { code: 'BAD_OPTION' });
      assert.throws(() => live.store(options), { code: 'BAD_OPTION' });
    }
    await assert.rejects(live.watch().count(), { code: 'UNSUPPORTED' });
  });

  test('follows an idle window as it empties, and outlasts a worker', async (t) => {
    const { engine, stream } = await openStream(t, OPTIONS, { workers: 1 });
    const [idle, total] = await Promise.all([
      stream.windowAsync({ ...TOTAL, every: 10, last: 10, idle: 10 }),
      stream.windowAsync(TOTAL),
    ]);
    await stream.push('1\n');
    await stream.flushAsync();
    assert.deepEqual(await idle.watch({ interval: 1 }).find(([row]) => row.total === 0), [{ total: 0 }]);
    const emptied = total
      .watch({ interval: 1 })
      .find(async ([row]) => row.total === 0 || !(await engine.workers[0].terminate()));
    assert.deepEqual(await emptied, [{ total: 0 }]);
  });
});

test('a store works only while it has a listener, and its snapshot is stable', async (t) => {
  const { clock, add, live } = await hosted(t);
  const { subscribe, getSnapshot } = live.store();
  await add(1);
  assert.deepEqual(getSnapshot(), []);
  assert.equal(getSnapshot(), getSnapshot());
  const first = await when({ subscribe }, (rows) => rows.length > 0);
  assert.deepEqual([first, getSnapshot() === first], [[{ total: 1 }], true]);

  await add(2);
  await clock.advance(1000);
  assert.deepEqual([getSnapshot() === first, clock.pending], [true, 0]);
  assert.deepEqual(await when({ subscribe }, (rows) => rows !== first), [{ total: 3 }]);
});

test('a stream is a reactive source that names the windows that changed', async (t) => {
  const { host, engine, stream, add, live } = await hosted(t);
  await stream.filter('n > 5').windowAsync({ ...TOTAL, name: 'large' });
  const reader = host.subscribe(host.reactiveStream(stream));
  const after = async (change) => (await Promise.all([reader.next(), change()]))[0].value;
  const first = await after(() => add(1));
  assert.deepEqual(first, { kind: 'rows', epoch: 1, changed: [live.name] });
  assert.ok(Object.isFrozen(first) && Object.isFrozen(first.changed));
  assert.deepEqual(await after(() => add(9)), { kind: 'rows', epoch: 2, changed: [live.name, 'large'] });
  assert.equal((await after(() => engine.workers[0].terminate())).kind, 'loss');
});
