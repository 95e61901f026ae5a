import { ignore } from '../errors.js';
import type { Outgoing } from '../protocol.js';

/** How long a peer that does not read can put off the close. */
const LONGEST_FLUSH_MS = 5000;

/**
 * Writes to a WebSocketStream, and closes it. Chromium's tab crashes if a write that was queued in
 * the stream has its turn after the socket is closed, which cancelling its reader also does. So
 * messages queue here, and nothing else may close the socket.
 */
export class SocketWriter {
  readonly #writer: WritableStreamDefaultWriter<Outgoing>;
  readonly #closeSocket: () => void;
  #written: Promise<void> = Promise.resolve();
  #state: 'open' | 'closing' | 'closed' = 'open';

  constructor(writable: WritableStream<Outgoing>, closeSocket: () => void) {
    this.#writer = writable.getWriter();
    this.#closeSocket = closeSocket;
  }

  readonly send = (message: Outgoing): void => {
    if (this.#state !== 'open') return;
    const write = () => (this.#state === 'closed' ? undefined : this.#writer.write(message));
    this.#written = this.#written.then(write).catch(ignore);
  };

  /** What was sent before goes first, as on any WebSocket. */
  readonly close = (): void => {
    this.#state = 'closing';
    const finish = () => {
      clearTimeout(timer);
      this.#state = 'closed';
      this.#closeSocket();
    };
    const timer = setTimeout(finish, LONGEST_FLUSH_MS);
    void this.#written.then(finish);
  };
}
