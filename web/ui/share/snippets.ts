// A panel as JavaScript and as a command. Neither holds a token.

import type { ColumnOptions } from 'millrace';
import type { LiveTable } from '../data/live-table.js';
import type { PanelQuery } from '../data/panel-query.js';
import type { PanelSource } from '../data/panel-source.js';
import { addressOf, KEPT_ROWS, streamOptionsOf } from '../data/tab-feed.js';
import type { FeedOptions, PanelOptions } from '../document.js';

export interface Subject {
  panel: PanelOptions;
  source: PanelSource;
  /** As it is run, if it is SQL. */
  sql: string | undefined;
  /** By name, with only the parts that may be shared. */
  feeds: Record<string, FeedOptions>;
  server: { address: string; token: string | undefined } | undefined;
}

const literal = (value: unknown) => JSON.stringify(value);
const template = (text: string) => `\`${text.replace(/[`\\]|\$\{/g, '\\$&')}\``;

const isServers = ({ source, feeds }: Subject) =>
  source.tables.length === 0 || source.tables.some(({ name }) => !feeds[name]);

/** Whether it has an end, so that one answer is the answer. */
const hasEnd = ({ source }: Subject) =>
  source.tables.every(({ state, feed }) => feed?.file || state.name === 'ended');

function serverScript({ panel, source, sql, server }: Subject): string {
  const { view, window } = panel;
  const reading = sql
    ? `await client.liveAsync(${template(sql)}, ${literal(source.query?.options)})`
    : view
      ? `client.view(${literal(view)})`
      : `client.stream(${literal(window?.stream)}).window(${literal(window?.name)})`;
  const options = server?.token ? ', { token: process.env.MILLRACE_READ_TOKEN }' : '';
  return `import { connectServer } from 'millrace';

const client = await connectServer(${literal(server?.address ?? 'http://127.0.0.1:7070')}${options});
const live = ${reading};
for await (const rows of live.watch()) console.table(rows);
`;
}

function tabScript(subject: Subject): string {
  const { panel, source, sql, feeds } = subject;
  const streams = Object.entries(feeds).map(([name, feed], index) => {
    const target = feed.file ? { path: feed.file } : { url: addressOf(feed.src ?? ''), send: feed.send };
    const options = { name, ...streamOptionsOf(feed), ...(!feed.file && { keepRows: KEPT_ROWS }) };
    const connect = `stream${index + 1}.connect(${literal(target)})`;
    return `const stream${index + 1} = await engine.streamAsync(${literal(options)});
${feed.file || hasEnd(subject) ? `await (await ${connect}).done` : `await ${connect}`};`;
  });
  const { stream: _, where, ...window } = panel.window ?? { stream: '' };
  const call = `${template(sql ?? '')}, ${literal(source.query?.options)}`;
  const live = sql
    ? `engine.liveAsync(${call})`
    : `stream1${where ? `.filter(${literal(where)})` : ''}.windowAsync(${literal(window)})`;
  const answer = sql ? `(await engine.sqlAsync(${call})).toRows()` : `await (await ${live}).readAsync()`;
  const ending = hasEnd(subject)
    ? `console.table(${answer});\nawait engine.close();`
    : `const live = await ${live};\nfor await (const rows of live.watch()) console.table(rows);`;
  return `import { SplitEngine } from 'millrace';\n\nconst engine = new SplitEngine();\n${streams.join('\n')}\n${ending}\n`;
}

export const asScript = (subject: Subject): string =>
  isServers(subject) ? serverScript(subject) : tabScript(subject);

