import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, posix } from 'node:path';

const TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

/** The strictest policy that the package promises to work under. */
const POLICY = "script-src 'self' 'wasm-unsafe-eval'";

/**
 * Serves folders on loopback. `folders` maps a path's prefix, such as '/', to a folder; the first
 * that matches is used. `route` may answer a request instead, by returning true.
 */
export async function serveFolders(folders, { port = 0, route, headers } = {}) {
  const server = createServer(async (request, response) => {
    if (route?.(request, response)) return;
    try {
      const path = posix.normalize(decodeURIComponent(new URL(request.url, 'http://localhost').pathname));
      const [prefix, folder] = Object.entries(folders).find(([start]) => path.startsWith(start));
      const file = join(folder, path.slice(prefix.length) || 'index.html');
      const body = await readFile(file);
      response.writeHead(200, {
        'content-type': TYPES[extname(file)] ?? 'application/octet-stream',
        'content-security-policy': POLICY,
        ...headers,
      });
      response.end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { server, close, url: `http://127.0.0.1:${server.address().port}` };
}
