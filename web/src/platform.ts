// The few things that a page, a Web Worker and Node do differently.

import { MillraceError } from './errors.js';

export const isNode =
  typeof process === 'object' &&
  typeof process.versions?.node === 'string' &&
  !('WorkerGlobalScope' in globalThis);

/** @internal One of Node's own modules, fetched so that no bundler sees an import of it. */
export const nodeModule: NodeJS.Process['getBuiltinModule'] = (name: string) => {
  if (!process.getBuiltinModule) {
    throw new MillraceError('UNSUPPORTED', `Millrace needs Node 20.16 or later, not ${process.version}`);
  }
  return process.getBuiltinModule(name) as never;
};

/** @internal The `ws` package, likewise. */
export function loadWs(): typeof import('ws') {
  return nodeModule('node:module').createRequire(import.meta.url)('ws');
}

/** A Web Worker, or one of Node's worker threads. */
export interface EngineWorker {
  terminate(): unknown;
}

export interface Port<Sent> {
  postMessage(message: Sent, transfer: ArrayBuffer[]): void;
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
      .on('exit', (status) => onDeath(`it exited with status ${status}`, false));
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

/** In a worker: the port to the thread that started it. */
export function parentPort<Sent, Received>(onMessage: (message: Received) => void): Port<Sent> {
  if (isNode) return nodeModule('node:worker_threads').parentPort?.on('message', onMessage) as Port<Sent>;
  self.onmessage = (event) => onMessage(event.data);
  return self as unknown as Port<Sent>;
}

export async function compileCore(): Promise<WebAssembly.Module> {
  const url = new URL('./core-module.wasm', import.meta.url);
  if (isNode) return WebAssembly.compile(await nodeModule('node:fs/promises').readFile(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} gave status ${response.status}`);
  // Streaming needs a content type that plain servers often lack.
  return response.headers.get('content-type') === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

export function coreCount(): number {
  return isNode ? nodeModule('node:os').availableParallelism() : navigator.hardwareConcurrency || 1;
}

/** Lets waiting messages and sockets run, without the delay that a timer would add. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (isNode) {
      setImmediate(resolve);
      return;
    }
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
