import { joinInto, totalBytes } from './chunks.js';
import type { Bytes, Limits } from './core.js';

/** Reuses the buffers that carry batches to workers or sockets: faulting in a new one costs more than filling it. */
export class BufferPool {
  readonly #free: ArrayBuffer[] = [];
  readonly #unitBytes: number;
  readonly #mostFreeBytes: number;
  #freeBytes = 0;

  constructor({ decodeBytes, pauseBytes }: Limits) {
    // A batch of text also has the start of a record that the one before left over.
    this.#unitBytes = decodeBytes + decodeBytes / 8;
    // Enough for a full backlog of buffers that are half full.
    this.#mostFreeBytes = 2.5 * pauseBytes;
  }

  copyOf(...parts: Uint8Array[]): Bytes {
    const length = totalBytes(parts);
    const copy = new Uint8Array(this.#take(length), 0, length);
    joinInto(copy, parts);
    return copy;
  }

  giveBack({ buffer }: Bytes): void {
    if (buffer.byteLength < this.#unitBytes) return;
    this.#free.push(buffer);
    this.#freeBytes += buffer.byteLength;
    while (this.#freeBytes > this.#mostFreeBytes) this.#freeBytes -= this.#free.shift()?.byteLength ?? 0;
  }

  #take(length: number): ArrayBuffer {
    if (length <= this.#unitBytes / 8) return new ArrayBuffer(length);
    const size = Math.ceil(length / this.#unitBytes) * this.#unitBytes;
    const index = this.#free.findLastIndex((buffer) => buffer.byteLength === size);
    if (index < 0) return new ArrayBuffer(size);
    this.#freeBytes -= size;
    return this.#free.splice(index, 1)[0] as ArrayBuffer;
  }
}
