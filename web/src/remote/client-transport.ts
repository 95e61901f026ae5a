import { cancellable } from '../cancel.js';
import { decoder, encoder } from '../chunks.js';
import type { Clock } from '../clock.js';
import type { Core } from '../core.js';
import type { ClientProtocol, ProtocolEvent } from '../core-module.js';
import { deferred } from '../deferred.js';
import type { EngineOwner } from '../engine/owner.js';
import type { ColumnInfo } from '../engine/table.js';
import { closedError, type Failure, fromFailure, ignore, MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import { isNode } from '../platform.js';
import type { Outgoing } from '../protocol.js';
import { type Sink, statusLoss, type TargetOf } from '../sources/transport.js';
import { runWebSocket } from '../sources/websocket.js';
import { type Attempt, ConnectionLoss, ConnectionSupervisor } from '../supervisor.js';
import type { ServerOptions } from './types.js';

export interface Hello {
  streams: Record<string, { columns: ColumnInfo[]; durable: boolean; inferred?: true }>;
  topics: string[];
  /** Only if it has any. */
  views?: string[];
  mayWrite?: boolean;
  staleAfterMs: number;
}

/** What comes of one request. `result` and `fail` are its end. */
export interface Receiver<Value = never> {
  item?(value: Value): void;
  rows?(): void;
  result?(value: Value, body: Uint8Array): void;
  fail(error: MillraceError): void;
}

const LINE_FEED = 10;
const UPGRADE_REQUIRED = 426;

/** A random id, which even a page that is no secure context can make. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(36)).join('-');
}

/** Moves messages between the core's protocol and whichever socket the supervisor has open. */
export class ClientTransport {
  readonly core: Core;
  readonly supervisor: ConnectionSupervisor;
  /** As the server last said. */
  hello: Hello = { streams: {}, topics: [], staleAfterMs: 0 };
  /** Deleted once the client has ended. */
  readonly #protocol: ClientProtocol;
  readonly #target: TargetOf<'websocket'>;
  readonly #token: string | undefined;
  readonly #owner: EngineOwner;
  readonly #receivers = new Map<number, Receiver>();
  #send: ((message: Outgoing) => void) | undefined;
  #ended: MillraceError | undefined;

  constructor(core: Core, address: string, options: ServerOptions, owner: EngineOwner, clock: Clock) {
    this.core = core;
    this.#owner = owner;
    this.#token = options.token;
    const { ClientProtocol } = core.module;
    this.#target = ClientProtocol.targetFor(
      address,
      toJson(options.token, "'token'"),
    ) as TargetOf<'websocket'>;
    this.#protocol = new ClientProtocol();
    this.supervisor = new ConnectionSupervisor(core, {
      run: (attempt) => this.#run(attempt),
      ended: () => {
        this.#send = undefined;
        this.#converse((protocol) => protocol.disconnected());
      },
      retryFirstAttempt: options.retryFirstAttempt === true,
      clock,
    });
    this.supervisor.subscribe(({ state, error }) => {
      if (state === 'closed' || state === 'error') this.#end(error ?? closedError('client'));
    });
  }

  requireOpen(): void {
    if (this.#ended) throw this.#ended;
  }

  /** The request is put to each connection until it has ended. Returns its id. */
  ask<Value>(request: object, receiver: Receiver<Value>, body?: Uint8Array): number {
    const id = this.#converse((protocol) => protocol.ask(toJson(request), body ?? []));
    this.#receivers.set(id, receiver);
    return id;
  }

  /** For a request that has one answer. */
  call<Value>(request: object, signal?: AbortSignal, body?: Uint8Array) {
    const answer = deferred<{ value: Value; body: Uint8Array }>();
    let id = 0;
    const work = async () => {
      const result = (value: Value, rest: Uint8Array) => answer.resolve({ value, body: rest });
      id = this.ask(request, { result, fail: answer.reject }, body);
      return answer.promise;
    };
    return cancellable(signal, work, () => this.withdraw(id));
  }

  pull(id: number): void {
    if (this.#receivers.has(id)) this.#converse((protocol) => protocol.pull(id));
  }

  withdraw(id: number): void {
    if (this.#receivers.delete(id)) this.#converse((protocol) => protocol.withdraw(id));
  }

  /** Those of a watched window, as JSON. */
  rows(id: number): string {
    return decoder.decode(this.#converse((protocol) => protocol.rows(id)));
  }

  /** Takes a step of the protocol, and sends the messages that come of it. */
  #converse<Result>(step: (protocol: ClientProtocol) => Result): Result {
    this.requireOpen();
    const result = step(this.#protocol);
    for (const message of this.#protocol.takeOutgoing()) this.#send?.(message);
    return result;
  }

  async #run(attempt: Attempt): Promise<void> {
    attempt.reconnect = true;
    this.#owner.permit(this.#target);
    const { signal } = attempt;
    let opened = false;
    const sink: Sink = {
      signal,
      core: this.core,
      maxMessageBytes: this.core.limits.maxFrameBytes,
      opened: (_framing, { send }) => {
        opened = true;
        if (!signal.aborted) this.#send = send;
      },
      received: (message) => signal.aborted || this.#receive(attempt, message),
      lent: ignore,
      startOver: ignore,
    };
    try {
      await runWebSocket(this.#target, sink, false);
    } catch (loss) {
      throw (!opened && !isNode && (await this.#askWhy(signal))) || loss;
    }
    throw new ConnectionLoss('the server closed the connection');
  }

  /** A browser does not say why a WebSocket was refused, but it does for a plain request. */
  async #askWhy(signal: AbortSignal): Promise<ConnectionLoss | undefined> {
    const { url } = this.#target;
    const headers: HeadersInit = this.#token ? { authorization: `Bearer ${this.#token}` } : {};
    const response = await fetch(url.replace(/^ws/, 'http'), { headers, signal, redirect: 'error' }).catch(
      ignore,
    );
    return response && response.status !== UPGRADE_REQUIRED ? statusLoss(url, response.status) : undefined;
  }

  #receive(attempt: Attempt, message: string | Uint8Array): void {
    attempt.heard();
    const bytes = typeof message === 'string' ? encoder.encode(message) : message;
    const headEnd = bytes.includes(LINE_FEED) ? bytes.indexOf(LINE_FEED) : bytes.length;
    let event: ProtocolEvent;
    try {
      event = this.#converse((protocol) => protocol.receive(bytes.subarray(0, headEnd)));
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      return this.supervisor.fail(error);
    }
    const { kind, id } = event;
    const value = event.value as never;
    if (kind === 'hello') {
      this.hello = value;
      return attempt.opened({ staleAfter: this.hello.staleAfterMs });
    }
    const receiver = this.#receivers.get(id);
    if (kind === 'result' || kind === 'error') this.#receivers.delete(id);
    if (kind === 'result') receiver?.result?.(value, bytes.subarray(headEnd + 1));
    if (kind === 'error') receiver?.fail(fromFailure(value as Failure));
    if (kind === 'item') receiver?.item?.(value);
    if (kind === 'rows') receiver?.rows?.();
  }

  #end(error: MillraceError): void {
    this.#ended = error;
    this.#protocol.delete();
    const receivers = [...this.#receivers.values()];
    this.#receivers.clear();
    for (const receiver of receivers) receiver.fail(error);
  }
}
