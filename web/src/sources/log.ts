import type { LogFollower } from '../core-module.js';
import { describe, MillraceError } from '../errors.js';
import { nextTask, nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { LogHost } from './log-host.js';
import { type FeedSink, type Gate, openGated } from './transport.js';

const STEP_BYTES = 256 * 1024;
const POLL_MS = 50;

interface Step {
  kind: 'nothing' | 'bytes' | 'end' | 'cut';
  gaps: string[];
  modifiedMs: number;
  bytes: Uint8Array;
}

/** Takes the steps of the core's follower for one log. */
export class FollowedLog {
  readonly #path: string;
  readonly #host: LogHost;
  readonly #follower: LogFollower;

  /** `pattern` is that of the glob that it is one of, if any. */
  constructor(path: string, sink: FeedSink, pattern = '') {
    this.#path = path;
    this.#host = new LogHost(path);
    this.#follower = new sink.core.module.LogFollower(this.#host, pattern);
  }

  async next(): Promise<Step> {
    const step = this.#follower.next(STEP_BYTES, Date.now()) as Omit<Step, 'bytes'>;
    const bytes = this.#follower.viewBytes().slice();
    return (await this.#host.settle()) ? this.next() : { ...step, bytes };
  }

  async close(): Promise<void> {
    this.#follower.delete();
    await this.#host.release();
  }

  /** The sink must have been switched to this log, if the step has anything. */
  give({ kind, gaps, bytes }: Step, sink: FeedSink): void {
    for (const gap of gaps) sink.warn(new MillraceError('BAD_INPUT', `${this.#path}: ${gap}`));
    if (bytes.length > 0) sink.received(bytes);
    if (kind === 'end' || kind === 'cut') sink.startOver(kind);
  }
}

/** Lets the sink catch up, or if the source `isIdle`, gives it time to grow. */
export function pause(isIdle: boolean, gate: Gate, { signal }: FeedSink): Promise<unknown> {
  return isIdle
    ? nodeModule('node:timers/promises').setTimeout(POLL_MS, null, { signal })
    : (gate.opened ?? nextTask());
}

/** Reads until the sink is aborted. */
export async function followLog(path: string, sink: FeedSink): Promise<void> {
  const log = new FollowedLog(path, sink);
  try {
    // The first step sees which files are older, and so must come before anyone is told.
    let step = await log.next();
    const gate = openGated(sink);
    for (let modifiedMs: number | undefined; !sink.signal.aborted; step = await log.next()) {
      if (step.bytes.length > 0 && step.modifiedMs !== modifiedMs) {
        ({ modifiedMs } = step);
        await sink.switchFile({ name: path, modifiedMs, part: 0, isNew: false });
      }
      log.give(step, sink);
      await pause(step.kind === 'nothing', gate, sink);
    }
  } catch (error) {
    throw new ConnectionLoss(`${path}: ${describe(error)}`, { final: true });
  } finally {
    await log.close();
  }
}
