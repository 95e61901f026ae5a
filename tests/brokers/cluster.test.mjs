// What a cluster answers, keeps and refuses. failover.test.mjs has its faults.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { zstdDecompressSync } from 'node:zlib';
import { Kvm } from '@nats-io/kv';
import { Objm } from '@nats-io/obj';
import {
  assertAgreement,
  configOf,
  countOf,
  LEASE,
  Orders,
  PARTS,
  startJudge,
  startMember,
  untilShared,
} from '../support/brokers/cluster.mjs';
import { freePort } from '../support/brokers/daemon.mjs';
import { sqlOf } from '../support/brokers/feeds.mjs';
import { Nats } from '../support/brokers/nats.mjs';
import { firstOfEachId, startReceiver } from '../support/brokers/receiver.mjs';
import { Seen, Server } from '../support/server.mjs';
import { eventually } from '../support/waiting.mjs';

const inCluster = (t, config, hosts) =>
  new Server(t, { ...config, cluster: { url: `nats://${hosts}`, name: 'test', lease: LEASE } });

function changed(config, change) {
  const copy = structuredClone(config);
  change(copy);
  return copy;
}

test("any server gives one server's answers, to clients too, and they outlast the rows and all the servers", async (t) => {
  const nats = await Nats.start(t, { settings: 'max_payload: 16384' });
  const orders = await Orders.create(nats);
  const config = configOf(nats.hosts);
  const judge = await startJudge(t, nats.hosts);
  const members = await Promise.all([0, 1].map(() => startMember(t, config, nats.hosts)));
  await orders.publish(3000);
  await assertAgreement(judge, members, orders.count);
  // The other parts' own windows stay where they were.
  await orders.publish(250, 1);
  await assertAgreement(judge, members, orders.count);
  const stats = await untilShared(members[0], 2);
  assert.deepEqual([stats.rowsIn, stats.sources.length], [orders.count, PARTS]);

  const [client, plain] = await Promise.all([members[0].connect(), judge.connect()]);
  const byUser = (each) =>
    each.stream('orders').groupBy('user').aggAsync({ n: 'count()', high: 'max(price)' }, { sort: 'user' });
  assert.deepEqual(await byUser(client), await byUser(plain));
  const view = await client.liveAsync('SELECT count(*) AS n FROM orders');
  const watched = [new Seen(view.watch()), new Seen(client.stream('orders').window('total').watch())];
  await orders.publish(10);
  for (const seen of watched) await seen.until((rows) => rows[0]?.n === orders.count);
  const mistake = (server) => server.request('/sql', { method: 'POST', body: 'SELECT prise FROM orders' });
  assert.deepEqual({ ...(await mistake(members[0])), headers: 0 }, { ...(await mistake(judge)), headers: 0 });
  assert.match((await members[0].post('orders', '{}')).body.error.message, /a cluster has no POSTs/);
  await assert.rejects(
    client.command('dropWindow', { stream: 'orders', name: 'total' }),
    /a cluster has no commands/,
  );
  await client.close();

  await eventually(
    () => countOf(judge),
    (n) => n === orders.count,
  );
  for (const member of members) assert.equal(await member.stop(), 0);
  const [leases, objects] = await Promise.all([
    new Kvm(nats.client).open('millrace_test'),
    new Objm(nats.client).open('millrace_test'),
  ]);
  const { owner, checkpoint } = (await leases.get('part-0')).json();
  assert.equal(owner, '');
  assert.match(
    zstdDecompressSync(await objects.getBlob(checkpoint)).toString('latin1', 0, 15),
    /^SQLite format 3/,
  );
  assert.equal((await objects.list()).length, PARTS);

  await nats.manager.streams.purge('ORDERS');
  await assertAgreement(judge, [await startMember(t, config, nats.hosts)], orders.count, orders.count);
});

