import type { Core } from '../core.js';
import type { HttpFeed } from '../core-module.js';
import { type Deferred, deferred } from '../deferred.js';
import { fromFailure, MillraceError, toFailure } from '../errors.js';
import type {
  Args,
  CheckedTarget,
  ConnectRequest,
  EventProgress,
  InputAddress,
  Notice,
  Outgoing,
} from '../protocol.js';
import { runTransport } from '../sources/index.js';
import type { Controls, FeedSink } from '../sources/transport.js';
import { type Attempt, ConnectionLoss, ConnectionSupervisor } from '../supervisor.js';
import type { Arrival } from './backlog.js';
import type { WorkerHost } from './host.js';
import { type Fed, WorkerInput } from './input.js';
import { Opening } from './opening.js';
import { type Framing, SourceBuffer } from './source-buffer.js';

interface OpenInput {
  buffer: SourceBuffer;
  /** Makes that anew, for the connection's present streams. */
  newBuffer(): SourceBuffer;
  framing: Framing;
  controls: Controls;
  fed?: Fed;
}

/** A connection as its worker has it: a supervisor, and each attempt's transport and intake. */
export class Feed {
  readonly #host: WorkerHost;
  readonly #core: Core;
  /** Deleted once the connection has ended. */
  readonly #http: HttpFeed;
  #input: WorkerInput;
  #opening: Opening | undefined;
  readonly #request: ConnectRequest;
  readonly #notify: (notice: Notice) => void;
  readonly #supervisor: ConnectionSupervisor;
  #awaited: { attempt: number; target: Deferred<CheckedTarget> } | undefined;
  #open: OpenInput | undefined;
  /** That which has had a part of a body, whose rest may come by another attempt. */
  #body: SourceBuffer | undefined;
  #events: EventProgress | undefined;
  #fault: MillraceError | undefined;

  readonly #finished = deferred();

