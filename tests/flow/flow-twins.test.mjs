import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { CASES } from '../cases/flows.mjs';
import { digest, drivers } from '../support/flow-script.mjs';
import { Random } from '../support/random.mjs';

function assertNothingRemains({ closes, timers, census, status }, label) {
  assert.deepEqual(
    closes,
    closes.map(() => 1),
    label,
  );
  assert.deepEqual({ timers, ...census }, { timers: 0, subjects: 0, slots: 0 }, label);
  const { state, pending, buffered, queued, running } = status;
  assert.deepEqual(
    { state, pending, buffered, queued, running },
    { state: 'closed', pending: 0, buffered: 0, queued: 0, running: 0 },
    label,
  );
}

describe('scripted cases', async () => {
  const outcomes = [];
  for (const run of Object.values(drivers)) outcomes.push(await run(Object.values(CASES)));

  Object.entries(CASES).forEach(
    ([name, { log, error = null, ended = true, cleanupErrors = 0, status = {} }], index) => {
      test(name, () => {
        const [outcome, ...natives] = outcomes.map((each) => each[index]);
        const seen = outcome.log
          .map(([time, entry]) => `${Array.isArray(entry) ? JSON.stringify(entry) : entry}@${time}`)
          .join(' ');
        assert.deepEqual(
          [seen, outcome.error, outcome.ended, outcome.cleanupErrors],
          [log, error, ended, cleanupErrors],
        );
        assert.deepEqual(outcome.status, { ...outcome.status, ...status });
        assertNothingRemains(outcome);
        for (const native of natives) assert.deepEqual(native, outcome);
      });
    },
  );
});

/** Each stage on an array. An expected error is an item of its own, until its region recovers it. */
const MODEL = {
  map: (items, { add, expects = [] }) =>
    items.map((item) => (expects.includes(digest(item)) ? null : digest(item) + add)),
  recover: (items, replacement) =>
    items.map((item) => item ?? replacement).filter((item) => item !== undefined),
  filter: (items, { mod }) => items.filter((item) => digest(item) % mod !== 0),
  take: (items, n) => items.slice(0, n),
  drop: (items, n) => items.slice(n),
  chunk: (items, n) => items.flatMap((_, at) => (at % n === 0 ? [items.slice(at, at + n)] : [])),
  window: (items, size, step) =>
    items.flatMap((_, at) =>
      at % step === 0 && at + size <= items.length ? [items.slice(at, at + size)] : [],
    ),
  chunkBy(items, { mod }) {
    const chunks = [[]];
    for (const item of items) {
      chunks.at(-1).push(item);
      if (digest(item) % mod !== 0) chunks.push([]);
    }
    return chunks.filter((chunk) => chunk.length > 0);
  },
  timeout: (items) => items,
  tag: (items, tag) => items.map((item) => 10 * digest(item) + tag),
};

/** Up to three chains, told apart by their last digit, then merged, and perhaps thinned by a stage that drops. */
function randomScript(random) {
  const delays = () => Array.from({ length: 1 + random.below(3) }, () => random.pick([0, 0, 1, 7, 20]));
  const callback = (more) => ({ delays: delays(), concurrent: random.chance(0.5), ...more });
  const stages = [
    () => [['map', callback({ add: random.below(4) })]],
    () => [
      ['map', callback({ add: 1, expects: [random.below(9), random.below(9)] })],
      random.chance(0.5) ? ['recover', 3] : ['recover'],
    ],
    () => [['filter', callback({ mod: 2 + random.below(3) })]],
    () => [['take', random.below(8)]],
    () => [['drop', random.below(3)]],
    () => [['chunk', 1 + random.below(3)]],
    () => [['window', 1 + random.below(3), 1 + random.below(3)]],
    () => [['chunkBy', { mod: 2, delays: delays() }]],
    () => [['timeout', 1500]],
  ];
  const chains = Array.from({ length: 1 + random.below(3) }, (_, tag) => [
    [
      'from',
      Array.from({ length: random.below(9) }, () => random.below(9)),
      { delays: delays(), badClose: random.chance(0.1) },
    ],
    ...Array.from({ length: random.below(4) }, () => random.pick(stages)()).flat(),
    ['tag', tag],
  ]);
  const thinning = random.chance(0.4)
    ? [
        random.pick([
          ['debounce', 5],
          ['throttle', 9, { trailing: random.chance(0.5) }],
          ['latest'],
          ['switchMap', { delays: delays() }],
        ]),
      ]
    : [];
  return {
    concurrency: 1 + random.below(4),
    timeout: 2500,
    flow: [...chains[0], ['merge', chains.slice(1)], ...thinning],
    each: { delays: delays() },
    thins: thinning.length > 0,
    spoilsCleanup: chains.some(([[, , { badClose }]]) => badClose),
    model: chains.map(([[, items], ...rest]) =>
      rest.reduce((list, [kind, ...args]) => MODEL[kind](list, ...args), items),
    ),
  };
}

function assertAgreesWithModel(script, outcome) {
  const label = JSON.stringify(script);
  const { model, thins, inject, spoilsCleanup, concurrency } = script;
  assertNothingRemains(outcome, label);
  assert.ok(outcome.ended, label);
  assert.equal(outcome.status.closeCount, model.length, label);
  assert.ok(outcome.mostMarked <= concurrency, label);

  // A fault can be in work that a take no longer needs, and the flow then ends as it would have.
  const whole = outcome.status.reason === 'ended';
  const allowed =
    { error: ['SCRIPTED'], timeout: ['ASYNC_TIMEOUT', 'ASYNC_STREAM_TIMEOUT'] }[inject?.kind] ?? [];
  if (outcome.status.reason === 'closed') assert.equal(inject?.kind, 'cancel', label);
  const quiet = whole || outcome.status.reason === 'closed';
  assert.ok(
    quiet ? outcome.error === (spoilsCleanup ? 'CLEANUP' : null) : allowed.includes(outcome.error),
    `${outcome.error} from ${label}`,
  );

  const output = outcome.log.map(([, value]) => value);
  if (whole) assert.equal(output.length + outcome.status.dropped, model.flat().length, label);
  model.forEach((expected, tag) => {
    const got = output.filter((value) => value % 10 === tag);
    const matched = thins ? expected.reduce((count, value) => count + (value === got[count]), 0) : got.length;
    assert.deepEqual(thins ? got.slice(0, matched) : expected.slice(0, matched), got, label);
  });
}

for (const [name, run] of Object.entries(drivers)) {
  test(`${name}: random flows survive an error, a cancellation and a timeout at every step`, async (t) => {
    const plain = Array.from({ length: 40 }, (_, seed) => randomScript(new Random(seed)));
    const outcomes = await run(plain);
    const injected = plain.flatMap((script, index) =>
      Array.from({ length: outcomes[index].steps }, (_, at) =>
        ['error', 'cancel', 'timeout'].map((kind) => ({ ...script, inject: { at, kind } })),
      ).flat(),
    );
    outcomes.push(...(await run(injected)));
    for (const [index, script] of [...plain, ...injected].entries())
      assertAgreesWithModel(script, outcomes[index]);
    const reasons = new Set(outcomes.map(({ status }) => status.reason));
    assert.deepEqual([...reasons].sort(), ['closed', 'ended', 'failed', 'timeout']);
    t.diagnostic(`${outcomes.length} runs`);
  });
}
