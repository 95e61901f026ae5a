// The script of each worker: it starts the core, and then answers calls in order.

import { Core } from './core.js';
import { describe, MillraceError, toFailure } from './errors.js';
import { parentPort } from './platform.js';
import type { Answer, FromWorker, ToWorker } from './protocol.js';
import { WorkerMethods } from './worker/methods.js';

type Call = Extract<ToWorker, { call: number }>;

let methods: WorkerMethods | undefined;
const early: Call[] = [];

const port = parentPort<FromWorker, ToWorker>((message) => {
  if ('module' in message) start(message).catch(crash);
  else if (methods) answer(methods, message);
  else early.push(message);
});

async function start({ module, settings }: Exclude<ToWorker, Call>): Promise<void> {
  methods = new WorkerMethods(await Core.create(module, settings), (notice) => port.postMessage(notice, []));
  for (const call of early.splice(0)) answer(methods, call);
}

async function answer(worker: WorkerMethods, { call, method, args }: Call): Promise<void> {
  try {
    const outcome = await worker[method](args as never);
    port.postMessage({ call, outcome }, outcome ? [(outcome as Answer).output.buffer] : []);
  } catch (error) {
    if (error instanceof MillraceError) port.postMessage({ call, failure: toFailure(error) }, []);
    else crash(error);
  }
}

/** After a trap the core's state cannot be trusted, so the engine must replace this worker. */
function crash(error: unknown): void {
  port.postMessage({ crash: describe(error) }, []);
}

// Node ends the thread by itself.
globalThis.addEventListener?.('unhandledrejection', (event) => crash(event.reason));
