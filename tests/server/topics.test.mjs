// Topics, cursors and alerts.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { ORDERS, order, Seen, serve } from '../support/server.mjs';
import { eventually, exitOf } from '../support/waiting.mjs';

const AUDIT = { topics: { audit: {} } };
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);

/** A process that prints each event's number, and acknowledges it, until it hangs on the event 'hang'. */
function consumer(t, server, options, hangs) {
  const code = `
    import { connectServer } from 'millrace';
    const client = await connectServer('${server.url}');
    for await (const event of client.topic('audit').events(${JSON.stringify(options)})) {
      console.log(event.seq);
      if (${hangs} && event.data === 'hang') await new Promise(() => {});
      await event.ack();
    }`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', code], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const seen = new Seen();
  createInterface(child.stdout).on('line', (line) => seen.add(Number(line)));
  const closed = exitOf(child, () => seen.items.slice(-3));
  const kill = () => {
    child.kill('SIGKILL');
    return closed();
  };
  t.after(kill);
  return { seen, kill };
}

test('a killed consumer resumes from its cursor and misses nothing, while one without misses the outage', async (t) => {
  const server = await serve(t, AUDIT);
  const audit = (await server.connect()).topic('audit');
  let last = 0;
  const append = async (events) => {
    ({ last } = await audit.append(events));
  };
  const start = async (hangs) => {
    const both = [consumer(t, server, { cursor: 'billing' }, hangs), consumer(t, server, {}, hangs)];
    // Only an event that it prints shows that the control has begun.
    await eventually(
      () => append(['tick']),
      () => both[1].seen.items.length > 0,
    );
    return both;
  };

  const before = await start(true);
  await append(['hang']);
  const hung = last;
  for (const { seen, kill } of before) await seen.until((seq) => seq === hung).then(kill);
  await append(range(1, 50));
  const outage = range(hung + 1, last);
  await server.crashAndRestart();

  const after = await start(false);
  for (const { seen } of after) await seen.until((seq) => seq === last);
  assert.deepEqual([before[0].seen.items, after[0].seen.items], [range(1, hung), range(hung, last)]);
  assert.ok(after[1].seen.items[0] > outage.at(-1));
});

test('a position that retention has passed is CURSOR_GAP, with the range lost', async (t) => {
  const server = await serve(t, { topics: { audit: { keepEvents: 5 } } });
  const audit = (await server.connect()).topic('audit');
  assert.deepEqual(await audit.append(['a', 'b', { c: [new Date(0)] }]), { first: 1, last: 3 });
  const events = await audit.events({ cursor: 'slow' }).take(3).collect();
  assert.deepEqual(
    events.map(({ seq, data }) => [seq, data]),
    [
      [1, 'a'],
      [2, 'b'],
      [3, { c: ['1970-01-01T00:00:00.000Z'] }],
    ],
  );
  await events[1].ack();
  await events[0].ack();
  await audit.events({ cursor: 'never acknowledged' }).first();
  await audit.append(range(4, 12));

  await assert.rejects(audit.events({ cursor: 'slow' }).first(), {
    code: 'CURSOR_GAP',
    lost: { first: 3, last: 7 },
  });
  await assert.rejects(audit.events({ cursor: 'never acknowledged' }).first(), {
    lost: { first: 1, last: 7 },
  });
  await assert.rejects(audit.events({ from: 7 }).first(), {
    code: 'CURSOR_GAP',
    lost: { first: 7, last: 7 },
  });
  assert.equal((await audit.events({ cursor: 'new' }).first()).seq, 8);
  await (await audit.events({ cursor: 'slow', from: 8 }).first()).ack();
  assert.equal((await audit.events({ cursor: 'slow' }).first()).seq, 9);
});

test('a cursor has one reader at a time, and a slow reader holds nothing up', async (t) => {
  const server = await serve(t, AUDIT);
  const [one, other] = [await server.connect(), await server.connect()];
  await one.topic('audit').append(range(1, 3000));
  const reading = one.topic('audit').events({ cursor: 'c' })[Symbol.asyncIterator]();
  await (await reading.next()).value.ack();
  await assert.rejects(other.topic('audit').events({ cursor: 'c' }).first(), { code: 'CURSOR_BUSY' });
  assert.deepEqual(
    (await other.topic('audit').events({ from: 1 }).take(3000).collect()).map(({ data }) => data),
    range(1, 3000),
  );
  await reading.return();
  await one.topic('audit').append([]);
  assert.equal((await other.topic('audit').events({ cursor: 'c' }).first()).seq, 2);
});

test('appends sent together keep their order, and an id is done once', async (t) => {
  const server = await serve(t, AUDIT);
  const audit = (await server.connect()).topic('audit');
  const results = await Promise.all(range(1, 200).map((n) => audit.append([n], { id: `a${n}` })));
  assert.deepEqual(
    results.map(({ first }) => first),
    range(1, 200),
  );
  assert.ok((await server.metric('journal_commits_total')) < 200, 'commits are grouped');
  await server.crashAndRestart();
  assert.deepEqual(await audit.append([7], { id: 'a7' }), { first: 7, last: 7 });
  assert.deepEqual(await audit.append(['next']), { first: 201, last: 201 });
});

test('each change of an alert is one event, whatever restarts come between', async (t) => {
  const live = {
    by: 'region',
    every: 10,
    last: 20,
    timeColumn: 'ts',
    agg: { n: 'count()' },
    alerts: { busy: 'n > 2' },
  };
  const server = await serve(t, { streams: { orders: { ...ORDERS, windows: { live } } } });
  const client = await server.connect();
  const [events, raised] = [new Seen(client.topic('alerts').events({ from: 1 })), new Seen(client.alerts())];
  const step = async (body, count, groups) => {
    await server.post('orders', body);
    await events.until(({ seq }) => seq >= count);
    await raised.until((alerts) => alerts.map(({ group }) => group.region).join() === groups);
  };
  await step(order('EU').repeat(3) + order('US').repeat(4) + order('quiet'), 2, 'EU,US');
  await server.crashAndRestart();
  await step(order('EU', 1, 25) + order('APAC', 1, 25).repeat(3), 5, 'APAC');
  await client.stream('orders').window('live').drop();
  await step('', 6, '');

  assert.deepEqual(events.items[0].data, {
    type: 'raised',
    alert: 'busy',
    group: { region: 'EU' },
    row: { region: 'EU', n: 3 },
    stream: 'orders',
    window: 'live',
  });
  assert.deepEqual(
    events.items.map(({ data }) => `${data.group.region} ${data.reason ?? data.type}`),
    ['EU raised', 'US raised', 'APAC raised', 'EU recovered', 'US left', 'APAC removed'],
  );
});

test('an alert that asks the time is raised with no new row', async (t) => {
  const seen = { by: 'region', agg: { latest: 'max(ts)' }, alerts: { quiet: 'now() - latest > 300' } };
  const server = await serve(t, { streams: { orders: { ...ORDERS, windows: { seen } } } });
  await server.post('orders', order('EU', 1, Date.now()));
  const [alert] = await (await server.connect()).alerts().find((alerts) => alerts.length > 0);
  assert.ok(alert.since - alert.row.latest > 300);
});
