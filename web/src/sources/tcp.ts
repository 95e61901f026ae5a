import { nodeModule } from '../platform.js';
import { keepAliveOptions } from './node-dial.js';
import { type Sink, socketLoss, type TargetOf } from './transport.js';

const READ_BYTES = 256 * 1024;

export function runTcp({ host, port, keepAlive }: TargetOf<'tcp'>, sink: Sink): Promise<void> {
  return new Promise((resolve, reject) => {
    const buffer = new Uint8Array(READ_BYTES);
    const callback = (count: number) => {
      sink.lent(buffer.subarray(0, count));
      return true;
    };
    const socket = nodeModule('node:net').connect({
      host,
      port,
      ...keepAliveOptions(keepAlive),
      autoSelectFamily: true,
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
