import { drain, lanes } from './driver.js';
import { EventKind } from './protocol.js';
import { END, type Port } from './source.js';
import { Call, type RunState, type Stage } from './stage.js';
import { isThenable } from './subject.js';
import { UNDECIDED } from './verdicts.js';

/** Where an item is before its first callback, and after one that has used it up. */
const AT_SOURCE = -1;

/** A region of one item has one job. */
const JOB = 0;

/**
 * Runs plain items through one region without asking the machine, under the licence that
 * core/flow/protocol.h describes. Whatever is not plain it hands back undecided.
 */
export class Lane {
  readonly #run: RunState;
  readonly #port: Port;
  readonly #sourceStep: number;
  /** Without the recovers, to which only the machine sends an item. */
  readonly #stages: Stage[];

  #allowed = 0;
  #firstIndex = 0;
  #consumed = 0;
  #published = 0;
  #at = AT_SOURCE;
  #value: unknown;
  #call: Call | undefined;

  constructor(run: RunState, port: Port, sourceStep: number, stages: Stage[]) {
    this.#run = run;
    this.#port = port;
    this.#sourceStep = sourceStep;
    this.#stages = stages.filter(({ reading }) => reading !== 'recovery');
  }

  open(items: number, firstIndex: number): void {
    if (this.#stages.length === 0) return this.#port.pull();
    lanes.open = this;
    this.#allowed = items;
    this.#firstIndex = firstIndex;
    this.#consumed = this.#published = 0;
    this.#at = AT_SOURCE;
    this.#go();
  }

  /** Tells the machine how far it has come. A call or a pull that is under way then ends as any other does. */
  giveUp(): void {
    lanes.open = undefined;
    const run = this.#run;
    const stage = this.#stages[this.#at];
    run.tell(EventKind.laneConsumed, this.#sourceStep, this.#consumed, this.#published);
    if (stage) run.give(EventKind.item, this.#value, this.#sourceStep, stage.step - this.#sourceStep);
    this.#value = undefined;
  }

  /** `last` is the call that has just returned, if there is one. */
  #go(last?: Call): void {
    let call = last as Call;
    while (true) {
      const isNew = this.#at === AT_SOURCE;
      if (isNew && !this.#pull()) return;
      const stage = this.#stages[this.#at] as Stage;
      const { callback } = stage;
      call = isNew ? new Call(stage, JOB, this.#firstIndex + this.#consumed) : Call.follow(call, stage, JOB);
      let result: unknown;
      try {
        result = callback(this.#value as never, call);
        if (isThenable(result)) {
          this.#call = call;
          Promise.resolve(result).then(this.#resolved, this.#rejected);
          return;
        }
      } catch (error) {
        return this.#handBack().threw(call, error);
      }
      if (!this.#returned(call, result)) return;
    }
  }

  readonly #resolved = (result: unknown): void => {
    if (this.#returned(this.#call as Call, result)) this.#go(this.#call);
    if (lanes.open !== this) drain();
  };

  readonly #rejected = (error: unknown): void => {
    this.#handBack().threw(this.#call as Call, error);
    drain();
  };

  /** This and the next return whether the lane goes on. */
  #pull(): boolean {
    const port = this.#port;
    if (this.#consumed === this.#allowed) {
      this.#run.tell(EventKind.resume, this.#sourceStep, 1);
      return false;
    }
    let item: unknown;
    try {
      item = port.take();
    } catch (error) {
      port.answer(EventKind.fail, error);
      return false;
    }
    if (item === END || lanes.open !== this) {
      port.answer(item === END ? EventKind.end : EventKind.item, item);
      return false;
    }
    this.#value = item;
    this.#at = 0;
    return true;
  }

  #returned(call: Call, result: unknown): boolean {
    const { reading } = this.#stages[this.#at] as Stage;
    const passes = reading === 'value' || (reading === 'test' && Boolean(result));
    const leavesLane = passes && this.#at === this.#stages.length - 1;
    if (lanes.open !== this || leavesLane || (reading === 'test' && result === UNDECIDED)) {
      this.#handBack().returned(call, result);
      return false;
    }
    Call.end(call);
    if (reading === 'value') this.#value = result;
    if (reading === 'total') this.#run.total = result;
    if (passes) {
      this.#at++;
    } else {
      this.#published += reading === 'test' ? 0 : 1;
      this.#consumed++;
      this.#at = AT_SOURCE;
    }
    return true;
  }

  /** Gives the stage that has the item. */
  #handBack(): Stage {
    if (lanes.open === this) this.giveUp();
    return this.#stages[this.#at] as Stage;
  }
}
