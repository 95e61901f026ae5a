// A naive model of streams, and random streams and questions to compare it on. Values are small
// multiples of a quarter, so sums are exact in any order.

const LABELS = [
  'a',
  'b',
  'ab',
  'é€😀',
  'with,comma',
  'say "x"',
  'two\nlines',
  'a label longer than sixteen bytes',
  'B',
];
const TYPES = ['number', 'number', 'category', 'text', 'bool', 'date'];

const isString = (type) => type === 'category' || type === 'text';
const family = (type) => (isString(type) ? 'string' : type === 'bool' ? 'bool' : 'number');

export function compareValues(a, b, descending = false) {
  if (a === null || b === null) return (a === null) - (b === null);
  const order = typeof a === 'string' ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : (a > b) - (a < b);
  return descending ? -order : order;
}

export function sortRows(rows, sort) {
  const keys = sort.map((key) => [key.replace(/^-/, ''), key.startsWith('-')]);
  return rows.toSorted(
    (a, b) => keys.map(([name, down]) => compareValues(a[name], b[name], down)).find(Boolean) ?? 0,
  );
}

/** `t` is the time, and `id` numbers the rows. */
export function randomColumns(random) {
  const columns = { id: 'number', t: 'number', x: 'number', s: 'category' };
  for (let i = random.below(4); i > 0; i--) columns[`c${i}`] = random.pick(TYPES);
  return Object.fromEntries(random.shuffled(Object.entries(columns)));
}

export function randomRows(random, columns, count) {
  const jitter = random.pick([0, 5, 300]);
  const labelCount = random.pick([0, 3000]);
  const value = {
    number: () => (random.chance(0.5) ? random.below(6) : (random.below(400) - 200) / 4),
    date: () => random.below(50) * 3_600_250,
    bool: () => random.chance(0.5),
    category: () => (labelCount && random.chance(0.7) ? `k${random.below(labelCount)}` : random.pick(LABELS)),
    text: () => random.pick(LABELS),
  };
  return Array.from({ length: count }, (_, id) => {
    const row = Object.fromEntries(
      Object.entries(columns).map(([name, type]) => [name, random.chance(0.1) ? null : value[type]()]),
    );
    return Object.assign(row, {
      id,
      t: random.chance(0.03) ? null : Math.floor(id / 3) - random.below(jitter + 1) - 50,
    });
  });
}

