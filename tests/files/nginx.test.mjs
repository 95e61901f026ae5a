// What a real nginx logs gives the requests that were made.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { nginxPath } from '../../tools/debian.mjs';
import { query } from '../support/program.mjs';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { closedPort, scratchFolder } from '../support/servers.mjs';
import { twins } from '../support/twins.mjs';
import { eventually, within } from '../support/waiting.mjs';

const CUSTOM =
  '$remote_addr|$time_iso8601 "$request" $status $body_bytes_sent;ua="$http_user_agent" $request_time';

const NOTHING = {
  user: null,
  method: null,
  path: null,
  query: null,
  protocol: null,
  referrer: null,
  agent: null,
};

function request(fields) {
  const all = { ...NOTHING, method: 'GET', path: '/', protocol: 'HTTP/1.1', ...fields };
  const headers = {
    Host: 'a',
    Connection: 'close',
    'User-Agent': all.agent,
    Referer: all.referrer,
    Authorization: all.user && `Basic ${btoa(`${all.user}:secret`)}`,
  };
  const lines = Object.entries(headers)
    .filter(([, value]) => value)
    .map((header) => header.join(': '));
  const target = all.query === null ? all.path : `${all.path}?${all.query}`;
  return [[`${all.method} ${target} ${all.protocol}`, ...lines, '', ''].join('\r\n'), all];
}

const REQUESTS = [
  request({ path: '/a/b.html', agent: 'curl/8.5.0', referrer: 'https://a.example/?q=1' }),
  request({ path: '/fail', method: 'POST', query: 'a=1&b=%20?c', protocol: 'HTTP/1.0' }),
  request({ path: '/"quoted"/back\\slash', agent: 'say "hi" \\" 200 5 "-"' }),
  request({ path: '/café/東京', agent: 'Bot™\twith a tab', user: 'ann lee' }),
  request({ path: '/with a space' }),
  request({ path: `/${'long'.repeat(1500)}`, method: 'PROPFIND', user: 'a [b] "c"' }),
  ['GET /old\r\n', { ...NOTHING, method: 'GET', path: '/old' }],
  [Buffer.from('16030100a501ff0d0a', 'hex'), { ...NOTHING, path: String.raw`\x16\x03\x01\x00\xA5\x01\xFF` }],
];

async function startNginx(t, folder, port) {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
    http {
      ${temporary.join(' ')}
      log_format custom '${CUSTOM}';
      access_log default.log; access_log custom.log custom;
      server {
        listen 127.0.0.1:${port}; listen [::1]:${port};
        location / { return 200 'hello'; }
        location /fail { return 503; }
      }
    }`,
  );
  const child = spawn(nginxPath(), ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    stdio: 'inherit',
    env: { TZ: 'IST-5:30' },
  });
  const ended = once(child, 'close');
  t.after(() => child.kill('SIGKILL'));
  await eventually(() => existsSync(join(folder, 'pid')));
  return () => child.kill('SIGQUIT') && within(ended, 'the end of nginx');
}

async function send(client, port, bytes) {
  const socket = connect(port, client);
  socket.write(bytes);
  const answer = (await within(buffer(socket), "nginx's answer")).toString('latin1');
  const [head, status = 200] = /^HTTP\S+ (\d+).*?\r\n\r\n/s.exec(answer) ?? [''];
  return { status: Number(status), bytes: answer.length - head.length };
}

test("nginx's logs, in its default format and a custom one, give the requests that were made", async (t) => {
  const [folder, port] = [scratchFolder(t), await closedPort()];
  const stop = await startNginx(t, folder, port);
  const start = Math.floor(Date.now() / 1000) * 1000;
  const made = [];
  for (const client of ['127.0.0.1', '::1']) {
    for (const [bytes, fields] of REQUESTS)
      made.push({ client, ...fields, ...(await send(client, port, bytes)) });
  }
  await stop();
  const end = Date.now();

  const asCustom = ({ client, bytes, agent, user, referrer, ...rest }) => ({
    ...rest,
    remote_addr: client,
    body_bytes_sent: bytes,
    http_user_agent: agent,
  });
  for (const [name, options, time, expected] of [
    ['default.log', {}, 'time', made],
    ['custom.log', { pattern: CUSTOM }, 'time_iso8601', made.map(asCustom)],
  ]) {
    const check = (rows) => {
      assert.deepEqual(
        rows.map(({ [time]: _, request, request_time, ...rest }) => rest),
        expected,
        name,
      );
      assert.ok(rows.every((row) => row[time] >= start && row[time] <= end));
    };
    const path = join(folder, name);
    check((await query([path, ...(options.pattern ? ['--pattern', CUSTOM] : [])])).rows);
    for (const twin of twins) {
      const rig = await Rig.open(twin, 2);
      t.after(() => rig.close());
      const stream = await rig.stream(options);
      for (const chunk of new Random(1).cut(readFileSync(path), 300)) await stream.push(chunk);
      await stream.end();
      check(await stream.query({}));
    }
  }
});
