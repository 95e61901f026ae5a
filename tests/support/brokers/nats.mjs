// Real nats-servers, and NATS's own client for JavaScript.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { natsPath } from '../../../tools/debian.mjs';
import { eventually } from '../waiting.mjs';
import { Daemon, freePort } from './daemon.mjs';

const MESSAGES_IN_FLIGHT = 500;

/** Until `attempt` does not throw, as it may while the client reconnects or a leader is being chosen. */
export async function insist(attempt) {
  const outcome = await eventually(
    () =>
      attempt().then(
        (value) => ({ value }),
        (error) => ({ error }),
      ),
    (each) => !each.error,
  );
  return outcome.value;
}

export class Nats extends Daemon {
  #published = 0;

  /** `settings` are more lines of its configuration, and `login` is what its client needs for those. */
  static async start(t, { settings = '', login = {} } = {}) {
    const nats = Object.assign(new Nats(t), { port: await freePort(), settings });
    await nats.start();
    return nats.#connect([nats], login);
  }

  /** The first has the client, and the addresses of all. */
  static async startCluster(t, count = 3) {
    const nodes = [];
    while (nodes.length < count)
      nodes.push(Object.assign(new Nats(t), { port: await freePort(), route: await freePort() }));
    const routes = nodes.map(({ route }) => `"nats://127.0.0.1:${route}"`);
    for (const node of nodes) {
      node.settings = `cluster { name: test, listen: "127.0.0.1:${node.route}", routes: [${routes}] }`;
      await node.start();
    }
    return nodes[0].#connect(nodes, {});
  }

  start() {
    const file = join(this.folder, 'nats.conf');
    const own = `server_name: n${this.port}\nlisten: "127.0.0.1:${this.port}"\njetstream { store_dir: "${this.folder}" }`;
    writeFileSync(file, `${own}\n${this.settings}\n`);
    return this.run(natsPath(), ['-c', file], /Server is ready/);
  }

  async #connect(nodes, login) {
    this.nodes = nodes;
    this.hosts = nodes.map(({ port }) => `127.0.0.1:${port}`).join();
    const patience = { maxReconnectAttempts: -1, reconnectTimeWait: 50, reconnectJitter: 0 };
    this.client = await connect({ servers: this.hosts.split(','), ...patience, ...login });
    this.atEnd(() => this.client.close());
    this.jetstream = jetstream(this.client, { timeout: 2000 });
    this.manager = await jetstreamManager(this.client, { checkAPI: false, timeout: 2000 });
    return this;
  }

  addStream(name, subjects, config) {
    return insist(() =>
      this.manager.streams.add({ name, subjects, num_replicas: this.nodes.length, ...config }),
    );
  }

  /** Each is `[subject, body]`. It returns once a stream has each of them once. */
  async store(messages) {
    for (let first = 0; first < messages.length; first += MESSAGES_IN_FLIGHT) {
      const some = messages
        .slice(first, first + MESSAGES_IN_FLIGHT)
        .map((each) => [...each, `m${this.#published++}`]);
      await insist(() =>
        Promise.all(some.map(([subject, body, msgID]) => this.jetstream.publish(subject, body, { msgID }))),
      );
    }
  }

  /** All that a stream has, as `{ subject, id, body }`. */
  async stored(stream) {
    const { messages } = (await insist(() => this.manager.streams.info(stream))).state;
    const all = [];
    if (messages === 0) return all;
    for await (const each of await (await this.jetstream.consumers.get(stream)).consume()) {
      if (
        all.push({ subject: each.subject, id: each.headers?.get('Nats-Msg-Id'), body: each.string() }) ===
        messages
      )
        break;
    }
    return all;
  }
}
