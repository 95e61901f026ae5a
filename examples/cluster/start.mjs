// Three nodes of JetStream, three servers and a feed of made-up orders, on this machine.
// It needs nats-server on PATH. PORT is the first of the nine ports that it takes.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

const PARTS = 6;
const program = process.env.MILLRACE_PROGRAM ?? join(import.meta.dirname, '../../build/bin/millrace');
const folder = mkdtempSync(join(tmpdir(), 'millrace-cluster-'));
const [serverPorts, natsPorts, routePorts] = [0, 3, 6].map((offset) =>
  [0, 1, 2].map((i) => Number(process.env.PORT ?? 7070) + offset + i),
);

const children = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit());

function start(command, args, options) {
  const child = spawn(command, args, options);
  child.on('error', ({ message }) => {
    console.error(`${command} is needed: ${message}`);
    process.exit(1);
  });
  children.push(child);
  return child;
}

async function onceItWorks(attempt) {
  for (let left = 120; ; await sleep(250)) {
    try {
      return await attempt();
    } catch (error) {
      if (--left === 0) throw error;
    }
  }
}

const routes = routePorts.map((port) => `nats://127.0.0.1:${port}`);
natsPorts.forEach((port, i) => {
  const node = ['-a', '127.0.0.1', '-p', port, '-n', `node${i}`, '-js', '-sd', join(folder, `node${i}`)];
  const cluster = ['--cluster_name', 'example', '--cluster', routes[i], '--routes', routes.join()];
  start('nats-server', [...node, ...cluster], { stdio: 'ignore' });
});
const hosts = natsPorts.map((port) => `127.0.0.1:${port}`);
const nats = await onceItWorks(() => connect({ servers: hosts }));
const manager = await jetstreamManager(nats, { checkAPI: false, timeout: 1000 });
await onceItWorks(() =>
  manager.streams.add({ name: 'ORDERS', subjects: ['orders.*'], num_replicas: 3, max_bytes: 2 ** 28 }),
);

for (const port of serverPorts) {
  const env = { ...process.env, PORT: port, NATS: hosts.join(), DATA: folder };
  const server = start(program, ['serve', join(import.meta.dirname, 'millrace.json')], {
    env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await once(server.stdout, 'data');
  console.log(`http://127.0.0.1:${port}/views/revenue is served by process ${server.pid}`);
}
console.log('Kill one, and the others take over its parts. Ctrl-C ends them all.');

const publisher = jetstream(nats);
for (; ; await sleep(20)) {
  const customer = Math.floor(Math.random() * 1000);
  const region = ['EU', 'US', 'Asia'][(customer % 7) % 3];
  const order = { ts: Date.now(), customer: `c${customer}`, region, price: Math.ceil(Math.random() * 100) };
  await onceItWorks(() => publisher.publish(`orders.${customer % PARTS}`, JSON.stringify(order)));
}
