// Each surface of docs/reference/surfaces.md in JavaScript, on whichever platform imports this.
// tests/support/surfaces_twin.cc does the same natively.

const countFrom = async ({ millrace }, target) => {
  const engine = new millrace.SplitEngine({ workers: 1 });
  try {
    const stream = await engine.streamAsync({ format: 'ndjson', columns: { n: 'number' } });
    await (await stream.connect(0, target)).done;
    return await stream.sumAsync('n');
  } finally {
    await engine.close();
  }
};

const SURFACES = {
  async 'subscribe/next/close'({ host }) {
    const subscription = host.subscribe(host.from([1, 2, 3]));
    const { value } = await subscription.next();
    await subscription.close();
    return [value, (await subscription.next()).done];
  },
  'map/filter/take': ({ host }) =>
    host
      .from([1, 2, 3, 4, 5, 6])
      .map((n) => 10 * n)
      .filter((n) => n > 20)
      .take(2)
      .collect(),
  merge: ({ host }) =>
    host
      .from([1, 2])
      .merge(host.from([10, 20]))
      .reduce((sum, n) => sum + n, 0),
  async 'overflow policies'({ host }) {
    const outcomes = ['dropNewest', 'dropOldest', 'block', 'error'].map((overflow) => {
      const queue = host.queue({ capacity: 2, overflow });
      for (const n of [1, 2, 3]) queue.offer(n);
      queue.end();
      return queue
        .flow()
        .collect()
        .catch(({ code }) => code);
    });
    return Promise.all(outcomes);
  },
  async resumeAfter({ host, clock }) {
    const queue = host.queue({ capacity: 1, overflow: 'block', resumeAfter: 50 });
    const taken = [queue.offer(1), queue.offer(2)];
    await queue.flow().first();
    taken.push(queue.offer(3));
    await clock.advance(50);
    return [...taken, queue.offer(4)];
  },
  async every({ host }) {
    const log = [];
    await host.every(host.from([1, 2]), (n, { scope }) => {
      scope.defer(() => log.push(-n));
      log.push(n);
    });
    return log;
  },
  async 'typed events'({ host }) {
    const validate = (value) => (value > 0 ? { value } : { issues: [{ message: 'not positive' }] });
    const schema = { '~standard': { version: 1, vendor: 'test', validate } };
    const seen = [];
    const reading = host
      .from([1, 1, 2, -1, 3])
      .events({ schema, key: String })
      .forEach((n) => seen.push(n));
    return [seen, await reading.catch(({ code }) => code)];
  },
  async replay({ host }) {
    const queue = host.queue({ replay: 2 });
    for (const n of [1, 2, 3]) queue.offer(n);
    await queue.flow().take(3).count();
    return queue.flow({ replay: 2 }).take(2).collect();
  },
  async 'durable cursor'({ millrace, server, platform }) {
    const readOne = async () => {
      const client = await millrace.connectServer(server);
      const event = await client.topic('audit').events({ cursor: platform }).first();
      await event.ack();
      await client.close();
      return event.data;
    };
    return [await readOne(), await readOne()];
  },
  'provide/require': ({ host }) =>
    new Promise((resolve) => {
      host.require('numbers', (flow) => void flow.first().then(resolve));
      const queue = host.queue();
      queue.offer(7);
      host.provide('numbers', queue);
    }),
  from: ({ host }) => host.from([1, 2]).collect(),
  async timerStream({ host, clock }) {
    const ticks = host.timerStream(10, 3).collect();
    await clock.advance(30);
    return ticks;
  },
  fromCallback: ({ host }) =>
    host
      .fromCallback(({ emit, end }) => {
        emit(1);
        end();
        return () => {};
      })
      .collect(),
  queue({ host }) {
    const queue = host.queue();
    queue.offer(1);
    return queue.flow().first();
  },
  hub({ host }) {
    const hub = host.hub();
    const readers = [hub.flow().first(), hub.flow().first()];
    hub.publish(1);
    return Promise.all(readers);
  },
  async uiStream({ host, button, clock }) {
    const clicked = host.uiStream('button', 'click').first();
    await clock.advance(0);
    button.dispatchEvent(new Event('click'));
    return clicked;
  },
  reactiveStream: ({ host }) =>
    host
      .reactiveStream({
        subscribe(listener) {
          listener('now');
          return () => {};
        },
      })
      .first(),
  httpStream: ({ host, http }) => host.httpStream(http).lines().first(),
  fileStream: ({ host, path }) => host.fileStream(path).lines().first(),
  webSocketStream: ({ host, ws }) => host.webSocketStream(ws).lines().first(),
  'connect: WebSocket': (given) => countFrom(given, { url: given.ws }),
  'connect: HTTP': (given) => countFrom(given, { url: given.http }),
  'connect: TCP': (given) => countFrom(given, { port: given.port }),
  'connect: path': (given) => countFrom(given, { path: given.path }),
  'connect: file': (given) => countFrom(given, { file: new Blob([given.text]) }),
};

/** Gives `{ value }` or `{ error }`. Without `services`, it has a browser's. */
export async function runSurface(millrace, name, given, services) {
  const [clock, button] = [new millrace.FakeClock(), new EventTarget()];
  const host = await millrace.createHost({
    clock,
    uiTargets: { button },
    grants: ['net', 'files'],
    services: services ?? {
      fetch,
      createWebSocket: (url) => new WebSocket(url),
      openFile: async () => new Blob([given.text]).stream(),
    },
  });
  try {
    return { value: await SURFACES[name]({ ...given, millrace, host, clock, button }) };
  } catch ({ code, message }) {
    return { error: { code, message } };
  } finally {
    await host.close();
  }
}
