// Brokers as sources of the server and the command line.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import { freePort } from '../support/brokers/daemon.mjs';
import { FEEDS, isOnline, sqlOf } from '../support/brokers/feeds.mjs';
import { Mosquitto } from '../support/brokers/mosquitto.mjs';
import { Nats } from '../support/brokers/nats.mjs';
import { certify } from '../support/peers/mocks.mjs';
import { run, start } from '../support/program.mjs';
import { Server, serve, serverProgram } from '../support/server.mjs';
import { eventually, exitOf, nextEvent } from '../support/waiting.mjs';

const range = (first, end) => Array.from({ length: end - first }, (_, i) => first + i);
const records = (first, end) => range(first, end).map((n) => JSON.stringify({ n }));
const configOf = (source, more) => ({
  streams: { s: { format: 'ndjson', columns: { n: 'integer' }, durable: true, sources: [source], ...more } },
});
const numbers = async (server) => (await sqlOf(server, 'SELECT n FROM s')).map(({ n }) => n);
const rowsIn = (server, count) => server.until('s', (stats) => stats.rowsIn >= count);
const messagesOf = ({ errors }) => errors.map(({ message }) => message).join('\n');

async function online(t, config, options) {
  const server = await serve(t, config, options);
  await server.until('s', isOnline);
  return server;
}

for (const [name, startFeed] of Object.entries(FEEDS)) {
  test(`${name}: a message holds any number of records, and a bad one blocks none`, async (t) => {
    const feed = await startFeed(t);
    const columns = {
      n: 'integer',
      subject: { type: 'text', path: '#subject' },
      at: { type: 'date', path: '#time' },
    };
    const server = await online(t, configOf({ url: feed.url }, { columns }));
    const before = Date.now();
    await feed.publish([
      '{"n":1}',
      '{"n":2}\r\n{"n":3}\r\n',
      '{"n":',
      Buffer.from([0xff, 0, 1]),
      '',
      gzipSync('{"n":4}'),
      '{"n":5}',
    ]);
    const stats = await rowsIn(server, 5);
    assert.deepEqual([stats.badLines, stats.samples[0].text], [2, '{"n":']);
    const rows = await sqlOf(server, 'FROM s');
    assert.deepEqual(
      rows.map(({ n, subject }) => [n, subject]),
      range(1, 6).map((n) => [n, feed.subject]),
    );
    for (const { at } of rows)
      assert.ok(name === 'MQTT' ? at === null : at >= before && at <= Date.now(), `${at}`);
  });

  test(`${name}: the header of CSV in an earlier message holds after a restart, which repeats nothing`, async (t) => {
    const feed = await startFeed(t);
    const server = await online(t, { streams: { s: { durable: true, sources: [{ url: feed.url }] } } });
    await feed.publish(['name;n', 'a;1', 'b;2']);
    await rowsIn(server, 2);
    assert.equal(await server.stop(), 0);
    await feed.publish(['"c;3', 'd;4']);
    await server.start();
    assert.equal((await rowsIn(server, 3)).badLines, 1);
    assert.deepEqual(await sqlOf(server, 'FROM s'), [
      { name: 'a', n: 1 },
      { name: 'b', n: 2 },
      { name: 'd', n: 4 },
    ]);
  });

  test(`${name}: a broker that is down is shown as offline, and read once it is back`, async (t) => {
    const feed = await startFeed(t);
    const server = await online(t, configOf({ url: feed.url }));
    await feed.broker.stop();
    await server.until('s', ({ sources }) => sources[0].state === 'offline');
    await server.crashAndRestart();
    await server.until('s', ({ sources }) => sources[0].state === 'offline');
    await feed.broker.start();
    await feed.publish(records(0, 3));
    await rowsIn(server, 3);
    assert.deepEqual(await numbers(server), [0, 1, 2]);
  });
}

test("a subject is a column of CSV with no header, and a field that is only called '#key' is still a field", async (t) => {
  const feed = await FEEDS.JetStream(t);
  await feed.publish(['k,1', 'l,2']);
  const columns = { subject: { type: 'text', path: '#subject' }, '#key': 'text', n: 'integer' };
  const server = await serve(t, configOf({ url: feed.url }, { format: 'csv', header: false, columns }));
  await rowsIn(server, 2);
  assert.deepEqual((await sqlOf(server, 'FROM s'))[1], { subject: feed.subject, '#key': 'l', n: 2 });
});

