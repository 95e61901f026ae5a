import assert from 'node:assert/strict';
import { Socket } from 'node:net';
import { test } from 'node:test';

/** The helper keeps the timers that it finds, so each test loads it again under mocked ones. */
async function mocked(t) {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const waiting = await import(`../support/waiting.mjs?${encodeURIComponent(t.name)}`);
  return { ...waiting, expire: () => t.mock.timers.tick(waiting.DEADLINE_MS) };
}

test('a poll that runs out names its condition, its last answer and its caller', async (t) => {
  const { eventually, expire } = await mocked(t);
  let rows = 0;
  function ask() {
    if (++rows === 3) expire();
    return { rows };
  }
  await assert.rejects(
    eventually(ask, (stats) => stats.rows < 0),
    { message: /for \(stats\) => stats.rows < 0\nLast seen: { rows: 2 }/, stack: /waiting\.test\.mjs/ },
  );
});

test('an event that never comes is named, with the state of its source', async (t) => {
  const { nextEvent, expire } = await mocked(t);
  const waiting = nextEvent(new Socket(), 'data');
  expire();
  await assert.rejects(waiting, /for 'data' of a Socket\nLast seen: .*bytesRead: 0/s);
});
