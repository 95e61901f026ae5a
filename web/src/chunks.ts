import { MillraceError } from './errors.js';

export const encoder = new TextEncoder();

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
