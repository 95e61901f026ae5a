import { pushedChunk } from '../chunks.js';
import { View } from '../engine/view.js';
import { MillraceError } from '../errors.js';
import type { Scope } from '../flow/scope.js';
import type { Chunk, Params } from '../types.js';
import type { ClientTransport } from './client-transport.js';
import { runCommand } from './command.js';
import { Pusher } from './pusher.js';
import { ServerRows } from './rows.js';
import type { ServerStreamStats } from './types.js';
import { ServerWindow } from './window.js';

/** One of a server's streams, with the queries of an engine's. */
export class ServerStream extends View<ServerWindow> {
  readonly name: string;
  readonly #transport: ClientTransport;
  readonly #scope: Scope;
  readonly #pusher: Pusher;

  /** @internal */
  constructor(transport: ClientTransport, scope: Scope, name: string) {
    super(new ServerRows(transport, scope, name));
    this.name = name;
    this.#transport = transport;
    this.#scope = scope;
    this.#pusher = new Pusher(transport, name);
  }

  window(name: string): ServerWindow {
    if (typeof name !== 'string') throw new MillraceError('BAD_OPTION', "window() needs a window's name");
    return new ServerWindow(this.#transport, this.#scope, this.name, name);
  }

  /** Takes input that is cut anywhere, and resolves once the server has stored it: on disk, for a durable stream. */
  async push(chunk: Chunk | readonly object[]): Promise<void> {
    this.#transport.requireOpen();
    await this.#pusher.push(pushedChunk(chunk));
  }

  /**
   * Removes the rows of a keyed stream that meet the condition, after every push so far. It gives their number, or
   * null if that was lost with the connection.
   */
  async deleteAsync(condition: string, params?: Params): Promise<number | null> {
    await this.#pusher.flush();
    const args = { stream: this.name, where: condition, params };
    return (await runCommand<{ rows: number | null }>(this.#transport, 'delete', args, undefined)).rows;
  }

  /** Waits for every push so far. */
  async flushAsync(): Promise<ServerStreamStats> {
    await this.#pusher.flush();
    return this.statsAsync();
  }

  /** Also takes a last line that has no line end, and views wait for no more. The next `push` begins a new input. */
  async endAsync(): Promise<ServerStreamStats> {
    await this.#pusher.end();
    return this.statsAsync();
  }

  async statsAsync(): Promise<ServerStreamStats> {
    const { value } = await this.#transport.call<ServerStreamStats>({ op: 'stats', stream: this.name });
    const described = this.#transport.hello.streams[this.name];
    if (described && value.columns) described.columns = value.columns;
    return value;
  }
}
