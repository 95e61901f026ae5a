import assert from 'node:assert/strict';

const ROUNDS = 7;

/**
 * Runs the contenders in turn, round after round, so that a noisy spell slows them alike. Each gives
 * `{ ms, answer }`, and every answer must agree, unless it is `null`. Returns the median time of each.
 */
export async function race(...contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    let expected;
    for (const [index, contender] of contenders.entries()) {
      const { ms, answer } = await contender();
      expected ??= answer;
      if (answer !== null) assertAgree(answer, expected);
      if (round > 0) times[index].push(ms);
    }
  }
  return times.map((each) => each.sort((a, b) => a - b)[ROUNDS >> 1]);
}

/** An answer is rows of `{ key, n, sum }`. */
function assertAgree(answer, expected) {
  assert.ok(expected.length > 0);
  assert.equal(answer.length, expected.length);
  for (const { key, n, sum } of expected) {
    const row = answer.find((each) => each.key === key);
    assert.ok(row.n === n && Math.abs(row.sum / sum - 1) < 1e-9, `the answers differ for ${key}`);
  }
}

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

export const times = (ratio) => `${ratio.toFixed(1)}×`;
export const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
export const rate = (rows, ms) => `${(rows / ms / 1000).toFixed(1)}M rows/s`;
