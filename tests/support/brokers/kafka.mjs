// librdkafka's mock cluster and its own clients, in kafka_peer.cc.

import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { testProgram } from '../../../tools/paths.mjs';
import { within } from '../waiting.mjs';

export class Kafka {
  #child = spawn(testProgram('native', 'kafka_peer'), { stdio: ['pipe', 'pipe', 'inherit'] });
  #lines = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
  #partitions = new Map();

  static async start(t) {
    const kafka = new Kafka();
    t.after(() => kafka.#child.kill('SIGKILL'));
    kafka.hosts = await kafka.#nextLine();
    return kafka;
  }

  async #nextLine() {
    const { value, done } = await within(this.#lines.next(), 'the mock of Kafka');
    if (done) throw new Error('the mock of Kafka has ended');
    return value;
  }

  async #command(...words) {
    this.#child.stdin.write(`${words.join(' ')}\n`);
    const lines = [];
    for (let line = await this.#nextLine(); line !== 'done'; line = await this.#nextLine()) lines.push(line);
    return lines;
  }

  addTopic(name, partitions) {
    this.#partitions.set(name, partitions);
    return this.#command('topic', name, partitions);
  }

  stop() {
    return this.#command('down');
  }

  start() {
    return this.#command('up');
  }

  /** Each is `[topic, body, key?]`. It returns once the brokers have them. */
  store(messages) {
    const line = ([topic, body, key = '-']) =>
      `send ${topic} ${key} ${Buffer.from(body).toString('hex') || '-'}\n`;
    this.#child.stdin.write(messages.map(line).join(''));
    return this.#command('flush');
  }

  /** All that a topic has, as `{ id, key, body }`. */
  async stored(topic) {
    const lines = await this.#command('read', topic, this.#partitions.get(topic));
    return lines
      .map((line) => line.split(' '))
      .map(([id, key, hex]) => ({ id, key, body: Buffer.from(hex, 'hex').toString() }));
  }

  discard(topic) {
    return this.#command('discard', topic, this.#partitions.get(topic));
  }
}
