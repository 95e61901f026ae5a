import { compressionOf } from '../codecs/inflater.js';
import { nodeModule } from '../platform.js';
import { followGlob, readGlob } from './glob.js';
import { followLog } from './log.js';
import { type FeedSink, openGated, type TargetOf } from './transport.js';
import { drainFile, fileOfBlob, withFileAt } from './whole-file.js';

export function runBlob({ file }: TargetOf<'file'>, sink: FeedSink): Promise<void> {
  return drainFile(fileOfBlob(file), sink, openGated(sink));
}

export async function runPath({ path, follow }: TargetOf<'path'>, sink: FeedSink): Promise<void> {
  if (sink.core.module.Glob.hasWildcards(path) && !nodeModule('node:fs').existsSync(path))
    return follow ? followGlob(path, sink) : readGlob(path, sink);
  const isFollowed = await withFileAt(path, async (file) => {
    if (follow && !compressionOf(await file.read(0, 4))) return true;
    await drainFile(file, sink, openGated(sink));
    return false;
  });
  if (isFollowed) await followLog(path, sink);
}
