// A transport is a function that runs until its source ends: it resolves on a clean end, rejects
// on any other, and lets go of everything when the sink's signal aborts. It never retries.

import { describe } from '../errors.js';
import { shown } from '../net.js';
import type { CheckedTarget, Outgoing } from '../protocol.js';
import { ConnectionLoss } from '../supervisor.js';
import type { Arrival } from '../worker/backlog.js';
import type { Framing } from '../worker/source-buffer.js';

export type TargetOf<Kind> = Extract<CheckedTarget, { kind: Kind }>;

export interface Controls {
  send?(message: Outgoing): void;
  setPaused?: (paused: boolean) => void;
}

export interface Sink {
  readonly signal: AbortSignal;
  readonly lastEventId: string | undefined;
  readonly maxMessageBytes: number;
  opened(framing: Framing, controls: Controls): void;
  /** The sink keeps the bytes. */
  received(arrival: Arrival): void;
  /** For a source that can be paused. The bytes are its own again when this returns. */
  lent(bytes: Uint8Array): void;
  /** What follows is another input, as after a file's rotation. */
  startOver(edge: 'end' | 'cut'): void;
}

/** Words an error from a socket. A bad certificate will be no better next time. */
export function socketLoss(address: string, error: unknown): ConnectionLoss {
  if (error instanceof ConnectionLoss) return error;
  const { code, cause } = error as { code?: unknown; cause?: { code?: unknown } };
  const final =
    /CERT|UNABLE_TO_VERIFY|ERR_INVALID_URL/.test(`${code} ${cause?.code}`) ||
    (error as Error).name === 'SyntaxError';
  return new ConnectionLoss(`${shown(address)}: ${describe(error).replaceAll(address, 'that address')}`, {
    final,
  });
}

export function statusLoss(url: string, httpStatus: number | undefined): ConnectionLoss {
  return new ConnectionLoss(`${shown(url)} answered with status ${httpStatus}`, { httpStatus });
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
