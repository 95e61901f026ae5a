import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { pythonPath } from '../tools/toolchain.mjs';

const ROUNDS = 7;

/**
 * Runs the contenders in turn, round after round, so that a noisy spell slows them alike. Each gives
 * `{ ms, answer }`, and every answer must agree, unless it is `null`. Returns the median time of each.
 */
export const race = (...contenders) => raceFor(ROUNDS, contenders);

/** The same, with fewer rounds for slow work. One more comes first, as a warm-up. */
export async function raceFor(rounds, contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    let expected;
    for (const [index, run] of contenders.entries()) {
      const { ms, answer } = await run();
      expected ??= answer;
      if (answer !== null) assertAgree(answer, expected);
      if (round > 0) times[index].push(ms);
    }
  }
  return times.map(median);
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** An answer is rows of `{ key, n, sum }`. */
export function assertAgree(answer, expected) {
  assert.ok(expected.length > 0);
  assert.equal(answer.length, expected.length);
  const rows = new Map(answer.map((row) => [row.key, row]));
  for (const { key, n, sum } of expected) {
    const row = rows.get(key);
    assert.ok(
      row?.n === n && Math.abs(row.sum - sum) <= 1e-9 * Math.abs(sum),
      `the answers differ for ${key}`,
    );
  }
}

export async function timed(work) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** A contender for `race`, from a program that prints its answer. */
export async function runJsonLines(command, args) {
  const { ms, result } = await timed(() =>
    execFileSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 28 }),
  );
  return {
    ms,
    answer: result
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  };
}

const PEAK_KIB = `import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`;

/** The most that a program had resident. */
export const peakBytes = (command, args) =>
  1024 * execFileSync(pythonPath(), ['-c', PEAK_KIB, command, ...args]);

/** A contender for `race`, from work that gives the answer. */
export const contender = (work) => async () => {
  const { ms, result } = await timed(work);
  return { ms, answer: result };
};

/** Gives the answer of rows whose keys and values are in two arrays. */
export function answerOf(keys, values, labelOf = (key) => key) {
  const groups = new Map();
  keys.forEach((key, row) => {
    const group = groups.get(key) ?? groups.set(key, { key: labelOf(key), n: 0, sum: 0 }).get(key);
    group.n++;
    group.sum += values[row];
  });
  return [...groups.values()];
}

export const milliseconds = (ms) => `${ms.toFixed(ms < 1 ? 2 : Number(ms < 100))} ms`;
export const share = (ratio) => `${ratio.toFixed(2)}×`;
export const times = (ratio) => `${ratio.toFixed(1)}×`;
export const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
export const rate = (rows, ms) => `${(rows / ms / 1000).toFixed(1)}M rows/s`;
