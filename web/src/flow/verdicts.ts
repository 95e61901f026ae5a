// What a callback can say, beside a value.

/** From a predicate: it cannot tell. The flow closes, and its terminal resolves to this. */
export const UNDECIDED: unique symbol = Symbol('UNDECIDED');
export type Undecided = typeof UNDECIDED;

/** From `recover`: go on without this item. */
export const SKIP: unique symbol = Symbol('SKIP');
export type Skip = typeof SKIP;

/** A failure of one item, which a later `recover` in its region may handle. */
export class ExpectedError extends Error {
  override name = 'ExpectedError';
}
