import { describe, MillraceError } from '../errors.js';
import { nextTask, nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { LogHost } from './log-host.js';
import { type FeedSink, Gate } from './transport.js';

const STEP_BYTES = 256 * 1024;
const POLL_MS = 50;

interface Step {
  kind: 'nothing' | 'bytes' | 'end' | 'cut';
  gaps: string[];
}

/** Takes the steps of the core's follower, until the sink is aborted. */
export async function followLog(path: string, sink: FeedSink): Promise<void> {
  const { setTimeout: sleep } = nodeModule('node:timers/promises');
  const host = new LogHost(path);
  const follower = new sink.core.module.LogFollower(host);
  const next = async (): Promise<Step & { bytes: Uint8Array }> => {
    const step = follower.next(STEP_BYTES, Date.now()) as Step;
    const bytes = follower.viewBytes().slice();
    return (await host.settle()) ? next() : { ...step, bytes };
  };
  const gate = new Gate();
  sink.signal.addEventListener('abort', () => gate.setPaused(false));
  try {
    // The first step sees which files are older, and so must come before anyone is told.
    let step = await next();
    sink.opened('bytes', gate);
    for (; !sink.signal.aborted; step = await next()) {
      const { kind, gaps, bytes } = step;
      for (const gap of gaps) sink.warn(new MillraceError('BAD_INPUT', `${path}: ${gap}`));
      if (bytes.length > 0) sink.received(bytes);
      if (kind === 'end' || kind === 'cut') sink.startOver(kind);
      await (kind === 'nothing'
        ? sleep(POLL_MS, null, { signal: sink.signal })
        : (gate.opened ?? nextTask()));
    }
  } catch (error) {
    throw new ConnectionLoss(`${path}: ${describe(error)}`, { final: true });
  } finally {
    follower.delete();
    await host.release();
  }
}
