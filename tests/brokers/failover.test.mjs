// Three servers on three nodes of JetStream, through every kind of fault. CLUSTER_ROUNDS repeats them.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  assertAgreement,
  configOf,
  Orders,
  startJudge,
  startMember,
  untilShared,
} from '../support/brokers/cluster.mjs';
import { Nats } from '../support/brokers/nats.mjs';
import { faultyProxy } from '../support/proxy.mjs';
import { Random } from '../support/random.mjs';

const ROUNDS = Number(process.env.CLUSTER_ROUNDS ?? 1);

test("a cluster gives one server's answers after a server is killed, paused, cut off or added, and a node is killed", async (t) => {
  const nats = await Nats.startCluster(t);
  const orders = await Orders.create(nats);
  const judge = await startJudge(t, nats.hosts);
  const random = new Random(3);
  const checkpoints = [];
  nats.client.subscribe('$O.millrace_test.M.*', {
    callback: (_, message) => checkpoints.push(message.json().name),
  });

  /** Each reaches the nodes through proxies of its own. */
  async function addMember() {
    const proxies = await Promise.all(nats.nodes.map(({ port }) => faultyProxy(t, port)));
    const hosts = proxies.map(({ url }) => new URL(url).host).join();
    return Object.assign(await startMember(t, configOf(hosts), hosts), { proxies });
  }
  const members = [await addMember(), await addMember(), await addMember()];

  /** Orders are published while `fault` happens. */
  async function through(fault, answering = members) {
    const before = orders.count;
    await Promise.all([orders.publish(1000), fault()]);
    await orders.publish(100);
    await assertAgreement(judge, answering, orders.count, before);
    await untilShared(answering[0], answering.length);
  }

  await through(() => {});
  for (let round = 0; round < ROUNDS; round++) {
    const [victim] = members.splice(random.below(members.length), 1);
    await through(() => victim.stop('SIGKILL'));
    await through(async () => members.push(await addMember()));

    const absent = members[random.below(members.length)];
    const rest = members.filter((each) => each !== absent);
    await through(() => absent.running.child.kill('SIGSTOP'), rest).finally(() =>
      absent.running.child.kill('SIGCONT'),
    );
    await through(() => {});
    assert.match(absent.errors, /has been taken over by another server/);

    const cutOff = (down) => {
      for (const proxy of absent.proxies) {
        proxy.down = down;
        if (down && round % 2 === 0) proxy.stall();
        else proxy.cut();
      }
    };
    await through(() => cutOff(true), rest);
    assert.equal((await absent.request('/views/overall')).status, 503);
    await through(() => cutOff(false));

    const node = nats.nodes[round % nats.nodes.length];
    await through(() => node.stop('SIGKILL'));
    await through(() => node.start());
  }
  // A name has its tenure, so one that comes twice shows two servers that both won a lease.
  assert.ok(checkpoints.length > 0);
  assert.equal(new Set(checkpoints).size, checkpoints.length);
  t.diagnostic(`${orders.count} orders`);
  for (const server of [...members, judge]) assert.equal(await server.stop(), 0);
});
