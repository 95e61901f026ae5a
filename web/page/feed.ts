// Opens each kind of feed. All that it starts, from the workers to the sockets, ends with its scope.

import { corrected } from './columns.js';
import { element, setChoices } from './dom.js';
import {
  type ColumnType,
  type ConnectionStatus,
  connectServer,
  type Format,
  type Scope,
  type ServerClient,
  type ServerWindowOptions,
  SplitEngine,
  type Stream,
  type StreamOptions,
  type Target,
} from './millrace/index.js';
import { OWN_WINDOW, type View } from './view.js';

const KEPT_ROWS = 1_000_000;
const KEPT_BYTES = 512 * 2 ** 20;

interface Link {
  subscribe(listener: (status: ConnectionStatus) => void): () => void;
}

/** Rows that this tab's workers read. */
export interface OwnFeed {
  title: string;
  links: Link[];
  stream: Stream;
  options: StreamOptions;
  /** Settles once it has all been read, if it has an end. */
  done: Promise<unknown>;
}

/** A window that a server keeps. */
export interface ServedFeed {
  title: string;
  links: Link[];
  client: ServerClient;
  definition: ServerWindowOptions;
}

export type Feed = OwnFeed | ServedFeed;

export function openFeed(scope: Scope, view: View, file: File | undefined): Promise<Feed> {
  if (view.source === 'demo') return openDemo(scope, view);
  if (view.source === 'server') return openServer(scope, view);
  return file && view.source === 'file'
    ? read(scope, view, file.name, inferring(view), [{ file }])
    : openAddress(scope, view);
}

function inferring({ within }: View): StreamOptions {
  return { infer: true, ...(within && { rows: within }) };
}

/** Each worker reads its own target, so no row passes through this thread. */
async function read(
  scope: Scope,
  view: View,
  title: string,
  given: StreamOptions,
  targets: Target[],
): Promise<OwnFeed> {
  const options = corrected(given, view.columns);
  const engine = new SplitEngine({ host: scope, workers: targets.length });
  const keepRows = view.source === 'file' ? undefined : KEPT_ROWS;
  const stream = await engine.streamAsync({ ...options, keepRows, keepBytes: KEPT_BYTES });
  const links = await Promise.all(targets.map((target, worker) => stream.connect(worker, target)));
  return { title, links, stream, options, done: Promise.all(links.map(({ done }) => done)) };
}

const forEachWorker = (target: (part: number, parts: number) => Target) => {
  const length = Math.min(4, Math.max(2, navigator.hardwareConcurrency));
  return Array.from({ length }, (_, part) => target(part, length));
};

function openDemo(scope: Scope, view: View): Promise<Feed> {
  const url = demoAddress();
  const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' } as const;
  const title = 'Made-up orders, decoded and aggregated in this tab';
  return read(
    scope,
    view,
    title,
    { format: demoFormat(), columns },
    forEachWorker(() => ({ url, reconnect: true })),
  );
}

function demoFormat(): Format {
  return (new URLSearchParams(location.search).get('format') ?? 'ndjson') as Format;
}

export function demoAddress(): string {
  return new URL(`feed?format=${demoFormat()}`, location.href.replace(/^http/, 'ws')).href;
}

async function openAddress(scope: Scope, view: View): Promise<Feed> {
  const { url, send } = view;
  if (/^(tcp|listen):/i.test(url))
    throw new Error('A browser cannot read TCP. Relay it with millrace serve.');
  if (!/^(ws|http)s?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('Give an address that starts with ws://, wss://, http:// or https://.');
  const isSocket = /^ws/i.test(url);
  const target = { url, ...(isSocket && { reconnect: true }), ...(isSocket && send && { send: [send] }) };
  const { host, pathname } = new URL(url);
  return read(scope, view, host + pathname, inferring(view), [target]).catch((error) => {
    if (error.code !== 'CONNECT_FAILED') throw error;
    // A browser hides the reason.
    const also = isSocket ? '' : ", and that its server allows this page's origin (CORS)";
    throw new Error(`${error.message}. Check the address${also}.`);
  });
}

async function openServer(scope: Scope, view: View): Promise<Feed> {
  const token = element('token').value || undefined;
  // A wall display must come up by itself, even if its server is slower to.
  const retryFirstAttempt = view.server.startsWith(`${location.origin}/`);
  const client = await connectServer(view.server, { token, host: scope, retryFirstAttempt }).catch(
    (error) => {
      throw /status 401/.test(error.message) ? new Error('This server needs its token.') : error;
    },
  );
  const streams = (await client.status().first()) ?? {};
  const offer = (id: 'stream' | 'window', choices: [string, string][]) => {
    const absent = view[id] !== '' && !choices.some(([name]) => name === view[id]);
    setChoices(id, absent ? [['', 'Choose one'], ...choices] : choices, view[id]);
    if (absent) throw new Error(`This server has no ${id} '${view[id]}'. Choose another.`);
    view[id] = element(id).value;
  };
  offer(
    'stream',
    Object.keys(streams).map((name) => [name, name]),
  );
  if (view.stream === '') throw new Error('This server has no streams. Add one to its configuration.');
  const windows = streams[view.stream]?.windows ?? {};
  offer('window', [
    ...Object.keys(windows).map((name): [string, string] => [name, `Its window '${name}'`]),
    [OWN_WINDOW, 'A question of my own, on new rows'],
  ]);

  const definition = view.window === OWN_WINDOW ? undefined : windows[view.window];
  if (definition) return { title: `${view.stream}: ${view.window}`, links: [client], client, definition };
  const columns = Object.fromEntries(
    client.stream(view.stream).columns.map(({ name, type }) => [name, type as ColumnType]),
  );
  await client.close();
  const targets = forEachWorker((part, parts) => ({
    url: `${rowsAddress(view)}?part=${part}&of=${parts}`,
    token,
    reconnect: true,
  }));
  return read(scope, view, view.stream, { format: 'vectro', columns }, targets);
}

export function streamAddress({ server, stream }: View): string {
  return `${server.replace(/\/$/, '')}/streams/${encodeURIComponent(stream)}`;
}

export function rowsAddress(view: View): string {
  return `${streamAddress(view).replace(/^http/i, 'ws')}/rows`;
}
