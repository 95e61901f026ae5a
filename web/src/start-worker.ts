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
  const script = kind === 'engine' ? './worker.js' : './task-worker.js';
  if (isNode) {
    const { Worker: Thread } = nodeModule('node:worker_threads');
    // The parent's flags, such as --input-type, may not suit a worker.
    // An engine's garbage is small and brief, yet V8 would let the young generation grow to tens of MiB.
    const options = {
      execArgv: [],
      resourceLimits: kind === 'engine' ? { maxYoungGenerationSizeMb: 6 } : {},
    };
    return new Thread(new URL(script, import.meta.url), options)
      .on('message', onMessage)
      .on('error', (error) => onDeath(error.message, true))
      .on('exit', (status) => onDeath(`it exited with status ${status}`, false)) as EngineWorker & Port<Sent>;
  }
  const worker = isFromAnotherOrigin() ? startImporter(new URL(script, import.meta.url)) : startOwn(kind);
  worker.onmessage = (event) => onMessage(event.data);
  worker.onerror = (event) => onDeath(event.message || 'its script could not be loaded', true);
  // A browser gives no event for this.
  worker.terminate = () => {
    Worker.prototype.terminate.call(worker);
    onDeath('it was terminated', false);
  };
  return worker;
}

// A bundler must see each of these whole.
function startOwn(kind: 'engine' | 'task'): Worker {
  return kind === 'engine'
    ? new Worker(new URL('./worker.js', import.meta.url), { type: 'module' })
    : new Worker(new URL('./task-worker.js', import.meta.url), { type: 'module' });
}

/** webpack leaves a file's address here, which is none. */
function isFromAnotherOrigin(): boolean {
  return /^https?:/.test(import.meta.url) && !import.meta.url.startsWith(`${location.origin}/`);
}

/** A worker's script must be of the page's origin, but what it imports need not be. */
function startImporter(script: URL): Worker {
  const url = URL.createObjectURL(
    new Blob([`import ${JSON.stringify(script)};`], { type: 'text/javascript' }),
  );
  const worker = new Worker(url, { type: 'module' });
  // WebKit reads it only later.
  worker.addEventListener('message', () => URL.revokeObjectURL(url), { once: true });
  return worker;
}