/** A control character would act on a terminal as it is pasted, so it is spelt out. */
function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (/[^\P{Cc}\n]/u.test(word))
    return `$'${word.replace(/[\p{Cc}\\']/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)}'`;
  return /["$`\\!]/.test(word) || !word.includes("'") ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

const flag = (name: string, value: string | undefined): string[] =>
  value ? (value.startsWith('-') ? [`${name}=${value}`] : [name, value]) : [];

function serverCommand({ panel, source, sql, server }: Subject): string {
  const address = server?.address ?? 'http://127.0.0.1:7070/';
  const curl = `curl --fail-with-body${server?.token ? ' -H "Authorization: Bearer $MILLRACE_READ_TOKEN"' : ''}`;
  if (panel.view && !sql) return `${curl} ${quoted(`${address}views/${encodeURIComponent(panel.view)}`)}`;
  const [stream, name] = [panel.window?.stream, panel.window?.name].map((each) =>
    encodeURIComponent(each ?? ''),
  );
  if (!sql) return `millrace watch ${quoted(`${address}streams/${stream}/windows/${name}`)}`;
  const { timeZone, params } = (source.query as PanelQuery).options;
  const query = `timeZone=${encodeURIComponent(timeZone)}${params ? `&params=${encodeURIComponent(literal(params))}` : ''}`;
  return `${curl} ${quoted(`${address}sql?${query}`)} --data-raw ${quoted(sql)}`;
}

/** The program would choose a type that suits every value, where a stream keeps its first. */
function columnFlags(table: LiveTable, feed: FeedOptions, text: string): string[] {
  return table.columns.flatMap(({ name, type }) => {
    const given = feed.columns && Object.hasOwn(feed.columns, name) ? feed.columns[name] : undefined;
    const isNamed =
      text.toLowerCase().includes(name.toLowerCase()) &&
      (type === 'number' || type === 'category' || type === 'text');
    if (!given && !isNamed) return [];
    const { pattern, unit, zone }: Partial<ColumnOptions> = typeof given === 'object' ? given : {};
    const details = [pattern, unit, zone].filter(Boolean).map((detail) => `(${detail})`);
    const path = table.paths.get(name);
    // A field beside the rows that the opening did not have would be looked for within them.
    if (!given && feed.rows && !path) return [];
    return ['--column', `${name}:${type}${details.join('')}${path ? `=${path}` : ''}`];
  });
}

function windowWords({ window, sort }: PanelOptions): string[] {
  const { by = {}, agg = {}, where, last, timeColumn } = window ?? {};
  const keys =
    typeof by === 'string'
      ? [by]
      : Array.isArray(by)
        ? by
        : Object.entries(by).map(([name, text]) => `${name}=${text}`);
  return [
    ...flag('--where', where),
    ...keys.flatMap((key) => flag('--by', key)),
    ...Object.entries(agg).flatMap(([name, text]) => flag('--agg', `${name}=${text}`)),
    ...flag('--last', typeof last === 'number' ? `${last}ms` : last),
    ...flag('--time', timeColumn),
    ...flag('--sort', sort),
  ];
}

function tabCommand(subject: Subject): string {
  const { panel, source, sql, feeds } = subject;
  const { params, timeZone } = source.query?.options ?? {};
  const ofFeeds = source.tables.flatMap((table) => {
    const feed = feeds[table.name] as FeedOptions;
    const own = (value: string | undefined) => value && `${table.name}=${value}`;
    const address = feed.file ? `./${feed.file}` : addressOf(feed.src ?? '');
    return [
      sql ? `${table.name}=${address}` : address,
      ...flag('--send', feed.send),
      ...flag('--rows', feed.rows),
      ...flag('--format', feed.format),
      ...flag('--pattern', feed.pattern),
      ...flag('--key', own(feed.key?.join())),
      ...flag('--delete-when', own(feed.deleteWhen)),
      ...columnFlags(table, feed, sql ?? ''),
    ];
  });
  const isLive = !hasEnd(subject) || Object.values(feeds).some(({ key }) => key);
  const isMisread = source.tables.some(({ stats }) => stats?.warnings?.length);
  const words = [
    ...(sql ? ['sql', ...(isLive ? ['--watch'] : []), sql] : ['watch']),
    ...ofFeeds,
    ...(sql
      ? [...flag('--param', params && `step=${params.step}`), ...flag('--time-zone', timeZone)]
      : windowWords(panel)),
    ...(isMisread ? ['--lenient'] : []),
  ];
  return `millrace ${words.map(quoted).join(' ')}`;
}

export const asCommand = (subject: Subject): string =>
  isServers(subject) ? serverCommand(subject) : tabCommand(subject);
