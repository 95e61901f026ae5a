// The view: what is read and what is asked of it. It lives in the controls and in the address's fragment.

import { element } from './dom.js';

const FEED_FIELDS = ['source', 'url', 'send', 'within', 'server', 'stream', 'window', 'columns'] as const;
const QUESTION_FIELDS = ['filter', 'by', 'agg', 'last', 'time', 'sort', 'charted'] as const;
const FIELDS = [...FEED_FIELDS, ...QUESTION_FIELDS];

/** `within` is the path of the rows, and `columns` is JSON, of the user's corrections. */
export type View = Record<(typeof FIELDS)[number], string>;

/** What is served beside the page. */
export interface Site {
  demo?: boolean;
  server?: boolean;
}

/** A view's `window` when its question is its own, and not one of the server's. */
export const OWN_WINDOW = '-';

const SECRET_WORD =
  /^(auth|authorization|sig|sign|signature|pass|passwd|jwt|bearer|login|appid|code|session(id)?)$|(token|key|secret|password|passphrase|credentials?)$/;
const WEB_TOKEN = /\beyJ[\w-]+\.[\w-]+/;

/** Marks a link from which a credential was left out. */
const CENSORED = 'censored';

function looksSecret(text: string): boolean {
  const words = text
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/);
  return WEB_TOKEN.test(text) || words.some((word) => SECRET_WORD.test(word));
}

export function wasCensored(fragment: string): boolean {
  return new URLSearchParams(fragment.slice(1)).has(CENSORED);
}

/** The view of an address, with what it leaves out filled in. */
export function viewOf(fragment: string, site: Site): View {
  const given = new URLSearchParams(fragment.slice(1));
  const view = Object.fromEntries(FIELDS.map((field) => [field, given.get(field) ?? ''])) as View;
  const known = ['url', 'file', 'server', site.demo && 'demo'].includes(view.source);
  if (!known) view.source = site.server ? 'server' : site.demo ? 'demo' : 'url';
  if (site.server) view.server ||= new URL('.', location.href).href;
  return view;
}

/** Whether opening it contacts no one but the page's own server. */
export function isLocal(view: View): boolean {
  if (view.source === 'demo') return true;
  // Even to its own server, a link must not make a visitor send a message.
  const address =
    view.source === 'server' ? view.server : view.source === 'url' && !view.send ? view.url : '';
  return URL.canParse(address) && new URL(address.replace(/^ws/i, 'http')).origin === location.origin;
}

/** The same view, less what looks like a credential and the fields of other kinds of feed. */
export function shareable(view: View): { view: View; censored: boolean } {
  const [url, server] = [view.source === 'url' ? view.url : '', view.source === 'server' ? view.server : ''];
  const send = url && view.send;
  const safe = {
    ...view,
    url: withoutSecrets(url),
    server: withoutSecrets(server),
    send: looksSecret(send) ? '' : send,
  };
  if (!server) safe.stream = safe.window = '';
  return { view: safe, censored: safe.url !== url || safe.server !== server || safe.send !== send };
}

function withoutSecrets(address: string): string {
  if (!URL.canParse(address)) return '';
  const url = new URL(address);
  const secrets = [...url.searchParams].filter(([name, value]) => looksSecret(name) || WEB_TOKEN.test(value));
  if (secrets.length === 0 && !url.username && !url.password && !url.hash) return address;
  for (const [name] of secrets) url.searchParams.delete(name);
  url.username = url.password = url.hash = '';
  return url.href;
}

export function saveInAddress(view: View): void {
  const safe = shareable(view);
  const fields = Object.entries(safe.view).filter(([, value]) => value !== '');
  if (safe.censored) fields.push([CENSORED, '1']);
  history.replaceState(null, '', `#${new URLSearchParams(fields)}`);
}

/** Two views with the same have the same columns, so a question carries over. */
export function feedOf({ source, url, within, server, stream }: View, file: File | undefined): string {
  return JSON.stringify([
    source,
    within,
    { url: withoutSecrets(url), server: [server, stream], file: file?.name }[source],
  ]);
}

export function forgetQuestion(view: View): void {
  for (const field of [...QUESTION_FIELDS, 'columns'] as const) view[field] = '';
}

export function readControls(view: View, fields: readonly (keyof View)[]): void {
  for (const field of fields) view[field] = element(field).value.trim();
}

export function fillControls(view: View, fields: readonly (keyof View)[]): void {
  for (const field of fields) element(field).value = view[field];
  for (const part of document.querySelectorAll<HTMLElement>('[data-for]'))
    part.hidden = !part.dataset.for?.includes(element('source').value);
}
