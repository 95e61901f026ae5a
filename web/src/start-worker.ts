// Apart from platform.ts, which the workers import: a bundler refuses a worker that refers to itself.

import { isNode, nodeModule, type Port } from './platform.js';

/** A Web Worker, or one of Node's worker threads. */
export interface EngineWorker {
  terminate(): unknown;
}

export function startWorker<Sent, Received>(
  kind: 'engine' | 'task',
  onMessage: (message: Received) => void,
  onDeath: (cause: string, faulted: boolean) => void,
): EngineWorker & Port<Sent> {
  if (isNode) {
    const { Worker: Thread } = nodeModule('node:worker_threads');
    // The parent's flags, such as --input-type, may not suit a worker.
    // An engine's garbage is small and brief, yet V8 would let the young generation grow to tens of MiB.
    const options = {
      execArgv: [],
      resourceLimits: kind === 'engine' ? { maxYoungGenerationSizeMb: 6 } : {},
    };
    const script = kind === 'engine' ? './worker.js' : './task-worker.js';
    return new Thread(new URL(script, import.meta.url), options)
      .on('message', onMessage)
      .on('error', (error) => onDeath(error.message, true))
      .on('exit', (status) => onDeath(`it exited with status ${status}`, false)) as EngineWorker & Port<Sent>;
  }
  // A bundler must see each of these whole.
  const worker =
    kind === 'engine'
      ? new Worker(new URL('./worker.js', import.meta.url), { type: 'module' })
      : new Worker(new URL('./task-worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = (event) => onMessage(event.data);
  worker.onerror = (event) => onDeath(event.message || 'its script could not be loaded', true);
  // A browser gives no event for this.
  worker.terminate = () => {
    Worker.prototype.terminate.call(worker);
    onDeath('it was terminated', false);
  };
  return worker;
}
