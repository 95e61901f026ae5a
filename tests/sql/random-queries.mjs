// Queries whose answers are fixed by SQL: wherever ties could change one, the order is made total.
//
// A relation is { sql, columns: [{ sql, type }], size }, where `size` bounds its rows.

import { Expressions, TYPES } from './random-expressions.mjs';
import { ZONES } from './random-tables.mjs';

const BASE = { id: 'int', k: 'int', big: 'big', x: 'num', s: 'text', c: 'text', f: 'bool', t: 'time' };
const SIZES = { a: 140, b: 23, one: 1, nil: 0, wide: 2500 };
const LARGEST = 4000;

/** For a frame that ends before it starts, DuckDB 1.5 can give a count of -1, or read stray memory. */
function forward(frame) {
  const [, start, side, end] = /^BETWEEN (.*\d.*) (PRECEDING|FOLLOWING) AND (.*\d.*) \2$/.exec(frame) ?? [];
  if (!side) return frame;
  const growth = /\d+/.exec(end) - /\d+/.exec(start);
  return (side === 'FOLLOWING' ? growth : -growth) < 0
    ? `BETWEEN ${end} ${side} AND ${start} ${side}`
    : frame;
}

class QueryMaker {
  #names = 0;
  #with = [];

  constructor(random) {
    this.random = random;
  }

  query() {
    const { sql, ordered } = this.select(2, { isResult: true });
    const prefix = this.#with.length > 0 ? `WITH ${this.#with.join(', ')} ` : '';
    return { sql: prefix + sql, ordered, timeZone: this.random.pick(ZONES) };
  }