/** Gives the text before the rows, and a line for each, some with a bad line after them. */
export function encodeRows(random, format, columns, rows) {
  const names = Object.keys(columns);
  const written = (name, value) =>
    columns[name] === 'date' && value !== null && random.chance(0.5) ? new Date(value).toISOString() : value;
  const lineEnd = random.pick(['\n', '\r\n']);
  const order = random.shuffled(names);
  const field = (value) =>
    value === null
      ? ''
      : /[,"\n]/.test(value) || random.chance(0.05)
        ? `"${String(value).replaceAll('"', '""')}"`
        : value;
  const encode = (row) => {
    if (format === 'csv') return order.map((name) => field(written(name, row[name]))).join(',');
    const present = (random.chance(0.1) ? random.shuffled(names) : order).filter(
      (name) => row[name] !== null || random.chance(0.5),
    );
    const object = Object.fromEntries(present.map((name) => [name, written(name, row[name])]));
    return JSON.stringify(
      { ...object, extra: random.pick([1, 'x', [{}], { id: 0 }]) },
      null,
      format === 'json' && random.chance(0.3) ? 2 : 0,
    );
  };
  let badLines = 0;
  const lines = rows.map((row) => {
    const bad = random.chance(0.01);
    badLines += bad;
    return encode(row) + lineEnd + (bad ? (format === 'csv' ? '1,"2"x' : '{"id":,}') + lineEnd : '');
  });
  return { head: format === 'csv' ? order.join(',') + lineEnd : '', lines, badLines };
}

/** Gives `{ text, of(row) }` for an expression of the family `wanted`. */
export function randomExpression(random, columns, wanted, depth = 2) {
  const inner = (kind) => randomExpression(random, columns, kind, depth - 1);
  const constant = (value) => ({ text: JSON.stringify(value), of: () => value });
  const names = Object.keys(columns).filter(
    (name) => family(columns[name]) === wanted && columns[name] !== 'date',
  );
  if (depth <= 0 || random.chance(0.2)) {
    const name = random.pick(names);
    if (name && random.chance(0.75)) return { text: name, of: (row) => row[name] };
    return constant(
      { number: random.below(8), string: random.pick(LABELS), bool: random.chance(0.5) }[wanted],
    );
  }
  const call = (text, apply, ...parts) => ({
    text: `(${text(...parts.map((part) => part.text))})`,
    of: (row) => apply(...parts.map((part) => part.of(row))),
  });
  const strict =
    (apply, otherwise = null) =>
    (...values) =>
      values.includes(null) ? otherwise : apply(...values);
  const comparison = () => {
    const kind = random.pick(['number', 'number', 'string']);
    const [symbol, holds] = random.pick([
      ['<', [-1]],
      ['<=', [-1, 0]],
      ['==', [0]],
      ['!=', [-1, 1]],
      ['>=', [0, 1]],
      ['>', [1]],
    ]);
    return call(
      (a, b) => `${a} ${symbol} ${b}`,
      strict((a, b) => holds.includes(compareValues(a, b)), symbol === '!='),
      inner(kind),
      inner(kind),
    );
  };
  const forms = {
    number: [
      () =>
        call(
          (a, b) => `${a} + ${b}`,
          strict((a, b) => a + b),
          inner('number'),
          inner('number'),
        ),
      () =>
        call(
          (a, b, c) => `${a} - ${b} * ${c}`,
          strict((a, b, c) => a - b * c + 0),
          inner('number'),
          inner('number'),
          constant(random.below(4)),
        ),
      () =>
        call(
          (a) => `floor(abs(${a}))`,
          strict((a) => Math.floor(Math.abs(a))),
          inner('number'),
        ),
      () => call((a, b) => `max(${a}, ${b})`, strict(Math.max), inner('number'), inner('number')),
      () =>
        call(
          (a) => `length(${a})`,
          strict((a) => [...a].length),
          inner('string'),
        ),
    ],
    string: [
      () =>
        call(
          (a) => `upper(${a})`,
          strict((a) => a.toUpperCase()),
          inner('string'),
        ),
      () =>
        call(
          (a) => `substr(${a}, 2, 2)`,
          strict((a) => [...a].slice(1, 3).join('')),
          inner('string'),
        ),
    ],
    bool: [
      comparison,
      comparison,
      comparison,
      () =>
        call(
          (a, b) => `${a} && ${b}`,
          (a, b) => a === true && b === true,
          inner('bool'),
          inner('bool'),
        ),
      () =>
        call(
          (a, b) => `${a} || !${b}`,
          (a, b) => a === true || b !== true,
          inner('bool'),
          inner('bool'),
        ),
      () =>
        call(
          (a) => `isMissing(${a})`,
          (a) => a === null,
          inner(random.pick(['number', 'string'])),
        ),
      () =>
        call(
          (a, b) => `startsWith(${a}, ${b})`,
          strict((a, b) => a.startsWith(b), false),
          inner('string'),
          inner('string'),
        ),
      () =>
        call(
          (a) => `in(${a}, 1, 3, 4)`,
          (a) => [1, 3, 4].includes(a),
          inner('number'),
        ),
    ],
  };
  const anyFamily = [
    () =>
      call(
        (c, a, b) => `${c} ? ${a} : ${b}`,
        (c, a, b) => (c ? a : b),
        inner('bool'),
        inner(wanted),
        inner(wanted),
      ),
    () =>
      call(
        (a, b) => `coalesce(${a}, ${b})`,
        (a, b) => a ?? b,
        inner(wanted),
        inner(wanted),
      ),
  ];
  return random.pick([...forms[wanted], ...anyFamily])();
}

/** Gives `{ options, of(rows) }`: a `by` and `agg`, and the rows that they should give. */
export function randomAggregation(random, columns, { exactDistinct }) {
  const any = () =>
    randomExpression(random, columns, random.pick(['number', 'string', 'bool']), random.below(2));
  const number = () => randomExpression(random, columns, 'number');
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const sorted = (values) => values.toSorted(compareValues);
  const over = (name, argument, apply, suffix = '') => ({
    text: `${name}(${argument.text}${suffix})`,
    of: (rows) => apply(rows.map(argument.of).filter((value) => value !== null)) ?? null,
  });
  const aggregates = [
    { text: 'count()', of: (rows) => rows.length },
    over('count', number(), (values) => values.length),
    over('count', randomExpression(random, columns, 'bool'), (values) => sum(values.map(Number))),
    over('sum', number(), sum),
    over('mean', number(), (values) => (values.length ? sum(values) / values.length : null)),
    over('min', any(), (values) => sorted(values)[0]),
    over('max', any(), (values) => sorted(values).at(-1)),
    over('first', any(), (values) => values[0], ', id'),
    over('last', any(), (values) => values.at(-1), ', id'),
    over('first', any(), (values) => values[0], ', 0'),
    over('last', any(), (values) => values.at(-1), ', 0'),
    over('approxQuantile', number(), (values) => sorted(values).at(-1), ', 1'),
    over(
      exactDistinct ? 'countDistinct' : 'approxDistinct',
      exactDistinct ? any() : { text: 'x == 1', of: (row) => row.x === 1 },
      (values) => new Set(values).size,
    ),
  ].filter((_, index) => index === 0 || random.chance(0.5));
  const keys = Array.from({ length: random.below(3) }, any);
  const named = (prefix, items, of) =>
    Object.fromEntries(items.map((item, index) => [prefix + index, of(item)]));
  return {
    options: {
      by: named('k', keys, (key) => key.text),
      agg: named('a', aggregates, (aggregate) => aggregate.text),
    },
    keyed: keys.length > 0,
    of(rows, alwaysOne = false) {
      const groups = new Map(alwaysOne && keys.length === 0 ? [['{}', []]] : []);
      for (const row of sortRows(rows, ['id'])) {
        const key = JSON.stringify(named('k', keys, (part) => part.of(row)));
        groups
          .set(key, groups.get(key) ?? [])
          .get(key)
          .push(row);
      }
      const result = [...groups].map(([key, members]) => ({
        ...JSON.parse(key),
        ...named('a', aggregates, (aggregate) => aggregate.of(members)),
      }));
      return sortRows(
        result,
        keys.map((_, index) => `k${index}`),
      );
    },
  };
}