test('a stream that is dealt again has each row once through a kill, and one server posts each alert', async (t) => {
  const nats = await Nats.start(t);
  const orders = await Orders.create(nats);
  await nats.addStream('BYREGION', ['byregion.*']);
  const receiver = await startReceiver(t);
  const dealt = { url: `nats://${nats.hosts}/byregion.{part}?stream=BYREGION`, parts: 2, partBy: 'region' };
  const config = changed(configOf(nats.hosts), ({ streams, views }) => {
    streams.orders.sinks = [dealt];
    streams.orders.windows.total.alerts = {
      many: { when: 'n >= 500', webhook: receiver.url },
      more: { when: 'n >= 1500', webhook: receiver.url },
    };
    streams.newest = {
      format: 'ndjson',
      columns: streams.orders.columns,
      key: 'region',
      version: 'id',
      sources: [dealt],
    };
    streams.again = { format: 'ndjson', columns: streams.orders.columns, sources: [dealt] };
    views.sessions =
      'SELECT user, count(*) AS n FROM session(orders, ts, INTERVAL 1 HOUR, user) GROUP BY user, window_start';
  });
  const members = await Promise.all([0, 1].map(() => startMember(t, config, nats.hosts)));
  await untilShared(members[0], 2);
  await orders.publish(1000);
  await eventually(() => receiver.posts.length > 0);
  for (const member of members) {
    const publishing = orders.publish(500);
    await member.stop('SIGKILL');
    await publishing;
    await member.start();
    await untilShared(member, 2);
  }

  const ask = (text) => eventually(() => sqlOf(members[0], text).catch(() => undefined));
  await eventually(
    () => ask('SELECT count(DISTINCT id) AS n FROM again'),
    ([{ n }]) => n === orders.count,
  );
  assert.deepEqual(await ask('SELECT count(*) AS n FROM again'), [{ n: orders.count }]);
  await members[0].until('newest', ({ rowsIn }) => rowsIn === orders.count);
  assert.deepEqual(
    await ask('SELECT region, id FROM newest ORDER BY 1'),
    await ask('SELECT region, max(id) AS id FROM orders GROUP BY 1 ORDER BY 1'),
  );
  const byUser = await ask('SELECT user, count(*) AS n FROM orders GROUP BY 1 ORDER BY 1');
  await eventually(
    () => ask('FROM sessions ORDER BY 1'),
    (rows) => JSON.stringify(rows) === JSON.stringify(byUser),
  );

  const events = await eventually(
    () => firstOfEachId(receiver.posts.map(({ body }) => body)),
    (all) => all.length >= 2,
  );
  assert.deepEqual(
    events.map(({ type, alert }) => `${type} ${alert}`),
    ['raised many', 'raised more'],
  );
  for (const member of members) {
    const { body } = await eventually(
      () => member.request('/alerts'),
      ({ status }) => status === 200,
    );
    assert.deepEqual(
      body.map(({ alert }) => alert),
      ['many', 'more'],
    );
  }
});

test('servers that disagree are refused by name, and a configuration changes once all have stopped', async (t) => {
  const nats = await Nats.start(t);
  await Orders.create(nats);
  const config = configOf(nats.hosts);
  const first = await startMember(t, config, nats.hosts);
  const other = changed(config, ({ views }) =>
    Object.assign(views, { extra: 'SELECT count(*) FROM orders' }),
  );
  const { status, errors } = await inCluster(t, other, nats.hosts).refusal();
  assert.equal(status, 2);
  assert.match(
    errors,
    new RegExp(
      `the view 'extra' is not as the server .*/${first.running.child.pid} of the cluster 'test' has it`,
    ),
  );

  first.running.child.kill('SIGSTOP');
  const second = await startMember(t, other, nats.hosts).finally(() => first.running.child.kill('SIGCONT'));
  await eventually(
    () => first.errors,
    (text) => /the view 'extra' was changed in the cluster 'test' while/.test(text),
  );
  assert.equal(await first.stop(), 2);
  await untilShared(second, 1);
  await second.stop();

  const fewer = changed(other, ({ streams }) => Object.assign(streams.orders.sources[0], { parts: 2 }));
  assert.match(
    (await inCluster(t, fewer, nats.hosts).refusal()).errors,
    /'orders' has 5 parts in the cluster 'test', and that cannot change/,
  );
});

