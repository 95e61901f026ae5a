import { MillraceError } from './errors.js';

export const encoder = new TextEncoder();

/** A view of binary input, whichever realm it is from; nothing for anything else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const isBuffer = Object.prototype.toString.call(value).endsWith('ArrayBuffer]');
  return isBuffer ? new Uint8Array(value as ArrayBuffer) : undefined;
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
