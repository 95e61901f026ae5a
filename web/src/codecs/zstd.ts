// fzstd verifies no checksum, bounds no window, and gives all of a push at once. So this walks the
// frames of RFC 8878, and hands it one block at a time.

import { Decompress } from 'fzstd';
import xxhash, { type XXHashAPI } from 'xxhash-wasm';
import { concatBytes } from '../chunks.js';
import { MillraceError } from '../errors.js';
import { damaged, type Inflater, viewOf, withoutPadding } from './inflater.js';

const MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a50;
const MAX_WINDOW_BYTES = 128 * 2 ** 20;
const MAX_BLOCK_BYTES = 128 * 1024;
const BLOCK_HEADER_BYTES = 3;
const CHECKSUM_BYTES = 4;

interface Frame {
  decoder: Decompress;
  /** Until the decoder has had it. */
  header: Uint8Array;
  hash: ReturnType<XXHashAPI['create64']> | undefined;
  statedBytes: number | undefined;
  bytes: number;
}

export async function loadUnzstd(): Promise<() => Inflater> {
  const hashes = await xxhash();
  return () => new Unzstd(hashes);
}

class Unzstd implements Inflater {
  readonly #hashes: XXHashAPI;
  #rest: Uint8Array = new Uint8Array();
  #frame: Frame | undefined;
  #bytesToSkip = 0;
  #output: Uint8Array[] = [];

  constructor(hashes: XXHashAPI) {
    this.#hashes = hashes;
  }

  *push(bytes: Uint8Array): Generator<Uint8Array> {
    this.#rest = concatBytes([this.#rest, bytes]);
    while (this.#rest.length > 0 && this.#advance()) yield* this.#output.splice(0);
  }

  end(): void {
    if (this.#frame || this.#rest.length + this.#bytesToSkip > 0) throw damaged('zstd', 'cut short');
  }

  /** Returns false if it needs more input. */
  #advance(): boolean {
    if (this.#bytesToSkip === 0) return this.#frame ? this.#readBlock(this.#frame) : this.#readHeader();
    this.#bytesToSkip -= this.#take(this.#bytesToSkip).length;
    return true;
  }

  #take(count: number): Uint8Array {
    const taken = this.#rest.subarray(0, count);
    this.#rest = this.#rest.subarray(count);
    return taken;
  }

  #readHeader(): boolean {
    this.#rest = withoutPadding(this.#rest);
    if (this.#rest.length < 8) return false;
    const view = viewOf(this.#rest);
    const magic = view.getUint32(0, true);
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      this.#bytesToSkip = 8 + view.getUint32(4, true);
      return true;
    }
    if (magic !== MAGIC) throw damaged('zstd', 'damaged: a frame has no signature');

    const flags = view.getUint8(4);
    const isOneSegment = (flags & 0x20) !== 0;
    const sizeBytes = flags >> 6 === 0 ? Number(isOneSegment) : 1 << (flags >> 6);
    const length = (isOneSegment ? 5 : 6) + ((1 << (flags & 3)) >> 1) + sizeBytes;
    if (this.#rest.length < length) return false;
    const header = this.#take(length);
    const size = header.subarray(length - sizeBytes).reduceRight((sum, byte) => sum * 256 + byte, 0);
    const statedBytes = sizeBytes === 0 ? undefined : size + (sizeBytes === 2 ? 256 : 0);
    const window = view.getUint8(5);
    const windowBytes = isOneSegment ? size : 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
    if (windowBytes > MAX_WINDOW_BYTES) {
      const message = 'the zstd data has a window past the limit of 128 MiB; decompress it first';
      throw new MillraceError('LIMIT_EXCEEDED', message);
    }

    const frame: Frame = {
      header,
      statedBytes,
      bytes: 0,
      hash: flags & 4 ? this.#hashes.create64() : undefined,
      decoder: new Decompress((text) => {
        frame.hash?.update(text);
        frame.bytes += text.length;
        if (text.length > 0) this.#output.push(text);
      }),
    };
    this.#frame = frame;
    return true;
  }

  #readBlock(frame: Frame): boolean {
    if (this.#rest.length < BLOCK_HEADER_BYTES) return false;
    const head = viewOf(this.#rest).getUint16(0, true) | ((this.#rest[2] as number) << 16);
    const isLast = (head & 1) !== 0;
    const repeatsOneByte = (head & 6) === 2;
    if (head >> 3 > MAX_BLOCK_BYTES) throw damaged('zstd', 'damaged: a block is too long');
    const length =
      BLOCK_HEADER_BYTES + (repeatsOneByte ? 1 : head >> 3) + (isLast && frame.hash ? CHECKSUM_BYTES : 0);
    if (this.#rest.length < length) return false;

    const block = this.#take(length);
    try {
      frame.decoder.push(concatBytes([frame.header, block]), isLast);
    } catch (error) {
      throw damaged('zstd', `damaged: ${(error as Error).message}`);
    }
    frame.header = new Uint8Array();
    if (!isLast) return true;

    this.#frame = undefined;
    const checksum = frame.hash && viewOf(block).getUint32(length - CHECKSUM_BYTES, true);
    const found = frame.hash && Number(BigInt.asUintN(32, frame.hash.digest()));
    if (checksum !== found || frame.bytes !== (frame.statedBytes ?? frame.bytes))
      throw damaged('zstd', 'damaged: it does not match its checksum or its length');
    return true;
  }
}