test('messages as different publishers write them give the rows that they mean', async (t) => {
  const { broker: nats } = await FEEDS.JetStream(t);
  const indented = (value) => JSON.stringify(value, null, 2).replaceAll('\n', '\r\n');
  const columns = { id: 'integer', v: 'number' };
  const json = [
    '{"id":1,"v":10}',
    indented({ id: 2, v: 20 }),
    indented([
      { id: 3, v: 30 },
      { id: 4, v: 40 },
    ]),
  ];
  const csv = ['id,v\r\n1,10\r\n', 'V,id\n20,2', '30,3', 'name,id,v\nk,4,40'];
  const cases = [
    [json, {}],
    [json.toReversed(), { columns }],
    [json, { format: 'ndjson', columns }],
    [json, { format: 'json', columns }],
    [csv, { format: 'csv', columns }],
    [csv.map((body) => body.replace('V', 'v')), {}],
  ];
  const streams = {};
  for (const [i, [bodies, options]] of cases.entries()) {
    await nats.store(bodies.map((body) => [`orders.${i}`, body]));
    streams[`s${i}`] = { ...options, sources: [{ url: `nats://${nats.hosts}/orders.${i}?stream=ORDERS` }] };
  }
  const server = await serve(t, { streams });
  for (const name of Object.keys(streams)) {
    const { badLines } = await server.until(name, (stats) => stats.rowsIn + stats.badLines >= 4);
    const rows = await sqlOf(server, `SELECT id, v FROM ${name} ORDER BY id`);
    assert.deepEqual([name, badLines, rows], [name, 0, range(1, 5).map((id) => ({ id, v: 10 * id }))]);
  }
});

test('a bare number is a record, unless it has a decimal comma, and no record can claim a subject', async (t) => {
  const feed = await FEEDS.MQTT(t);
  const columns = { n: { type: 'number', path: '@' }, subject: { type: 'text', path: '#subject' } };
  const server = await online(t, configOf({ url: feed.url }, { format: 'json', columns }));
  await feed.publish(['21,5', '21.5', '{"#subject":"another"}']);
  assert.match((await rowsIn(server, 2)).samples[0].reason, /decimal comma/);
  assert.deepEqual(await sqlOf(server, 'FROM s'), [
    { n: 21.5, subject: feed.subject },
    { n: null, subject: feed.subject },
  ]);
});

test('SQL shows no password of a source, and still uses it', async (t) => {
  const nats = await Nats.start(t, {
    settings: 'authorization { user: me, password: s3cr3t }',
    login: { user: 'me', pass: 's3cr3t' },
  });
  await nats.addStream('A', ['a']);
  await nats.store([['a', '{"n":"x://a@b"}']]);
  const from = `FROM 'nats://me:s3cr3t@${nats.hosts}/a?stream=A'`;
  const outcomes = [
    [`SELECT n ${from} WHERE`, /\*{9}@/],
    [`SELECT nope(n) ${from}`, /nope/],
    [`EXPLAIN SELECT n ${from} WHERE n = 'x://a@b'`, /x:\/\/a@b/],
  ];
  for (const [sql, expected] of outcomes) {
    const { out, errors } = await run(['sql', sql], '', serverProgram);
    assert.match(out + errors, expected);
    assert.doesNotMatch(out + errors, /s3cr3t/);
  }
});

test('two sources in SQL that differ only in their users stay apart', async (t) => {
  const [first, second] = ['ann', 'bob'].map((user) => `'http://${user}:s3cr3t@HOST/rows'`);
  const site = createHttpServer((request, response) => {
    const [user] = atob(request.headers.authorization.split(' ')[1]).split(':');
    response.end(`{"who":"${user}"}\n`);
  }).listen(0, '127.0.0.1');
  t.after(() => site.close());
  await nextEvent(site, 'listening');
  const sql = `SELECT a.who AS a, b.who AS b FROM ${first} a CROSS JOIN ${second} b`;
  const { out } = await run(
    ['sql', sql.replaceAll('HOST', `127.0.0.1:${site.address().port}`)],
    '',
    serverProgram,
  );
  assert.deepEqual(JSON.parse(out), { a: 'ann', b: 'bob' });
});

