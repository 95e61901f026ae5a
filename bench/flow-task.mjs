/** A few milliseconds of arithmetic that cannot be skipped. */
export function churn(seed) {
  let state = seed + 1;
  for (let round = 0; round < 3_000_000; round++)
    state = (Math.imul(state, 1664525) + 1013904223) ^ (state >>> 13);
  return state >>> 16;
}