  #some(least, most, make) {
    return Array.from({ length: least + this.random.below(most - least + 1) }, make);
  }

  #over(columns, depth = 0) {
    const subquery = (type) => this.select(0, { types: [type], largest: 140 }).sql;
    return new Expressions(this.random, columns, depth > 0 && this.random.chance(0.4) ? subquery : undefined);
  }

  #named(sql, types, size) {
    const alias = `r${this.#names++}`;
    const columns = Object.entries(types).map(([name, type]) => ({ sql: `${alias}.${name}`, type }));
    return { sql: `${sql} ${alias}`, alias, columns, size };
  }

  #tableName(largest) {
    return this.random.pick(
      ['a', 'a', 'a', 'b', 'b', 'b', 'b', 'one', 'nil', 'wide'].filter(
        (name) => SIZES[name] <= Math.max(largest, 1),
      ),
    );
  }

  #table(largest) {
    const name = this.#tableName(largest);
    return this.#named(name, BASE, SIZES[name]);
  }

  #timeWindows(largest) {
    const { random } = this;
    const name = this.#tableName(largest / 4);
    const minutes = (count) => `INTERVAL '${count} minutes'`;
    const step = random.pick([1, 15, 60]);
    const sql = random.pick([
      `tumble(${name}, t, ${minutes(step)})`,
      `hop(${name}, t, ${minutes(step)}, ${minutes(step * (1 + random.below(4)))})`,
      `session(${name}, t, ${minutes(step)}, ${random.pick(['k', 'c', '(c, f)'])})`,
      `recent(${name}, t, ${minutes(step * 20)}, ${minutes(step)})`,
    ]);
    const added = { window_start: 'time', ...(!sql.startsWith('recent') && { window_end: 'time' }) };
    return this.#named(sql, { ...BASE, ...added }, SIZES[name] * 4);
  }

  #subquery(depth, largest) {
    const { random } = this;
    const isUnion = random.chance(0.2);
    let { sql, types, size } = this.select(depth - 1, { largest: isUnion ? largest / 2 : largest });
    if (isUnion) {
      const other = this.select(depth - 1, { types, largest: largest / 2 });
      sql = `(${sql}) UNION ALL (${other.sql})`;
      size += other.size;
    }
    const columns = Object.fromEntries(types.map((type, index) => [`v${index}`, type]));
    if (random.chance(0.8)) return this.#named(`(${sql})`, columns, size);
    const name = `w${this.#names++}`;
    this.#with.push(`${name} AS (${sql})`);
    return this.#named(name, columns, size);
  }

  #join(depth, largest) {
    const { random } = this;
    const left = this.#from(depth - 1, largest / 23);
    const right = this.#single(depth - 1, largest / (left.size + 1));
    const [ofLeft, ofRight] = [left, right].map(({ columns }) => this.#over(columns));
    const both = [...left.columns, ...right.columns];
    const across = (operator, type = random.pick(TYPES)) =>
      `${ofLeft.of(type, random.below(2))} ${operator} ${ofRight.of(type, random.below(2))}`;
    const condition = () =>
      random.pick([
        () => across('='),
        () => across('=', 'int'),
        () => across('=', 'text'),
        () => across(random.pick(['<', '<=', '>', '>=', '<>', 'IS NOT DISTINCT FROM'])),
        () =>
          `${ofLeft.leaf('time')} BETWEEN ${ofRight.leaf('time')} AND ${ofRight.leaf('time')} + INTERVAL '1 hour'`,
        () => this.#over(random.pick([both, left.columns, right.columns])).of('bool', 1),
      ])();
    const kind = random.pick(['', '', 'LEFT', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI', 'CROSS']);
    const on = kind === 'CROSS' ? '' : ` ON ${this.#some(1, 2, condition).join(' AND ')}`;
    return {
      sql: `${left.sql} ${kind} JOIN ${right.sql}${on}`,
      columns: kind === 'SEMI' || kind === 'ANTI' ? left.columns : both,
      size: (left.size + 1) * (right.size + 1),
    };
  }

  /** The right side has one row for each key and time, since a tie would leave a choice. No time is null, since DuckDB 1.5 lets such a one match. */
  #asOfJoin(largest) {
    const { random } = this;
    const time = random.pick(['t', 't', 'x', 'k']);
    const name = this.#tableName(largest);
    const left = this.#named(`(FROM ${name} WHERE ${time} IS NOT NULL)`, BASE, SIZES[name]);
    const key = random.pick(['c', 'f', 'big', undefined]);
    const right = this.#named(
      `(SELECT ${key ?? 'true'} AS v0, ${time} AS v1, max(id) AS v2 FROM ${this.#tableName(largest)} WHERE ${time} IS NOT NULL GROUP BY ALL)`,
      { v0: BASE[key ?? 'f'], v1: BASE[time], v2: 'int' },
    );
    const keys = key ? `${left.alias}.${key} = ${right.alias}.v0 AND ` : '';
    const bound = `${left.alias}.${time} ${random.pick(['>=', '>=', '>', '<=', '<'])} ${right.alias}.v1`;
    return {
      sql: `${left.sql} ASOF ${random.pick(['', 'LEFT'])} JOIN ${right.sql} ON ${keys}${bound}`,
      columns: [...left.columns, ...right.columns],
      size: left.size,
    };
  }

  #single(depth, largest) {
    if (this.random.chance(0.12)) return this.#timeWindows(largest);
    return depth > 0 && this.random.chance(0.4) ? this.#subquery(depth, largest) : this.#table(largest);
  }

  #from(depth, largest) {
    if (depth > 0 && this.random.chance(0.08)) return this.#asOfJoin(largest);
    return depth > 0 && largest > 100 && this.random.chance(0.35)
      ? this.#join(depth, largest)
      : this.#single(depth, largest);
  }

  #direction() {
    return this.random.pick(['', '', ' DESC', ' NULLS FIRST', ' DESC NULLS FIRST', ' ASC NULLS LAST']);
  }

  /** Rows that tie in it are the same in every column. */
  #totalOrder(columns) {
    return this.random.shuffled(columns).map(({ sql }) => sql + this.#direction());
  }

  /** `rough` is the type of a result that rounds differently from one order of adding to another. */
  #aggregate(type, columns, isWindowed) {
    const { random } = this;
    const value = (of = type === 'rough' ? 'num' : type) => this.#over(columns).of(of, 1);
    const distinct = !isWindowed && random.chance(0.25) ? 'DISTINCT ' : '';
    const filter = random.chance(0.2) ? ` FILTER (WHERE ${value('bool')})` : '';
    const number = () => value(random.pick(['int', 'num']));
    const sorted = value();
    const choices = {
      int: [
        `count(*)`,
        `count(${distinct}${value(random.pick(TYPES))})`,
        `count_if(${value('bool')})`,
        `sum(${distinct}${value('int')} % 10)`,
      ],
      big: [],
      num: [
        `sum(${distinct}${value('num')})`,
        `median(${value('num')})`,
        `quantile_cont(${value('num')}, 0.25)`,
      ],
      text: isWindowed
        ? []
        : [
            `string_agg(${distinct}left(${sorted}, 1), '' ORDER BY left(${sorted}, 1)${distinct ? '' : this.#direction()})`,
          ],
      bool: [`bool_and(${value('bool')})`, `bool_or(${value('bool')})`],
      time: [],
      rough: [
        `avg(${distinct}${value(random.pick(['int', 'num', 'big']))})`,
        `sum(${distinct}${value('big')})`,
        `${random.pick(['stddev', 'variance', 'stddev_pop', 'var_pop'])}(${number()})`,
        `quantile_cont(${number()}, 0.9)`,
      ],
    }[type];
    if (type !== 'rough') {
      choices.push(`min(${value()})`, `max(${value()})`);
      if (type === 'int' || type === 'num')
        choices.push(`quantile_disc(${value()}, ${random.pick([0, 0.3, 0.5, 1])})`);
      const pick = random.pick(['first', 'last', 'any_value']);
      if (!isWindowed) choices.push(`${pick}(${value()} ORDER BY ${this.#totalOrder(columns)})`);
      if (type !== 'bool') choices.push(`${random.pick(['arg_min', 'arg_max'])}(${sorted}, ${sorted})`);
    }
    return random.pick(choices) + filter;
  }

  #windowFunction(type, columns) {
    const { random } = this;
    const over = this.#over(columns);
    const keys = this.#some(0, 2, () => over.of(random.pick(TYPES), random.below(2)));
    const partition = keys.length > 0 ? `PARTITION BY ${keys} ` : '';
    const edges = (distance) =>
      random.pick([
        `BETWEEN ${distance()} PRECEDING AND ${random.pick(['CURRENT ROW', `${distance()} FOLLOWING`, `${distance()} PRECEDING`, 'UNBOUNDED FOLLOWING'])}`,
        `BETWEEN ${random.pick(['UNBOUNDED PRECEDING', 'CURRENT ROW', `${distance()} FOLLOWING`])} AND ${distance()} FOLLOWING`,
        `${distance()} PRECEDING`,
      ]);
    const total = `${partition}ORDER BY ${this.#totalOrder(columns)}`;
    const tied = `${partition}ORDER BY ${over.leaf(random.pick(TYPES))} ${this.#direction()}`;
    const rows = `${total} ROWS ${forward(edges(() => random.below(5)))}`;
    const by = random.pick(columns);
    // With a distance of 0, DuckDB 1.5 can give rows that tie different frames.
    const steps = () => random.below(4) || 4;
    const distance = () => (by.type === 'time' ? `INTERVAL '${steps() * 30} minutes'` : steps());
    const range = ['int', 'num', 'time'].includes(by.type)
      ? `${partition}ORDER BY ${by.sql}${this.#direction()} RANGE ${forward(edges(distance))}`
      : tied;
    const aggregate = `${this.#aggregate(type, columns, true)} OVER (${random.pick([partition, tied, rows, rows, range, range])})`;
    if (type === 'rough')
      return random.pick([aggregate, `${random.pick(['percent_rank', 'cume_dist'])}() OVER (${tied})`]);
    const nulls = random.chance(0.2) ? ' IGNORE NULLS' : '';
    const shift = random.pick(['', `, ${1 + random.below(3)}`, `, 2, ${over.constant(type)}`]);
    const choices = [
      aggregate,
      aggregate,
      `${random.pick(['lag', 'lead'])}(${over.of(type, 1)}${shift}) OVER (${total})`,
      `${random.pick(['first_value', 'last_value'])}(${over.of(type, 1)}${nulls}) OVER (${random.pick([total, rows])})`,
    ];
    if (type === 'int')
      choices.push(
        `${random.pick(['row_number()', 'ntile(3)'])} OVER (${total})`,
        `${random.pick(['rank', 'dense_rank'])}() OVER (${tied})`,
      );
    return random.pick(choices);
  }

  /** Its columns are v0, v1 and so on. */
  select(depth, { isResult = false, types: wanted, largest = LARGEST }) {
    const { random } = this;
    const from = this.#from(depth, largest);
    const over = this.#over(from.columns, depth);
    const kind = random.pick(['rows', 'rows', 'groups', 'groups', 'windows']);
    const types = wanted ?? this.#some(1, 4, () => random.pick(TYPES));
    const isRough = isResult && kind !== 'rows' && random.chance(0.3);
    if (isRough) types.push('rough');
    let clauses = random.chance(0.5) ? ` WHERE ${over.of('bool')}` : '';
    let values = types.map((type) => type !== 'rough' && over.of(type));

    if (kind === 'groups') {
      const isKey = types.map((type) => type !== 'rough' && random.chance(0.45));
      const plain = this.#over(from.columns);
      // A constant would be taken for a position.
      const key = (type) => `coalesce(${plain.of(type, 1)}, ${plain.leaf(type)})`;
      const keyOf = (type) =>
        from.columns.some((column) => column.type === type) && random.chance(0.6)
          ? plain.leaf(type)
          : key(type);
      values = types.map((type, index) => (isKey[index] ? keyOf(type) : this.#aggregate(type, from.columns)));
      const keys = values.flatMap((value, index) =>
        isKey[index] ? [random.pick([value, index + 1, `v${index}`])] : [],
      );
      if (random.chance(0.2)) keys.push(keyOf('int'));
      // An alias is a key only if the source has no such column.
      const hasClash = from.columns.some(({ sql }) => sql.includes('.v'));
      if (keys.length > 0)
        clauses += ` GROUP BY ${keys.map((each) => (hasClash && /^v\d$/.test(each) ? values[each[1]] : each))}`;
      if (random.chance(0.25))
        clauses += ` HAVING ${this.#aggregate('int', from.columns)} ${random.pick(['>', '<='])} ${random.below(5)}`;
    } else if (kind === 'windows') {
      // Two windows could put the same rows in different orders, so the values of each go together only with the row.
      const index = isRough ? types.length - 1 : random.below(types.length);
      values[index] = this.#windowFunction(types[index], from.columns);
      if (random.chance(0.3))
        clauses += ` QUALIFY rank() OVER (PARTITION BY ${over.leaf('text')} ORDER BY ${over.leaf('int')} + 0${this.#direction()}) <= 3`;
    }

    const distinct = !isRough && random.chance(0.12) ? 'DISTINCT ' : '';
    let sql = `SELECT ${distinct}${values.map((value, index) => `${value} AS v${index}`).join(', ')} FROM ${from.sql}${clauses}`;
    const ordered = !isRough && random.chance(isResult ? 0.5 : 0.2);
    if (ordered) {
      sql += ` ORDER BY ${this.#totalOrder(types.map((_, index) => ({ sql: `${index + 1}` })))}`;
      if (!isResult || random.chance(0.5))
        sql += ` LIMIT ${random.pick([0, 1, 5, 30])}${random.pick(['', '', ' OFFSET 3'])}`;
    }
    return { sql, types, ordered, size: Math.max(from.size, 1) };
  }
}

/** DuckDB's rewriter takes `t::VARCHAR = 'b'` for a comparison of times, and makes it null. */
export const JUDGE_SETTINGS = "SET disabled_optimizers = 'expression_rewriter';";

export const makeQuery = (random) => new QueryMaker(random).query();
