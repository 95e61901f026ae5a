import { concatBytes, encoder, HalfCharacter } from '../chunks.js';
import { type Deferred, deferred } from '../deferred.js';
import type { MillraceError } from '../errors.js';
import { type ClientTransport, randomId } from './client-transport.js';

const LINE_FEED = 10;

interface Waiting {
  bytes: Uint8Array;
  /** Ends the input. */
  last: boolean;
  /** Some of its bytes are stored already. */
  begun: boolean;
  stored: Deferred<void>;
}

/** Sends one stream's pushes in order, one request at a time. What is pushed meanwhile goes together in the next. */
export class Pusher {
  readonly #transport: ClientTransport;
  readonly #stream: string;
  readonly #half = new HalfCharacter();
  readonly #waiting: Waiting[] = [];
  #key = randomId();
  #turn = 0;
  #atLineStart = true;
  #sending = false;
  /** Refuses pushes until this input is ended, since they would follow a hole in it. */
  #failure: MillraceError | undefined;

  constructor(transport: ClientTransport, stream: string) {
    this.#transport = transport;
    this.#stream = stream;
  }

  push(chunk: string | Uint8Array): Promise<void> {
    if (this.#failure) throw this.#failure;
    if (typeof chunk === 'string') return this.#add([encoder.encode(this.#half.join(chunk))], false);
    return this.#add([encoder.encode(this.#half.abandon()), chunk], false);
  }

  /** Waits for what has been pushed. */
  async flush(): Promise<void> {
    await this.#waiting.at(-1)?.stored.promise;
  }

  async end(): Promise<void> {
    const rest = encoder.encode(this.#half.abandon());
    if (!this.#failure) return this.#add([rest], true);
    this.#beginInput();
  }

  #add(parts: Uint8Array[], last: boolean): Promise<void> {
    const stored = deferred();
    this.#waiting.push({ bytes: concatBytes(parts), last, begun: false, stored });
    if (!this.#sending) void this.#sendAll();
    return stored.promise;
  }

  #beginInput(): void {
    this.#key = randomId();
    this.#turn = 0;
    this.#atLineStart = true;
    this.#failure = undefined;
  }

  async #sendAll(): Promise<void> {
    this.#sending = true;
    try {
      while (this.#waiting.length > 0) await this.#sendSome();
    } catch (error) {
      this.#fail(error as MillraceError);
    }
    this.#sending = false;
  }

  async #sendSome(): Promise<void> {
    let room = this.#transport.core.limits.maxPushBytes;
    const parts: Uint8Array[] = [];
    let whole = 0;
    let end = false;
    for (const { bytes, last } of this.#waiting) {
      parts.push(bytes.subarray(0, room));
      if (bytes.length > room) break;
      room -= bytes.length;
      whole++;
      end = last;
      if (end) break;
    }
    const body = concatBytes(parts);
    await this.#transport.call(
      { op: 'push', stream: this.#stream, key: this.#key, turn: this.#turn, end },
      undefined,
      body,
    );

    this.#turn++;
    if (body.length > 0) this.#atLineStart = body.at(-1) === LINE_FEED;
    if (end) this.#beginInput();
    for (const { stored } of this.#waiting.splice(0, whole)) stored.resolve();
    const [split] = this.#waiting;
    const sent = parts[whole]?.length;
    if (split && sent) Object.assign(split, { bytes: split.bytes.subarray(sent), begun: true });
  }

  /** Whole lines that were refused for a passing cause leave no hole, and may be pushed again. */
  #fail(error: MillraceError): void {
    const lost = this.#waiting.splice(0);
    const passing = error.code === 'JOURNAL_FAILED' || error.code === 'LIMIT_EXCEEDED';
    const clean = this.#atLineStart && !lost[0]?.begun && lost.at(-1)?.bytes.at(-1) === LINE_FEED;
    if (lost.at(-1)?.last) this.#beginInput();
    else if (!(passing && clean)) this.#failure = error;
    for (const { stored } of lost) stored.reject(error);
  }
}
