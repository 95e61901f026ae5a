// What a page of another site can do to a port that Millrace has opened.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { WebSocket } from 'ws';
import { Emitter } from '../../dist/index.js';
import { program } from '../../tools/paths.mjs';
import { query } from '../support/program.mjs';
import { Seen } from '../support/server.mjs';
import { exitOf, nextEvent, within } from '../support/waiting.mjs';

const ALLOWED = 'https://Dash.example:443';

const EMITTERS = {
  async 'an Emitter'(t, transport) {
    const emitter = await Emitter.listen({
      port: 0,
      columns: { n: 'number' },
      transport,
      origins: [ALLOWED],
    });
    t.after(() => emitter.close());
    return emitter.port;
  },
  async 'millrace emit'(t, transport) {
    const address = `${transport}://127.0.0.1:0`;
    const child = spawn(program, ['emit', 'demo', '--listen', address, '--rate', '10', '--origin', ALLOWED]);
    t.after(() => child.kill('SIGKILL'));
    const [line] = await nextEvent(createInterface(child.stdout), 'line');
    return Number(new URL(JSON.parse(line).listening).port);
  },
};

function statusFor(port, origin) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/`, { origin }).on('error', () => {});
  const answered = new Promise((resolve) => {
    socket.on('open', () => resolve(101));
    socket.on('unexpected-response', (_request, response) => resolve(response.statusCode));
  });
  return within(answered, `the answer to ${origin}`).finally(() => socket.terminate());
}

for (const [name, open] of Object.entries(EMITTERS)) {
  test(`${name} serves loopback pages and its origins, and no others`, async (t) => {
    const port = await open(t, 'ws');
    for (const [origin, status] of [
      [undefined, 101],
      ['http://localhost:5173', 101],
      ['http://127.0.0.1:8080', 101],
      ['http://[::1]:8080', 101],
      ['https://dash.example', 101],
      ['https://dash.example:8443', 403],
      ['https://evil.example', 403],
      ['http://localhost.evil.example', 403],
      ['http://127.0.0.1.evil.example', 403],
      ['null', 403],
    ])
      assert.equal(await statusFor(port, origin), status, origin);
  });

  test(`${name} over TCP drops a receiver that speaks HTTP`, async (t) => {
    const socket = connect(await open(t, 'tcp'), '127.0.0.1').on('error', () => {});
    socket.resume().write('GET / HTTP/1.1\r\nOrigin: https://evil.example\r\n\r\n');
    await within(new Promise((closed) => socket.on('close', closed)), 'the emitter to hang up');
    assert.ok(socket.destroyed);
  });
}

test('an origin must be a whole one', async () => {
  await assert.rejects(Emitter.listen({ port: 0, columns: { n: 'number' }, origins: ['*'] }), {
    code: 'BAD_OPTION',
    message: /each of 'origins'/,
  });
});

test('listen:// refuses HTTP, and beyond loopback needs the token or --open', async (t) => {
  const refused = await query(['listen://0.0.0.0:0']);
  assert.equal(refused.status, 2);
  assert.match(refused.errors, /set MILLRACE_TOKEN .* --open/);

  for (const [flags, sum] of [
    [[], 4],
    [['--open'], 6],
  ]) {
    const child = spawn(program, ['query', 'listen://0.0.0.0:0', '--agg', 'sum=sum(n)', ...flags], {
      env: { ...process.env, MILLRACE_TOKEN: 'secret' },
    });
    t.after(() => child.kill('SIGKILL'));
    const [out, errors, closed] = [new Seen(), new Seen(), exitOf(child)];
    createInterface(child.stdout).on('line', out.add);
    createInterface(child.stderr).on('line', errors.add);
    const port = Number(/:(\d+);/.exec(await errors.until((line) => line.includes('listening')))[1]);
    for (const input of ['POST / HTTP/1.1\r\n\r\n{"n":1}\n', '{"n":2}\n', 'secret\n{"n":4}\n']) {
      const socket = connect(port, '127.0.0.1').on('error', () => {});
      await within(new Promise((resolve) => socket.end(input).resume().on('close', resolve)), input);
    }
    child.kill('SIGINT');
    assert.deepEqual([await closed(), out.items], [0, [`{"sum":${sum}}`]]);
    assert.match(errors.items.join('\n'), /it spoke HTTP/);
  }
});
