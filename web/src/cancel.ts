import { ignore, MillraceError } from './errors.js';

export function requireSignal(signal: AbortSignal): void {
  if (typeof signal?.addEventListener !== 'function')
    throw new MillraceError('BAD_OPTION', "'signal' must be an AbortSignal");
}

/** Runs `work` unless `signal` aborts first, which rejects at once and calls `stop`. */
export async function cancellable<Value>(
  signal: AbortSignal | undefined,
  work: () => Promise<Value>,
  stop: () => void = ignore,
): Promise<Value> {
  if (signal === undefined || signal === null) return work();
  requireSignal(signal);
  const cancelled = () =>
    new MillraceError('CANCELLED', 'the call was cancelled by its signal', { cause: signal.reason });
  if (signal.aborted) throw cancelled();
  return new Promise((resolve, reject) => {
    const abort = () => {
      reject(cancelled());
      stop();
    };
    signal.addEventListener('abort', abort, { once: true });
    work()
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}
