// The same rotations of a log, for the package, the command line and the server.

import assert from 'node:assert/strict';
import { fork, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { describe, test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { LogFolder, ROTATIONS } from '../support/rotations.mjs';
import { instrumented, Server, serverProgram } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { eventually, nextEvent } from '../support/waiting.mjs';

/** Between questions, so that asking does not take the processor from those who are asked. */
const POLL_MS = 20;

async function whileStopped(child, change) {
  const tasks = `/proc/${child.pid}/task`;
  child.kill('SIGSTOP');
  await eventually(() =>
    readdirSync(tasks).every((task) => /\) T /.test(readFileSync(`${tasks}/${task}/stat`, 'utf8'))),
  );
  change();
  child.kill('SIGCONT');
}

async function startServer(t, log) {
  const sources = [{ path: log.path(), follow: true }];
  const stream = { format: log.format, columns: { n: 'number' }, durable: true, sources };
  const windows = { lines: { by: 'n', agg: { times: 'count()' } } };
  const server = await new Server(t, { workers: 1, streams: { log: { ...stream, windows } } }).start();
  const earlier = [];
  const reports = ({ errors }) =>
    errors.map(({ message }) => message).filter((text) => !/No such file/.test(text));
  return {
    server,
    async restartAround(change) {
      earlier.push(...reports(await server.stats('log')));
      await server.stop('SIGKILL');
      change();
      await server.start();
    },
    async read() {
      const rows = await server.window('log', 'lines');
      const stats = await server.stats('log');
      const numbers = rows.flatMap(({ n, times }) => Array(times).fill(n));
      return { numbers, reports: [...earlier, ...reports(stats)], badLines: stats.badLines };
    },
  };
}

/** Each gives `away(change)`, and `read()` for { numbers, reports }, with `badLines` if it can tell. */
const FOLLOWERS = {
  async Node(t, log) {
    const child = fork(new URL('../support/log-follower.mjs', import.meta.url), [log.path(), log.format], {
      execArgv: [],
    });
    t.after(() => child.kill('SIGKILL'));
    await nextEvent(child, 'message');
    return {
      away: (change) => whileStopped(child, change),
      async read() {
        child.send('read');
        return (await nextEvent(child, 'message'))[0];
      },
    };
  },

  'the command line'(t, log) {
    const child = spawn(serverProgram, ['query', log.path(), '--follow', '--format', log.format]);
    t.after(() => child.kill('SIGKILL'));
    const seen = { numbers: [], reports: [] };
    createInterface(child.stdout).on('line', (line) => seen.numbers.push(JSON.parse(line).n));
    createInterface(child.stderr).on('line', (line) => seen.reports.push(line));
    return { away: (change) => whileStopped(child, change), read: () => seen };
  },

  async 'the server'(t, log) {
    const { server, read } = await startServer(t, log);
    return { away: (change) => whileStopped(server.running.child, change), read };
  },

  async 'the server, while it is down'(t, log) {
    const { restartAround, read } = await startServer(t, log);
    return { away: restartAround, read };
  },
};

async function check(t, follow, { format, start = (log) => log.write(), steps, gap, ...expected }) {
  const log = new LogFolder(scratchFolder(t), format);
  start(log);
  const follower = await follow(t, log);
  const until = (done) => eventually(() => pause(POLL_MS).then(follower.read), done);
  const caughtUp = () =>
    until(
      ({ numbers }) => new Set(numbers).size >= log.expected.length && numbers.includes(log.expected.at(-1)),
    );
  for (const step of steps) {
    await caughtUp();
    await follower.away(() => step(log));
  }
  await caughtUp();
  if (gap) await until(({ reports }) => reports.length > 0);

  // Whatever would be read twice comes before this.
  log.write();
  const { numbers, reports, badLines } = await caughtUp();
  assert.deepEqual(
    numbers.toSorted((a, b) => a - b),
    log.expected,
  );
  if (badLines !== undefined) assert.equal(badLines, expected.badLines ?? 0);
  assert.equal(reports.length, gap ? 1 : 0, reports.join('\n'));
  if (gap) assert.match(reports[0], gap);
}

for (const [name, follow] of Object.entries(FOLLOWERS)) {
  if (instrumented && !name.endsWith('down')) continue;
  describe(`a log followed by ${name}`, { concurrency: 6 }, () => {
    for (const [title, rotation] of Object.entries(ROTATIONS)) test(title, (t) => check(t, follow, rotation));
  });
}
