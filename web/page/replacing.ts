import type { Flow, Scope } from './millrace/index.js';

/** Work that lasts until its scope closes. */
export type Lasting = (own: Scope) => Promise<unknown>;

/** Runs the work that `choose` gives for each item, in place of that before. Giving none leaves that running. */
export async function replacing<Item>(
  scope: Scope,
  items: Flow<Item>,
  choose: (item: Item) => Promise<Lasting | undefined> | Lasting,
): Promise<void> {
  const failure = Promise.withResolvers<void>();
  let running: Scope | undefined;
  const following = scope.every(items, async (item) => {
    const work = await choose(item);
    if (!work) return;
    await running?.close();
    const own = scope.scope();
    running = own;
    work(own).catch((error) => own.signal.aborted || failure.reject(error));
  });
  await Promise.race([following, failure.promise]);
}
