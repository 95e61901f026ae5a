import { cancellable, requireSignal } from '../cancel.js';
import { deferred } from '../deferred.js';
import { describe, ignore, MillraceError } from '../errors.js';
import { Listeners } from '../listeners.js';
import { onlyOptions } from '../options.js';
import { type ClientTransport, randomId } from './client-transport.js';
import type { CommandOptions, CommandProgress } from './types.js';

export async function runCommand<Result>(
  transport: ClientTransport,
  name: string,
  args: object,
  options: CommandOptions | undefined,
): Promise<Result> {
  const {
    id: key = randomId(),
    signal,
    onProgress,
  } = onlyOptions(options, 'a command', ['id', 'signal', 'onProgress']);
  if (typeof key !== 'string') throw new MillraceError('BAD_OPTION', "a command's 'id' must be a string");
  if (signal !== undefined) requireSignal(signal);
  if (signal?.aborted) return cancellable(signal, async () => undefined as never);

  const progress = onProgress && followProgress(transport, key, onProgress);
  const answer = deferred<Result>();
  const giveUp = new AbortController();
  let stopWaiting = ignore;
  let id = 0;

  // Only the server knows whether it was in time, so its answer is waited for while one can come.
  const abort = () => {
    transport.ask({ op: 'abort', key }, { fail: ignore });
    stopWaiting = transport.supervisor.subscribe(
      ({ state }) => state === 'online' || giveUp.abort(signal?.reason),
    );
  };
  try {
    id = transport.ask<Result>(
      { op: 'command', name, args: name === 'append' ? asStored(args) : args, key },
      { result: answer.resolve, fail: answer.reject },
    );
    // Asked for any sooner, it would end with the failure of an earlier try.
    progress?.follow();
    signal?.addEventListener('abort', abort);
    await cancellable(giveUp.signal, () => answer.promise.catch(ignore));
    await progress?.catchUp();
    return await answer.promise;
  } finally {
    signal?.removeEventListener('abort', abort);
    stopWaiting();
    transport.withdraw(id);
    progress?.stop();
  }
}

/** Events are data and no options: a `Date` or a `toJSON` means in them what it does to `JSON.stringify`. */
function asStored(args: object): object {
  try {
    return JSON.parse(JSON.stringify(args ?? null));
  } catch (cause) {
    throw new MillraceError('BAD_INPUT', `an event is not JSON: ${describe(cause)}`, { cause });
  }
}

function followProgress(transport: ClientTransport, key: string, listener: (event: CommandProgress) => void) {
  const listeners = new Listeners<CommandProgress>();
  listeners.add(listener);
  let after = 0;
  let ended = false;
  const item = (event: CommandProgress) => {
    if (event.seq <= after) return;
    after = event.seq;
    ended = event.type !== 'progress';
    listeners.notify(event);
  };
  let id = 0;
  return {
    follow() {
      try {
        id = transport.ask({ op: 'progress', key }, { item, fail: ignore });
      } catch (error) {
        // With no room for one more subscription, the events all come with the answer.
        if ((error as MillraceError).code !== 'LIMIT_EXCEEDED') throw error;
      }
    },
    stop: () => transport.withdraw(id),
    /** The last events may be behind the answer. A command that was refused has none. */
    async catchUp() {
      if (ended) return;
      const kept = await transport.call<CommandProgress[]>({ op: 'replay', key }).catch(ignore);
      kept?.value.forEach(item);
    },
  };
}
