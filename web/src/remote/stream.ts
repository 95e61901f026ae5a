import { textOrBytes } from '../chunks.js';
import { View } from '../engine/view.js';
import { MillraceError } from '../errors.js';
import type { Scope } from '../flow/scope.js';
import type { Chunk } from '../types.js';
import type { ClientTransport } from './client-transport.js';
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
  async push(chunk: Chunk): Promise<void> {
    this.#transport.requireOpen();
    await this.#pusher.push(textOrBytes(chunk, 'a chunk'));
  }

  /** Waits for every push so far. */
  async flushAsync(): Promise<ServerStreamStats> {
    await this.#pusher.flush();
    return this.statsAsync();
  }

  /** Also takes a last line that has no line end. The next `push` begins a new input. */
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
