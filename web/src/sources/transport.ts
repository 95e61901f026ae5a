// A transport is a function that runs until its source ends: it resolves on a clean end, rejects
// on any other, and lets go of everything when the sink's signal aborts. It never retries.

import { binaryString } from '../chunks.js';
import type { Core } from '../core.js';
import type { FileScanner, HttpFeed } from '../core-module.js';
import { describe, MillraceError } from '../errors.js';
import { shown } from '../net.js';
import type { CheckedTarget, EventProgress, Outgoing } from '../protocol.js';
import { ConnectionLoss } from '../supervisor.js';
import type { Arrival } from '../worker/backlog.js';
import type { FilePart } from '../worker/input.js';
import type { Framing } from '../worker/source-buffer.js';

export type TargetOf<Kind> = Extract<CheckedTarget, { kind: Kind }>;

export interface Controls {
  send?(message: Outgoing): void;
  setPaused?: (paused: boolean) => void;
}

export interface Sink {
  readonly signal: AbortSignal;
  readonly core: Core;
  readonly maxMessageBytes: number;
  opened(framing: Framing, controls: Controls): void;
  /** The sink keeps the bytes. */
  received(arrival: Arrival): void;
  /** For a source that can be paused. The bytes are its own again when this returns. */
  lent(bytes: Uint8Array): void;
  /** What follows is another input, as after a file's rotation. */
  startOver(edge: 'end' | 'cut'): void;
  /** By a WebSocket's peer. */
  pinged?(): void;
}

/** A connection's sink, which also has what lasts from one attempt to the next. */
export interface FeedSink extends Sink {
  /** Not to be used once `signal` has aborted. */
  readonly http: HttpFeed;
  readonly events: EventProgress | undefined;
  /** Says whether the clean end that is coming is to be followed by another attempt. */
  asksAgain(again: boolean): void;
  /** For a fault that reading goes on from. */
  warn(error: MillraceError): void;
  /** Comes after `opened`. */
  switchFile(file: FilePart): Promise<void>;
  /** For what the connection's streams need of a file. The caller must delete it. */
  scanParquet(fileBytes: number): FileScanner;
}

/** To a GET. */
export interface Answer {
  status: number;
  /** With names in lower case. */
  headers: Record<string, string>;
  isCrossOrigin?: boolean;
  /** Only the close of a TLS connection will mark its end. */
  hasUnverifiedEnd: boolean;
  /** With any Content-Encoding undone. */
  body(): ReadableStream<Uint8Array>;
}

export function basicAuthorization({ username, password }: URL): string | undefined {
  const bytes = binaryString(`${username}:${password}`).replace(/%([\da-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return username || password ? `Basic ${btoa(bytes)}` : undefined;
}

/** Moves an address's `user:password@` to the headers, unless those have their own. */
export function withoutCredentials<Target extends { url: string; headers: Record<string, string> }>(
  target: Target,
): Target {
  const url = new URL(target.url);
  const authorization = basicAuthorization(url);
  if (!authorization) return target;
  url.username = url.password = '';
  return { ...target, url: url.href, headers: { authorization, ...target.headers } };
}

/** Words an error from a socket. A bad certificate or bad input will be no better next time. */
export function socketLoss(address: string, error: unknown): MillraceError {
  if (error instanceof ConnectionLoss || (error instanceof MillraceError && error.code !== 'CONNECT_FAILED'))
    return error;
  const { code, cause } = error as { code?: unknown; cause?: { code?: unknown } };
  const final =
    /CERT|UNABLE_TO_VERIFY|ERR_INVALID_URL/.test(`${code} ${cause?.code}`) ||
    (error as Error).name === 'SyntaxError';
  return new ConnectionLoss(`${shown(address)}: ${describe(error).replaceAll(address, 'that address')}`, {
    final,
  });
}

export function statusLoss(url: string, httpStatus: number | undefined, retryAfter?: string): ConnectionLoss {
  return new ConnectionLoss(`${shown(url)} answered with status ${httpStatus}`, { httpStatus, retryAfter });
}

/** For a source that is pulled: it waits at this while it is paused. */
export class Gate {
  #opened: Promise<void> | undefined;
  #open: (() => void) | undefined;

  readonly setPaused = (paused: boolean): void => {
    this.#open?.();
    this.#opened = paused
      ? new Promise((resolve) => {
          this.#open = resolve;
        })
      : undefined;
  };

  /** Nothing if there is no need to wait. */
  get opened(): Promise<void> | undefined {
    return this.#opened;
  }
}

/** Opens the sink for the bytes of a source that is pulled. */
export function openGated(sink: Sink): Gate {
  const gate = new Gate();
  sink.signal.addEventListener('abort', () => gate.setPaused(false));
  sink.opened('bytes', gate);
  return gate;
}
