import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';
import { ConnectionLoss, ConnectionSupervisor } from '../../dist/index.js';

/** A supervisor on a clock that the test moves, with each attempt left for the test to end. */
async function supervised(options) {
  let now = 0;
  const timers = new Set();
  const attempts = [];
  const clock = {
    now: () => now,
    setTimeout: (callback, ms) => [...timers.add({ at: now + ms, callback })].at(-1),
    clearTimeout: (timer) => timers.delete(timer),
  };
  const run = (attempt) =>
    new Promise((end, fail) => attempts.push(Object.assign(attempt, { at: now, end, fail })));
  const supervisor = await ConnectionSupervisor.create({ run, clock, random: () => 0, ...options });
  async function advance(ms) {
    await settle();
    const end = now + ms;
    for (;;) {
      const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      now = next?.at ?? end;
      if (!next) return;
      timers.delete(next);
      next.callback();
    }
  }
  supervisor.start();
  return { supervisor, attempts, timers, advance };
}

test('waits double from 500 ms to 8 s, and start over once a connection has proved healthy', async () => {
  const { attempts, advance } = await supervised();
  for (const wait of [500, 1000, 2000, 4000, 8000, 8000]) {
    attempts.at(-1).opened();
    attempts.at(-1).fail(new Error('reset'));
    const count = attempts.length;
    await advance(wait - 1);
    assert.equal(attempts.length, count);
    await advance(1);
    assert.equal(attempts.length, count + 1);
  }
  attempts.at(-1).opened();
  await advance(5000);
  attempts.at(-1).fail(new Error('reset'));
  await advance(500);
  assert.equal(attempts.at(-1).number, 8);
});

test('jitter shortens a wait by up to a quarter', async () => {
  const { attempts, advance } = await supervised({ random: () => 1, retryFirstAttempt: true });
  attempts[0].fail(new Error('refused'));
  await advance(500);
  assert.equal(attempts[1].at, 375);
});

test('closed while it waits to retry, it makes no further attempt and leaves no timer', async () => {
  const { supervisor, attempts, timers, advance } = await supervised();
  const seen = [];
  supervisor.subscribe(({ state, error }) => seen.push([state, error?.message]));
  attempts[0].opened({ staleAfter: 100, ping: { every: 10, send() {} } });
  attempts[0].fail(new Error('reset'));
  await advance(1);
  supervisor.close();
  assert.equal(timers.size, 0);
  await advance(60_000);
  assert.equal(attempts.length, 1);
  assert.deepEqual(seen, [
    ['connecting', undefined],
    ['online', undefined],
    ['offline', 'reset'],
    ['closed', undefined],
  ]);
});

test('silence is a loss, except while paused, and a replaced attempt is ignored', async () => {
  const { supervisor, attempts, advance } = await supervised();
  attempts[0].opened({ staleAfter: 100 });
  await advance(99);
  attempts[0].heard();
  await advance(99);
  attempts[0].setPaused(true);
  await advance(1000);
  attempts[0].setPaused(false);
  await advance(99);
  assert.equal(supervisor.state, 'online');
  await advance(1);
  assert.deepEqual([supervisor.state, attempts[0].signal.aborted], ['offline', true]);
  attempts[0].opened();
  attempts[0].end();
  await advance(500);
  assert.equal(supervisor.state, 'connecting');
});

test('what ends a connection, and what is retried', async () => {
  const status = (httpStatus) => new ConnectionLoss('', { httpStatus });
  for (const [error, reconnect, state] of [
    [null, undefined, 'closed'],
    [null, true, 'offline'],
    [new Error('reset'), false, 'error'],
    [status(403), true, 'error'],
    [status(408), undefined, 'offline'],
    [status(429), undefined, 'offline'],
    [status(503), undefined, 'offline'],
    [new ConnectionLoss('bad certificate', { final: true }), true, 'error'],
  ]) {
    const { supervisor, attempts, advance } = await supervised();
    Object.assign(attempts[0], { reconnect }).opened();
    attempts[0][error ? 'fail' : 'end'](error);
    await advance(0);
    assert.equal(supervisor.state, state);
  }
});

test('an attempt that is never answered gives up', async () => {
  const { supervisor, advance, timers } = await supervised();
  await advance(30_000);
  assert.deepEqual([supervisor.state, timers.size], ['error', 0]);
});
