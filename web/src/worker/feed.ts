import type { Limits } from '../core.js';
import { type Deferred, deferred } from '../deferred.js';
import { fromFailure, MillraceError, toFailure } from '../errors.js';
import type { Args, CheckedTarget, ConnectRequest, Notice, Outgoing } from '../protocol.js';
import { runTransport } from '../sources/index.js';
import type { LogContext } from '../sources/log.js';
import type { Controls, Sink } from '../sources/transport.js';
import { type Attempt, ConnectionLoss, ConnectionSupervisor } from '../supervisor.js';
import type { WorkerHost } from './host.js';
import { type Fed, WorkerInput } from './input.js';
import { type Framing, SourceBuffer } from './source-buffer.js';

/** A connection as its worker has it: a supervisor, and each attempt's transport and intake. */
export class Feed {
  readonly #limits: Limits;
  readonly #input: WorkerInput;
  readonly #request: ConnectRequest;
  readonly #notify: (notice: Notice) => void;
  readonly #supervisor: ConnectionSupervisor;
  readonly #logContext: LogContext;
  #awaited: { attempt: number; target: Deferred<CheckedTarget> } | undefined;
  #open: { buffer: SourceBuffer; controls: Controls; fed?: Fed } | undefined;
  #lastEventId: string | undefined;
  #fault: MillraceError | undefined;

  readonly #finished = deferred();

  constructor(host: WorkerHost, request: ConnectRequest, notify: (notice: Notice) => void) {
    const { core } = host;
    this.#limits = core.limits;
    this.#input = new WorkerInput(host, request.id, request.stream, {
      refused: (error) => (this.#open ? this.#open.buffer.fail(error) : this.#fail(error)),
      unmatched: (records) => this.#passOn({ unmatched: records }),
    });
    this.#request = request;
    this.#notify = notify;
    this.#logContext = {
      core,
      noteFault: (fault) => notify({ notice: 'fault', id: request.id, failure: toFailure(fault) }),
    };
    this.#lastEventId = request.resume?.lastEventId;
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
      if (ends) await this.#input.close();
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

  close(): Promise<void> {
    this.#supervisor.close();
    return this.#finished.promise;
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
    const sink: Sink = {
      signal: attempt.signal,
      lastEventId: this.#lastEventId,
      maxMessageBytes: this.#limits.maxFrameBytes,
      opened: whileCurrent((framing, controls) =>
        this.#beginInput(attempt, target, framing, controls, marked.resolve),
      ),
      received: whileCurrent((arrival) => {
        attempt.heard();
        this.#open?.buffer.accept(arrival);
      }),
      lent: whileCurrent((bytes) => {
        attempt.heard();
        this.#open?.buffer.borrow(bytes);
      }),
      startOver: whileCurrent((edge) => this.#open?.buffer.flush(edge)),
    };
    const transport = runTransport(target, sink, this.#logContext);
    if (!target.endMark) return transport;
    const loss = await Promise.race([transport, marked.promise]).catch((error: Error) => error);
    if (!attempt.signal.aborted) this.#judgeBinaryEnd(target.endMark === 'required', loss ?? undefined);
  }

  /** Throws unless a binary feed has ended cleanly, which only its last bytes can say. */
  #judgeBinaryEnd(needsMark: boolean, loss: Error | undefined): void {
    this.#open?.buffer.flush('pause');
    const { isBinary, stopped, waitingBytes = 0 } = this.#open?.fed ?? {};
    if (stopped || !(loss || (needsMark && isBinary))) return;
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
    const buffer = new SourceBuffer(this.#limits, this.#input, {
      framing,
      overflow: target.kind === 'websocket' ? target.overflow : 'error',
      stopsAtEndMark: target.endMark !== undefined,
      isFile:
        target.kind === 'file' ||
        (target.kind === 'path' ? !target.follow : target.kind === 'http' && framing === 'bytes'),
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
    this.#open = { buffer, controls };
    for (const message of target.send) this.send(message);
    const { staleAfter, pingEvery, pingMessage = '' } = target;
    attempt.opened({
      staleAfter,
      ping: pingEvery ? { every: pingEvery, send: () => this.send(pingMessage) } : undefined,
    });
  }

  #endInput(clean: boolean): void {
    const buffer = this.#open?.buffer;
    this.#open = undefined;
    buffer?.flush(clean ? 'end' : 'cut');
    if (this.#fault) throw this.#fault;
  }

  #passOn({ unmatched, lastEventId }: Pick<Fed, 'unmatched' | 'lastEventId'>): void {
    const { id } = this.#request;
    if (unmatched.length > 0) this.#notify({ notice: 'unmatched', id, records: unmatched });
    if (lastEventId === undefined || lastEventId === this.#lastEventId) return;
    this.#lastEventId = lastEventId;
    this.#notify({ notice: 'eventId', id, lastEventId });
  }
}