  constructor(host: WorkerHost, request: ConnectRequest, notify: (notice: Notice) => void) {
    const { core } = host;
    this.#core = core;
    this.#http = new core.module.HttpFeed();
    this.#host = host;
    this.#input = this.#newInput(request.inputs);
    if (request.keepsOpening)
      this.#opening = new Opening((text) => notify({ notice: 'opening', id: request.id, text }));
    this.#request = request;
    this.#notify = notify;
    this.#events = request.resume?.events;
    this.#supervisor = new ConnectionSupervisor(core, {
      run: (attempt) => this.#run(attempt),
      ended: (clean) => this.#endInput(clean),
      retryFirstAttempt: request.resume !== undefined,
    });
  }

  /** Resolves once it has ended and its rows are stored, which is when the engine hears of the end. */
  start(): Promise<void> {
    this.#supervisor.start();
    this.#supervisor.subscribe(async (status) => {
      let { state, error } = status;
      const ends = state === 'closed' || state === 'error';
      if (ends) {
        this.#endBody('cut');
        this.#http.delete();
        await this.#input.close();
      }
      if (state === 'closed' && this.#fault) [state, error] = ['error', this.#fault];
      const failure = error && toFailure(error);
      this.#notify({ notice: 'status', id: this.#request.id, state, attempt: status.attempt, failure });
      if (ends) this.#finished.resolve();
    });
    return this.#finished.promise;
  }

  supplyTarget({ attempt, target, failure }: Args<'supplyTarget'>): void {
    if (this.#awaited?.attempt !== attempt) return;
    if (target) this.#awaited.target.resolve(target);
    if (!failure) return;
    this.#awaited.target.reject(
      failure.code === 'CONNECT_FAILED' ? new ConnectionLoss(failure.message) : fromFailure(failure),
    );
  }

  send(message: Outgoing): void {
    if (!this.#open)
      throw new MillraceError(
        'CONNECT_FAILED',
        'the message was not sent, because the connection is not online',
      );
    if (!this.#open.controls.send)
      throw new MillraceError('UNSUPPORTED', 'only a WebSocket or a TCP connection can send');
    this.#open.controls.send(message);
  }

  /** Resolves once every whole record received so far is stored. */
  flush(): Promise<void> {
    this.#open?.buffer.flush('pause');
    return this.#input.stored();
  }

  /** Gives the input, from its start, to other streams. Returns false if that is no longer kept. */
  async move(inputs: InputAddress[]): Promise<boolean> {
    const [open, opening, old] = [this.#open, this.#opening, this.#input];
    if (!open || !opening) return false;
    open.buffer.flush('cut');
    this.#input = this.#newInput(inputs);
    open.buffer = open.newBuffer();
    if (this.#body) this.#body = open.buffer;
    open.controls.setPaused?.(false);
    for (const arrival of opening.arrivals) open.buffer.accept(arrival);
    await old.close();
    return true;
  }

  close(): Promise<void> {
    this.#input.stopWaiting();
    this.#supervisor.close();
    return this.#finished.promise;
  }

  #newInput(inputs: InputAddress[]): WorkerInput {
    return new WorkerInput(this.#host, inputs, {
      refused: (error) => (this.#open ? this.#open.buffer.fail(error) : this.#fail(error)),
      unmatched: (records) => this.#passOn({ unmatched: records }),
    });
  }

  #keep(arrival: Arrival): void {
    if (!this.#opening?.add(arrival, this.#open?.framing === 'messages')) this.#opening = undefined;
  }

  #fail(error: MillraceError): void {
    this.#fault = error;
    this.#supervisor.fail(error);
  }

  async #run(attempt: Attempt): Promise<void> {
    const target = this.#request.target ?? (await this.#askForTarget(attempt.number));
    if (attempt.signal.aborted) return;
    attempt.reconnect = target.reconnect;
    const whileCurrent =
      <Given extends unknown[]>(act: (...given: Given) => void) =>
      (...given: Given) => {
        if (!attempt.signal.aborted) act(...given);
      };
    const marked = deferred();
    const sink: FeedSink = {
      signal: attempt.signal,
      core: this.#core,
      http: this.#http,
      events: this.#events,
      maxMessageBytes: this.#core.limits.maxFrameBytes,
      opened: whileCurrent((framing, controls) =>
        this.#beginInput(attempt, target, framing, controls, marked.resolve),
      ),
      received: whileCurrent((arrival) => {
        attempt.heard();
        const open = this.#open;
        if (open?.framing === 'body') {
          if (arrival.length === 0) return;
          this.#body = open.buffer;
        }
        this.#keep(arrival);
        open?.buffer.accept(arrival);
      }),
      lent: whileCurrent((bytes) => {
        attempt.heard();
        if (this.#opening) this.#keep(bytes.slice());
        this.#open?.buffer.borrow(bytes);
      }),
      startOver: whileCurrent((edge) =>
        this.#open?.framing === 'body' ? this.#endBody(edge) : this.#open?.buffer.flush(edge),
      ),
      switchFile: async (file) => {
        await this.#input.room();
        if (attempt.signal.aborted) return;
        if (this.#opening?.arrivals.length) this.#opening = undefined;
        this.#open?.buffer.flush('pause');
        this.#input.switchFile(file);
      },
      scanParquet: (fileBytes) => this.#input.scanParquet(fileBytes),
      pinged: attempt.heard,
      asksAgain: (again) => {
        attempt.reconnect = again;
      },
      warn: (error) => this.#passOn({ unmatched: [], warning: toFailure(error) }),
    };
    const transport = runTransport(target, sink);
    if (!target.endMark) return transport;
    const loss = await Promise.race([transport, marked.promise]).catch((error: Error) => error);
    if (!attempt.signal.aborted) this.#judgeBinaryEnd(target.endMark === 'required', loss ?? undefined);
  }

  /** Throws unless a binary feed has ended cleanly, which only its last bytes can say. */
  #judgeBinaryEnd(needsMark: boolean, loss: Error | undefined): void {
    this.#open?.buffer.flush('pause');
    const { isBinary, isUnfinished, stopped, waitingBytes = 0 } = this.#open?.fed ?? {};
    if (stopped || !(loss || (needsMark && isUnfinished))) return;
    if (waitingBytes === 0 || !isBinary)
      throw loss ?? new ConnectionLoss('the feed closed without its end mark');
    const message = `a frame was cut off after ${waitingBytes} bytes, when its connection was lost`;
    throw new ConnectionLoss(message, { code: 'BAD_INPUT' });
  }

  #askForTarget(attempt: number): Promise<CheckedTarget> {
    this.#awaited = { attempt, target: deferred() };
    this.#notify({ notice: 'needTarget', id: this.#request.id, attempt });
    return this.#awaited.target.promise;
  }

  #beginInput(
    attempt: Attempt,
    target: CheckedTarget,
    framing: Framing,
    controls: Controls,
    marked: () => void,
  ): void {
    const { setPaused } = controls;
    if (framing !== 'body') this.#endBody('cut');
    if (target.kind === 'http' && framing !== 'events')
      this.#notify({ notice: 'download', id: this.#request.id });
    const newBuffer = () =>
      new SourceBuffer(this.#core.limits, this.#input, {
        framing,
        wantedEvents: target.kind === 'http' ? target.events : [],
        overflow: target.kind === 'websocket' ? target.overflow : 'error',
        stopsAtEndMark: target.endMark !== undefined,
        isFile: target.kind === 'file' || (target.kind === 'path' ? !target.follow : framing === 'body'),
        setPaused:
          setPaused &&
          ((paused) => {
            attempt.setPaused(paused);
            setPaused(paused);
          }),
        fed: (result) => {
          if (this.#open) this.#open.fed = result;
          this.#passOn(result);
          if (result.stopped) marked();
        },
        failed: (error) => this.#fail(error),
      });
    this.#open = { buffer: newBuffer(), newBuffer, framing, controls };
    for (const message of target.send) this.send(message);
    const { staleAfter, pingEvery, pingMessage = '' } = target;
    attempt.opened({
      staleAfter,
      ping: pingEvery ? { every: pingEvery, send: () => this.send(pingMessage) } : undefined,
    });
  }

  #endInput(clean: boolean): void {
    const open = this.#open;
    this.#open = undefined;
    if (open) this.#opening = undefined;
    if (open?.framing !== 'body') open?.buffer.flush(clean ? 'end' : 'cut');
    else if (this.#body) open.buffer.flush('pause');
    if (open && this.#http.hasAdvanced()) this.#supervisor.advise((policy) => policy.progressed());
    if (this.#fault) throw this.#fault;
  }

  #endBody(edge: 'end' | 'cut'): void {
    const buffer = this.#body;
    this.#body = undefined;
    buffer?.flush(edge);
  }

  #passOn({ unmatched, events, warning }: Pick<Fed, 'unmatched' | 'events' | 'warning'>): void {
    const { id } = this.#request;
    if (unmatched.length > 0) this.#notify({ notice: 'unmatched', id, records: unmatched });
    if (warning) this.#notify({ notice: 'warning', id, failure: warning });
    if (!events) return;
    this.#events = { ...this.#events, ...events };
    this.#notify({ notice: 'events', id, events: this.#events });
    const { retryMs } = events;
    if (retryMs !== undefined) this.#supervisor.advise((policy) => policy.setRetryTime(retryMs));
  }
}
