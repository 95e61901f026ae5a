import { cancellable } from '../cancel.js';
import { deferred } from '../deferred.js';
import type { Clause, Rows } from '../engine/rows.js';
import type { ColumnInfo, FileFormat, Table } from '../engine/table.js';
import { closedError, MillraceError } from '../errors.js';
import type { Scope } from '../flow/scope.js';
import { toJson } from '../json.js';
import { optionsObject } from '../options.js';
import { checkWithoutRegex } from '../regex.js';
import type { WindowOptions } from '../types.js';
import type { ClientTransport } from './client-transport.js';
import { runCommand } from './command.js';
import { askForTable } from './table.js';
import { ServerWindow } from './window.js';

/** A server's stream, or a snapshot that it holds for this connection. */
export class ServerRows implements Rows<ServerWindow> {
  readonly kind: 'stream' | 'snapshot';
  readonly #transport: ClientTransport;
  readonly #scope: Scope;
  readonly #stream: string;
  readonly #held: { id: number; columns: ColumnInfo[] } | undefined;
  #released = false;

  constructor(
    transport: ClientTransport,
    scope: Scope,
    stream: string,
    held?: { id: number; columns: ColumnInfo[] },
  ) {
    this.kind = held ? 'snapshot' : 'stream';
    this.#transport = transport;
    this.#scope = scope;
    this.#stream = stream;
    this.#held = held;
  }

  get columns(): readonly ColumnInfo[] {
    return (this.#held ?? this.#transport.hello.streams[this.#stream])?.columns ?? [];
  }

  get #address() {
    return { stream: this.#stream, snapshot: this.#held?.id };
  }

  requireOpen(): void {
    this.#transport.requireOpen();
    if (this.#released) throw closedError('snapshot');
  }

  check(query: object): void {
    this.requireOpen();
    // Only the server knows the columns that it has inferred by now.
    const isOpen = !this.#held && this.#transport.hello.streams[this.#stream]?.inferred === true;
    const columns = JSON.stringify(isOpen ? [] : this.columns);
    checkWithoutRegex(() => this.#transport.core.module.checkQuery(columns, isOpen, toJson(query)));
  }

  async run(query: object, signal: AbortSignal | undefined): Promise<Table> {
    this.check(query);
    return (await askForTable(this.#transport, { op: 'query', ...this.#address, query }, signal)).table;
  }

  async runToFile(query: object, format: FileFormat, signal: AbortSignal | undefined): Promise<Uint8Array> {
    const table = await this.run(query, signal);
    return format === 'parquet' ? table.toParquetAsync() : table.toArrow({ file: format === 'feather' });
  }

  async snapshot(derive: object | undefined, signal: AbortSignal | undefined): Promise<ServerRows> {
    const held = deferred<{ columns: ColumnInfo[] }>();
    const id = this.#transport.ask(
      { op: 'snapshot', ...this.#address, derive },
      { item: held.resolve, fail: held.reject },
    );
    try {
      const { columns } = await cancellable(signal, () => held.promise);
      return new ServerRows(this.#transport, this.#scope, this.#stream, { id, columns });
    } catch (error) {
      this.#transport.withdraw(id);
      throw error;
    }
  }

  async openWindow(filters: readonly Clause[], given: WindowOptions): Promise<ServerWindow> {
    const options = optionsObject(given, 'a window');
    if (typeof options.name !== 'string')
      throw new MillraceError(
        'BAD_OPTION',
        "a server keeps a window until it is dropped, so it needs a 'name'",
      );
    const args = { ...options, stream: this.#stream, ...(filters.length > 0 && { filters }) };
    await runCommand(this.#transport, 'createWindow', args, undefined);
    return new ServerWindow(this.#transport, this.#scope, this.#stream, options.name);
  }

  async release(): Promise<void> {
    this.#released = true;
    if (this.#held) this.#transport.withdraw(this.#held.id);
  }
}
