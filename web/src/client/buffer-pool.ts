import type { Bytes, Limits } from '../core.js';

/** Reuses the buffers that carry batches to workers: faulting in a new one costs more than filling it. */
export class BufferPool {
  readonly #free: ArrayBuffer[] = [];
  readonly #bufferBytes: number;
  readonly #mostFree: number;

  constructor({ decodeBytes, pauseBytes }: Limits) {
    // A batch also has the start of a record that the one before left over.
    this.#bufferBytes = decodeBytes + decodeBytes / 8;
    // Enough for a full backlog of batches that are half full.
    this.#mostFree = (2 * pauseBytes) / decodeBytes + 4;
  }

  copyOf(bytes: Uint8Array): Bytes {
    const suits = bytes.length > this.#bufferBytes / 8 && bytes.length <= this.#bufferBytes;
    const buffer = suits
      ? (this.#free.pop() ?? new ArrayBuffer(this.#bufferBytes))
      : new ArrayBuffer(bytes.length);
    const copy = new Uint8Array(buffer, 0, bytes.length);
    copy.set(bytes);
    return copy;
  }

  giveBack({ buffer }: Bytes): void {
    if (buffer.byteLength === this.#bufferBytes && this.#free.length < this.#mostFree)
      this.#free.push(buffer);
  }
}
