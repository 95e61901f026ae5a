import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { testProgram } from '../../tools/paths.mjs';
import { faultyProxy } from '../support/proxy.mjs';
import { instrumented, ORDERS, order, Seen, serve, serverProgram } from '../support/server.mjs';
import { exitOf } from '../support/waiting.mjs';

const clientTwin = instrumented
  ? join(dirname(dirname(serverProgram)), 'tests', 'client_twin')
  : testProgram('native', 'client_twin');

/** tests/support/client_twin.cc. Each call gives what is seen of it. */
function nativeClient(t, url, token) {
  const child = spawn(clientTwin, [url], {
    env: { ...process.env, MILLRACE_TOKEN: token },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  t.after(() => child.kill('SIGKILL'));
  const calls = [new Seen()];
  createInterface(child.stdout).on('line', (line) => {
    const { tag, ...news } = JSON.parse(line);
    calls[tag ?? 0].add(news);
  });
  const start = (call) => {
    child.stdin.write(`${JSON.stringify({ ...call, tag: calls.length })}\n`);
    calls.push(new Seen());
    return calls.at(-1);
  };
  return {
    child,
    start,
    refusal: calls[0],
    closed: exitOf(child),
    call: (call) => start(call).until(Boolean, `the answer to ${JSON.stringify(call)}`),
  };
}

test('the native client calls, watches and resumes, through a cut, a stall and a crash', async (t) => {
  const totals = { ...ORDERS.windows.totals, alerts: { busy: 'n > 3' } };
  const config = {
    streams: { orders: { ...ORDERS, windows: { totals } } },
    topics: { audit: {} },
    roots: ['.'],
    limits: { silence: '3s' },
  };
  const server = await serve(t, config, { env: { MILLRACE_TOKEN: 'secret' } });
  const proxy = await faultyProxy(t, server.port);
  const client = nativeClient(t, proxy.url, 'secret');
  const rows = client.start({ do: 'watch', stream: 'orders', window: 'totals' });
  const events = client.start({ do: 'events', topic: 'audit', cursor: 'c' });
  const [status, alerts] = [client.start({ do: 'status' }), client.start({ do: 'alerts' })];
  const progress = client.start({ do: 'progress', id: 'load' });

  const faults = [
    () => {},
    () => proxy.cutAfter(1),
    () => proxy.stall('down'),
    () => server.crashAndRestart(),
  ];
  for (const [index, fault] of faults.entries()) {
    const n = index + 1;
    await fault();
    const answers = await Promise.all([
      client.call({ do: 'push', stream: 'orders', text: order('EU') }),
      client.call({ do: 'command', name: 'append', args: { topic: 'audit', events: [n] } }),
    ]);
    assert.deepEqual(answers, [{ result: 'pushed' }, { result: { first: n, last: n } }]);
    assert.deepEqual((await rows.until(({ item }) => item[0]?.n >= n)).item, [
      { region: 'EU', n, revenue: n },
    ]);
    const counted = await client.call({ do: 'sql', sql: 'SELECT count(*) AS n FROM orders' });
    assert.deepEqual(counted.result.rows, [{ n }]);
    await status.until(({ item }) => item.orders.rowsIn === n);
    await events.until(({ item }) => item === n);
  }
  assert.deepEqual(
    events.items.map(({ item }) => item),
    [1, 2, 3, 4],
  );
  await alerts.until(({ item }) => item[0]?.alert === 'busy');

  server.write('more', order('US'));
  const { result } = await client.call({
    do: 'command',
    name: 'load',
    id: 'load',
    args: { stream: 'orders', paths: ['more'] },
  });
  await progress.until((news) => news.result === 'ended');
  assert.deepEqual(progress.items.at(-2).item.result, result);
  assert.deepEqual(
    (await client.call({ do: 'query', stream: 'orders', query: { agg: { n: 'count()' } } })).result.rows,
    [{ n: 5 }],
  );
  assert.equal(
    (await client.call({ do: 'read', stream: 'orders', window: 'total' })).error.code,
    'BAD_OPTION',
  );

  client.child.stdin.end();
  assert.deepEqual([await client.closed(), rows.items.at(-1)], [0, { result: 'ended' }]);
  assert.match(
    (await nativeClient(t, server.url, 'wrong').refusal.until(Boolean)).error.message,
    /status 401/,
  );
});
