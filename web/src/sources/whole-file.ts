// One file, from its start to its end, into a sink that has been opened with `gate`.

import type { FileHandle } from 'node:fs/promises';
import { describe, ignore, MillraceError } from '../errors.js';
import { nodeModule } from '../platform.js';
import { ConnectionLoss } from '../supervisor.js';
import { drainParquet, type SeekableFile } from './parquet.js';
import { decompressed, drain, pulled } from './readable.js';
import type { FeedSink, Gate } from './transport.js';

const READ_BYTES = 256 * 1024;

export interface OpenFile extends SeekableFile {
  /** Empty if it has none. */
  name: string;
  modifiedMs: number;
  stream(): ReadableStream<Uint8Array>;
}

/** Reading a file again would repeat its rows, so a fault is final. */
export async function drainFile(file: OpenFile, sink: FeedSink, gate: Gate, part = 0): Promise<void> {
  try {
    const isParquet = sink.core.module.startsAsParquet(await file.read(0, 8));
    await sink.switchFile({ name: file.name, modifiedMs: file.modifiedMs, part, isNew: part > 0 });
    await (isParquet ? drainParquet(file, sink, gate) : drain(decompressed(file.stream()), sink, gate));
  } catch (error) {
    const code = error instanceof MillraceError ? error.code : 'BAD_INPUT';
    throw new MillraceError(
      code,
      `${file.name || 'the file'} could not be read to its end: ${describe(error)}`,
    );
  }
}

export function fileOfBlob(blob: Blob & Partial<File>): OpenFile {
  return {
    name: blob.name ?? '',
    modifiedMs: blob.lastModified ?? Infinity,
    size: blob.size,
    read: async (offset, size) => new Uint8Array(await blob.slice(offset, offset + size).arrayBuffer()),
    stream: () => blob.stream(),
  };
}

/** The file is closed once `use` has settled. */
export async function withFileAt<Result>(
  path: string,
  use: (file: OpenFile) => Promise<Result>,
): Promise<Result> {
  const handle = await openFile(path);
  try {
    const { size, mtimeMs } = await handle.stat();
    const next = async () => {
      const chunk = await read(handle, null, READ_BYTES);
      return chunk.length > 0 ? chunk : undefined;
    };
    return await use({
      name: path,
      modifiedMs: mtimeMs,
      size,
      read: (offset, length) => read(handle, offset, length),
      stream: () => pulled(next, ignore),
    });
  } finally {
    await handle.close();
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
