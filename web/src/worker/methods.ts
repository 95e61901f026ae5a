import { closedError } from '../errors.js';
import type { Args, Methods, Notice } from '../protocol.js';
import { Feed } from './feed.js';
import type { WorkerHost } from './host.js';

/** A worker's connections. */
export class WorkerMethods implements Methods {
  readonly #host: WorkerHost;
  readonly #notify: (notice: Notice) => void;
  readonly #feeds = new Map<number, Feed>();

  constructor(host: WorkerHost, notify: (notice: Notice) => void) {
    this.#host = host;
    this.#notify = notify;
  }

  useRegex({ regex }: Args<'useRegex'>): Promise<void> {
    return this.#host.core.useRegex(regex);
  }

  useCodecs(): Promise<void> {
    return this.#host.core.useCodecs();
  }

  connect(request: Args<'connect'>): void {
    const feed = new Feed(this.#host, request, this.#notify);
    this.#feeds.set(request.id, feed);
    void feed.start().then(() => this.#feeds.delete(request.id));
  }

  supplyTarget(supplied: Args<'supplyTarget'>): void {
    this.#feeds.get(supplied.id)?.supplyTarget(supplied);
  }

  send({ id, message }: Args<'send'>): void {
    const feed = this.#feeds.get(id);
    if (!feed) throw closedError('connection');
    feed.send(message);
  }

  async move({ id, inputs }: Args<'move'>): Promise<void> {
    if (!(await this.#feeds.get(id)?.move(inputs))) throw closedError('opening');
  }

  async flush({ id }: Args<'flush'>): Promise<void> {
    await this.#feeds.get(id)?.flush();
  }

  async disconnect({ id }: Args<'disconnect'>): Promise<void> {
    await this.#feeds.get(id)?.close();
  }
}
