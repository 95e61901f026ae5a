// DuckDB as the judge of SQL: the same tables, the same text, and a comparison of the answers.

import { duckdbPath } from '../../tools/toolchain.mjs';
import { Rig } from '../support/rig.mjs';
import { runProgramSync } from '../support/waiting.mjs';

const SQL_TYPES = {
  integer: 'BIGINT',
  number: 'DOUBLE',
  text: 'VARCHAR',
  category: 'VARCHAR',
  bool: 'BOOLEAN',
  date: 'TIMESTAMPTZ',
};

/** Our table functions, said in DuckDB's terms. */
export const MACROS = `
CREATE MACRO slice_start(t, size) AS make_timestamptz((floor(epoch_ms(t) / epoch_ms(size)) * epoch_ms(size) * 1000)::BIGINT);
CREATE MACRO tumble(s, t, size) AS TABLE
  SELECT *, slice_start(t, size) AS window_start, window_start + size AS window_end FROM query_table(s);
CREATE MACRO hop(s, t, slide, size) AS TABLE
  SELECT * EXCLUDE (back), slice_start(t, slide) - slide * back::INTEGER AS window_start, window_start + size AS window_end
  FROM query_table(s), range(100) steps(back) WHERE t < window_end;
CREATE MACRO session(s, t, gap, key) AS TABLE
  SELECT * EXCLUDE (opens, visit), min(t) OVER (PARTITION BY key, visit) AS window_start,
    max(t) OVER (PARTITION BY key, visit) + gap AS window_end
  FROM (SELECT *, count_if(opens) OVER (PARTITION BY key ORDER BY t) AS visit
    FROM (SELECT *, coalesce(t >= gap + lag(t) OVER (PARTITION BY key ORDER BY t), true) AS opens FROM query_table(s)));
CREATE MACRO recent(s, t, span, every) AS TABLE
  SELECT *, slice_start(t, every) AS window_start FROM query_table(s)
  WHERE window_start > (SELECT slice_start(max(t), every) - span FROM query_table(s));
`;

function literal(value, type) {
  if (value === null) return 'NULL';
  if (type === 'date') return `'${new Date(value).toISOString()}'`;
  return `'${String(value).replaceAll("'", "''")}'`;
}

/** A table is { name, columns: { name: type }, rows: [[value, …]] }. */
export function createTable({ name, columns, rows }) {
  const types = Object.values(columns);
  const heads = Object.entries(columns).map(([column, type]) => `"${column}" ${SQL_TYPES[type]}`);
  const values = rows.map((row) => `(${row.map((value, index) => literal(value, types[index]))})`);
  return `CREATE TABLE ${name} (${heads});\n${rows.length > 0 ? `INSERT INTO ${name} VALUES ${values};\n` : ''}`;
}

export function toJsonLines({ columns, rows }) {
  const members = Object.entries(columns);
  const spell = (value, type) => {
    if (typeof value === 'bigint') return String(value);
    return JSON.stringify(type === 'date' && value !== null ? new Date(value) : value);
  };
  return rows.map(
    (row) => `{${members.map(([name, type], index) => `"${name}":${spell(row[index], type)}`)}}\n`,
  );
}

/** Each table goes in several pushes, so that the workers share it. */
export async function openRig(twin, workers, tables, memoryBytes) {
  const rig = await Rig.open(twin, workers, workers, memoryBytes);
  for (const table of tables) {
    const stream = await rig.stream({ name: table.name, format: 'ndjson', columns: table.columns });
    const lines = toJsonLines(table);
    const step = Math.ceil(lines.length / 7);
    for (let at = 0; at < lines.length; at += step)
      await stream.push(lines.slice(at, at + step).join(''), { edge: 'pause' });
    await stream.end();
  }
  return rig;
}

/** For each of `queries`, which are { sql, timeZone }: { rows } or { error }. A number comes as [its digits]. */
export function askDuckDb(setup, queries) {
  const END = '--end of answer--';
  const script = queries.map(
    ({ sql, timeZone = 'UTC' }) => `SET TimeZone = '${timeZone}';\n${sql}\n;\n.print ${END}\n`,
  );
  const output = runProgramSync('sh', ['-c', '"$0" -json 2>&1; true', duckdbPath()], {
    input: `SET autoinstall_known_extensions = false; SET threads = 1;\n${setup}\n.print ${END}\n${script.join('')}`,
    encoding: 'utf8',
    maxBuffer: 1 << 30,
  });
  const [complaint, ...answers] = output.split(`${END}\n`);
  if (complaint !== '' || answers.length <= queries.length)
    throw new Error(`DuckDB stopped: ${complaint}${answers.at(-1)} at ${queries[answers.length - 1]?.sql}`);
  return answers.slice(0, -1).map((text) => {
    if (!text.startsWith('[')) return { error: text };
    if (text.startsWith('[{]')) return { rows: [] };
    const wrap = (token) => (token[0] === '"' || token === 'null' ? token : `["${token}"]`);
    return { rows: JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|[\w.+-]+/g, wrap)) };
  });
}

