// Every wait for something outside the test has a deadline, and says what it was for.

import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { inspect, promisify } from 'node:util';

/** It guards against a hang, and measures nothing: a sanitizer's build on a loaded machine is slow. */
export const DEADLINE_MS = 120_000;

// Taken now, since a test may mock them.
const { setTimeout, clearTimeout } = globalThis;

/** `what` is text, or the function whose source says it. `lastSeen` is called only on failure. */
export function within(promise, what, lastSeen) {
  const origin = new Error();
  let timer;
  const deadline = new Promise((_, reject) => {
    timer = setTimeout(() => {
      const seen = lastSeen ? `\nLast seen: ${inspect(lastSeen(), { depth: 5 })}` : '';
      const failure = new Error(`Waited ${DEADLINE_MS / 1000} s for ${what}${seen}`);
      failure.stack = origin.stack.replace('Error', () => String(failure));
      reject(failure);
    }, DEADLINE_MS);
  });
  return Promise.race([promise, deadline]).finally(() => clearTimeout(timer));
}

/** Asks until the answer satisfies `done`, and gives it. */
export function eventually(ask, done = Boolean) {
  let answer;
  let over = false;
  async function poll() {
    for (answer = await ask(); !over && !done(answer); answer = await ask()) await setImmediate();
    return answer;
  }
  return within(poll(), done === Boolean ? ask : done, () => answer).finally(() => {
    over = true;
  });
}

/** Like `once` of node:events. For an event that may be long in coming, pass `once` to `within` when it is due. */
export function nextEvent(emitter, name) {
  return within(once(emitter, name), `'${name}' of a ${emitter.constructor.name}`, () => stateOf(emitter));
}

/** Resolves once the system has taken the bytes. */
export function write(stream, bytes) {
  const written = new Promise((resolve) => stream.write(bytes, resolve));
  return within(written, `room to write to a ${stream.constructor.name}`, () => stateOf(stream));
}

function stateOf(emitter) {
  const telling = [
    'spawnargs',
    'exitCode',
    'signalCode',
    'readyState',
    'bytesRead',
    'readableEnded',
    'destroyed',
  ];
  return Object.fromEntries(telling.filter((name) => name in emitter).map((name) => [name, emitter[name]]));
}

/** Gives the function that waits for a child to end, with its status. The deadline runs from that call. */
export function exitOf(child, lastSeen) {
  const closed = once(child, 'close').then(([status]) => status);
  return () => within(closed, `the end of ${child.spawnargs.join(' ')}`, lastSeen);
}

// These run a program to its end, or kill it at the deadline. Their errors have its command and output.

const KILL = { timeout: DEADLINE_MS, killSignal: 'SIGKILL' };

export const runProgram = (command, args, options) =>
  promisify(execFile)(command, args, { ...KILL, ...options });

export const runProgramSync = (command, args, options) =>
  execFileSync(command, args, { ...KILL, ...options });
