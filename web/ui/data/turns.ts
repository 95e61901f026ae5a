import type { Runner } from './live-table.js';

/** So that the runner has the next to go on with while the last is drawn. */
const AT_ONCE = 2;

interface Waiter {
  isUrgent: boolean;
  start(): void;
}

const queues = new WeakMap<Runner, { running: number; waiting: Waiter[] }>();

/**
 * A new view goes through all the rows kept. If every panel asked at once, no first answer would come until the last
 * had, and the views of a click that has been overtaken would still be made.
 */
export async function inTurn<Result>(
  runner: Runner,
  isUrgent: boolean,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const queue = queues.get(runner) ?? { running: 0, waiting: [] };
  queues.set(runner, queue);
  if (queue.running < AT_ONCE) queue.running++;
  else await new Promise<void>((start) => queue.waiting.push({ isUrgent, start }));
  try {
    signal.throwIfAborted();
    return await work();
  } finally {
    const [next] = queue.waiting.splice(
      Math.max(
        0,
        queue.waiting.findIndex((each) => each.isUrgent),
      ),
      1,
    );
    if (next) next.start();
    else queue.running--;
  }
}
