import type { FileHandle } from 'node:fs/promises';
import { describe, ignore, MillraceError } from '../errors.js';
import { nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { followLog } from './log.js';
import { gunzipped, pour, pulled, startsAsGzip } from './readable.js';
import type { FeedSink, Sink, TargetOf } from './transport.js';

const READ_BYTES = 256 * 1024;

export function runBlob({ file }: TargetOf<'file'>, sink: Sink): Promise<void> {
  return pourFile('the file', file.stream(), sink);
}

export async function runPath({ path, follow }: TargetOf<'path'>, sink: FeedSink): Promise<void> {
  const handle = await openFile(path);
  if (follow && !startsAsGzip(await read(handle, 0, 2))) {
    await handle.close();
    return followLog(path, sink);
  }
  try {
    const next = async () => {
      const chunk = await read(handle, null, READ_BYTES);
      return chunk.length > 0 ? chunk : undefined;
    };
    await pourFile(path, pulled(next, ignore), sink);
  } finally {
    await handle.close();
  }
}

/** Reading a file again would repeat its rows, so a fault is final. */
async function pourFile(name: string, bytes: ReadableStream<Uint8Array>, sink: Sink): Promise<void> {
  try {
    await pour(gunzipped(bytes), sink, 'bytes');
  } catch (error) {
    throw new MillraceError(
      'BAD_INPUT',
      `${name} could not be read to its end; if it is gzip, it is damaged or cut short (${describe(error)})`,
    );
  }
}

async function openFile(path: string): Promise<FileHandle> {
  const { open, stat } = nodeModule('node:fs/promises');
  try {
    // A read of a pipe cannot be cancelled, and would keep the worker from ending.
    if (!(await stat(path)).isFile())
      throw new Error(`${path} is not a file; push the bytes of a pipe instead`);
    return await open(path);
  } catch (error) {
    throw new ConnectionLoss(describe(error), { final: true });
  }
}

async function read(handle: FileHandle, position: number | null, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position);
  // A short read is copied, or it would hold the whole buffer while it waits.
  return bytesRead < length / 2 ? Buffer.from(buffer.subarray(0, bytesRead)) : buffer.subarray(0, bytesRead);
}
