// `millrace/node`: what only Node can offer.

import { constants, realpathSync } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { describe, MillraceError } from './errors.js';
import { createStreamHostServices, permissionError } from './flow/services.js';
import type { StreamHostServices, WebSocketLike } from './flow/types.js';
import { onlyOptions } from './options.js';
import { loadWs } from './platform.js';

/** Far past what limits.chunkBytes can be, so that it is as a rule the flow that refuses, by name. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

export interface NodeServiceOptions {
  /** Such as `'https://example.com'` and `'wss://example.com:8443'`. */
  origins?: readonly string[];
  /** Folders. */
  roots?: readonly string[];
}

function each(given: unknown, name: string, read: (text: string) => string): string[] {
  if (!Array.isArray(given)) throw new MillraceError('BAD_OPTION', `'${name}' must be an array`);
  return given.map((text) => {
    try {
      return read(text);
    } catch (cause) {
      throw new MillraceError(
        'BAD_OPTION',
        `'${String(text)}' cannot be one of '${name}': ${describe(cause)}`,
        { cause },
      );
    }
  });
}

function originOf(url: string): string {
  const { origin } = new URL(url);
  if (origin === 'null') throw new Error('it is not an origin');
  return origin;
}

function isUnder(root: string, path: string): boolean {
  const way = relative(root, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/**
 * Services that reach only these origins, and only files whose real path is under a root. They do not
 * defend against another process that changes the tree meanwhile.
 */
export function createNodeStreamHostServices(options?: NodeServiceOptions): StreamHostServices {
  const given = onlyOptions(options, "Node's services", ['origins', 'roots']);
  const origins = each(given.origins ?? [], 'origins', originOf);
  const roots = each(given.roots ?? [], 'roots', (root) => realpathSync(root));
  const allowed = (url: string) => {
    if (origins.includes(originOf(url))) return url;
    throw permissionError(`${originOf(url)} is not one of the services' origins`);
  };

  return createStreamHostServices({
    fetch: async (url, init) => fetch(allowed(url), { ...init, redirect: 'manual' }),
    createWebSocket: (url) =>
      new (loadWs().WebSocket)(allowed(url), { maxPayload: MAX_MESSAGE_BYTES }) as WebSocketLike,
    async openFile(path) {
      const outside = () => permissionError(`${path} is not under one of the services' roots`);
      // Whether a file outside the roots exists is not told either.
      const real = await realpath(path).catch((error) => {
        const spelt = [...roots, ...(given.roots ?? [])].some((root) =>
          isUnder(resolve(root), resolve(path)),
        );
        throw spelt ? error : outside();
      });
      if (!roots.some((root) => isUnder(root, real))) throw outside();
      // A pipe would otherwise hold the open until it had a writer.
      const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      if ((await file.stat()).isFile()) return file.createReadStream();
      await file.close();
      throw new Error('it is not a plain file');
    },
  });
}
