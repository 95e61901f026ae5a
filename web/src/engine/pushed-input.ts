import { encoder, HalfCharacter } from '../chunks.js';
import { type Deferred, deferred } from '../deferred.js';
import type { MillraceError } from '../errors.js';
import type { Pool } from './pool.js';

/** The way in for `push`: copies chunks into the core's engine, and turns its events into promises. */
export class PushedInput {
  readonly #pool: Pool;
  readonly #stream: number;
  readonly #mark: string;
  readonly #half = new HalfCharacter();
  #begun = false;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #drained: Deferred<void> | undefined;
  /** Refuses pushes until this input is ended or, if the stream was only full, until it has room. */
  #failure: { error: MillraceError; thrown: boolean } | undefined;

  /** `mark` goes before an input that starts with a string. */
  constructor(pool: Pool, stream: number, mark: string) {
    this.#mark = mark;
    this.#pool = pool;
    this.#stream = stream;
  }

  /** Copies the chunk before it returns. Gives a promise if the caller should wait. */
  push(chunk: string | Uint8Array): Promise<void> | undefined {
    const wasFull = this.#failure?.error.memoryFull;
    if (!wasFull) this.throwFailure(true);
    else if (this.#failure?.thrown) this.#failure = undefined;
    const isText = typeof chunk === 'string';
    if (isText && !this.#begun) this.#write(this.#mark);
    this.#begun = true;
    if (!isText) this.#write(this.#half.abandon());
    const mustWait = this.#write(isText ? this.#half.join(chunk) : chunk);
    if (wasFull) return this.#learnOutcome();
    this.throwFailure(true);
    this.#timer ??= setTimeout(() => this.flush('pause'), this.#pool.core.limits.decodeDelayMs);
    if (mustWait) this.#drained ??= deferred();
    return this.#drained?.promise;
  }

  /**
   * Sends on every whole record. With 'end', also a last line, after which a new input begins.
   * Returns what stopped the input that has ended, if no call has thrown it.
   */
  flush(edge: 'pause' | 'end'): MillraceError | undefined {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (edge === 'end') this.#write(this.#half.abandon());
    this.#begun &&= edge !== 'end';
    // Once a push has been refused, a last line may be only the start of one.
    this.#pool.engine.flush(this.#stream, edge === 'end' && this.#failure ? 'cut' : edge, Date.now());
    this.#pool.deliver();
    if (edge !== 'end' || !this.#failure) return undefined;
    const { error, thrown } = this.#failure;
    this.#failure = undefined;
    return thrown ? undefined : error;
  }

  /** Throws what stopped the input: every time with `again`, and otherwise if no call has yet. */
  throwFailure(again: boolean): void {
    if (!this.#failure || (this.#failure.thrown && !again)) return;
    this.#failure.thrown = true;
    throw this.#failure.error;
  }

  noteDrained(): void {
    this.#drained?.resolve();
    this.#drained = undefined;
  }

  noteRefusal(error: MillraceError): void {
    if (!this.#failure && !error.memoryFull)
      this.#pool.engine.noteError(this.#stream, error.code, error.message);
    this.#failure ??= { error, thrown: this.#drained !== undefined };
    this.stop(error);
  }

  /** Fails the pushes that are waiting. */
  stop(reason: MillraceError): void {
    if (reason.code === 'CLOSED' || reason.code === 'WORKER_DIED') clearTimeout(this.#timer);
    this.#drained?.reject(reason);
    this.#drained = undefined;
  }

  /** For a push to a stream that was full: rejects if it still is. */
  async #learnOutcome(): Promise<void> {
    this.flush('pause');
    await this.#pool.answer(this.#pool.engine.takeCensus(this.#stream));
    this.throwFailure(true);
  }

  #write(chunk: string | Uint8Array): boolean {
    const { engine } = this.#pool;
    let mustWait = false;
    for (let rest = chunk; rest.length > 0; ) {
      const room = engine.room(this.#stream);
      let written = Math.min(rest.length, room.length);
      if (typeof rest === 'string') {
        const encoded = encoder.encodeInto(rest, room);
        written = encoded.written;
        rest = rest.slice(encoded.read);
      } else {
        room.set(rest.subarray(0, written));
        rest = rest.subarray(written);
      }
      mustWait = engine.push(this.#stream, written, rest.length > 0, Date.now());
      this.#pool.deliver();
    }
    return mustWait;
  }
}
