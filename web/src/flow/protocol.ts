// The numbers of core/flow/protocol.h, which says what each means.

export const Op = {
  idle: 0,
  pull: 1,
  call: 2,
  publish: 3,
  release: 4,
  gather: 5,
  feed: 6,
  open: 7,
  close: 8,
  abort: 9,
  yieldIfDue: 10,
  readClock: 11,
  setTimer: 12,
  clearTimer: 13,
  makeError: 14,
  cancel: 15,
  undo: 16,
  admit: 17,
  enter: 18,
  cleanupError: 19,
  settle: 20,
  lane: 21,
} as const;

export const EventKind = {
  value: 0,
  yes: 1,
  no: 2,
  undecided: 3,
  expected: 4,
  threw: 5,
  item: 6,
  put: 7,
  end: 8,
  fail: 9,
  opened: 10,
  cleanupFailed: 11,
  closed: 12,
  resume: 13,
  clock: 14,
  timer: 15,
  demand: 16,
  stop: 17,
  stopWithCause: 18,
  laneConsumed: 19,
} as const;

export const WHOLE = 0x7fffffff;
export const REASON_UNDECIDED = 2;

/** Where a Command's fields are, in 32-bit words. Its `number` comes first. */
export const Word = { subject: 3, step: 4, job: 5, slot: 6, members: 7 } as const;

/** What a host is told of its limits. */
export interface HostLimits {
  queue: number;
  graceMs: number;
  chunkBytes: number;
  streamBytes: number;
  timeSliceMs: number;
  cleanupErrors: number;
}
