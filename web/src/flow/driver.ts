// Does what the core's flow machine says. A thread has one machine, for all of its hosts.

import { sharedCore } from '../core.js';
import type { FlowMachine, MainModule } from '../core-module.js';
import { toJson } from '../json.js';
import { Op, Word } from './protocol.js';

/** What takes the commands for one id of the machine's. */
export interface CommandHandler {
  /** `slot` must be read before anything else is done. */
  handle(op: number, step: number, job: number, slot: number, number: number): void;
}

/** A callback that publishes is obeyed at once, inside that call, up to this depth. */
const MAX_NESTED_DRAINS = 32;

/** Every value and error that is in a flow, by slot. */
export const values: unknown[] = [undefined];
export const subjects: (CommandHandler | undefined)[] = [undefined];

let machine: FlowMachine;
let raw: { address: number; tell: MainModule['_flowTell']; next: MainModule['_flowNext'] };
let words: Uint32Array = new Uint32Array();
let numbers: Float64Array = new Float64Array();
let depth = 0;

/** The lane that is running, if one is. It must be given up before the machine hears of anything else. */
export const lanes: { open: { giveUp(): void } | undefined } = { open: undefined };

export async function loadMachine(): Promise<void> {
  const { module } = await sharedCore();
  if (machine) return;
  machine = new module.FlowMachine();
  const address = machine.address();
  // Each raw export is a stub until its first call.
  module._flowTell(address, 0, 0, 0, 0, 0);
  module._flowNext(address);
  raw = { address, tell: module._flowTell, next: module._flowNext };
}

/** For a request of core/flow/machine.cc. */
export function ask<Reply = void>(what: string, fields: object = {}): Reply {
  lanes.open?.giveUp();
  return machine.ask(toJson({ ask: what, ...fields })) as Reply;
}

/** Gives the slot in which to put the event's value. */
export function tell(what: number, subject: number, step: number, job: number, number: number): number {
  lanes.open?.giveUp();
  return raw.tell(raw.address, what, subject, step, job, number);
}

/** Must follow every event that does not come from a command. */
export function drain(): void {
  if (depth === MAX_NESTED_DRAINS) return;
  const { address, next } = raw;
  depth++;
  try {
    for (let op = next(address); op !== Op.idle; op = next(address)) {
      // The memory's growth empties its old views.
      if (words.length === 0) viewCommand();
      const id = words[Word.subject] as number;
      const slot = words[Word.slot] as number;
      if (id === 0 || op === Op.gather) {
        fill(op, slot);
        continue;
      }
      const subject = subjects[id];
      if (op === Op.settle) subjects[id] = undefined;
      subject?.handle(
        op,
        words[Word.step] as number,
        words[Word.job] as number,
        slot,
        unboxed(numbers[0] as number),
      );
    }
  } finally {
    depth--;
  }
}

/** A whole number that was read as a float would be boxed in every context that held it. */
function unboxed(number: number): number {
  return (number | 0) === number ? number | 0 : number;
}

function viewCommand(): void {
  const { buffer, byteOffset } = machine.command();
  words = new Uint32Array(buffer, byteOffset, Word.members + 1);
  numbers = new Float64Array(buffer, byteOffset, 1);
}

function fill(op: number, slot: number): void {
  if (op === Op.gather) {
    const members = new Uint32Array(words.buffer, words[Word.members], words[Word.job]);
    values[slot] = Array.from(members, (member) => values[member]);
  } else {
    values[slot] = op === Op.makeError ? takeError() : undefined;
  }
}

function takeError(): unknown {
  try {
    return ask('error');
  } catch (error) {
    return error;
  }
}
