import { ignore, MillraceError } from '../errors.js';
import { drain, pulled } from './readable.js';
import type { FeedSink, Gate } from './transport.js';

/** A file that can be read in any order. */
export interface SeekableFile {
  size: number;
  read(offset: number, size: number): Promise<Uint8Array>;
}

/** Fetches only the parts that the core asks for, and gives the sink its frames. */
export async function drainParquet(file: SeekableFile, sink: FeedSink, gate: Gate): Promise<void> {
  const scanner = sink.scanParquet(file.size);
  const nextFrames = async (): Promise<Uint8Array | undefined> => {
    // The scanner is deleted once the sink has let go.
    while (!sink.signal.aborted) {
      const { offset, size } = scanner.next() as { offset?: number; size: number };
      if (offset === undefined) {
        const frames = scanner.output();
        return frames.length > 0 ? frames : undefined;
      }
      const bytes = await file.read(offset, size);
      if (bytes.length !== size) throw new MillraceError('BAD_INPUT', 'it changed while it was being read');
      if (!sink.signal.aborted) scanner.viewRoom().set(bytes);
    }
    return undefined;
  };
  try {
    await drain(pulled(nextFrames, ignore), sink, gate);
  } finally {
    scanner.delete();
  }
}
