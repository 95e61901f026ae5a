import { type Deferred, deferred } from '../deferred.js';
import { closedError, describe, MillraceError } from '../errors.js';
import { wholeNumber } from '../options.js';
import { coreCount, isNode, nodeModule, type Port } from '../platform.js';
import { type EngineWorker, startWorker } from '../start-worker.js';
import type * as api from './api.js';
import type { Context } from './api.js';
import { ask } from './driver.js';
import type { Lifetime } from './lifetime.js';
import { Call } from './stage.js';
import { ExpectedError } from './verdicts.js';

const MAX_WORKERS = 64;

export interface TaskRequest {
  module: string;
  name: string;
  value: unknown;
  index: number;
}

/** A clone of an error keeps little but its message, so the rest travels beside it. */
export type TaskReply =
  { result: unknown } | { error: unknown; fields: object; kind: 'expected' | 'millrace' | 'other' };

interface Task {
  request: TaskRequest;
  path: string;
  answer: Deferred<unknown>;
}

interface Thread {
  worker: EngineWorker & Port<TaskRequest>;
  task: Task | undefined;
}

const poolTasks = new WeakSet<object>();

export const isPoolTask = (callback: object): boolean => poolTasks.has(callback);

function moduleHref(given: string | URL): string {
  if (typeof given === 'string' || given instanceof URL) {
    if (URL.canParse(given, globalThis.location?.href)) return new URL(given, globalThis.location?.href).href;
    if (isNode) return nodeModule('node:url').pathToFileURL(String(given)).href;
  }
  throw new MillraceError(
    'BAD_OPTION',
    "pool() needs a module's URL, such as new URL('./work.js', import.meta.url)",
  );
}

function revive(reply: Exclude<TaskReply, { result: unknown }>): unknown {
  const { error, fields, kind } = reply;
  if (!(error instanceof Error)) return error;
  if (kind !== 'other')
    Object.setPrototypeOf(error, (kind === 'expected' ? ExpectedError : MillraceError).prototype);
  return Object.assign(error, fields);
}

export class TaskPool implements api.TaskPool {
  readonly #lifetime: Lifetime;
  readonly #module: string;
  readonly #size: number;
  readonly #threads = new Set<Thread>();
  readonly #waiting = new Set<Task>();
  #closed = false;

  /** @internal */
  constructor(lifetime: Lifetime, moduleUrl: string | URL, workers: number | undefined) {
    this.#lifetime = lifetime;
    this.#module = moduleHref(moduleUrl);
    this.#size = wholeNumber(workers ?? Math.min(coreCount(), MAX_WORKERS), "'workers'", 1, MAX_WORKERS);
    lifetime.defer(() => this.#close());
  }

  task<Value = unknown, Result = unknown>(
    name: string,
  ): (value: Value, context?: Partial<Context>) => Promise<Result> {
    if (typeof name !== 'string') throw new MillraceError('BAD_OPTION', "task() needs an export's name");
    const callback = (value: Value, context?: Partial<Context>) =>
      this.#run(name, value, context) as Promise<Result>;
    poolTasks.add(callback);
    return callback;
  }

  async #run(name: string, value: unknown, context: Partial<Context> | undefined): Promise<unknown> {
    if (this.#closed) throw closedError('pool');
    const { signal, index = 0 } = context ?? {};
    signal?.throwIfAborted();
    const path =
      this.#lifetime.hostState.tracing && context instanceof Call
        ? Call.ask<string>(context, 'callPath')
        : '';
    const task = {
      request: { module: this.#module, name, value, index },
      path: path ?? '',
      answer: deferred<unknown>(),
    };
    const cancel = () => this.#cancel(task, signal?.reason);
    signal?.addEventListener('abort', cancel);
    this.#waiting.add(task);
    this.#trace(1, 0);
    this.#dispatch();
    return task.answer.promise.finally(() => signal?.removeEventListener('abort', cancel));
  }

  #dispatch(): void {
    if (this.#closed) return;
    for (const task of this.#waiting) {
      const thread = [...this.#threads].find((each) => !each.task) ?? this.#startThread();
      if (!thread) return;
      this.#waiting.delete(task);
      thread.task = task;
      this.#trace(-1, 1, 'worker-dispatch', task);
      try {
        thread.worker.postMessage(task.request, []);
      } catch (cause) {
        this.#release(thread, false)?.reject(
          new MillraceError('BAD_INPUT', `a value cannot be sent to a worker: ${describe(cause)}`, { cause }),
        );
      }
    }
  }

  #startThread(): Thread | undefined {
    if (this.#threads.size === this.#size) return undefined;
    const thread: Thread = {
      task: undefined,
      worker: startWorker<TaskRequest, TaskReply>(
        'task',
        (reply) => {
          if ('result' in reply) this.#release(thread, true)?.resolve(reply.result);
          else this.#release(thread, false)?.reject(revive(reply));
          this.#dispatch();
        },
        (cause) => {
          this.#threads.delete(thread);
          this.#release(thread, false)?.reject(
            new MillraceError('WORKER_DIED', `a pool's worker died: ${cause}`),
          );
          this.#dispatch();
        },
      ),
    };
    this.#threads.add(thread);
    return thread;
  }

  /** Takes a thread's task from it, if it has one, for the caller to answer. */
  #release(thread: Thread, succeeded: boolean): Deferred<unknown> | undefined {
    const { task } = thread;
    thread.task = undefined;
    if (task) this.#trace(0, -1, succeeded ? 'worker-result' : 'worker-failure', task);
    return task?.answer;
  }

  /** Only ending its thread can stop a task that is running. */
  async #cancel(task: Task, reason: unknown): Promise<void> {
    if (this.#waiting.delete(task)) this.#trace(-1, 0);
    const thread = [...this.#threads].find((each) => each.task === task);
    if (thread) await this.#end(thread);
    task.answer.reject(reason);
    this.#dispatch();
  }

  async #end(thread: Thread): Promise<void> {
    this.#threads.delete(thread);
    this.#release(thread, false);
    await thread.worker.terminate();
  }

  async #close(): Promise<void> {
    this.#closed = true;
    const threads = [...this.#threads];
    const cancelled = [...this.#waiting].map((task) => this.#cancel(task, closedError('pool')));
    await Promise.all([
      ...cancelled,
      ...threads.map((thread) =>
        thread.task ? this.#cancel(thread.task, closedError('pool')) : this.#end(thread),
      ),
    ]);
  }

  #trace(queued: number, running: number, type?: string, task?: Task): void {
    const { hostState, id } = this.#lifetime;
    if (hostState.tracing && id !== 0)
      ask('pool', {
        scope: id,
        queued,
        running,
        event: task && { type, path: task.path, index: task.request.index },
      });
  }
}