test('a server starts while its broker is down and says so, but not with a wrong password', async (t) => {
  const login = { user: 'me', pass: 's3cr3t' };
  const nats = await Nats.start(t, { settings: 'authorization { user: me, password: s3cr3t }', login });
  const orders = await Orders.create(nats);
  await orders.publish(10);
  const { errors } = await inCluster(t, configOf(nats.hosts), `me:s3cr3t2@${nats.hosts}`).refusal();
  assert.match(errors, /the cluster at nats:\/\/127.0.0.1:\d+: it does not accept the user/);

  await nats.stop();
  const member = await startMember(t, configOf(`me:s3cr3t@${nats.hosts}`), `me:s3cr3t@${nats.hosts}`);
  const { partial, parts } = await member.stats('orders');
  assert.deepEqual([partial, parts[0].state], [true, 'missing']);
  assert.match(await countOf(member), /would lack part|has yet to read/);
  assert.match(parts[0].error.message, /the broker is offline: cannot connect/);
  await nats.start();
  assert.equal(await eventually(() => countOf(member), Number.isInteger), 10);
  assert.doesNotMatch(errors + member.errors, /s3cr3t/);
});

test('a missing stream is named as the cause, and so is a subject that no part reads', async (t) => {
  const nats = await Nats.start(t);
  await Orders.create(nats);
  await nats.store([[`orders.${PARTS}`, '{"id":1}']]);
  const lost = { url: `nats://${nats.hosts}/lost?stream=LOST`, parts: 1 };
  const config = changed(configOf(nats.hosts), ({ streams }) => {
    streams.lost = { format: 'ndjson', columns: { n: 'number' }, sources: [lost] };
  });
  const member = await startMember(t, config, nats.hosts);
  await member.until('orders', ({ errors }) =>
    /nothing reads the subject 'orders.5', since its parts go from 0 to 4/.test(errors[0]?.message),
  );
  await eventually(
    () => member.request('/views/overall'),
    ({ body }) => /lack part 0 \(a source cannot be read/.test(body.error?.message),
  );
});

test('what parts cannot do alone is refused, with what to do instead', async (t) => {
  const hosts = `127.0.0.1:${await freePort()}`;
  const withView =
    (sql) =>
    ({ views }) =>
      Object.assign(views, { v: sql });
  const advice = "needs each key's rows in one part, and 'orders' is dealt by 'user'.*deal it again";
  const refusals = [
    [
      withView(
        'SELECT sum(x) FROM (SELECT lag(price) OVER (PARTITION BY region ORDER BY ts) AS x FROM orders)',
      ),
      `lag\\(\\) ${advice}`,
    ],
    [
      withView(
        'SELECT count(*) FROM session(orders, ts, INTERVAL 1 SECOND, region) GROUP BY region, window_start',
      ),
      `a session ${advice}`,
    ],
    [
      withView('SELECT count(*) FROM orders a ASOF JOIN orders b ON a.region = b.region AND a.ts > b.ts'),
      `its join ${advice}`,
    ],
    [
      withView('SELECT count(*) FROM orders JOIN latest ON orders.region = latest.user'),
      `its join ${advice}`,
    ],
    [
      ({ streams }) =>
        Object.assign(streams.dear, {
          sql: 'SELECT window_start, count(*) FROM tumble(orders, ts, INTERVAL 1 SECOND) GROUP BY ALL',
        }),
      `a window whose .* ${advice}`,
    ],
    [
      ({ streams }) => Object.assign(streams.latest, { key: 'region' }),
      "'latest': 'key' needs each key's rows in one part",
    ],
    [
      ({ streams }) => Object.assign(streams.orders, { dedup: { key: 'id', last: 10 } }),
      "'dedup' needs each key's rows",
    ],
    [({ streams }) => Object.assign(streams.regions, { key: undefined }), "its source needs 'parts'"],
    [({ streams }) => Object.assign(streams.regions, { columns: undefined }), "'columns' must be declared"],
    [
      ({ streams }) => Object.assign(streams.regions, { sources: [{ path: 'a.csv' }] }),
      'a cluster reads only JetStream',
    ],
  ];
  for (const [change, message] of refusals)
    assert.match(
      (await inCluster(t, changed(configOf(hosts), change), hosts).refusal()).errors,
      new RegExp(message),
    );

  const allowed = changed(configOf(hosts), ({ views, streams }) => {
    views.a = 'SELECT count(*) FROM orders a ASOF JOIN orders b ON a.user = b.user AND a.ts > b.ts';
    views.b = 'SELECT sum(x) FROM (SELECT lag(price) OVER (PARTITION BY user ORDER BY ts) AS x FROM orders)';
    streams.c = {
      sql: 'SELECT window_start, user AS who, count(*) FROM tumble(orders, ts, INTERVAL 1 SECOND) GROUP BY ALL',
      key: 'who',
    };
  });
  await startMember(t, allowed, hosts);
});
