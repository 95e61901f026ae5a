import { deferred } from '../deferred.js';
import { yieldIfDue } from '../platform.js';
import { ask, drain, values } from './driver.js';
import { Lane } from './lane.js';
import type { Owner } from './lifetime.js';
import { EventKind, Op, REASON_UNDECIDED } from './protocol.js';
import { Port, type Source } from './source.js';
import { type AnyCallback, type Reading, type RunState, Stage } from './stage.js';
import { Subject, type Thrown, thrownIn } from './subject.js';
import type { FlowStatus } from './types.js';

/** One step of a flow: what core/flow/plan.h reads, and what the driver needs to run it. */
export interface Step {
  plan(): object;
  callback?: AnyCallback;
  reading?: Reading;
  source?: Source;
  onWorkers?: boolean;
}

/** Takes what reaches the end of a flow. */
export interface Terminal {
  publish?(value: unknown): void;
  /** The flow is closing, with nothing to report but perhaps its cleanup. */
  cancel?(): void;
  /** Whether closing leaves behind an iterator that is stuck in a pull. */
  impatient?: boolean;
}

export type Outcome = { thrown: Thrown | undefined; undecided: boolean };

/** A flow from its terminal's call until its cleanup is done. */
export class Run extends Subject implements RunState {
  readonly scope: Owner;
  total: unknown;
  cause: Thrown | undefined;
  readonly #outcome = deferred<Outcome>();
  readonly #terminal: Terminal;
  readonly #executor: FlowStatus['executor'];
  #stages: (Stage | undefined)[];
  #ports: (Port | undefined)[];
  readonly #lanes = new Map<number, Lane>();
  #lastStatus: FlowStatus | undefined;

  /** Claims the sources. Nothing runs until the next drain. */
  constructor(scope: Owner, steps: Step[], terminal: Terminal) {
    super(
      scope.lifetime.hostState,
      scope.lifetime.ask('launch', { steps: steps.map((step) => step.plan()) }),
    );
    this.scope = scope;
    this.#terminal = terminal;
    this.#executor = steps.some((step) => step.onWorkers) ? 'workers' : 'event-loop';
    this.#stages = steps.map(
      ({ callback, reading = 'nothing' }, step) => callback && new Stage(this, step, callback, reading),
    );
    this.#ports = steps.map(({ source }, step) => source && new Port(this, step, source));
  }

  /** It never rejects. */
  get outcome(): Promise<Outcome> {
    return this.#outcome.promise;
  }

  status(): FlowStatus {
    return {
      ...(this.#lastStatus ?? ask<FlowStatus>('status', { flow: this.id })),
      executor: this.#executor,
    };
  }

  stop(): void {
    this.tell(EventKind.stop);
    drain();
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.call) (this.#stages[step] as Stage).call(job, values[slot], number);
    else if (op === Op.pull) (this.#ports[step] as Port).pull();
    else if (op === Op.publish) this.#terminal.publish?.(values[slot]);
    else this.#obeyRare(op, step, job, slot, number);
  }

  #obeyRare(op: number, step: number, job: number, slot: number, number: number): void {
    const port = this.#ports[step] as Port;
    switch (op) {
      case Op.yieldIfDue:
        return this.#resumeAfter(yieldIfDue(this.hostState.limits.timeSliceMs), step);
      case Op.lane:
        return this.#laneTo(step).open(job, number);
      case Op.open:
        return port.open();
      case Op.feed:
        return port.feed(slot === 0 ? undefined : { value: values[slot] });
      case Op.close:
        return this.clean(step, () => port.close(this.#terminal.impatient === true));
      case Op.abort: {
        const stage = this.#stages[step];
        if (stage && job === 1) this.#stages[step] = new Stage(this, step, stage.callback, stage.reading);
        return stage?.abort();
      }
      case Op.cancel:
        this.cause = thrownIn(slot);
        return this.cause ? undefined : this.#terminal.cancel?.();
      case Op.settle:
        this.#outcome.resolve({
          thrown: this.withCleanup(thrownIn(slot)),
          undecided: job === REASON_UNDECIDED,
        });
        this.#lastStatus = this.status();
        this.#stages = [];
        this.#ports = [];
        this.#lanes.clear();
    }
    super.handle(op, step, job, slot, number);
  }

  #laneTo(last: number): Lane {
    let lane = this.#lanes.get(last);
    if (!lane) {
      const source = this.#ports.findLastIndex((port, step) => port && step < last);
      lane = new Lane(
        this,
        this.#ports[source] as Port,
        source,
        this.#stages.slice(source + 1, last + 1) as Stage[],
      );
      this.#lanes.set(last, lane);
    }
    return lane;
  }

  #resumeAfter(pause: Promise<void> | undefined, step: number): void {
    if (!pause) return this.tell(EventKind.resume, step);
    pause.then(() => {
      this.tell(EventKind.resume, step);
      drain();
    });
  }
}
