import type { Core } from '../core.js';
import { closedError } from '../errors.js';
import { nextTask } from '../platform.js';
import type { Answer, Args, Methods, Notice } from '../protocol.js';
import { Feed } from './feed.js';
import type { MemoryShare } from './memory.js';
import { type Progress, WorkerShard } from './shard.js';

/** How long a scan may run before it lets input and other calls in. */
const TURN_MS = 8;

export class WorkerMethods implements Methods {
  readonly #core: Core;
  readonly #memory: MemoryShare;
  readonly #notify: (notice: Notice) => void;
  readonly #shards = new Map<number, WorkerShard>();
  readonly #feeds = new Map<number, Feed>();

  constructor(core: Core, memory: MemoryShare, notify: (notice: Notice) => void) {
    this.#core = core;
    this.#memory = memory;
    this.#notify = notify;
  }

  call({ request, payload }: Args<'call'>): Answer {
    return { reply: this.#core.call(request, payload), output: this.#core.output() };
  }

  openStream({ id, request }: Args<'openStream'>): void {
    this.#core.call(request);
    this.#shards.set(id, new WorkerShard(this.#core, id, this.#memory, this.#notify));
  }

  closeStream({ id }: Args<'closeStream'>): void {
    for (const feed of this.#feeds.values()) if (feed.shard.id === id) feed.close();
    this.#shards.get(id)?.close();
    this.#shards.delete(id);
  }

  decode({ stream, now, payload }: Args<'decode'>): Answer {
    const reply = this.#shard(stream).change<Progress>({ op: 'stream.decode', id: stream, now }, payload);
    if (reply.mustConfer) this.#memory.confer();
    return { reply, output: payload[0] };
  }

  tellMemory(): void {
    this.#memory.tell();
  }

  report({ stream, flush }: Args<'report'>): void {
    if (flush) for (const feed of this.#feeds.values()) if (feed.shard.id === stream) feed.flush();
    this.#shard(stream).report();
  }

  direct({ stream, request }: Args<'direct'>): void {
    this.#shard(stream).change(request);
  }

  async scan({ id, request }: Args<'scan'>): Promise<Answer> {
    for (const shard of this.#shards.values()) shard.reportIfChanged();
    this.#core.call(request);
    try {
      for (let turnEnd = performance.now() + TURN_MS; ; ) {
        const reply = this.#core.call<{ done: boolean }>({ op: 'query.step', id });
        if (reply.done) return { reply, output: this.#core.output() };
        if (performance.now() < turnEnd) continue;
        await nextTask();
        turnEnd = performance.now() + TURN_MS;
      }
    } finally {
      this.#core.call({ op: 'drop', id });
    }
  }

  connect(request: Args<'connect'>): void {
    const feed = new Feed(this.#core, this.#shard(request.stream), request, this.#notify);
    this.#feeds.set(request.id, feed);
    feed.start(() => this.#feeds.delete(request.id));
  }

  supplyTarget(supplied: Args<'supplyTarget'>): void {
    this.#feeds.get(supplied.id)?.supplyTarget(supplied);
  }

  send({ id, message }: Args<'send'>): void {
    const feed = this.#feeds.get(id);
    if (!feed) throw closedError('connection');
    feed.send(message);
  }

  disconnect({ id }: Args<'disconnect'>): void {
    this.#feeds.get(id)?.close();
  }

  #shard(id: number): WorkerShard {
    const shard = this.#shards.get(id);
    if (!shard) throw closedError('stream');
    return shard;
  }
}
