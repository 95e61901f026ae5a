// The view as JavaScript and as a command line. Neither holds a token.

import { inFull } from './columns.js';
import { demoAddress, type Feed, type OwnFeed, rowsAddress, streamAddress } from './feed.js';
import { namedList, windowOptions } from './question.js';
import type { View } from './view.js';

const literal = (value: unknown) => JSON.stringify(value, null, 2);

function addressOf(view: View): string {
  if (view.source === 'demo') return demoAddress();
  return view.source === 'server' ? rowsAddress(view) : view.url;
}

export function asScript(view: View, feed: OwnFeed): string {
  const target =
    view.source === 'file'
      ? { path: feed.title }
      : { url: addressOf(view), ...(view.send && { send: view.send }) };
  return `import { SplitEngine } from 'millrace';

const engine = new SplitEngine({ workers: 1 });
const stream = await engine.streamAsync(${literal({ ...feed.options, keepRows: 0 })});
const live = await stream${view.filter && `.filter(${literal(view.filter)})`}.windowAsync(${literal(windowOptions(view))});
await stream.connect(0, ${literal(target)});
for await (const rows of live.watch(${view.sort && JSON.stringify({ sort: view.sort })})) console.table(rows);
`;
}

/** A control character would act on a terminal as it is pasted, so it is spelt out. */
function quoted(word: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (!/\p{Cc}/u.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
  return `$'${word.replace(/[\p{Cc}\\']/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)}'`;
}

export function asCommand(view: View, feed: Feed): string {
  const words =
    'client' in feed
      ? [`${streamAddress(view)}/windows/${encodeURIComponent(view.window)}`]
      : ownWords(view, feed);
  if (view.sort) words.push(`--sort=${view.sort}`);
  return `millrace watch ${words.map(quoted).join(' ')}`;
}

function ownWords(view: View, feed: OwnFeed): string[] {
  const words = [view.source === 'file' ? `./${feed.title}` : addressOf(view)];
  const add = (option: string, value: string) =>
    value && words.push(...(value.startsWith('-') ? [`${option}=${value}`] : [option, value]));
  add('--send', view.send);
  add('--rows', feed.options.rows ?? '');
  add('--where', view.filter);
  for (const [option, list] of [
    ['--by', view.by],
    ['--agg', view.agg],
  ] as const) {
    for (const [name, text] of namedList(list))
      add(option, namedList(text)[0]?.[0] === name ? text : `${name}=${text}`);
  }
  add('--last', view.last.replace(' ', ''));
  add('--time', view.time);
  // Frames do not say which numbers are dates, and otherwise only corrections need be given.
  for (const [name, column] of Object.entries(feed.options.columns ?? {})) {
    const { type, pattern, unit } = inFull(column);
    const needed =
      view.columns.includes(JSON.stringify(name)) ||
      (view.source === 'server' && (type === 'date' || type === 'bool'));
    const detail = pattern ?? unit;
    if (needed) add('--column', `${name}:${type}${detail ? `(${detail})` : ''}`);
  }
  return words;
}
