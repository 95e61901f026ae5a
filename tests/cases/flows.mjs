// Scripts for both flow drivers, in the form that tests/support/flow-script.mjs describes.
// `log` is what the terminal saw, as "value@time"; `error`, `status` and `cleanupErrors` are checked if given.

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const from = (count, spec) => ['from', upTo(count), spec];
const marked = (delays, more) => ({ concurrent: true, delays, ...more });
const busy = (ms) => ({ delays: [ms] });
const queue = (buffer) => ['queue', 'q', buffer];
const offer = (...values) => ['offer', 'q', ...values];
const wait = (ms) => ['wait', ms];
const END = ['end', 'q'];
const FAIL = ['fail', 'q'];

export const CASES = {
  'an unmarked region holds one item at a time': {
    flow: [from(3), ['map', busy(10)], ['map', busy(5)]],
    log: '1@15 2@30 3@45',
    status: { maxRunning: 1, segments: 1, pulled: 3, published: 3, closeCount: 1, reason: 'ended' },
  },
  'a marked region publishes in source order': {
    flow: [from(4), ['map', marked([30, 10, 20, 5])]],
    log: '1@30 2@30 3@30 4@30',
    status: { maxRunning: 4 },
  },
  'it runs L at a time, on up to 2L items': {
    concurrency: 2,
    flow: [from(20), ['map', marked([10], { hangs: [1] })]],
    log: '',
    ended: false,
    status: { pulled: 4, maxRunning: 2, maxQueued: 2 },
  },
  'a busy consumer also holds it to 2L': {
    concurrency: 2,
    flow: [from(20), ['map', marked([0])]],
    each: { hangs: [1] },
    log: '1@0',
    ended: false,
    status: { pulled: 4 },
  },
  'limits.queue narrows it': {
    limits: { queue: 3 },
    flow: [from(4), ['map', marked([10])]],
    log: '1@10 2@10 3@10 4@20',
  },
  'and so does limits.outstanding over its stages': {
    limits: { outstanding: 5 },
    flow: [from(3), ['map', marked([10])], ['map', {}]],
    log: '1@10 2@10 3@20',
  },
  'its unmarked callbacks run one at a time, in order': {
    flow: [from(3), ['map', marked([30, 1, 1])], ['map', busy(10)]],
    log: '1@40 2@50 3@60',
  },
  "regions share their scope's permits": {
    concurrency: 1,
    flow: [
      from(2),
      ['map', marked([10])],
      [
        'merge',
        [
          [
            ['from', [8, 9]],
            ['map', marked([10])],
          ],
        ],
      ],
    ],
    log: '1@10 8@20 2@30 9@40',
  },
  'a marked terminal overlaps too': {
    concurrency: 2,
    flow: [from(4)],
    each: marked([10]),
    log: '1@0 2@0 3@10 4@10',
  },
  'an error stops the calls beside it at once': {
    flow: [from(3), ['map', marked([0, 500, 10], { throws: [3] })]],
    log: '1@0',
    error: 'SCRIPTED',
    status: { reason: 'failed' },
  },
  "a source's failure comes after the items before it": {
    flow: [from(2, { fails: true }), ['map', marked([10])]],
    log: '1@10 2@10',
    error: 'SCRIPTED',
  },
  'recover replaces, and the stages between are passed over': {
    flow: [from(3), ['map', { expects: [2] }], ['map', { add: 10 }], ['recover', 7], ['map', { add: 100 }]],
    log: '111@0 107@0 113@0',
  },
  'recover skips': { flow: [from(3), ['map', marked([5], { expects: [1] })], ['recover']], log: '2@5 3@5' },
  'recover does not reach past a barrier': {
    flow: [from(3), ['map', { expects: [2] }], ['drop', 0], ['recover']],
    log: '1@0',
    error: 'EXPECTED',
  },
  'recover leaves other errors alone': {
    flow: [from(3), ['map', { throws: [2] }], ['recover']],
    log: '1@0',
    error: 'SCRIPTED',
  },
  'an undecided predicate closes the flow in its place': {
    flow: [from(5), ['filter', marked([10, 1, 1], { mod: 9, undecided: [3] })], ['chunk', 1]],
    log: '[1]@10 [2]@10',
    error: 'UNDECIDED',
    status: { reason: 'undecided' },
  },
  'an index is the position in the source': {
    flow: [from(5), ['drop', 1], ['filter', { mod: 3 }], ['map', { index: true }]],
    log: '1@0 3@0 4@0',
  },
  "a chunk has its last member's index": {
    flow: [from(5), ['chunk', 2], ['map', { index: true }]],
    log: '1@0 3@0 4@0',
  },
  'a terminal after a barrier counts what reaches it': {
    flow: [from(9), ['drop', 5]],
    each: { index: true, throws: [1] },
    log: '6@0 7@0',
    error: 'SCRIPTED',
  },
  'take stops at its last item': { flow: [from(9), ['take', 2]], log: '1@0 2@0', status: { pulled: 2 } },
  'take(0) pulls nothing, and still closes': {
    flow: [from(9), ['take', 0]],
    log: '',
    status: { pulled: 0, closeCount: 1 },
  },
  'chunk flushes a partial last one': { flow: [from(5), ['chunk', 2]], log: '[1,2]@0 [3,4]@0 [5]@0' },
  'but not after a failure': {
    flow: [from(3, { fails: true }), ['chunk', 2]],
    log: '[1,2]@0',
    error: 'SCRIPTED',
  },
  'window gives only full ones': { flow: [from(4), ['window', 3, 1]], log: '[1,2,3]@0 [2,3,4]@0' },
  'a window can step past items': { flow: [from(8), ['window', 2, 3]], log: '[1,2]@0 [4,5]@0 [7,8]@0' },
  'chunkBy flushes after a take': {
    flow: [
      ['from', [2, 3, 4, 6, 7]],
      ['take', 4],
      ['chunkBy', { mod: 2 }],
    ],
    log: '[2,3]@0 [4,6]@0',
  },
  'chunks together are bounded': {
    limits: { outputItems: 4 },
    flow: [from(9), ['chunk', 3], ['window', 3, 1]],
    log: '',
    error: 'ASYNC_LIMIT_EXCEEDED',
  },
  'pulls are a budget': {
    limits: { pulls: 2 },
    flow: [from(9)],
    log: '1@0 2@0',
    error: 'ASYNC_LIMIT_EXCEEDED',
  },
  'a timer ticks after it is asked': { flow: [['timer', 10, 3]], each: busy(5), log: '1@10 2@25 3@40' },
  'a timer with a count of 0 is empty': { flow: [['timer', 10, 0]], log: '' },
  'merge goes by readiness': {
    flow: [from(2, busy(25)), ['merge', [[['from', [7, 8, 9], busy(10)]]]]],
    log: '7@10 8@20 1@25 9@30 2@50',
  },
  'a tie goes to the earlier input, however long its chain': {
    flow: [from(2), ['map', {}], ['map', {}], ['merge', [[['from', [8, 9]]]]]],
    log: '1@0 8@0 2@0 9@0',
  },
  'merge has one pull outstanding for each input': {
    flow: [from(9), ['merge', [[from(9)]]]],
    each: { hangs: [1] },
    log: '1@0',
    ended: false,
    status: { pulled: 2, closeCount: 2 },
  },
  "one input's error closes all": {
    flow: [from(9, busy(10)), ['merge', [[from(0, { fails: true, delays: [15] })]]]],
    log: '1@10',
    error: 'SCRIPTED',
  },
  'timeout is for one pull': {
    flow: [from(3, { delays: [9, 9, 11] }), ['timeout', 10]],
    log: '1@9 2@18',
    error: 'ASYNC_STREAM_TIMEOUT',
  },
  "the consumer's own time does not count": {
    flow: [from(2, busy(5)), ['timeout', 10]],
    each: busy(50),
    log: '1@5 2@60',
  },
  'debounce gives the latest after a quiet interval': {
    flow: [queue(), ['debounce', 100]],
    actions: [offer(1), wait(99), offer(2), wait(100), offer(3, 4), wait(10), END],
    log: '2@199 4@209',
    status: { dropped: 2 },
  },
  'a failure discards what debounce holds': {
    flow: [queue(), ['debounce', 100]],
    actions: [offer(1), FAIL],
    log: '',
    error: 'SCRIPTED',
  },
  'and so does a close': {
    flow: [queue(), ['debounce', 100]],
    actions: [offer(1), ['close']],
    log: '',
    status: { reason: 'closed' },
  },
  'throttle passes one at exactly its interval': {
    flow: [queue(), ['throttle', 80]],
    actions: [offer(1), wait(79), offer(2), wait(1), offer(3, 4), END],
    log: '1@0 3@80',
    status: { dropped: 2 },
  },
  'a trailing value outlasts the end': {
    flow: [queue(), ['throttle', 80, { trailing: true }]],
    actions: [offer(1), wait(10), offer(2), wait(10), END],
    log: '1@0 2@80',
    status: { dropped: 0, reason: 'ended' },
  },
  'a trailing value begins an interval of its own': {
    flow: [queue(), ['throttle', 80, { trailing: true }]],
    actions: [offer(1, 2, 3), wait(90), offer(4), wait(200), END],
    log: '1@0 3@80 4@160',
    status: { dropped: 1 },
  },
  'latest holds the newest, and delivers it at the end': {
    flow: [from(5, busy(10)), ['latest']],
    each: busy(25),
    log: '1@10 3@35 5@60',
    status: { dropped: 2 },
  },
  'switchMap aborts a call that a new item overtakes, and gives the last': {
    flow: [queue(), ['switchMap', busy(30)]],
    actions: [offer(1), wait(40), offer(2), wait(10), offer(3), wait(10), offer(4), END],
    log: '1@30 4@90',
    status: { dropped: 2, published: 2 },
  },
  'it does not wait for a call that ignores its signal, or publish its result or its error': {
    flow: [queue(), ['switchMap', { delays: [100, 100, 10], deaf: true, throws: [2] }]],
    actions: [offer(1), wait(5), offer(2), wait(5), offer(3), wait(200), END],
    log: '3@20',
    status: { dropped: 2, maxRunning: 3 },
  },
  'it replaces a result that a slow consumer has not taken': {
    flow: [from(5, busy(10)), ['switchMap', busy(1)]],
    each: busy(25),
    log: '1@11 3@36 5@61',
    status: { dropped: 2 },
  },
  "the error of switchMap's current call fails the flow": {
    flow: [from(3, busy(10)), ['switchMap', { delays: [1], throws: [2] }]],
    log: '1@11',
    error: 'SCRIPTED',
  },
  'a failure of its source does not wait for its call': {
    flow: [queue(), ['switchMap', { hangs: [1] }]],
    actions: [offer(1), wait(5), FAIL],
    log: '',
    error: 'SCRIPTED',
  },
  'it stops pulling while 64 calls ignore their signals': {
    flow: [from(70, busy(1)), ['switchMap', { delays: [100], deaf: true }]],
    log: '70@207',
    status: { maxRunning: 64, dropped: 69 },
  },
  'a failure discards what latest holds': {
    flow: [queue(), ['latest']],
    each: busy(25),
    actions: [offer(1, 2), FAIL],
    log: '1@0',
    error: 'SCRIPTED',
  },
  'an overflow comes after what was buffered': {
    flow: [queue({ capacity: 2 })],
    each: busy(10),
    actions: [offer(1, 2, 3, 4)],
    log: '1@0 refused@0 2@10 3@20',
    error: 'ASYNC_STREAM_OVERFLOW',
  },
  dropNewest: {
    flow: [queue({ capacity: 1, overflow: 'dropNewest' })],
    each: busy(10),
    actions: [offer(1, 2, 3), END],
    log: '1@0 refused@0 2@10',
    status: { dropped: 1 },
  },
  dropOldest: {
    flow: [queue({ capacity: 1, overflow: 'dropOldest' })],
    each: busy(10),
    actions: [offer(1, 2, 3), END],
    log: '1@0 3@10',
    status: { dropped: 1 },
  },
  'block pauses, and a refused item spends nothing of a take': {
    flow: [queue({ capacity: 1, overflow: 'block' }), ['take', 3]],
    each: busy(10),
    actions: [offer(1, 2, 3), ['state'], wait(10), ['state'], offer(4)],
    log: '1@0 refused@0 paused@0 2@10 active@10 4@20',
    status: { dropped: 0 },
  },
  'resumeAfter resumes at the first tick that finds room': {
    flow: [queue({ capacity: 1, overflow: 'block', resumeAfter: 30 })],
    each: busy(40),
    actions: [offer(1, 2), wait(59), offer(3), wait(1), offer(4), END],
    log: '1@0 2@40 refused@59 4@80',
  },
  'cancellation comes before buffered items': {
    flow: [queue()],
    each: busy(10),
    actions: [offer(1, 2), END, ['closeScope']],
    log: '1@0',
    status: { reason: 'closed' },
  },
  "a hub's readers have buffers and values of their own": {
    flow: [
      ['hub', 'h', { capacity: 1, overflow: 'dropOldest' }],
      ['map', { add: 100, delays: [10] }],
      ['merge', [[['hub', 'h']]]],
    ],
    actions: [
      ['offer', 'h', 1, 2, 3],
      ['end', 'h'],
    ],
    log: '1@0 2@0 3@0 101@10 103@20',
    status: { dropped: 1, closeCount: 2 },
  },
  "a scope's timeout fails even forEach": {
    timeout: 25,
    flow: [from(9, busy(10))],
    log: '1@10 2@20',
    error: 'ASYNC_TIMEOUT',
    status: { reason: 'timeout' },
  },
  'the first error stays the error': {
    flow: [from(3, { badClose: true }), ['merge', [[from(3, { badClose: true })]]], ['map', { throws: [1] }]],
    log: '',
    error: 'SCRIPTED',
    cleanupErrors: 2,
  },
  'a failure of cleanup is the error if there is no other': {
    flow: [from(1, { badClose: true })],
    log: '1@0',
    error: 'CLEANUP',
    cleanupErrors: 1,
  },
  'a callback that ignores its signal is waited for only so long': {
    limits: { graceMs: 50 },
    flow: [from(3)],
    each: { hangs: [1], deaf: true },
    actions: [['close']],
    log: '1@0',
    error: 'ASYNC_CLEANUP_GRACE_EXCEEDED',
    cleanupErrors: 1,
  },
};
