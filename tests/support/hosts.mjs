import assert from 'node:assert/strict';
import { createHost, FakeClock } from '../../dist/index.js';
import { ask, values } from '../../dist/internal.js';

/** All the hosts of a thread share one machine. */
let open = 0;

/** A host on a fake clock. When the test ends it is closed, and must leave nothing behind. */
export async function fakeHost(t, options) {
  const clock = new FakeClock();
  const host = await createHost({ clock, ...options });
  open++;
  t.after(async () => {
    await host.close();
    await clock.advance(0);
    assert.equal(clock.pending, 0);
    if (--open > 0) return;
    assert.deepEqual(ask('census'), { subjects: 0, slots: 0 });
    assert.deepEqual(
      values.filter((value) => value !== undefined),
      [],
    );
  });
  return { host, clock, sleep: (ms) => new Promise((resolve) => clock.setTimeout(resolve, ms)) };
}

export const never = () => new Promise(() => {});

/** Resolves when the signal aborts. */
export const aborted = (signal) =>
  new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener('abort', resolve)));
