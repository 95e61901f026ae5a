import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, join } from 'node:path';
import { root } from './paths.mjs';

/** A failure whose message is all that the user needs to see. */
export class ToolError extends Error {}

/** Runs a command to its end and returns what it printed, if that was piped. */
export function run(command, args, options = {}) {
  const result = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', 2, 2],
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    ...options,
  });
  if (result.status !== 0) {
    const cause = result.error?.message ?? `exit status ${result.status ?? result.signal}`;
    throw new ToolError(`${command} ${args.join(' ')} failed: ${cause}`);
  }
  return result.stdout;
}

export function capture(command, args, options = {}) {
  return run(command, args, { stdio: ['ignore', 'pipe', 2], ...options });
}

/** The path of the first of these programs that is on PATH. */
export function which(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Gives `await work(item)` for each item, in the order they finish. */
export async function onEveryCore(items, work) {
  const waiting = items.values();
  const results = [];
  async function takeTurns() {
    for (const item of waiting) results.push(await work(item));
  }
  await Promise.all(Array.from({ length: availableParallelism() }, takeTurns));
  return results;
}

/** Runs a script's body, reporting a ToolError without a stack trace. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(error instanceof ToolError ? error.message : error);
    process.exit(1);
  }
}
