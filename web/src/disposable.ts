/// <reference lib="esnext.disposable" preserve="true" />

// Where the platform lacks this symbol, compilers that lower `await using` look for this one.
(Symbol as { asyncDispose: symbol }).asyncDispose ??= Symbol.for('Symbol.asyncDispose');

/** Something that holds memory or connections until it is closed. Closing twice is harmless. */
export abstract class Closeable {
  abstract close(): Promise<void>;

  dispose(): Promise<void> {
    return this.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
