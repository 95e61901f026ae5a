import { nodeModule } from '../platform.js';
import { type Sink, socketLoss, type TargetOf } from './transport.js';

const KEEP_ALIVE_AFTER_MS = 15_000;
const READ_BYTES = 256 * 1024;

export function runTcp({ host, port }: TargetOf<'tcp'>, sink: Sink): Promise<void> {
  return new Promise((resolve, reject) => {
    const buffer = new Uint8Array(READ_BYTES);
    const callback = (count: number) => {
      sink.lent(buffer.subarray(0, count));
      return true;
    };
    const socket = nodeModule('node:net').connect({
      host,
      port,
      keepAlive: true,
      keepAliveInitialDelay: KEEP_ALIVE_AFTER_MS,
      onread: { buffer, callback },
    });
    sink.signal.addEventListener('abort', () => socket.destroy());
    socket
      .on('connect', () =>
        sink.opened('bytes', {
          send: (message) => socket.write(message),
          setPaused: (paused) => (paused ? socket.pause() : socket.resume()),
        }),
      )
      .on('end', resolve)
      .on('error', (error) => reject(socketLoss(`${host}:${port}`, error)));
  });
}
