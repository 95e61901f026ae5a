import { compressionOf } from '../codecs/inflater.js';
import { loadInflater } from '../codecs/load.js';
import { nodeModule } from '../platform.js';

const READ_BYTES = 64 * 1024;

/**
 * Parts of a gzip or zstd file's text, for a caller that cannot wait: it asks, and if it gets nothing, it
 * asks again after `fetch()`. The code that reads it may have to be loaded first.
 */
export class CompressedText {
  /** Whether the text has ended early. */
  isDamaged = false;
  readonly #descriptor: number;
  readonly #parts = new Map<string, Buffer>();
  #lacking: [offset: number, count: number][] = [];
  #chunks: AsyncGenerator<Buffer, void> | undefined;
  /** What has been unzipped from `#offset` on. */
  #rest: Buffer = Buffer.alloc(0);
  #offset = 0;

  /** The descriptor must stay open until this is closed. */
  constructor(descriptor: number) {
    this.#descriptor = descriptor;
  }

  get isLacking(): boolean {
    return this.#lacking.length > 0;
  }

  get(offset: number, count: number): Buffer | undefined {
    const part = this.#parts.get(`${offset} ${count}`);
    if (!part) this.#lacking.push([offset, count]);
    return part;
  }

  async fetch(): Promise<void> {
    for (const [offset, count] of this.#lacking.splice(0)) {
      const key = `${offset} ${count}`;
      if (!this.#parts.has(key)) this.#parts.set(key, await this.#unzip(offset, count));
    }
  }

  /** Lets go of the parts that were fetched. */
  forget(): void {
    this.#parts.clear();
  }

  async #unzip(offset: number, count: number): Promise<Buffer> {
    if (!this.#chunks || offset < this.#offset) {
      await this.#chunks?.return();
      [this.#chunks, this.#rest, this.#offset] = [this.#unzipAll(), Buffer.alloc(0), 0];
    }
    const pieces: Buffer[] = [];
    while (this.#offset < offset + count) {
      const chunk = this.#rest.length > 0 ? this.#rest : (await this.#chunks.next()).value;
      if (!chunk) break;
      const taken = chunk.subarray(0, offset + count - this.#offset);
      if (this.#offset + taken.length > offset)
        pieces.push(taken.subarray(Math.max(0, offset - this.#offset)));
      this.#rest = chunk.subarray(taken.length);
      this.#offset += taken.length;
    }
    return Buffer.concat(pieces);
  }

  async *#unzipAll(): AsyncGenerator<Buffer, void> {
    const { readSync } = nodeModule('node:fs');
    const read = (position: number) => {
      const bytes = Buffer.allocUnsafe(READ_BYTES);
      return bytes.subarray(0, readSync(this.#descriptor, bytes, 0, READ_BYTES, position));
    };
    const inflater = (await loadInflater(compressionOf(read(0)) ?? 'gzip'))();
    this.isDamaged = false;
    try {
      for (let position = 0, bytes = read(0); bytes.length > 0; bytes = read(position)) {
        position += bytes.length;
        for (const text of inflater.push(bytes)) yield Buffer.from(text.buffer, text.byteOffset, text.length);
      }
      inflater.end();
    } catch {
      this.isDamaged = true;
    }
  }

  async close(): Promise<void> {
    await this.#chunks?.return();
  }
}
