// The script of each worker: it starts the core, and then takes messages in order.

import { Core } from './core.js';
import { describe, MillraceError, toFailure } from './errors.js';
import { parentPort } from './platform.js';
import type { Call, FromWorker, Start, ToWorker } from './protocol.js';
import { WorkerHost } from './worker/host.js';
import { WorkerMethods } from './worker/methods.js';

let started: { host: WorkerHost; methods: WorkerMethods } | undefined;
/** What came before the core had started. */
const waiting: ToWorker[] = [];

const port = parentPort<FromWorker, ToWorker>(receive);

function receive(message: ToWorker): void {
  if ('module' in message) start(message).catch(crash);
  else if (!started) waiting.push(message);
  else if ('bytes' in message) started.host.receiveFromEngine(message.bytes);
  else if ('peer' in message) started.host.meet(message.peer, message.port);
  else void answer(started.methods, message);
}

async function start(given: Start): Promise<void> {
  const core = await Core.create(given.module);
  if (given.regex) await core.useRegex(given.regex);
  const host = new WorkerHost(core, given, (message, transfer) => port.postMessage(message, transfer));
  started = { host, methods: new WorkerMethods(host, (notice) => port.postMessage(notice, [])) };
  for (const message of waiting.splice(0)) receive(message);
}

async function answer(methods: WorkerMethods, { call, method, args }: Call): Promise<void> {
  try {
    await methods[method](args as never);
    port.postMessage({ call }, []);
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
