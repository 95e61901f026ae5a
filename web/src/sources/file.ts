import type { FileHandle } from 'node:fs/promises';
import { describe, ignore, MillraceError } from '../errors.js';
import { nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { gunzipped, pour, pulled, startsAsGzip } from './readable.js';
import { Gate, type Sink, type TargetOf } from './transport.js';

const READ_BYTES = 256 * 1024;
const POLL_MS = 50;

/** A followed file is known by this much of its start, and of what was last read. */
const LANDMARK_BYTES = 256;

export function runBlob({ file }: TargetOf<'file'>, sink: Sink): Promise<void> {
  return pourFile('the file', file.stream(), sink);
}

export async function runPath({ path, follow }: TargetOf<'path'>, sink: Sink): Promise<void> {
  const handle = await openFile(path);
  if (follow && !startsAsGzip(await read(handle, 0, 2))) return followFile(path, handle, sink);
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

/** A place in a growing file. It notices a truncation even if the file has since grown past it. */
class Bookmark {
  #position = 0;
  #first: Buffer = Buffer.alloc(0);
  #last: Buffer = Buffer.alloc(0);

  /** The next bytes, or null if those already read are no longer there. */
  async advance(handle: FileHandle): Promise<Buffer | null> {
    const overlap = this.#last.length;
    const bytes = await read(handle, this.#position - overlap, overlap + READ_BYTES);
    const first = await read(handle, 0, LANDMARK_BYTES);
    if (
      !bytes.subarray(0, overlap).equals(this.#last) ||
      !first.subarray(0, this.#first.length).equals(this.#first)
    )
      return null;
    this.#position += bytes.length - overlap;
    this.#first = first.subarray(0, this.#position);
    this.#last = Buffer.from(bytes.subarray(-LANDMARK_BYTES));
    return bytes.subarray(overlap);
  }
}

async function followFile(path: string, first: FileHandle, sink: Sink): Promise<void> {
  const { setTimeout: sleep } = nodeModule('node:timers/promises');
  const gate = new Gate();
  let handle = first;
  let bookmark = new Bookmark();
  sink.opened('bytes', gate);
  try {
    while (!sink.signal.aborted) {
      // Asked first, so that the old file is read to its very end before it is left.
      const replaced = await isReplaced(path, handle);
      const bytes = await bookmark.advance(handle);
      if (bytes !== null && bytes.length > 0) {
        sink.received(bytes);
        await gate.opened;
      } else if (bytes === null || replaced) {
        sink.startOver(bytes === null ? 'cut' : 'end');
        bookmark = new Bookmark();
        if (bytes === null) continue;
        await handle.close();
        handle = await openFile(path);
      } else {
        await sleep(POLL_MS, null, { signal: sink.signal });
      }
    }
  } catch (error) {
    throw new ConnectionLoss(`${path}: ${describe(error)}`, { final: true });
  } finally {
    await handle.close();
  }
}

/** Until the new file has bytes, its writer may still be finishing the old one. */
async function isReplaced(path: string, handle: FileHandle): Promise<boolean> {
  const named = await nodeModule('node:fs/promises').stat(path, { bigint: true }).catch(ignore);
  const held = await handle.stat({ bigint: true });
  return !!named && named.size > 0n && (named.ino !== held.ino || named.dev !== held.dev);
}
