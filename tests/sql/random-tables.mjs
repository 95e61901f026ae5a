// Tables with nulls, ties, big integers, and times around changes of daylight saving.

const COLUMNS = {
  id: 'integer',
  k: 'integer',
  big: 'integer',
  x: 'number',
  s: 'text',
  c: 'category',
  f: 'bool',
  t: 'date',
};

export const WORDS = [
  '',
  'a',
  'A',
  'ab',
  'abc',
  'b',
  'b a',
  ' pad ',
  'é',
  'Zoë',
  '/api/users/42',
  '50%',
  'a_b',
  "it's",
  '12',
  '-7',
];
const LABELS = ['red', 'green', 'blue', 'a', ''];
export const BIG = [
  2n ** 53n,
  2n ** 53n + 1n,
  -(2n ** 53n) - 1n,
  2n ** 62n,
  2n ** 62n + 1n,
  -(2n ** 62n),
  0n,
  1n,
  3n,
];

/** The clocks change in Paris, in New York, and by half an hour on Lord Howe Island. */
export const MOMENTS = [
  '2024-03-31T01:00:00Z',
  '2024-10-27T01:00:00Z',
  '2024-11-03T06:00:00Z',
  '2024-04-06T15:00:00Z',
  '2024-12-31T23:00:00Z',
].map(Date.parse);
export const ZONES = [
  'UTC',
  'UTC',
  'Europe/Paris',
  'America/New_York',
  'Australia/Lord_Howe',
  'Asia/Kathmandu',
];

function makeTable(random, name, count) {
  const orNull = (value) => (random.chance(0.12) ? null : value);
  const time = () =>
    random.pick(MOMENTS) + (random.below(41) - 20) * random.pick([250, 60_000, 900_000, 900_000, 7_200_000]);
  // Sums of quarters are exact in any order.
  const row = (_, index) => [
    index,
    ...[
      random.below(9) - 2,
      random.pick(BIG),
      (random.below(81) - 30) / 4,
      random.pick(WORDS),
      random.pick(LABELS),
      random.chance(0.5),
      time(),
    ].map(orNull),
  ];
  return { name, columns: COLUMNS, rows: Array.from({ length: count }, row) };
}

export const makeTables = (random) =>
  Object.entries({ a: 140, b: 23, one: 1, nil: 0, wide: 2500 }).map(([name, count]) =>
    makeTable(random, name, count),
  );
