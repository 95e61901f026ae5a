// A server's dashboards, and the server that `millrace ui` is.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { connectServer } from '../../dist/index.js';
import { ORDERS, Server, serve, serverProgram } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { eventually, exitOf, nextEvent, runProgram } from '../support/waiting.mjs';

const WALL = {
  version: 1,
  panels: [{ kind: 'bars', sql: 'SELECT region, count(*) FROM orders GROUP BY 1' }],
};

test('a dashboard is served to those with a token, and its page to anyone', async (t) => {
  const server = new Server(
    t,
    { streams: { orders: ORDERS }, dashboards: { wall: WALL, 'from file': 'saved.json' } },
    { env: { MILLRACE_TOKEN: 'write' } },
  );
  server.write('saved.json', `\uFEFF${JSON.stringify(WALL)}`);
  await server.start();
  assert.deepEqual((await server.request('/dashboards')).body, ['wall', 'from file']);
  assert.deepEqual((await server.request('/dashboards/from%20file')).body, WALL);
  assert.equal((await server.request('/dashboards/wal')).status, 404);
  const anonymous = (path) => server.request(path, { headers: { authorization: '' } });
  for (const path of ['/dashboards', '/dashboards/wall']) assert.equal((await anonymous(path)).status, 401);
  for (const path of ['/d/wall', '/d/none'])
    assert.match((await anonymous(path)).body, /src="\.\.\/main\.js"/);
});

test('a dashboard that is none, or has a mistake in its SQL, stops the start', async (t) => {
  for (const [wall, message] of [
    [{ panels: [] }, /dashboard 'wall'.*"version": 1/],
    ['missing.json', /dashboard 'wall'.*missing\.json/],
    [{ version: 1, panels: [{}, { sql: 'SELEC 1' }] }, /dashboard 'wall': panel 2.*line 1, column 1/],
  ]) {
    const { status, errors } = await new Server(t, { dashboards: { wall } }).refusal();
    assert.equal(status, 2);
    assert.match(errors, message);
  }
});

test("a topic's reader can start a few events back", async (t) => {
  const client = await (await serve(t, { topics: { audit: { keepEvents: 4 } } })).connect();
  const topic = client.topic('audit');
  await topic.append([1, 2, 3, 4, 5, 6]);
  const first = async (last) => (await topic.events({ last }).first()).data;
  assert.deepEqual([await first(2), await first(100)], [5, 3]);
  assert.throws(() => topic.events({ last: 1, from: 1 }), { code: 'BAD_OPTION' });
});

test('millrace ui opens the browser on its own sources, for reading, and gives other sites nothing', async (t) => {
  const folder = scratchFolder(t);
  const files = {
    'Web App-20260101.log.1': 'k,v\na,1\n',
    'Web App.log': 'k,v\nb,2\n',
    'other.csv': 'x\n1\n',
    'private.csv': 'x\n1\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  writeFileSync(join(folder, 'xdg-open'), '#!/bin/sh\necho "$1" > opening && /bin/mv opening opened\n', {
    mode: 0o755,
  });
  mkdirSync(join(folder, 'scratch'));
  const env = { ...process.env, PATH: folder, TMPDIR: join(folder, 'scratch') };
  const child = spawn(serverProgram, ['ui', 'Web App-20260101.log.1', 'Web App.log', 'lookup=other.csv'], {
    cwd: folder,
    env,
  });
  const ended = exitOf(child);
  t.after(() => child.kill('SIGKILL'));
  const { listening } = JSON.parse((await nextEvent(createInterface(child.stdout), 'line'))[0]);
  assert.match(listening, /^http:\/\/127\.0\.0\.1:\d+$/);
  await eventually(() => existsSync(join(folder, 'opened')));
  assert.equal(readFileSync(join(folder, 'opened'), 'utf8'), `${listening}\n`);

  const client = await connectServer(listening);
  t.after(() => client.close());
  const status = await client.status().find(({ web_app, lookup }) => web_app.rows === 2 && lookup.rows === 1);
  assert.deepEqual(Object.keys(status), ['web_app', 'lookup']);
  assert.equal(status.lookup.sources[0].source, 'other.csv');
  await assert.rejects(client.sqlAsync("FROM 'private.csv'"), /private\.csv/);
  await assert.rejects(client.command('load', { stream: 'lookup', paths: ['private.csv'] }), {
    code: 'FORBIDDEN',
  });
  await assert.rejects(client.stream('lookup').push('2\n'), { code: 'FORBIDDEN' });
  const statusOf = async (path, headers) =>
    (await nextEvent(get(listening + path, { headers, agent: false }), 'response'))[0].resume().statusCode;
  assert.deepEqual(
    await Promise.all([
      statusOf('/streams'),
      statusOf('/private.csv'),
      statusOf('/streams', { origin: 'http://127.0.0.1:1' }),
      statusOf('/streams', { host: 'example.com' }),
    ]),
    [200, 404, 403, 403],
  );
  await client.close();
  child.kill();
  assert.deepEqual([await ended(), readdirSync(env.TMPDIR)], [0, []]);
});

test('the browser that millrace ui opens has none of its sockets, and so cannot hold its port', async (t) => {
  const folder = scratchFolder(t);
  writeFileSync(join(folder, 'rows.csv'), 'x\n1\n');
  writeFileSync(
    join(folder, 'xdg-open'),
    '#!/bin/sh\n/bin/ls -l /proc/self/fd > listing && /bin/mv listing held\n',
    {
      mode: 0o755,
    },
  );
  // A pipe from Node is a socket too.
  const child = spawn(serverProgram, ['ui', 'rows.csv'], {
    cwd: folder,
    env: { ...process.env, PATH: folder, TMPDIR: folder },
    stdio: 'ignore',
  });
  const ended = exitOf(child);
  t.after(() => child.kill('SIGKILL'));
  await eventually(() => existsSync(join(folder, 'held')));
  const held = readFileSync(join(folder, 'held'), 'utf8');
  assert.match(held, / 0 -> \/dev\/null/);
  assert.doesNotMatch(held, /socket:/);
  child.kill();
  await ended();
});

test('millrace ui refuses a file that is not there', async () => {
  await assert.rejects(runProgram(serverProgram, ['ui', '--no-open', 'acess.log', '--follow']), {
    stderr: /acess\.log/,
    stdout: '',
  });
});