const clocks = new Map();

/** What a zone's clocks read at an instant, as if that were UTC. */
function toLocal(instant, timeZone) {
  if (!clocks.has(timeZone))
    clocks.set(
      timeZone,
      new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' }),
    );
  const fraction = ((instant % 1000) + 1000) % 1000;
  return (
    Date.parse(
      `${clocks
        .get(timeZone)
        .format(instant - fraction)
        .replace(' ', 'T')}Z`,
    ) + fraction
  );
}

const HAS_OFFSET = /:\d\d(\.\d+)?[+-]\d\d(:\d\d)?$/;

/** One of DuckDB's values as one of our `type`. Whatever is of another kind stays unlike ours. */
function fromDuckDb(value, type) {
  if (value === null) return null;
  if (type === 'text' || type === 'category') return value;
  const text = String(value);
  if (type === 'bool') return { true: true, false: false }[text] ?? text;
  if (type === 'number') return text === 'NaN' ? null : Number(text);
  if (type !== 'date') return /^-?\d+$/.test(text) ? BigInt(text) : Number(text);
  const iso = text.replace(' ', 'T');
  return Date.parse(
    HAS_OFFSET.test(iso) ? iso.replace(/([+-]\d\d)$/, '$1:00') : iso.includes('T') ? `${iso}Z` : iso,
  );
}

const isNear = (a, b) =>
  a === b ||
  (typeof a === 'number' && typeof b === 'number' && Math.abs(a - b) <= 1e-9 * Math.max(1, Math.abs(b)));

function byValues(a, b) {
  const at = a.findIndex((value, index) => value !== b[index]);
  if (at < 0) return 0;
  return a[at] === null || (b[at] !== null && a[at] < b[at]) ? -1 : 1;
}

const show = (row) => JSON.stringify(row, (_, value) => (typeof value === 'bigint' ? `${value}n` : value));

/** Says how our { columns, rows } differ from DuckDB's rows, if they do. */
export function findDifference(ours, theirs, { ordered, timeZone = 'UTC' }) {
  if (ours.rows.length !== theirs.length) return `${ours.rows.length} rows, and DuckDB has ${theirs.length}`;
  const names = ours.columns.map(({ name }) => name);
  if (theirs.length > 0 && show(Object.keys(ours.rows[0])) !== show(Object.keys(theirs[0])))
    return `the columns are ${show(names)}, and DuckDB's ${show(Object.keys(theirs[0]))}`;
  const [actual, expected] = [ours.rows.map(() => []), theirs.map(() => [])];
  for (const { name, type } of ours.columns) {
    const isLocal =
      type === 'date' && theirs.some((row) => row[name] !== null && !HAS_OFFSET.test(row[name]));
    theirs.forEach((row, index) => {
      let value = ours.rows[index][name];
      if (value !== null && isLocal) value = toLocal(value, timeZone);
      if (value !== null && (type === 'integer' || type === 'hugeint')) value = BigInt(value);
      let other = fromDuckDb(row[name], type);
      // Times must be the same to the millisecond.
      if (type === 'date')
        [value, other] = [value, other].map((time) => (time === null ? null : new Date(time).toJSON()));
      actual[index].push(value);
      expected[index].push(other);
    });
  }
  if (!ordered) for (const rows of [actual, expected]) rows.sort(byValues);
  const at = actual.findIndex(
    (row, index) => !row.every((value, column) => isNear(value, expected[index][column])),
  );
  return at < 0 ? undefined : `row ${at} is ${show(actual[at])}, and DuckDB's ${show(expected[at])}`;
}

/** Gives a line for each query on which `rig` and DuckDB's `answers` disagree. If one fails, both must. */
export async function findDisagreements(rig, queries, answers) {
  const lines = [];
  for (const [index, query] of queries.entries()) {
    const { sql, timeZone } = query;
    const { rows, error } = answers[index];
    const ours = await rig.askForRows('sql', { text: sql, options: { timeZone } }).catch((fault) => {
      if (!fault.code) throw new Error(`${sql} broke the engine`, { cause: fault });
      return { fault };
    });
    let difference;
    if (ours.fault && !error) difference = `it fails: ${ours.fault.message}`;
    else if (error && !ours.fault) difference = `DuckDB fails: ${error.slice(0, 300)}`;
    else if (error && !query.fails) difference = `both fail: ${error.slice(0, 300)}`;
    else if (query.fails && !error) difference = 'neither fails';
    else if (!error) difference = findDifference(ours, rows, query);
    if (difference) lines.push(`${sql} [${timeZone ?? 'UTC'}]\n  ${difference}`);
  }
  return lines;
}
