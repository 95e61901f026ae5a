import { type Deferred, deferred } from '../deferred.js';
import type { ViewSource } from '../engine/live-view.js';
import { ignore, MillraceError } from '../errors.js';
import { Listeners } from '../listeners.js';
import type { Params, ViewOptions, ViewStats } from '../types.js';
import type { ClientTransport } from './client-transport.js';
import { askForTable } from './table.js';

/** One of the server's own views, by its name. The server says when the clock has changed it. */
export class NamedView implements ViewSource {
  readonly followsClock = false;
  readonly #transport: ClientTransport;
  readonly #name: string;

  constructor(transport: ClientTransport, name: string) {
    this.#transport = transport;
    this.#name = name;
  }

  read(options: object, signal: AbortSignal | undefined) {
    return askForTable<ViewStats>(this.#transport, { op: 'read', view: this.#name, options }, signal);
  }

  onChange(listener: () => void): () => void {
    const id = this.#transport.ask({ op: 'view', view: this.#name }, { item: listener, fail: listener });
    return () => this.#transport.withdraw(id);
  }

  async setParams(): Promise<void> {
    throw new MillraceError(
      'UNSUPPORTED',
      "a server's own view is as its configuration says; use liveAsync()",
    );
  }

  async close(): Promise<void> {}
}

/** A view that lasts as long as its request does. After a reconnect the server makes it again. */
export class ClientView implements ViewSource {
  readonly followsClock = false;
  readonly #transport: ClientTransport;
  readonly #sql: string;
  readonly #listeners = new Listeners<void>();
  #options: ViewOptions;
  #request = 0;
  #changing: Promise<void> = Promise.resolve();
  #closed = false;

  static async open(transport: ClientTransport, sql: string, options: ViewOptions): Promise<ClientView> {
    const view = new ClientView(transport, sql, options);
    await view.setParams({});
    return view;
  }

  private constructor(transport: ClientTransport, sql: string, options: ViewOptions) {
    this.#transport = transport;
    this.#sql = sql;
    this.#options = options;
  }

  async read(options: object, signal: AbortSignal | undefined) {
    await this.#changing;
    return askForTable<ViewStats>(this.#transport, { op: 'read', view: this.#request, options }, signal);
  }

  onChange(listener: () => void): () => void {
    return this.#listeners.add(listener);
  }

  setParams(params: Params): Promise<void> {
    const replaced = this.#changing.then(() => this.#replace(params));
    this.#changing = replaced.catch(ignore);
    return replaced;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#transport.withdraw(this.#request);
  }

  async #replace(params: Params): Promise<void> {
    const options = { ...this.#options, params: { ...this.#options.params, ...params } };
    const made: Deferred<void> = deferred();
    const request = this.#transport.ask(
      { op: 'view', sql: this.#sql, options },
      {
        item: () => {
          made.resolve();
          this.#listeners.notify();
        },
        fail: (error) => {
          made.reject(error);
          this.#listeners.notify();
        },
      },
    );
    await made.promise;
    this.#transport.withdraw(this.#closed ? request : this.#request);
    this.#request = request;
    this.#options = options;
    this.#listeners.notify();
  }
}
