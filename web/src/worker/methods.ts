import type { Core } from '../core.js';
import { closedError } from '../errors.js';
import { nextTask } from '../platform.js';
import type { Answer, Args, Call, Methods } from '../protocol.js';
import { Feed } from './feed.js';
import { type Voice, WorkerShard } from './shard.js';

/** How long a scan may run before it lets input and other calls in. */
const TURN_MS = 8;

export class WorkerMethods implements Methods {
  readonly #core: Core;
  readonly #voice: Voice;
  readonly #shards = new Map<number, WorkerShard>();
  readonly #feeds = new Map<number, Feed>();

  constructor(core: Core, { notify, confer }: Voice) {
    this.#core = core;
    this.#voice = {
      notify,
      confer: () => {
        this.#reportChanges();
        confer();
      },
    };
  }

  /** A directive need not wait its turn, unless its stream has yet to be opened. */
  mayOvertake({ method, args }: Call): boolean {
    return method === 'direct' && this.#shards.has((args as Args<'direct'>).stream);
  }

  call({ request, payload }: Args<'call'>): Answer {
    return { reply: this.#core.call(request, payload), output: this.#core.output() };
  }

  openStream({ id, request }: Args<'openStream'>): void {
    this.#core.call(request);
    this.#shards.set(id, new WorkerShard(this.#core, id, this.#voice));
  }

  closeStream({ id }: Args<'closeStream'>): void {
    for (const feed of this.#feeds.values()) if (feed.shard.id === id) feed.close();
    this.#shards.get(id)?.close();
    this.#shards.delete(id);
  }

  decode({ stream, now, payload }: Args<'decode'>): Answer {
    return {
      reply: this.#shard(stream).change({ op: 'stream.decode', id: stream, now }, payload),
      output: payload[0],
    };
  }

  report({ stream, flush }: Args<'report'>): void {
    if (flush) for (const feed of this.#feeds.values()) if (feed.shard.id === stream) feed.flush();
    this.#shard(stream).report();
  }

  direct({ stream, request }: Args<'direct'>): void {
    this.#shard(stream).change(request);
  }

  async scan({ id, request }: Args<'scan'>): Promise<Answer> {
    this.#reportChanges();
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
    const feed = new Feed(this.#core, this.#shard(request.stream), request, this.#voice.notify);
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

  #reportChanges(): void {
    for (const shard of this.#shards.values()) shard.reportIfChanged();
  }

  #shard(id: number): WorkerShard {
    const shard = this.#shards.get(id);
    if (!shard) throw closedError('stream');
    return shard;
  }
}
