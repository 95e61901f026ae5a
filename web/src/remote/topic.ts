import { type Deferred, deferred } from '../deferred.js';
import { MillraceError } from '../errors.js';
import type { Flow } from '../flow/api.js';
import type { Scope } from '../flow/scope.js';
import { onlyOptions, wholeNumber } from '../options.js';
import { type ClientTransport, randomId } from './client-transport.js';
import { runCommand } from './command.js';
import type { CommandOptions, EventRange, TopicEvent, TopicReadOptions } from './types.js';

/** Events that a server keeps, numbered from 1 without gaps. */
export class Topic<Data = unknown> {
  readonly name: string;
  readonly #transport: ClientTransport;
  readonly #scope: Scope;

  /** @internal */
  constructor(transport: ClientTransport, scope: Scope, name: string) {
    this.name = name;
    this.#transport = transport;
    this.#scope = scope;
  }

  /** Resolves once all are on disk. Each is stored as `JSON.stringify` writes it. */
  async append(events: readonly Data[], options?: CommandOptions): Promise<EventRange> {
    return runCommand(this.#transport, 'append', { topic: this.name, events }, options);
  }

  /** From the next event, from `from`, from the `last` few, or from just after the last that was acknowledged under `cursor`. */
  events(options?: TopicReadOptions): Flow<TopicEvent<Data>> {
    const { from, last, cursor } = onlyOptions(options, 'events()', ['from', 'last', 'cursor']);
    if (from !== undefined) wholeNumber(from, "'from'", 1);
    if (last !== undefined) wholeNumber(last, "'last'", 0);
    if (last !== undefined && (from ?? cursor) !== undefined)
      throw new MillraceError('BAD_OPTION', "'last' cannot go with 'from' or 'cursor'");
    if (cursor !== undefined && typeof cursor !== 'string')
      throw new MillraceError('BAD_OPTION', "'cursor' must be a name");
    this.#transport.requireOpen();
    const reading = { topic: this.name, cursor, reader: randomId() };
    return this.#scope.from({
      [Symbol.asyncIterator]: () => readEvents<Data>(this.#transport, reading, { from, last }),
    });
  }
}

/** Asks for more only when it has run out, so a slow reader holds nothing up. */
function readEvents<Data>(
  transport: ClientTransport,
  reading: { topic: string; cursor: string | undefined; reader: string },
  start: TopicReadOptions,
): AsyncIterator<TopicEvent<Data>> {
  type Page = Omit<TopicEvent<Data>, 'ack'>[];
  let page: Page = [];
  let awaited: Deferred<Page> = deferred();
  const id = transport.ask<Page>(
    { op: 'events', ...reading, ...start },
    {
      item(events) {
        awaited.resolve(events);
        awaited = deferred();
      },
      fail: (error) => awaited.reject(error),
    },
  );
  const acknowledge = async (seq: number) => {
    if (reading.cursor !== undefined) await transport.call({ op: 'ack', ...reading, seq });
  };
  return {
    async next() {
      if (page.length === 0) {
        transport.pull(id);
        page = (await awaited.promise).reverse();
      }
      const event = page.pop();
      return event
        ? { value: { ...event, ack: () => acknowledge(event.seq) } }
        : { done: true, value: undefined };
    },
    async return() {
      transport.withdraw(id);
      awaited.resolve([]);
      return { done: true, value: undefined };
    },
  };
}
