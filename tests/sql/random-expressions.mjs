// Expressions of SQL over some columns, each { sql, type }. Their values are exact and cannot overflow, so that
// they can be compared and grouped by.

import { BIG, MOMENTS, WORDS, ZONES } from './random-tables.mjs';

export const TYPES = ['int', 'int', 'big', 'num', 'text', 'text', 'bool', 'time'];
const COMPARISONS = ['=', '<>', '<', '<=', '>', '>=', 'IS DISTINCT FROM', 'IS NOT DISTINCT FROM'];
const PARTS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second'];
const PATTERNS = ['a', '^a.*', '[0-9]+', '(a|b)(.?)', '\\s+', '.$', 'é|ë', 'b*'];
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

export class Expressions {
  /** `subquery(type)` gives a SELECT of one column. */
  constructor(random, columns, subquery) {
    this.random = random;
    this.columns = columns;
    this.subquery = subquery;
  }

  constant(type) {
    const { random } = this;
    const time = random.pick(MOMENTS) + (random.below(9) - 4) * 1_800_000;
    return {
      int: `${random.below(8)}`,
      big: `(${random.pick(BIG)})::BIGINT`,
      num: `(${(random.below(41) - 15) / 4}e0)`,
      text: quoted(random.pick(WORDS)),
      bool: random.pick(['true', 'false']),
      time: `TIMESTAMPTZ '${new Date(time).toISOString().slice(0, random.pick([10, 19, 24]))}'`,
    }[type];
  }

  /** A column, if there is one of that type. */
  leaf(type) {
    const fitting = this.columns.filter((column) => column.type === type);
    return fitting.length > 0 ? this.random.pick(fitting).sql : this.constant(type);
  }

  of(type, depth = 2) {
    const { random } = this;
    if (depth <= 0 || random.chance(0.3)) return random.chance(0.85) ? this.leaf(type) : this.constant(type);
    const next = (of = type) => this.of(of, depth - 1);
    return random.pick(random.chance(0.2) ? this.#ofAnyType(type, next) : this[type](next))();
  }

  #ofAnyType(type, next) {
    return [
      () => `coalesce(${next()}, ${next()})`,
      () => `nullif(${next()}, ${next()})`,
      () => `${this.random.pick(['greatest', 'least'])}(${next()}, ${next()})`,
      () => `CASE WHEN ${next('bool')} THEN ${next()} END`,
      () => `CASE WHEN ${next('bool')} THEN ${next()} WHEN ${next('bool')} THEN NULL ELSE ${next()} END`,
      () => `CASE ${next('int')} WHEN 1 THEN ${next()} WHEN 2 THEN ${next()} ELSE ${next()} END`,
      () =>
        this.subquery && type !== 'bool' ? `(SELECT max(v) FROM (${this.subquery(type)}) scalar(v))` : next(),
    ];
  }

  int(next) {
    const { random } = this;
    return [
      () => `(${next()} ${random.pick(['+', '-'])} ${next()})`,
      () => `(${next()} % 100 * ${random.below(5)})`,
      () => `(${next()} ${random.pick(['//', '%'])} ${next()})`,
      () => `(${next('big')} % ${2 + random.below(9)})`,
      () => `(- ${next()})`,
      () => `abs(${next()})`,
      () => `length(${next('text')})`,
      () => `strpos(${next('text')}, ${next('text')})`,
      () => `CAST(${next('num')} AS BIGINT)`,
      () => `TRY_CAST(${next('text')} AS BIGINT)`,
      () => `(${next('bool')})::INTEGER`,
      () => `date_part('${random.pick([...PARTS, 'dow', 'doy', 'isodow'])}', ${next('time')})`,
      () => `extract(${random.pick(PARTS)} FROM ${next('time')})`,
      () =>
        `date_diff('${random.pick(['year', 'month', 'day', 'hour', 'minute'])}', ${next('time')}, ${next('time')})`,
    ];
  }

  big(next) {
    return [
      () => `(${next()} ${this.random.pick(['+', '-'])} ${next('int')})`,
      () => `(${next()} // ${1 + this.random.below(3)})`,
      () => `abs(${next()})`,
      () => `epoch_ms(${next('time')})`,
    ];
  }

  num(next) {
    const { random } = this;
    return [
      () => `(${next()} ${random.pick(['+', '-'])} ${next(random.pick(['num', 'int']))})`,
      () => `(${next()} * ${random.pick(['2', '0.5', '3'])})`,
      () => `(${next(random.pick(['num', 'int']))} / ${random.pick([2, 4])})`,
      () => `(${random.pick(['floor', 'ceil', 'round', 'abs', 'trunc'])}(${next()}) + 0)`,
      () => `(${next('int')})::DOUBLE`,
      () => `TRY_CAST(${next('text')} AS DOUBLE)`,
    ];
  }

