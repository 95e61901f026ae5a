// What the readers of gzip and zstd share.

import { MillraceError } from '../errors.js';

/** Decompresses one member or frame after another, cut anywhere. */
export interface Inflater {
  push(bytes: Uint8Array): Iterable<Uint8Array>;
  /** Throws if the input cannot end here. */
  end(): void;
}

export type Compression = 'gzip' | 'zstd';

/** As in core/base/codecs.cc. */
const SIGNATURES: [Compression, number[]][] = [
  ['gzip', [0x1f, 0x8b]],
  ['zstd', [0x28, 0xb5, 0x2f, 0xfd]],
  ['zstd', [0x50, 0x2a, 0x4d, 0x18]],
];

export function compressionOf(start: ArrayLike<number>): Compression | undefined {
  return SIGNATURES.find(([, signature]) => signature.every((byte, at) => start[at] === byte))?.[0];
}

/** Whether more bytes could change that. */
export function isCompressionInDoubt(start: ArrayLike<number>): boolean {
  return SIGNATURES.some(
    ([, signature]) =>
      start.length < signature.length &&
      signature.every((byte, at) => at >= start.length || start[at] === byte),
  );
}

export function damaged(compression: Compression, how: string): MillraceError {
  return new MillraceError('BAD_INPUT', `the ${compression} data is ${how}`);
}

/** Tapes and shells leave these after a member. */
export function withoutPadding(bytes: Uint8Array): Uint8Array {
  const start = bytes.findIndex((byte) => byte !== 0 && byte !== 0x20 && (byte < 9 || byte > 13));
  return bytes.subarray(start < 0 ? bytes.length : start);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
