// A real Mosquitto, which keeps its sessions on disk, and MQTT.js as its client.

import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import mqtt from 'mqtt';
import { mosquittoPath } from '../../../tools/toolchain.mjs';
import { runProgramSync } from '../waiting.mjs';
import { Daemon, freePort } from './daemon.mjs';

export const mosquittoTool = (name) => join(dirname(mosquittoPath()), '..', 'bin', name);

export class Mosquitto extends Daemon {
  /** With a `login`, it takes no one else. `settings` are more lines of its configuration. */
  static async start(t, { login, settings = '' } = {}) {
    const broker = Object.assign(new Mosquitto(t), { port: await freePort(), login });
    broker.hosts = `127.0.0.1:${broker.port}`;
    const passwords = join(broker.folder, 'passwords');
    if (login)
      runProgramSync(mosquittoTool('mosquitto_passwd'), [
        '-b',
        '-c',
        passwords,
        login.username,
        login.password,
      ]);
    const lines = [
      `user ${userInfo().username}`,
      'persistence true',
      `persistence_location ${broker.folder}/`,
      'max_queued_messages 0',
      'max_inflight_messages 1000',
      'set_tcp_nodelay true',
      login ? `password_file ${passwords}` : 'allow_anonymous true',
      `listener ${broker.port} 127.0.0.1`,
      settings,
    ];
    writeFileSync(join(broker.folder, 'mosquitto.conf'), `${lines.join('\n')}\n`);
    await broker.start();
    broker.client = await broker.connect();
    return broker;
  }

  start() {
    return this.run(mosquittoPath(), ['-c', join(this.folder, 'mosquitto.conf')], / running/);
  }

  async connect(options) {
    const client = await mqtt.connectAsync(`mqtt://${this.hosts}`, {
      protocolVersion: 5,
      reconnectPeriod: 50,
      ...this.login,
      ...options,
    });
    client.on('error', () => {});
    this.atEnd(() => client.endAsync(true));
    return client;
  }

  /** Each is `[topic, body]`. It returns once the broker has them. */
  async store(messages) {
    for (let first = 0; first < messages.length; first += 500) {
      const some = messages.slice(first, first + 500);
      await Promise.all(some.map(([topic, body]) => this.client.publishAsync(topic, body, { qos: 1 })));
    }
  }
}
