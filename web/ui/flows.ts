// Small aids for scopes and flows.

import type { Scope } from 'millrace';

/** Has `scope` close something that was made while it may have been closing, in which case this throws. */
export function closeWith<Owned extends { close(): unknown }>(scope: Scope, owned: Owned): Owned {
  if (scope.signal.aborted) void owned.close();
  scope.signal.throwIfAborted();
  scope.defer(() => owned.close());
  return owned;
}

/** Lets only those items pass whose key differs from that of the one before. */
export function whenChanged<Item>(keyOf: (item: Item) => unknown): (item: Item) => boolean {
  let last: unknown = Symbol();
  return (item) => {
    const earlier = last;
    last = keyOf(item);
    return last !== earlier;
  };
}

/** Resolves only when a call is aborted, for one that holds something until then. */
export const untilAborted = (signal: AbortSignal) =>
  new Promise<void>((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );

const ABSENCE_RETRY_MS = 1000;

/** Runs `work` in a scope of its own, and again whenever it fails for want of a cluster's part. */
export async function retryWhileUnreachable(
  scope: Scope,
  work: (own: Scope) => Promise<unknown>,
): Promise<void> {
  for (;;) {
    const own = scope.scope();
    try {
      return void (await work(own));
    } catch (error) {
      if ((error as { code?: string }).code !== 'CONNECT_FAILED') throw error;
    } finally {
      await own.close();
    }
    await scope.timerStream(ABSENCE_RETRY_MS, 1).count();
  }
}

export const LATEST = { capacity: 1, overflow: 'dropOldest' } as const;

/** An item at once, and then one after each wait. */
export const ticks = (scope: Scope, ms: number) => scope.from([0]).merge(scope.timerStream(ms));

export function ignore(): void {}
