import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { program } from '../../tools/paths.mjs';
import { within } from './waiting.mjs';

/** Goes before a command that must stay within a minute of the processor and 3 GiB, of which Node reserves one. */
export const CAPPED = ['sh', '-c', 'ulimit -d 3145728 && ulimit -t 60 && exec "$@"', 'sh'];

export function start(args, path = program) {
  const child = spawn(path, args);
  child.stdin.on('error', () => child.stdin.destroy());
  return child;
}

export const startQuery = (args, path) => start(['query', ...args], path);
export const query = (args, input, path) => run(['query', ...args], input, path);
export const sql = (args, input, path) => run(['sql', ...args], input, path);

/** Runs `millrace` to its end. `rows` parses its output as JSON lines. */
export async function run(args, input = '', path = program) {
  const child = start(args, path);
  child.stdin.end(input);
  const [out, errors, [status]] = await within(
    Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]),
    `the end of millrace ${args.join(' ')}`,
    () => ({ bytesPrinted: child.stdout.bytesRead }),
  ).finally(() => child.kill('SIGKILL'));
  return {
    out,
    errors,
    status,
    get rows() {
      if (status !== 0) throw new Error(`millrace ${args.join(' ')} failed: ${errors}`);
      return out
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    },
  };
}