test('an interruption before a broker has answered gives no result', async (t) => {
  const silent = createServer().listen(0, '127.0.0.1');
  t.after(() => silent.close());
  await nextEvent(silent, 'listening');
  const child = start(
    ['query', `nats://127.0.0.1:${silent.address().port}/a`, '--agg', 'count()'],
    serverProgram,
  );
  const [ended, out, errors] = [exitOf(child), text(child.stdout), text(child.stderr)];
  const [socket] = await nextEvent(silent, 'connection');
  child.kill('SIGINT');
  assert.deepEqual([await ended(), await out], [1, '']);
  assert.match(await errors, /it had yet to answer/);
  socket.destroy();
});

test('a cut frame of Arrow is one bad message', async (t) => {
  const feed = await FEEDS.JetStream(t);
  const arrow = (...values) => tableToIPC(tableFromArrays({ n: Float64Array.from(values) }), 'stream');
  await feed.publish([arrow(1, 2), arrow(9, 9, 9).subarray(0, -20), 'no Arrow', arrow(3)]);
  const columns = { n: 'number', subject: { type: 'text', path: '#subject' } };
  const server = await serve(t, configOf({ url: feed.url }, { format: 'arrow', columns }));
  assert.equal((await rowsIn(server, 3)).badLines, 2);
  assert.deepEqual(await sqlOf(server, 'SELECT sum(n) AS n, subject FROM s GROUP BY ALL'), [
    { n: 6, subject: feed.subject },
  ]);
});

for (const name of ['JetStream', 'Kafka']) {
  test(`${name}: 'now' is the moment of the first start, whatever crashes follow`, async (t) => {
    const feed = await FEEDS[name](t);
    await feed.publish(records(0, 5));
    const server = await online(t, configOf({ url: feed.url, from: 'now' }));
    await server.stop('SIGKILL');
    await feed.publish(records(5, 8));
    await server.start();
    await server.until('s', (stats) => stats.rowsIn >= 3 && stats.sources[0].lag === 0);
    assert.deepEqual(await numbers(server), [5, 6, 7]);
    assert.match(
      (await server.request('/metrics')).body,
      /^millrace_source_lag\{stream="s",number="1",source=".*"\} 0$/m,
    );
  });
}

test('JetStream is read from a time', async (t) => {
  const feed = await FEEDS.JetStream(t);
  await feed.publish(records(0, 5));
  const published = Date.now();
  const from = new Date(await eventually(Date.now, (now) => now > published + 1)).toISOString();
  await feed.publish(records(5, 8));
  const server = await serve(t, configOf({ url: feed.url, from }));
  await rowsIn(server, 3);
  assert.deepEqual(await numbers(server), [5, 6, 7]);
});

test("JetStream: a place outlasts a change of the broker's address", async (t) => {
  const feed = await FEEDS.JetStream(t);
  await feed.publish(records(0, 2));
  const server = await serve(t, configOf({ url: feed.url }));
  await rowsIn(server, 2);
  await server.stop();
  server.config.streams.s.sources[0].url = feed.url.replace('//', `//127.0.0.1:${await freePort()},`);
  await feed.publish(records(2, 3));
  await server.start();
  await rowsIn(server, 3);
  assert.deepEqual(await numbers(server), [0, 1, 2]);
});

test('JetStream: messages that are gone are reported by number, as is a stream that was made again', async (t) => {
  const feed = await FEEDS.JetStream(t);
  const { manager } = feed.broker;
  await feed.publish(records(0, 3));
  const server = await serve(t, configOf({ url: feed.url }));
  await rowsIn(server, 3);
  await server.stop();
  await feed.publish(records(3, 12));
  await manager.streams.purge('ORDERS', { keep: 2 });
  await server.start();
  assert.match(messagesOf(await rowsIn(server, 5)), /gap: 7 messages after number 3 were removed/);
  await server.stop();

  await manager.streams.delete('ORDERS');
  await feed.broker.addStream('ORDERS', ['orders.>']);
  await feed.publish(records(100, 120));
  await server.start();
  assert.match(messagesOf(await rowsIn(server, 25)), /made again/);
  assert.deepEqual(await numbers(server), [0, 1, 2, 10, 11, ...range(100, 120)]);
});

