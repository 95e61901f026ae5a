// What every user of the network shares.

/** A WebSocket's code for a clean end. */
export const NORMAL_CLOSURE = 1000;

/** An address fit for a message: without its credentials or query, which may hold a token. */
export function shown(url: string): string {
  return url.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');
}
