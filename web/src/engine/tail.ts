import { type Deferred, deferred } from '../deferred.js';
import { MillraceError } from '../errors.js';
import type { Row } from '../types.js';
import type { Table } from './table.js';

const MAX_WAITING_BYTES = 64 * 2 ** 20;

/** One reader of a stream's new rows. They wait here as columns, until they are asked for. */
export class Tail implements AsyncIterableIterator<Row> {
  readonly #stop: () => void;
  readonly #waiting: Table[] = [];
  #waitingBytes = 0;
  #hasStarted = false;
  #rows: Iterator<Row> = [].values();
  #arrival: Deferred<void> | undefined;
  #end: { error: MillraceError | undefined } | undefined;

  /** `stop` is called once it wants no more. */
  constructor(stop: () => void) {
    this.#stop = stop;
  }

  start(): void {
    this.#hasStarted = true;
  }

  add(table: Table): void {
    if (!this.#hasStarted) return;
    this.#waiting.push(table);
    this.#waitingBytes += table.byteLength;
    this.#arrival?.resolve();
    if (this.#waitingBytes > MAX_WAITING_BYTES)
      this.end(new MillraceError('ASYNC_STREAM_OVERFLOW', "a stream's tail has fallen 64 MiB behind"));
  }

  /** The rows that wait come first. */
  end(error?: MillraceError): void {
    if (this.#end) return;
    this.#end = { error };
    this.#arrival?.resolve();
    this.#stop();
  }

  async next(): Promise<IteratorResult<Row>> {
    while (true) {
      const row = this.#rows.next();
      if (!row.done) return row;
      const table = this.#waiting.shift();
      if (table) {
        this.#waitingBytes -= table.byteLength;
        this.#rows = table.toRows().values();
      } else if (this.#end) {
        if (this.#end.error) throw this.#end.error;
        return row;
      } else {
        this.#arrival = deferred();
        await this.#arrival.promise;
      }
    }
  }

  async return(): Promise<IteratorResult<Row>> {
    this.#waiting.length = 0;
    this.end();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }
}
