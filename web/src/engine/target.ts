import { asBytes } from '../chunks.js';
import type { Core } from '../core.js';
import { MillraceError } from '../errors.js';
import { messageToJson, toJson } from '../json.js';
import { isNode } from '../platform.js';
import type { CheckedTarget, Outgoing } from '../protocol.js';
import type { Message, Target } from '../types.js';

const NODE_ONLY: Record<string, string> = {
  tcp: 'a browser cannot open a TCP port; use a WebSocket or HTTP url',
  path: "a browser cannot open a path; pass a File or Blob as 'file'",
};

export function toOutgoing(message: Message): Outgoing {
  if (typeof message === 'string') return message;
  if (message === undefined || message === null)
    throw new MillraceError('BAD_OPTION', 'there is no message to send');
  return asBytes(message)?.slice() ?? messageToJson(message);
}

/** Has the core check a target, and refuses one that this platform lacks. */
export function checkTarget(core: Core, target: Target, binary: boolean): CheckedTarget {
  if (typeof target !== 'object' || target === null) {
    throw new MillraceError(
      'BAD_OPTION',
      "a target must be an object such as { url: 'wss://…' }, or a function that gives one",
    );
  }
  const { url, send, ping, file } = target as {
    url?: unknown;
    send?: Message;
    ping?: { message?: Message };
    file?: unknown;
  };
  const standIn = (value: unknown) => (value === undefined || value === null ? undefined : true);
  const plain = {
    ...target,
    url: url instanceof URL ? url.href : url,
    send: standIn(send),
    file: standIn(file),
    ping: typeof ping === 'object' && ping !== null ? { ...ping, message: standIn(ping.message) } : ping,
  };
  const checked = core.module.checkTarget(toJson(plain, "'target'"), binary) as CheckedTarget;

  const refusal = isNode
    ? checked.kind === 'file' && "'file' is for a browser's Blob; in Node, use 'path'"
    : NODE_ONLY[checked.kind];
  if (refusal) throw new MillraceError('UNSUPPORTED', refusal);
  if (!isNode && checked.kind === 'websocket' && Object.keys(checked.headers).length > 0)
    throw new MillraceError(
      'UNSUPPORTED',
      "a browser cannot set a WebSocket's 'headers'; use 'token' or 'protocols'",
    );
  if (checked.kind === 'file') {
    if (!(file instanceof Blob)) throw new MillraceError('BAD_OPTION', "'file' must be a File or a Blob");
    checked.file = file;
  }
  checked.send = (Array.isArray(send) ? send : standIn(send) ? [send] : []).map(toOutgoing);
  if (ping) checked.pingMessage = toOutgoing(ping.message as Message);
  return checked;
}