test('Kafka: keys are a column, and messages that are gone are reported by number', async (t) => {
  const feed = await FEEDS.Kafka(t);
  const columns = { n: 'integer', key: { type: 'text', path: '#key' } };
  await feed.broker.store([
    ['orders', '{"n":0}', 'é'],
    ['orders', '{"n":1}'],
  ]);
  const server = await serve(t, configOf({ url: feed.url }, { columns }));
  await rowsIn(server, 2);
  assert.deepEqual(await sqlOf(server, 'FROM s'), [
    { n: 0, key: 'é' },
    { n: 1, key: null },
  ]);
  await server.stop();
  // The mock keeps 5 MB.
  await feed.publish(range(2, 82).map((n) => JSON.stringify({ n, padding: 'x'.repeat(100_000) })));
  const kept = (await feed.broker.stored('orders')).length;
  await server.start();
  assert.match(
    messagesOf(await rowsIn(server, 2 + kept)),
    new RegExp(`gap: ${80 - kept} messages of partition 0 from offset 2 `),
  );
  assert.deepEqual(await numbers(server), [0, 1, ...range(82 - kept, 82)]);
});

test('MQTT: a session that the broker has lost is reported', async (t) => {
  const feed = await FEEDS.MQTT(t);
  const server = await online(t, configOf({ url: feed.url }));
  await feed.broker.stop('SIGKILL');
  await feed.broker.start();
  await server.until('s', (stats) => /gap: the broker no longer had the session/.test(messagesOf(stats)));
});

test('a plain subject of NATS gives what is published while it is connected, through TLS', async (t) => {
  const { env, key, cert } = certify(t);
  const files = { key: `${env.SSL_CERT_FILE}.key`, cert: env.SSL_CERT_FILE };
  writeFileSync(files.key, key);
  const settings = `tls { cert_file: "${files.cert}", key_file: "${files.key}" }\nauthorization { token: "t0ken" }`;
  const nats = await Nats.start(t, { settings, login: { token: 't0ken', tls: { ca: cert.toString() } } });
  const config = configOf({ url: `nats://t0ken@${nats.hosts}/orders.*` });
  const server = await online(t, config, { env });
  for (const subject of ['orders.eu', 'other', 'orders.us']) nats.client.publish(subject, '{"n":1}');
  await rowsIn(server, 2);

  const distrustful = await serve(t, config);
  const { sources } = await distrustful.until('s', (stats) => stats.sources[0].state === 'error');
  assert.match(sources[0].error.message, /certificate is not accepted/);

  const port = await freePort();
  const mosquitto = await Mosquitto.start(t, {
    settings: `listener ${port} 127.0.0.1\ncertfile ${files.cert}\nkeyfile ${files.key}`,
  });
  const overMqtt = await online(t, configOf({ url: `mqtts://127.0.0.1:${port}/a/+` }), { env });
  await mosquitto.store([['a/b', '{"n":1}']]);
  await rowsIn(overMqtt, 1);
});

test('a password comes from the environment, whatever is in it, and is never shown', async (t) => {
  const password = 's3cr3t/?#@:%41 é';
  const nats = await Nats.start(t, {
    settings: `authorization { user: me, password: "${password}" }`,
    login: { user: 'me', pass: password },
  });
  const mosquitto = await Mosquitto.start(t, { login: { username: 'me', password } });
  const urls = [`nats://me:\${SECRET}@${nats.hosts}/a`, `mqtt://me:\${SECRET}@${mosquitto.hosts}/a`];
  for (const url of urls) {
    await online(t, configOf({ url }), { env: { SECRET: password } });
    const server = await serve(t, configOf({ url }), { env: { SECRET: 's3cr3t' } });
    const stats = await server.until('s', ({ sources }) => sources[0].state === 'error');
    assert.match(messagesOf(stats), /127\.0\.0\.1:\d+\/a: it does not accept the user/);
    assert.doesNotMatch(
      JSON.stringify(stats) + server.errors + (await server.request('/metrics')).body,
      /s3cr3t/,
    );
  }
});

