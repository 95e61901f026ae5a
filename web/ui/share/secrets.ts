// Any part of an address or a message may be a secret, and no name says which. So only those that the user picks are shared.

import { isOwnServer } from '../data/server-connection.js';
import { addressOf } from '../data/tab-feed.js';
import type { DashboardDocument, FeedOptions } from '../document.js';

export interface Part {
  id: string;
  feed: string;
  label: string;
  text: string;
}

type Feeds = Record<string, FeedOptions>;

/** A path on the page's own site, which the page itself has given. */
const isSitesOwn = (src: string) => /^(ws:)?\/(?!\/)[\w./-]*$/.test(src);

function urlOf({ src }: FeedOptions): URL | undefined {
  try {
    return src && !isSitesOwn(src) ? new URL(addressOf(src)) : undefined;
  } catch {
    return undefined;
  }
}

const parametersOf = (url: URL) => url.search.slice(1).split('&').filter(Boolean);

function partsOfFeed(feed: string, options: FeedOptions): Part[] {
  const url = urlOf(options);
  const parts = [
    ['User', url?.username || url?.password ? `${url.username}:${url.password}` : ''],
    ['Path', url?.pathname === '/' ? '' : url?.pathname],
    ...(url ? parametersOf(url) : []).map((text) => ['Parameter', text]),
    ['Message', options.send],
  ];
  return parts.flatMap(([label = '', text]) =>
    text ? [{ id: JSON.stringify([feed, label, text]), feed, label, text }] : [],
  );
}

export const partsOf = (feeds: Feeds): Part[] =>
  Object.entries(feeds).flatMap(([name, feed]) => partsOfFeed(name, feed));

function withParts(name: string, options: FeedOptions, picked: ReadonlySet<string>): FeedOptions {
  const parts = partsOfFeed(name, options);
  const kept = (label: string) =>
    parts.filter((part) => part.label === label && picked.has(part.id)).map(({ text }) => text);
  const url = urlOf(options);
  const [user, query] = [kept('User').join(), kept('Parameter').join('&')];
  const src =
    url &&
    `${url.protocol}//${user && `${user}@`}${url.host}${kept('Path').join() || '/'}${query && `?${query}`}`;
  const isUnreadable = !url && options.src !== undefined && !isSitesOwn(options.src);
  return {
    ...options,
    src: isUnreadable ? undefined : (src ?? options.src),
    send: kept('Message')[0],
    withheld: options.withheld || isUnreadable || parts.some(({ id }) => !picked.has(id)) || undefined,
  };
}

export function shareableFeeds(feeds: Feeds, picked: ReadonlySet<string>): Feeds {
  return Object.fromEntries(
    Object.entries(feeds).map(([name, feed]) => [name, withParts(name, feed, picked)]),
  );
}

export function shareable(
  document: DashboardDocument,
  picked: ReadonlySet<string> = new Set(),
): DashboardDocument {
  const { feeds, server } = document;
  const url = server && URL.canParse(server, location.href) ? new URL(server, location.href) : undefined;
  return {
    ...document,
    server: url && url.origin + url.pathname,
    feeds: feeds && shareableFeeds(feeds, picked),
  };
}

/** Where it would connect beyond the page's own origin. Even there, a link must not make a visitor send a message. */
export function foreignAddresses({ server, feeds = {} }: DashboardDocument): string[] {
  const isOwn = (src: string) =>
    isSitesOwn(src) || urlOf({ src })?.origin.replace(/^ws/, 'http') === location.origin;
  const ofFeeds = Object.values(feeds)
    .filter(({ src, send, withheld }) => src && !withheld && (send || !isOwn(src)))
    .map(({ src, send }) => `${src}${send ? `, and send ${send}` : ''}`);
  return [...(server && !isOwnServer(server) ? [server] : []), ...ofFeeds];
}
