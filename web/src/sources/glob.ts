// The files of a glob, which take turns at one connection.

import { describe, MillraceError } from '../errors.js';
import { ConnectionLoss } from '../supervisor.js';
import { FolderHost } from './folder-host.js';
import { FollowedLog, pause } from './log.js';
import { type FeedSink, openGated } from './transport.js';
import { drainFile, withFileAt } from './whole-file.js';

const LISTING_MS = 250;

/** What core/protocol/log/glob_watcher.h gives. */
interface Changes {
  added: string[];
  gone: string[];
  fault: string;
}

export async function readGlob(pattern: string, sink: FeedSink): Promise<void> {
  const glob = new sink.core.module.Glob(new FolderHost(), pattern);
  let paths: string[];
  try {
    paths = glob.expand() as string[];
  } finally {
    glob.delete();
  }
  const gate = openGated(sink);
  for (const path of paths) {
    if (sink.signal.aborted) return;
    await withFileAt(path, (file) => drainFile(file, sink, gate, 1));
    sink.startOver('end');
  }
}

/** Reads until the sink is aborted. */
export async function followGlob(pattern: string, sink: FeedSink): Promise<void> {
  const glob = new sink.core.module.Glob(new FolderHost(), pattern);
  /** By their parts. That of a log which is gone is used again. */
  const logs: ({ path: string; log: FollowedLog; isNew: boolean } | undefined)[] = [];
  const gate = openGated(sink);

  const list = async () => {
    const { added, gone, fault } = glob.poll(Date.now()) as Changes;
    if (fault) sink.warn(new MillraceError('LIMIT_EXCEEDED', `${pattern}: ${fault}`));
    for (const path of gone) {
      const part = logs.findIndex((each) => each?.path === path);
      await logs[part]?.log.close();
      logs[part] = undefined;
      await sink.switchFile({ name: path, modifiedMs: Infinity, part, isNew: false });
      sink.startOver('end');
    }
    for (const path of added) {
      const free = logs.indexOf(undefined);
      logs[free < 0 ? logs.length : free] = { path, log: new FollowedLog(path, sink, pattern), isNew: true };
    }
  };

  let current = '';
  const takeTurns = async (): Promise<boolean> => {
    let isIdle = true;
    for (const [part, each] of logs.entries()) {
      if (!each || sink.signal.aborted) continue;
      const step = await each.log.next();
      const modifiedMs = step.modifiedMs ?? Infinity;
      const file = `${part} ${modifiedMs}`;
      if (step.kind !== 'nothing' && (each.isNew || file !== current)) {
        await sink.switchFile({ name: each.path, modifiedMs, part, isNew: each.isNew });
        [current, each.isNew] = [file, false];
      }
      each.log.give(step, sink);
      isIdle &&= step.kind === 'nothing';
    }
    return isIdle;
  };

  try {
    for (let listed = -Infinity; !sink.signal.aborted; await pause(await takeTurns(), gate, sink)) {
      if (performance.now() - listed < LISTING_MS) continue;
      await list();
      [listed, current] = [performance.now(), ''];
    }
  } catch (error) {
    throw new ConnectionLoss(`${pattern}: ${describe(error)}`, { final: true });
  } finally {
    glob.delete();
    for (const each of logs) await each?.log.close();
  }
}
