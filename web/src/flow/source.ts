import { drain } from './driver.js';
import { EventKind } from './protocol.js';
import type { Subject } from './subject.js';

export const END = Symbol('END');

/** What a source does when the machine says so. Whatever `open` or `pull` throws fails the flow. */
export interface Source {
  /** For one that pushes. */
  open?(port: Port): void;
  /** For one that is pulled. It answers once, now or later. */
  pull?(port: Port): void;
  /** Lets one that always answers at once be pulled in a lane. It gives an item, or `END`. */
  take?: (() => unknown) | undefined;
  /** For a stage that recuts. There is no item at the end of its input. */
  feed?(item: { value: unknown } | undefined): void;
  /** Called once, even if it was never opened. */
  close?(impatient: boolean): unknown;
}

/** A source's way into its running flow. What it says after it has been closed is ignored. */
export class Port {
  readonly #run: Subject;
  readonly #step: number;
  readonly #source: Source;
  #closed = false;
  /** The source is on the stack, within a drain. */
  #obeying = false;

  constructor(run: Subject, step: number, source: Source) {
    this.#run = run;
    this.#step = step;
    this.#source = source;
  }

  /** Returns whether it was taken. */
  emit(value: unknown): boolean {
    return this.#say(EventKind.item, value);
  }

  end(): void {
    this.#say(EventKind.end, undefined);
  }

  fail(error: unknown): void {
    this.#say(EventKind.fail, error);
  }

  pull(): void {
    this.#obeying = true;
    try {
      this.#source.pull?.(this);
    } catch (error) {
      this.fail(error);
    }
    this.#obeying = false;
  }

  /** For a lane, which answers for it. */
  take(): unknown {
    this.#obeying = true;
    try {
      return (this.#source.take as () => unknown)();
    } finally {
      this.#obeying = false;
    }
  }

  open(): void {
    this.#obeying = true;
    try {
      this.#source.open?.(this);
    } catch (error) {
      this.fail(error);
    }
    this.#say(EventKind.opened, undefined);
    this.#obeying = false;
  }

  feed(item: { value: unknown } | undefined): void {
    this.#source.feed?.(item);
  }

  close(impatient: boolean): unknown {
    this.#closed = true;
    // A source that closes its own flow must first be let return.
    if (this.#obeying) return Promise.resolve().then(() => this.#source.close?.(impatient));
    return this.#source.close?.(impatient);
  }

  /** The caller must drain. */
  answer(what: number, value: unknown): boolean {
    return !this.#closed && this.#run.give(what, value, this.#step);
  }

  #say(what: number, value: unknown): boolean {
    const taken = this.answer(what, value);
    if (!this.#obeying) drain();
    return taken;
  }
}