  text(next) {
    const { random } = this;
    const count = () => random.below(7) - 2;
    const pattern = () => quoted(random.pick(PATTERNS));
    return [
      () => `(${next()} || ${next()})`,
      () => `concat(${next()}, '-', ${next(random.pick(['text', 'int', 'bool']))})`,
      () => `concat_ws('/', ${next()}, ${next()})`,
      () => `${random.pick(['upper', 'lower', 'trim', 'ltrim', 'rtrim'])}(${next()})`,
      () => `${random.pick(['left', 'right'])}(${next()}, ${count()})`,
      // For a length from before the text, DuckDB's answer depends on whether the column is all ASCII.
      () => {
        const [text, start] = [next(), count()];
        return random.chance(0.5)
          ? `substr(${text}, ${Math.max(start, -1)}, ${random.below(5)})`
          : `substr(${text}, ${start})`;
      },
      () => `split_part(${next()}, ${random.pick(["'/'", "' '", "'a'"])}, ${count()})`,
      () => `replace(${next()}, ${next()}, 'x')`,
      () => `${random.pick(['lpad', 'rpad'])}(${next()}, ${random.below(6)}, '.o')`,
      () => `regexp_extract(${next()}, ${pattern()})`,
      () => `regexp_replace(${next()}, ${pattern()}, '<\\0>'${random.pick(['', ", 'g'", ", 'i'"])})`,
      () => `(${next(random.pick(['int', 'big', 'bool', 'time']))})::VARCHAR`,
      () => `(${this.leaf('num')} + 0)::VARCHAR`,
      () =>
        `strftime(${next('time')}, '${random.pick(['%Y-%m-%d %H:%M', '%d %b %y', '%a %j', '%I:%M:%S %p'])}')`,
      () => `(${next('time')} AT TIME ZONE '${random.pick(ZONES)}')::VARCHAR`,
      () => `(${next('time')})::DATE::VARCHAR`,
    ];
  }

  bool(next) {
    const { random } = this;
    const type = random.pick(TYPES);
    const not = random.pick(['', 'NOT ']);
    const compare = () => `(${next(type)} ${random.pick(COMPARISONS)} ${next(type)})`;
    return [
      compare,
      compare,
      () => `(${this.leaf(type)} ${random.pick(COMPARISONS)} ${this.constant(type)})`,
      () => `(${next('int')} ${random.pick(COMPARISONS)} ${next(random.pick(['num', 'big']))})`,
      () => `(${next()} AND ${next()})`,
      () => `(${next()} OR ${next()})`,
      () => `(NOT ${next()})`,
      () => `(${next(type)} IS ${not}NULL)`,
      () => `(${next(type)} ${not}BETWEEN ${next(type)} AND ${next(type)})`,
      () =>
        `(${next(type)} ${not}IN (${this.constant(type)}, ${random.pick([next(type), 'NULL'])}, ${this.constant(type)}))`,
      () =>
        `(${next('text')} ${not}${random.pick(['LIKE', 'ILIKE'])} '${random.pick(['a%', '%b', '_', '%a_%', 'z%Ë', ''])}')`,
      () => `${random.pick(['contains', 'starts_with', 'ends_with'])}(${next('text')}, ${next('text')})`,
      () =>
        `${random.pick(['regexp_matches', 'regexp_full_match'])}(${next('text')}, ${quoted(random.pick(PATTERNS))})`,
      () => (this.subquery ? `(${next(type)} ${not}IN (${this.subquery(type)}))` : compare()),
      () => (this.subquery ? `(${not}EXISTS (${this.subquery(type)}))` : compare()),
    ];
  }

  time(next) {
    const { random } = this;
    const interval = () =>
      `INTERVAL '${1 + random.below(3)} ${random.pick(['minute', 'hour', 'day', 'week', 'month'])}'`;
    return [
      () => `(${next()} ${random.pick(['+', '-'])} ${interval()})`,
      () => `(${next()} + INTERVAL (${next('int')} % 50) HOUR)`,
      () => `date_trunc('${random.pick(PARTS)}', ${next()})`,
      () => `time_bucket(INTERVAL '${random.pick(['1 second', '15 minutes', '1 hour'])}', ${next()})`,
      () => `to_timestamp(floor(epoch(${next()})))`,
      () => `(${next()})::DATE::TIMESTAMPTZ`,
      () => `((${next()})::TIMESTAMP AT TIME ZONE '${random.pick(ZONES)}')`,
    ];
  }
}
