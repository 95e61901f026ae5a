import type { CheckedTarget } from '../protocol.js';
import { withDecompressedMessages } from './compressed-messages.js';
import { runBlob, runPath } from './file.js';
import { runHttp } from './http.js';
import { runTcp } from './tcp.js';
import type { FeedSink } from './transport.js';
import { runWebSocket } from './websocket.js';

export function runTransport(target: CheckedTarget, sink: FeedSink): Promise<void> {
  switch (target.kind) {
    case 'websocket':
      return withDecompressedMessages(sink, (plain) => runWebSocket(target, plain));
    case 'http':
      return runHttp(target, sink);
    case 'tcp':
      return runTcp(target, sink);
    case 'path':
      return runPath(target, sink);
    case 'file':
      return runBlob(target, sink);
  }
}
