// A browser's DecompressionStream refuses a second member, and
// Node's overlooks a missing end.

import { Inflate } from 'fflate/browser';
import { concatBytes } from '../chunks.js';
import { damaged, type Inflater, viewOf, withoutPadding } from './inflater.js';

/** Deflate grows up to a thousandfold, so it is given this much at a time. */
const STEP_BYTES = 16 * 1024;
const FIXED_HEADER_BYTES = 10;
const MAX_HEADER_BYTES = 128 * 1024;
const TRAILER_BYTES = 8;
const SIGNATURE = [0x1f, 0x8b, 8];
const [HAS_CRC, HAS_EXTRA, HAS_NAME, HAS_COMMENT] = [2, 4, 8, 16];
const NOTHING: Uint8Array = new Uint8Array();

/** What fflate's own reader of gzip looks at. That one checks no trailer, and takes no padding. */
interface InflateState {
  /** The input not yet used. */
  p: Uint8Array;
  /** Whether the last block has begun, its codes until it has ended, and the bits of `p[0]` used. */
  s: { f?: number; l?: unknown; p: number };
}

const CRC_TABLES = new Int32Array(4 * 256);
for (let index = 0; index < CRC_TABLES.length; index++) {
  let crc = index < 256 ? index : (CRC_TABLES[index - 256] as number);
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  CRC_TABLES[index] = crc;
}

export function crc32(bytes: Uint8Array, earlier: number): number {
  const view = viewOf(bytes);
  const entry = (table: number, byte: number) => CRC_TABLES[table * 256 + (byte & 255)] as number;
  let crc = ~earlier;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4) {
    crc ^= view.getInt32(at, true);
    crc = entry(3, crc) ^ entry(2, crc >>> 8) ^ entry(1, crc >>> 16) ^ entry(0, crc >>> 24);
  }
  for (; at < bytes.length; at++) crc = (crc >>> 8) ^ entry(0, crc ^ view.getUint8(at));
  return ~crc;
}

/** By RFC 1952. It is more than `bytes` has, until they hold all of the header. */
function headerLength(bytes: Uint8Array): number {
  if (SIGNATURE.some((byte, at) => at < bytes.length && bytes[at] !== byte))
    throw damaged('gzip', 'damaged: incorrect header check');
  if (bytes.length < FIXED_HEADER_BYTES + 2) return Infinity;
  const flags = bytes[3] as number;
  let length = FIXED_HEADER_BYTES;
  if (flags & HAS_EXTRA) length += 2 + viewOf(bytes).getUint16(length, true);
  for (const text of [HAS_NAME, HAS_COMMENT])
    if (flags & text) length = bytes.indexOf(0, length) + 1 || Infinity;
  return length + (flags & HAS_CRC);
}

export class Gunzip implements Inflater {
  /** Input that the next step is to have. */
  #rest = NOTHING;
  #member: { inflate: Inflate | undefined; crc: number; length: number } | undefined;
  #output: Uint8Array[] = [];

  *push(bytes: Uint8Array): Generator<Uint8Array> {
    for (let at = 0; at < bytes.length; at += STEP_BYTES) {
      this.#rest = concatBytes([this.#rest, bytes.subarray(at, at + STEP_BYTES)]);
      while (this.#rest.length > 0 && this.#advance()) yield* this.#output.splice(0);
    }
  }

  /** Throws if the input cannot end here. */
  end(): void {
    if (this.#member || this.#rest.length > 0) throw damaged('gzip', 'cut short');
  }

  /** Returns false if it needs more input. */
  #advance(): boolean {
    const member = this.#member;
    if (!member) return this.#readHeader();
    if (member.inflate) {
      if (this.#inflate(member.inflate)) member.inflate = undefined;
      return true;
    }
    if (this.#rest.length < TRAILER_BYTES) return false;
    const trailer = viewOf(this.#rest);
    if (trailer.getInt32(0, true) !== member.crc || trailer.getUint32(4, true) !== member.length >>> 0)
      throw damaged('gzip', 'damaged: incorrect data check');
    this.#rest = this.#rest.subarray(TRAILER_BYTES);
    this.#member = undefined;
    return true;
  }

  #readHeader(): boolean {
    this.#rest = withoutPadding(this.#rest);
    const length = headerLength(this.#rest);
    if (length > this.#rest.length) {
      if (this.#rest.length > MAX_HEADER_BYTES) throw damaged('gzip', 'damaged: a header has no end');
      return false;
    }
    this.#rest = this.#rest.subarray(length);
    const member = {
      crc: 0,
      length: 0,
      inflate: new Inflate((text) => {
        member.crc = crc32(text, member.crc);
        member.length += text.length;
        if (text.length > 0) this.#output.push(text);
      }),
    };
    this.#member = member;
    return true;
  }

  /** Returns whether the member's last block has ended. */
  #inflate(inflate: Inflate): boolean {
    try {
      inflate.push(this.#rest);
    } catch (error) {
      throw damaged('gzip', `damaged: ${(error as Error).message}`);
    }
    const { p: unused, s: state } = inflate as unknown as InflateState;
    const ended = !!state.f && !state.l;
    this.#rest = ended ? unused.subarray(Math.ceil(state.p / 8)) : NOTHING;
    return ended;
  }
}
