// Chromium, started directly: with a debugger attached it would copy every WebSocket frame.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { chromiumPath, QUIET_FLAGS } from '../tools/browser.mjs';
import { root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';

/**
 * Opens bench/page, whose `run(job)` does one of the jobs of page/main.mjs. Each WebSocket that the job
 * opens is given to `serve(webSocket, tcpSocket)`.
 */
export async function openChromium() {
  const site = await serveFolders({ '/dist/': join(root, 'dist'), '/': join(root, 'bench', 'page') });
  const sockets = new WebSocketServer({ server: site.server });
  const profile = mkdtempSync(join(tmpdir(), 'millrace-'));
  const flags = ['--headless', '--window-size=1600,1200', `--user-data-dir=${profile}`, ...QUIET_FLAGS];
  if (process.getuid() === 0) flags.push('--no-sandbox');
  const browser = spawn(await chromiumPath(), [...flags, site.url], { stdio: 'ignore' });
  const exited = once(browser, 'exit');
  const next = (emitter, event) =>
    Promise.race([
      once(emitter, event),
      exited.then(() => Promise.reject(new Error('Chromium ended early'))),
    ]);
  const [control] = await next(sockets, 'connection');
  return {
    async run(job, serve) {
      const accept = (socket, request) => serve(socket, request.socket);
      sockets.on('connection', accept);
      control.send(job);
      const { result, error } = JSON.parse(await next(control, 'message').then(([message]) => message));
      sockets.off('connection', accept);
      if (error) throw new Error(error);
      return result;
    },
    async close() {
      browser.kill();
      await exited;
      site.close();
      rmSync(profile, { recursive: true, maxRetries: 10 });
    },
  };
}
