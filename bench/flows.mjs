// Flows: their cost for each item beside other libraries, their overlap of waiting, and their pools.

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import * as ix from 'ix/asynciterable';
import * as ixOperators from 'ix/asynciterable/operators';
import * as rx from 'rxjs';
import { createHost } from '../dist/index.js';
import { churn } from './flow-task.mjs';
import { race, timed, times } from './measure.mjs';

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

/** It depends on the order, too. */
const mix = (checksum, value) => (Math.imul(checksum, 31) + value) >>> 1;

/** Races functions that each give a checksum, and gives their times and the checksum that they share. */
async function raceChecksums(...contenders) {
  let checksum;
  const measured = await race(
    ...contenders.map((contender) => async () => {
      const { ms, result } = await timed(contender);
      checksum ??= result;
      assert.equal(result, checksum);
      return { ms, answer: null };
    }),
  );
  return [measured, checksum];
}

const CALLBACKS = {
  Synchronous: { map: (n) => 3 * n + 1, filter: (n) => n % 4 !== 0, reduce: mix },
  Asynchronous: {
    map: async (n) => 3 * n + 1,
    filter: async (n) => n % 4 !== 0,
    reduce: async (sum, n) => mix(sum, n),
  },
};

/** As one would write each by hand: with `await` only where the callbacks need it. */
const GENERATORS = {
  async Synchronous(items, { map, filter, reduce }) {
    async function* mapped() {
      for (const item of items) yield map(item);
    }
    async function* filtered() {
      for await (const item of mapped()) if (filter(item)) yield item;
    }
    let total = 0;
    for await (const item of filtered()) total = reduce(total, item);
    return total;
  },
  async Asynchronous(items, { map, filter, reduce }) {
    async function* mapped() {
      for (const item of items) yield map(item);
    }
    async function* filtered() {
      for await (const item of mapped()) if (await filter(item)) yield item;
    }
    let total = 0;
    for await (const item of filtered()) total = await reduce(total, item);
    return total;
  },
};

const RX = {
  Synchronous: (items, { map, filter, reduce }) =>
    rx.from(items).pipe(rx.map(map), rx.filter(filter), rx.reduce(reduce, 0)),
  // It has no asynchronous filter or reduce, so one step does all three.
  Asynchronous: (items, { map, filter, reduce }) =>
    rx.from(items).pipe(
      rx.mergeScan(
        async (total, item) => {
          const value = await map(item);
          return (await filter(value)) ? reduce(total, value) : total;
        },
        0,
        1,
      ),
    ),
};

export async function* flowCost() {
  yield ['Callbacks', 'Flow', 'Async generators', 'Ratio', 'RxJS', 'IxJS', 'Checksum'];
  const host = await createHost();
  const items = upTo(10_000);
  const repeats = 30;
  const repeated = (run) => async () => {
    let checksum = 0;
    for (let round = 0; round < repeats; round++) checksum = mix(checksum, await run());
    return checksum;
  };
  for (const [name, callbacks] of Object.entries(CALLBACKS)) {
    const { map, filter, reduce } = callbacks;
    const [[ours, generators, ...others], checksum] = await raceChecksums(
      repeated(() => host.from(items).map(map).filter(filter).reduce(reduce, 0)),
      repeated(() => GENERATORS[name](items, callbacks)),
      repeated(() => rx.lastValueFrom(RX[name](items, callbacks))),
      repeated(() =>
        ix.reduce(ix.from(items).pipe(ixOperators.map(map), ixOperators.filter(filter)), {
          callback: reduce,
          seed: 0,
        }),
      ),
    );
    const cost = (ms) => `${Math.round((1e6 * ms) / items.length / repeats)} ns`;
    yield [name, cost(ours), cost(generators), times(generators / ours), ...others.map(cost), checksum];
  }
  await host.close();
}

export async function* flowOverlap() {
  yield ['L', 'All 64 items', 'Speed-up', 'First publication', 'Checksum'];
  const host = await createHost();
  const levels = [1, 4, 16];
  const firsts = levels.map(() => []);
  const run = (concurrency, place) => () =>
    host.run({ concurrency }, (scope) => {
      const start = performance.now();
      const noteFirst = (checksum, value, { index }) => {
        if (index === 0) firsts[place].push(performance.now() - start);
        return mix(checksum, value);
      };
      return scope
        .from(upTo(64))
        .map((n) => sleep(5 + ((n * 7) % 11), n), { concurrent: true })
        .reduce(noteFirst, 0);
    });
  const [measured, checksum] = await raceChecksums(...levels.map(run));
  for (const [place, ms] of measured.entries()) {
    const first = firsts[place].sort((a, b) => a - b)[firsts[place].length >> 1];
    yield [
      levels[place],
      `${Math.round(ms)} ms`,
      times(measured[0] / ms),
      `${first.toFixed(1)} ms`,
      checksum,
    ];
  }
  await host.close();
}

export async function* flowPool() {
  yield ['Runs on', 'All 48 tasks', 'Speed-up', 'Checksum'];
  const host = await createHost();
  const scope = host.scope();
  const sizes = [1, 2, 4];
  const tasks = [
    churn,
    ...sizes.map((workers) =>
      scope.pool(new URL('./flow-task.mjs', import.meta.url), { workers }).task('churn'),
    ),
  ];
  const [measured, checksum] = await raceChecksums(
    ...tasks.map((task) => () => scope.from(upTo(48)).map(task).reduce(mix, 0)),
  );
  for (const [place, ms] of measured.entries())
    yield [
      place === 0 ? 'The event loop' : `${sizes[place - 1]} worker${place > 1 ? 's' : ''}`,
      `${Math.round(ms)} ms`,
      times(measured[0] / ms),
      checksum,
    ];
  await host.close();
}
