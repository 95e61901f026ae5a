import { MillraceError } from './errors.js';
import { rowsToJsonLines } from './row-json.js';

export const encoder = new TextEncoder();
export const decoder = new TextDecoder();

/** A view of binary input, whichever realm it is from; nothing for anything else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(value);
  if (!isView && !Object.prototype.toString.call(value).endsWith('ArrayBuffer]')) return undefined;
  try {
    return isView
      ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
      : new Uint8Array(value as ArrayBuffer);
  } catch (cause) {
    throw new MillraceError('BAD_INPUT', 'this buffer has been transferred, and its bytes are gone', {
      cause,
    });
  }
}

export function textOrBytes(value: unknown, what: string): string | Uint8Array {
  const chunk = typeof value === 'string' ? value : asBytes(value);
  if (chunk !== undefined) return chunk;
  throw new MillraceError('BAD_INPUT', `${what} must be a string, a Uint8Array or an ArrayBuffer`);
}

/** What is pushed. Objects go as JSON lines. */
export function pushedChunk(value: unknown): string | Uint8Array {
  return Array.isArray(value) ? rowsToJsonLines(value) : textOrBytes(value, 'a chunk');
}

/** Holds back the first half of a character that a string ends with, until the next string brings the rest. */
export class HalfCharacter {
  #held = '';

  /** The whole characters so far. */
  join(chunk: string): string {
    const text = this.#held + chunk;
    const endsInHighSurrogate = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
    this.#held = endsInHighSurrogate ? text.slice(-1) : '';
    return endsInHighSurrogate ? text.slice(0, -1) : text;
  }

  /** What stands for a half whose rest is not coming. */
  abandon(): string {
    const text = this.#held && '\ufffd';
    this.#held = '';
    return text;
  }
}

/** The UTF-8 of `text`, with a character for each byte. */
export function binaryString(text: string): string {
  return Array.from(encoder.encode(text), (byte) => String.fromCharCode(byte)).join('');
}

export function totalBytes(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function joinInto(room: Uint8Array, parts: readonly Uint8Array[]): void {
  let offset = 0;
  for (const part of parts) {
    room.set(part, offset);
    offset += part.length;
  }
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(totalBytes(parts));
  joinInto(bytes, parts);
  return bytes;
}
