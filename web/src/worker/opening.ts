import type { Arrival } from './backlog.js';

const SHOWN_BYTES = 64 * 1024;
const KEPT_BYTES = 8 * 1024 * 1024;

/** The start of a connection's input, which can be shown, and read again into another stream. */
export class Opening {
  readonly arrivals: Arrival[] = [];
  readonly #show: (text: string) => void;
  readonly #decoder = new TextDecoder();
  #bytes = 0;

  constructor(show: (text: string) => void) {
    this.#show = show;
  }

  /** Returns false once it is too long to keep. */
  add(arrival: Arrival, isMessage: boolean): boolean {
    const room = SHOWN_BYTES - this.#bytes;
    if (room > 0) {
      const text =
        typeof arrival === 'string'
          ? arrival.slice(0, room)
          : this.#decoder.decode(arrival.subarray(0, room), { stream: true });
      this.#show(isMessage && arrival.length <= room && !text.endsWith('\n') ? `${text}\n` : text);
    }
    this.#bytes += arrival.length;
    this.arrivals.push(arrival);
    return this.#bytes <= KEPT_BYTES;
  }
}
