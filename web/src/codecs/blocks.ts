// What wasm/codecs.cc calls. None of it may throw, since C++ frames are below it.

import { snappyCompressor, snappyUncompressor } from 'hysnappy';
import lz4 from 'lz4js';
import { crc32, Gunzip } from './gzip.js';
import type { Inflater } from './inflater.js';
import { loadUnzstd } from './zstd.js';

/** Gives how many bytes `packed` comes to, and puts in `out` those that fit. It may throw. */
type Decompressor = (packed: Uint8Array, out: Uint8Array) => number;

function inflating(create: () => Inflater): Decompressor {
  return (packed, out) => {
    const inflater = create();
    let size = 0;
    for (const part of inflater.push(packed)) {
      out.set(part, size);
      size += part.length;
    }
    inflater.end();
    return size;
  };
}

function unsnapping(): Decompressor {
  const uncompress = snappyUncompressor();
  return (packed, out) => {
    // hysnappy trusts the length that starts a block, which is a varint.
    const lengthBytes = packed.subarray(0, packed.findIndex((byte) => byte < 0x80) + 1);
    const size = lengthBytes.reduceRight((sum, byte) => sum * 128 + (byte & 127), 0);
    if (size === out.length && size > 0) out.set(uncompress(packed, size));
    return size;
  };
}

export async function loadCodecs() {
  /** In the order of core/base/codecs.h. */
  const decompressors: Decompressor[] = [
    unsnapping(),
    inflating(() => new Gunzip()),
    inflating(await loadUnzstd()),
    (packed, out) => lz4.decompressBlock(packed, out, 0, packed.length, 0),
    (packed, out) => lz4.decompressFrame(packed, out),
  ];
  const compress = snappyCompressor();
  return {
    decompress(codec: number, packed: Uint8Array, out: Uint8Array): boolean {
      try {
        return decompressors[codec]?.(packed, out) === out.length;
      } catch {
        return false;
      }
    },
    compressWithSnappy: (bytes: Uint8Array): Uint8Array =>
      bytes.length > 0 ? compress(bytes) : Uint8Array.of(0),
    crc32: (bytes: Uint8Array): number => crc32(bytes, 0),
  };
}
