import type { CheckedTarget } from '../protocol.js';
import { runBlob, runPath } from './file.js';
import { runHttp } from './http.js';
import type { LogContext } from './log.js';
import { runTcp } from './tcp.js';
import type { Sink } from './transport.js';
import { runWebSocket } from './websocket.js';

export function runTransport(target: CheckedTarget, sink: Sink, context: LogContext): Promise<void> {
  switch (target.kind) {
    case 'websocket':
      return runWebSocket(target, sink);
    case 'http':
      return runHttp(target, sink);
    case 'tcp':
      return runTcp(target, sink);
    case 'path':
      return runPath(target, sink, context);
    case 'file':
      return runBlob(target, sink);
  }
}
