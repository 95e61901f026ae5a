// The few things that a page, a Web Worker and Node do differently.

import { MillraceError } from './errors.js';

export const isNode =
  typeof process === 'object' &&
  typeof process.versions?.node === 'string' &&
  !('WorkerGlobalScope' in globalThis);

/** @internal One of Node's own modules, fetched so that no bundler sees an import of it. */
export const nodeModule: NodeJS.Process['getBuiltinModule'] = (name: string) => {
  if (!process.getBuiltinModule) {
    throw new MillraceError(
      'UNSUPPORTED',
      `Millrace needs Node 22.3 or later, or Node 20 from 20.16, not ${process.version}`,
    );
  }
  return process.getBuiltinModule(name) as never;
};

/** @internal The `ws` package, likewise. */
export function loadWs(): typeof import('ws') {
  return nodeModule('node:module').createRequire(import.meta.url)('ws');
}

export interface Port<Sent> {
  postMessage(message: Sent, transfer: (ArrayBuffer | MessagePort)[]): void;
}

/** In a worker: the port to the thread that started it. */
export function parentPort<Sent, Received>(onMessage: (message: Received) => void): Port<Sent> {
  if (isNode) return nodeModule('node:worker_threads').parentPort?.on('message', onMessage) as Port<Sent>;
  self.onmessage = (event) => onMessage(event.data);
  return self as unknown as Port<Sent>;
}

export async function compileModule(url: URL): Promise<WebAssembly.Module> {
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

/** When this thread was last known to have been busy, with no turn of its event loop since. */
let sliceStart: number | undefined;

/** The promise to wait for, if its callers have held the event loop for `ms`. */
export function yieldIfDue(ms: number): Promise<void> | undefined {
  if (sliceStart !== undefined) return performance.now() - sliceStart >= ms ? nextTask() : undefined;
  sliceStart = performance.now();
  nextTask().then(() => {
    sliceStart = undefined;
  });
  return undefined;
}
