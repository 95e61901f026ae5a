import { type DashboardDocument, PANEL_KINDS } from './document.js';

const MOST_PANELS = 100;
const MOST_ROWS_OF_GRID = 1000;

/** Throws unless `value`, which is at `path`, suits. */
type Check = (value: unknown, path: string) => void;

const rule =
  (wanted: string, suits: (value: unknown) => boolean): Check =>
  (value, path) => {
    if (!suits(value)) throw new Error(`This is not a dashboard: ${path || 'it'} must be ${wanted}.`);
  };

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const text = rule('text', (value) => typeof value === 'string');
const anObject = rule('an object', isObject);
const time = rule('a time in milliseconds', (value) => typeof value === 'number' && Math.abs(value) < 2e14);
const upTo = (least: number, most: number) =>
  rule(
    `a whole number from ${least} to ${most}`,
    (n) => Number.isInteger(n) && Number(n) >= least && Number(n) <= most,
  );

const listOf =
  (check: Check, most = MOST_PANELS): Check =>
  (value, path) => {
    rule(`a list of at most ${most}`, (list) => Array.isArray(list) && list.length <= most)(value, path);
    (value as unknown[]).forEach((item, index) => check(item, `${path}[${index}]`));
  };

const mapOf =
  (check: Check): Check =>
  (value, path) => {
    anObject(value, path);
    for (const [name, member] of Object.entries(value as object)) check(member, `${path}.${name}`);
  };

const fields =
  (checks: Record<string, Check>, needed: string[] = []): Check =>
  (value, path) => {
    anObject(value, path);
    const given = value as Record<string, unknown>;
    for (const name of new Set([...needed, ...Object.keys(given)])) {
      const check = Object.hasOwn(checks, name)
        ? checks[name]
        : rule(`left out, or be one of ${Object.keys(checks).join(', ')}`, () => false);
      if (given[name] !== undefined || needed.includes(name))
        check?.(given[name], path ? `${path}.${name}` : name);
    }
  };

const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, text]));

const feed = fields({
  ...texts('src', 'file', 'send', 'format', 'pattern', 'rows', 'deleteWhen', 'time', 'dedup', 'joinOn'),
  withheld: rule('true or false', (value) => typeof value === 'boolean'),
  columns: anObject,
  key: listOf(text),
});

const panel = fields(
  {
    kind: rule(`one of ${PANEL_KINDS.join(', ')}`, (value) => PANEL_KINDS.some((kind) => kind === value)),
    ...texts('title', 'sql', 'view', 'value', 'sort'),
    window: rule('an object with a stream', (value) => isObject(value) && typeof value.stream === 'string'),
    boxes: fields(texts('table', 'filter', 'by', 'agg'), ['table', 'filter', 'by', 'agg']),
    x: upTo(0, 11),
    y: upTo(0, MOST_ROWS_OF_GRID),
    w: upTo(1, 12),
    h: upTo(1, 50),
  },
  ['kind'],
);

const range: Check = (value, path) => {
  if (value === 'all') return;
  const isSliding = isObject(value) && 'last' in value;
  (isSliding ? fields({ last: upTo(1000, 1e13) }) : fields({ from: time, to: time }, ['from', 'to']))(
    value,
    path,
  );
};

function isZone(timeZone: unknown): boolean {
  try {
    return typeof timeZone === 'string' && Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

const whole = fields(
  {
    version: rule('1; a later one needs a later Millrace', (value) => value === 1),
    ...texts('title', 'server'),
    timeZone: rule('a zone such as Europe/Paris', isZone),
    range,
    filters: listOf(fields(texts('label', 'where'), ['where'])),
    feeds: mapOf(feed),
    panels: listOf(panel),
  },
  ['version'],
);

/** Takes a document or its JSON, from anywhere. What is wrong is thrown, with its place. */
export function checkDocument(given: unknown): DashboardDocument {
  let value = given;
  try {
    if (typeof given === 'string') value = JSON.parse(given);
  } catch (error) {
    throw new Error(`This is not a dashboard: ${(error as Error).message}.`);
  }
  whole(value, '');
  return value as DashboardDocument;
}
