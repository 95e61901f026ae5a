import { cancellable } from '../cancel.js';
import { deferred } from '../deferred.js';
import type { Table } from '../engine/table.js';
import { WindowStore, watchReadings } from '../engine/watch.js';
import type { MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { fromJson, frozen } from '../json.js';
import { optionsObject } from '../options.js';
import type { ReadOptions, Row, WatchOptions, WindowStats } from '../types.js';
import type { ClientTransport } from './client-transport.js';
import { runCommand } from './command.js';
import { askForTable } from './table.js';

class FoldedRows {
  readonly #json: string;

  constructor(json: string) {
    this.#json = json;
  }

  equals(other: FoldedRows): boolean {
    return this.#json === other.#json;
  }

  toRows(): Row[] {
    return fromJson(this.#json);
  }
}

/** One of a server's windows, by its name. It holds nothing, so there is nothing to close. */
export class ServerWindow {
  readonly name: string;
  readonly #transport: ClientTransport;
  readonly #scope: Scope;
  readonly #address: { stream: string; window: string };

  /** @internal */
  constructor(transport: ClientTransport, scope: Scope, stream: string, name: string) {
    this.name = name;
    this.#transport = transport;
    this.#scope = scope;
    this.#address = { stream, window: name };
  }

  async readAsync(options?: ReadOptions): Promise<Row[]> {
    return (await this.tableAsync(options)).toRows();
  }

  async tableAsync(options?: ReadOptions): Promise<Table> {
    return (await this.#read(options)).table;
  }

  async statsAsync(): Promise<WindowStats> {
    return (await this.#read({ limit: 0 })).stats;
  }

  /** The current rows, and then the latest after each change, through reconnects, restarts and redefinitions. */
  watch(options?: WatchOptions): Flow<Row[]> {
    const { interval, ...given } = optionsObject(options, 'watch()');
    const request = { op: 'watch', ...this.#address, options: frozen(given) };
    const transport = this.#transport;
    transport.requireOpen();
    const begun = deferred();
    let failure: MillraceError | undefined;
    let id = 0;
    return watchReadings({
      scope: this.#scope,
      interval,
      followsClock: false,
      onChange(listener) {
        const rows = () => {
          begun.resolve();
          listener();
        };
        const fail = (error: MillraceError) => {
          failure = error;
          rows();
        };
        id = transport.ask(request, { rows, fail });
        return () => transport.withdraw(id);
      },
      async read(signal) {
        await cancellable(signal, () => begun.promise);
        if (failure) throw failure;
        return new FoldedRows(transport.rows(id));
      },
    });
  }

  store(options?: WatchOptions): WindowStore {
    const fixed = options && frozen(options);
    this.watch(fixed); // So that bad options throw now.
    return new WindowStore(() => (this.#scope.signal.aborted ? undefined : this.watch(fixed)));
  }

  /** Removes it from the server. */
  async drop(): Promise<void> {
    await runCommand(
      this.#transport,
      'dropWindow',
      { stream: this.#address.stream, name: this.name },
      undefined,
    );
  }

  #read(given: ReadOptions | undefined) {
    const { signal, ...options } = optionsObject(given, "a window's reading");
    return askForTable(this.#transport, { op: 'read', ...this.#address, options }, signal);
  }
}
