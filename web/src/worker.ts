// The script of each worker: it starts the core, and then answers calls in order.

import { Core } from './core.js';
import { describe, MillraceError, toFailure } from './errors.js';
import { parentPort } from './platform.js';
import type { Answer, Call, FromWorker, Start, ToWorker } from './protocol.js';
import { MemoryShare } from './worker/memory.js';
import { WorkerMethods } from './worker/methods.js';

let methods: WorkerMethods | undefined;
let memory: MemoryShare | undefined;

/** Calls wait until the core has started, and while this worker confers about its memory. */
const waiting: Call[] = [];

const port = parentPort<FromWorker, ToWorker>((message) => {
  if ('module' in message) start(message).catch(crash);
  else if ('call' in message) waiting.push(message);
  else memory?.hear(message);
  answerWaiting();
});

async function start({ module, settings }: Start): Promise<void> {
  const core = await Core.create(module, settings);
  const post = (message: FromWorker) => port.postMessage(message, []);
  memory = new MemoryShare(core, post);
  methods = new WorkerMethods(core, memory, post);
  answerWaiting();
}

function answerWaiting(): void {
  while (methods && !memory?.conferring && waiting.length > 0) answer(methods, waiting.shift() as Call);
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