test('mistakes in a source stop the start, by name and with no secret', async (t) => {
  const mistakes = [
    [{ url: 'nats://me:s3cr3t@127.0.0.1:x/a' }, /must be nats:\/\/\[USER:PASSWORD@\]HOST/],
    [{ url: 'nats://me:12/s3cr3t@127.0.0.1/a' }, /write \/ in a password as %2F/],
    [{ url: 'nats://me:s3cr3t@127.0.0.1' }, /127.0.0.1:4222 needs a subject/],
    [{ url: 'nats://127.0.0.1/a..b' }, /'a..b' is not a valid subject/],
    [{ url: 'nats://127.0.0.1/a?steam=A' }, /'steam' is not an option.*'stream'/],
    [{ url: 'kafka://127.0.0.1/a b' }, /'a b' is not a valid topic/],
    [{ url: 'mqtt://127.0.0.1/a/#/b' }, /not a valid topic/],
    [{ url: 'mqtt://127.0.0.1/a', from: 'start' }, /keeps no history/],
    [{ url: 'kafka://127.0.0.1/a', from: 'yesterday' }, /'from' must be 'start', 'now' or a time/],
    [{ url: 'nats://127.0.0.1/a.{part}?stream=A' }, /'parts' goes with \{part\}/],
    [{ url: 'nats://\u0024{MISSING}/a' }, /\{MISSING\} is not set in the environment/],
    [{ url: 'kafka://127.0.0.1/a', from: '\u0024{SECRET}' }, /not '.\{SECRET\}'/],
  ];
  for (const [source, message] of mistakes) {
    const { status, errors } = await new Server(t, configOf(source), { env: { SECRET: 's3cr3t' } }).refusal();
    assert.equal(status, 2, errors);
    assert.match(errors, message);
    assert.doesNotMatch(errors, /s3cr3t/);
  }
  const unlisted = configOf({}, { sources: { url: 'nats://me:s3cr3t@127.0.0.1/a' } });
  assert.match((await new Server(t, unlisted).refusal()).errors, /'sources' of a stream must be an array\n/);
});

test('a server waits for a stream that is missing, and the command line names it and ends', async (t) => {
  const { broker: nats, url } = await FEEDS.JetStream(t);
  await nats.addStream('WORK', ['work'], { retention: 'interest' });
  const mosquitto = await Mosquitto.start(t);
  const refusals = [
    [url.replace('=ORDERS', '=LATER'), /JetStream has no stream 'LATER'/],
    [url.replace('orders.>', 'order.>'), /'ORDERS' does not hold 'order.>', but 'orders.>'/],
    [`nats://${nats.hosts}/work?stream=WORK`, /retention 'limits'/],
    [url.replace('orders.>', 'orders.{part}'), /to read them all, write \*/],
    [`nats://${nats.hosts},nats://${nats.hosts}/a`, /give the scheme and any password once/],
    [`nats://${nats.hosts}/a?tls`, /does not offer TLS/],
    [`mqtt://${nats.hosts}/a`, /does not speak MQTT 5/],
    [`nats://127.0.0.1:${await freePort()}/a`, /cannot connect/],
    [`kafka://127.0.0.1:${await freePort()}/a`, /cannot reach any broker/],
    [`mqtt://${mosquitto.hosts}/a --from start`, /keeps no history/],
  ];
  for (const [words, message] of refusals) {
    const { status, errors } = await run(
      ['query', ...words.split(' '), '--agg', 'count()'],
      '',
      serverProgram,
    );
    assert.notEqual(status, 0);
    assert.match(errors, message);
  }

  const server = await serve(t, configOf({ url: `nats://${nats.hosts}/later?stream=LATER` }));
  await server.until('s', (stats) => /no stream 'LATER'/.test(messagesOf(stats)));
  await nats.addStream('LATER', ['later']);
  await nats.store([['later', '{"n":1}']]);
  await rowsIn(server, 1);
});

for (const name of ['JetStream', 'Kafka']) {
  test(`${name}: the command line keeps SQL current over it, with its subject`, async (t) => {
    const feed = await FEEDS[name](t);
    await feed.publish([...records(1, 101), 'oops']);
    const sql = `SELECT "#subject" AS subject, count("#time") AS timed, sum(n) AS total FROM '${feed.url}' GROUP BY 1`;
    const child = start(['sql', '--watch', sql, '--from', 'start'], serverProgram);
    t.after(() => child.kill('SIGKILL'));
    const lines = [];
    createInterface(child.stdout).on('line', (line) => lines.push(line));
    createInterface(child.stderr).on('line', (line) => lines.unshift(line));
    await eventually(
      () => lines,
      (all) => all.at(-1)?.includes(`"subject":"${feed.subject}","timed":100,"total":5050`),
    );
  });
}
