import { MillraceError } from '../errors.js';
import type { Port, Source } from './source.js';

/** Recuts text into lines, without their LF or CRLF. */
export class LineCutter implements Source {
  readonly #longest: number;
  #text: unknown = '';
  #at = 0;
  /** The start of a line that earlier texts left unfinished. */
  #start = '';
  #ended = false;

  constructor(longest: number) {
    this.#longest = longest;
  }

  feed(item: { value: unknown } | undefined): void {
    this.#text = item ? item.value : '';
    this.#at = 0;
    this.#ended = !item;
  }

  pull(port: Port): void {
    const text = this.#text;
    if (typeof text !== 'string')
      throw new MillraceError('BAD_INPUT', `lines() needs a flow of strings, not a ${typeof text}`);
    const end = text.indexOf('\n', this.#at);
    const line = this.#start + text.slice(this.#at, end < 0 ? undefined : end);
    if (line.length > this.#longest)
      throw new MillraceError(
        'ASYNC_STREAM_BYTE_LIMIT',
        `a line is longer than limits.streamBytes, of ${this.#longest}`,
      );
    const isWhole = end >= 0 || (this.#ended && line !== '');
    this.#start = isWhole ? '' : line;
    this.#at = end + 1;
    if (end < 0) this.#text = '';
    if (isWhole) port.emit(end >= 0 && line.endsWith('\r') ? line.slice(0, -1) : line);
    else port.end();
  }
}
