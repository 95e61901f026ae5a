import { connect, createServer } from 'node:net';
import { nextEvent } from './waiting.mjs';

/** A loopback proxy to `port`, whose connections can be cut or stalled. */
export async function faultyProxy(t, port) {
  const links = new Set();
  const proxy = {
    /** Connections so far. */
    count: 0,
    /** Those that it has been sent, either way. */
    bytes: 0,
    /** While this is set, new connections are closed at once. */
    down: false,
    cut() {
      for (const link of links) link.cut();
    },
    /** The connections now open pass nothing more that way, and neither side learns if the other closes. */
    stall(direction = 'both') {
      for (const link of links) link.stalled = direction;
    },
    /** Cuts each open connection after this many more bytes from the server. */
    cutAfter(bytes) {
      for (const link of links) link.left = bytes;
    },
  };
  const server = createServer((client) => {
    if (proxy.down) return client.destroy();
    proxy.count++;
    const upstream = connect(port, '127.0.0.1');
    const link = {
      left: Infinity,
      cut() {
        links.delete(link);
        client.destroy();
        upstream.destroy();
      },
    };
    links.add(link);
    client.on('data', (bytes) => link.stalled === 'both' || upstream.write(bytes));
    upstream.on('data', (bytes) => {
      if (link.stalled) return;
      if (bytes.length < link.left) client.write(bytes);
      else if (link.left >= 0) client.write(bytes.subarray(0, link.left), link.cut);
      link.left = bytes.length < link.left ? link.left - bytes.length : -1;
    });
    for (const socket of [client, upstream])
      socket
        .setNoDelay()
        .on('data', ({ length }) => {
          proxy.bytes += length;
        })
        .on('error', () => {})
        .on('close', () => link.stalled || link.cut());
  });
  t.after(() => {
    server.close();
    proxy.cut();
  });
  await nextEvent(server.listen(0, '127.0.0.1'), 'listening');
  proxy.url = `http://127.0.0.1:${server.address().port}`;
  return proxy;
}
