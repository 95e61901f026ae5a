let last: Promise<unknown> = Promise.resolve();

/** Resolves in a frame that no earlier caller has, so that panels which change together do not make one long one. */
export function ownFrame(): Promise<unknown> {
  last = last.then(() => new Promise(requestAnimationFrame));
  return last;
}
