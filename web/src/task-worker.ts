// The script of a pool's thread: it calls a module's exports, one at a time.

import { describe, MillraceError } from './errors.js';
import type { TaskReply, TaskRequest } from './flow/pool.js';
import { ExpectedError } from './flow/verdicts.js';
import { parentPort } from './platform.js';

const port = parentPort<TaskReply, TaskRequest>(async (request) => {
  const reply = await run(request).then((result) => ({ result }), failure);
  try {
    port.postMessage(reply, []);
  } catch (error) {
    port.postMessage(
      failure(
        new MillraceError(
          'BAD_INPUT',
          `a worker cannot send back what '${request.name}' gave: ${describe(error)}`,
        ),
      ),
      [],
    );
  }
});

async function run({ module, name, value, index }: TaskRequest): Promise<unknown> {
  const exports = await import(/* webpackIgnore: true */ /* @vite-ignore */ module).catch((error) => {
    throw new MillraceError('BAD_OPTION', `a pool's module did not load: ${describe(error)}`);
  });
  if (typeof exports[name] === 'function') return exports[name](value, { index });
  throw new MillraceError(
    'BAD_OPTION',
    `a pool's module has no function '${name}'; it exports ${Object.keys(exports).join(', ') || 'nothing'}`,
  );
}

function failure(error: unknown): TaskReply {
  if (!(error instanceof Error)) return { error, fields: {}, kind: 'other' };
  // A bundler may have given the module a copy of the class.
  const expected = error instanceof ExpectedError || error.name === 'ExpectedError';
  const plain = Object.entries(error).filter(
    ([, field]) => Object(field) !== field && typeof field !== 'symbol',
  );
  const fields = { ...Object.fromEntries(plain), name: error.name };
  return {
    error,
    fields,
    kind: expected ? 'expected' : error instanceof MillraceError ? 'millrace' : 'other',
  };
}
