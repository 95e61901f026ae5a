// An engine is left running on a fake clock, through skewed senders, silences, steps of the clock,
// a lack of memory, cuts and deaths of workers. A list of the rows sent is all that judges it.
//
// SIMULATION_RUNS sets the number of seeds, and SIMULATION_SEED runs one and prints its story.

import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Random } from '../support/random.mjs';
import { Rig } from '../support/rig.mjs';
import { twins } from '../support/twins.mjs';

const { SIMULATION_RUNS = 8, SIMULATION_SEED } = process.env;
const SEEDS = SIMULATION_SEED
  ? [Number(SIMULATION_SEED)]
  : Array.from({ length: Number(SIMULATION_RUNS) }, (_, index) => index + 1);

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const START = Date.UTC(2026, 0, 1);
const KEEP_MS = MINUTE;
const MEMORY_BYTES = 4 * 2 ** 20;
const FEED = { format: 'ndjson', columns: { id: 'number', t: 'date', right: 'bool', pad: 'text' } };

/** How far behind the true time a sender's clock may be, and still be right. */
const LAG_MS = 2 * SECOND;

/** Every line is this long, so that a count of bytes is one of rows. */
const LINE_BYTES = 400;

function lineOf({ id, t, right }) {
  const start = `{"id":${id},"t":"${new Date(t).toISOString()}","right":${right},"pad":"`;
  return `${start.padEnd(LINE_BYTES - 3, '.')}"}\n`;
}

class Simulation {
  story = [];
  /** The true time. The machine's clock is `rig.now`. */
  #time = START;
  /** As much as can seem to have passed, since a step forward looks like a long sleep. */
  #elapsed = 0;
  /** By id. Each has when it was last sent, by that measure. */
  #rows = [];
  /** The lines that the counters must add up to, and how many of those a dead worker may have taken uncounted. */
  #sent = 0;
  #unsure = 0;
  #cuts = 0;
  /** By worker: the lines given to its connection since they were last counted. Absent if it has none. */
  #connections = new Map();
  /** What the counters had owned up to at the last check. */
  #admitted = 0;
  #future = 0;
  /** Rows that a jump had hidden when their worker died, which stay counted as evicted. */
  #diedHidden = 0;
  #wasFull = false;
  #wasSkewed = false;
  #isHeldUp = false;
  #hog;

  constructor(rig, random) {
    Object.assign(this, { rig, random });
    rig.now = this.#time;
    rig.refusals = [];
  }

  async run() {
    const { rig, random } = this;
    this.live = await rig.stream({ ...FEED, timeColumn: 't', keepMs: KEEP_MS });
    this.small = await rig.stream({ ...FEED, keepRows: 5 });
    this.recent = await this.live.window({
      by: 'right',
      every: SECOND,
      last: 10 * SECOND,
      agg: { n: 'count()' },
    });
    this.arrivals = await this.small.window({ every: SECOND, last: 10 * SECOND, agg: { n: 'count()' } });
    const troubles = ['skew', 'silence', 'stepClock', 'flood', 'toggleHog', 'cut', 'kill'];
    const chosen = random.shuffled(troubles).slice(0, 3 + random.below(5));
    for (let round = 0; round < 10; round++) {
      for (let left = 1 + random.below(3); left > 0; left--) {
        await this.#flow(random.below(4), 20);
        await this[random.pick(chosen)]();
      }
      await this.#flow(12, 25);
      await this.#check();
    }
    await this.#recover();
  }

  // ---- Troubles.

  async skew() {
    const error = this.random.pick([9 * MINUTE, 720 * HOUR, -HOUR, 30 * SECOND]);
    const count = this.random.pick([1, 2, 16, 40]);
    this.#wasSkewed ||= error > KEEP_MS / 4 && count >= 16;
    this.story.push(`${count} rows are ${error} ms out`);
    await this.#send(Array.from({ length: count }, () => this.#newRow(this.#time + error, false)));
  }

  async silence() {
    const ms = this.random.pick([3 * SECOND, 20 * SECOND, 90 * SECOND, 3 * HOUR]);
    this.story.push(`silence for ${ms} ms`);
    await this.#flow(8, 25);
    await this.rig.run();
    const hasLeapt = START + this.#elapsed - this.#time > 9 * MINUTE;
    const isLive = !hasLeapt && !this.#isClockSlow && !this.#isFull;
    for (let part = 0; part < 4; part++) await this.#pass(ms / 4);
    if (isLive && ms >= 20 * SECOND)
      assert.deepEqual((await this.recent()).rows, [], 'a dead feed reads as empty');
  }

  stepClock() {
    this.#stepClockBy(this.random.pick([-HOUR, -5 * MINUTE, -SECOND, 20 * SECOND, HOUR]));
  }

  #stepClockBy(ms) {
    this.story.push(`the clock steps by ${ms} ms`);
    this.rig.now += ms;
    this.#elapsed += Math.max(0, ms);
  }

  async flood() {
    this.story.push('a flood');
    await this.#flow(30, 400);
  }

  /** A stream that keeps everything takes what memory it can, or is closed. */
  async toggleHog() {
    this.story.push(this.#hog ? 'the hog is closed' : 'a hog fills memory');
    if (this.#hog) {
      this.#excuseOldRows();
      await this.#hog.close();
      this.#hog = undefined;
      return;
    }
    const hog = await this.rig.stream(FEED);
    this.#hog = hog;
    const lines = lineOf({ id: 0, t: 0, right: true }).repeat(400);
    for (let bytes = 0; !this.rig.refusals.some(({ id }) => id === hog.id); bytes += lines.length) {
      assert.ok(bytes < 2 * MEMORY_BYTES, 'the hog is refused');
      await hog.push(lines, { edge: 'pause' });
      await this.#pass(0);
    }
  }

  /** A connection is lost within a line, which its sender then sends whole. */
  async cut() {
    const worker = this.random.below(this.rig.workers);
    this.story.push(`a cut on worker ${worker}`);
    const row = this.#newRow(this.#time, true);
    await this.#feed(worker, lineOf(row).slice(0, 1 + this.random.below(LINE_BYTES - 3)), 'cut');
    this.#cuts++;
    await this.#send([row]);
  }

  async kill() {
    const worker = this.random.below(this.rig.workers);
    this.story.push(`worker ${worker} dies`);
    await this.#flow(2, 25);
    const { evicted } = (await this.rig.call('statistics', { id: this.live.id })).perWorker[worker];
    if (this.#wasSkewed) this.#diedHidden += evicted;
    await this.rig.call('kill', { worker });
    this.#unsure += this.#connections.get(worker) ?? 0;
    this.#connections.delete(worker);
    await this.rig.run();
  }

  // ---- Sending.

  get #isFull() {
    return this.#wasFull || this.rig.refusals.some(({ id }) => id === this.live.id);
  }

  /** Then right rows may be past `maxAhead`, and have no usable time. */
  get #isClockSlow() {
    return this.#time - this.rig.now > 9 * MINUTE;
  }

  #newRow(t, right) {
    const row = { id: this.#rows.length, t, right };
    this.#rows.push(row);
    return row;
  }

  async #pass(ms) {
    this.#time += ms;
    this.#elapsed += ms;
    this.rig.now += ms;
    this.#isHeldUp = await this.rig.call('tick');
    this.#wasFull ||= this.#isHeldUp;
    await this.rig.run(this.random.chance(0.5) ? this.random.below(12) : undefined);
  }

  /** Senders whose clocks are right, or nearly. */
  async #flow(batches, rows, gapMs = 200) {
    for (let batch = 0; batch < batches; batch++) {
      await this.#pass(gapMs);
      const lag = this.random.pick([0, 0, LAG_MS / 2]);
      await this.#send(
        Array.from({ length: rows }, () => this.#newRow(this.#time - lag - this.random.below(100), true)),
      );
    }
  }

  async #send(rows) {
    for (const row of rows) Object.assign(row, { sentAt: this.#elapsed, mayBeShed: this.#isClockSlow });
    this.#sent += rows.length;
    const text = rows.map(lineOf).join('');
    // A connection that waits for room reads no more.
    if (this.#isHeldUp || this.random.chance(0.6))
      return this.live.push(text, { edge: 'pause', moves: this.random.below(12) });
    await this.#feed(this.random.below(this.rig.workers), text, 'pause');
  }

  async #feed(worker, text, edge) {
    const { rig } = this;
    const { id } = this.live;
    if (!this.#connections.has(worker)) await rig.call('openInput', { id, worker, events: false });
    this.#connections.set(worker, (this.#connections.get(worker) ?? 0) + Math.ceil(text.length / LINE_BYTES));
    await rig.call('feed', { id, worker, edge }, Buffer.from(text));
    await rig.run(this.random.below(12));
  }

  // ---- Judging.

  async #check() {
    await this.rig.run();
    await this.#pass(0);
    const stats = await this.live.stats();
    const kept = await this.live.query({ select: ['id', 't', 'right'] });
    const { rows, rowsIn, evicted, lostRows, droppedBytes, unparsedBytes, memoryBytes } = stats;
    this.story.push(
      `check at ${this.#time}: ${JSON.stringify({ rows, rowsIn, evicted, lostRows, droppedBytes, unparsedBytes, memoryBytes })}`,
    );
    assert.equal(kept.length, rows);
    assert.ok(memoryBytes < 1.75 * MEMORY_BYTES, 'memory is bounded');
    const ids = new Set(kept.map(({ id }) => id));
    assert.equal(ids.size, kept.length, 'no row is kept twice');
    await this.#checkBystander();
    // Until those that wait are in, nobody can say which to send again.
    if (unparsedBytes > 0) return;

    if (this.#hog || this.#isFull) this.#excuseOldRows();
    const uncounted = this.#checkCounters(stats);
    const missing = this.#rows.filter((row) => this.#mustBeKept(row) && !ids.has(row.id));
    const admitted = lostRows + this.#diedHidden + Math.ceil(droppedBytes / LINE_BYTES);
    assert.ok(
      missing.length <= admitted - this.#admitted + uncounted,
      `${missing.length} rows are missing, such as ${JSON.stringify(missing[0])}, and ${admitted - this.#admitted + uncounted} are accounted for`,
    );
    this.#admitted = admitted;
    const hasNoTime = this.#isClockSlow && stats.future > this.#future;
    this.#future = stats.future;
    if (!this.#isFull && !hasNoTime) await this.#checkWindow(kept);
    this.#wasSkewed &&= this.#isFull;
    [this.#wasFull, this.rig.refusals] = [false, []];

    // Their source resumes.
    for (let at = 0; at < missing.length; at += 200) {
      await this.#send(missing.slice(at, at + 200));
      await this.#pass(0);
    }
    return { kept, missing };
  }

  /** Gives the number that a dead worker had read from its connection and not yet reported. */
  #checkCounters({ rowsIn, badLines, droppedBytes }) {
    const uncounted = this.#sent + this.#cuts - rowsIn - badLines - Math.round(droppedBytes / LINE_BYTES);
    const slack = this.#unsure + (droppedBytes % LINE_BYTES === 0 ? 0 : this.#cuts);
    assert.ok(
      uncounted >= this.#unsure - slack && uncounted <= slack,
      `${uncounted} lines are in no counter`,
    );
    this.#sent -= uncounted;
    this.#unsure = 0;
    for (const worker of this.#connections.keys()) this.#connections.set(worker, 0);
    return Math.max(0, uncounted);
  }

  /** A stream that is full, even for a moment, also evicts by the machine's clock, however wrong that is. */
  #excuseOldRows() {
    for (const row of this.#rows) row.mayBeShed ||= this.#elapsed - row.sentAt >= KEEP_MS;
  }

  #mustBeKept({ t, right, mayBeShed }) {
    return right && t > this.#time - KEEP_MS && !mayBeShed;
  }

  async #checkWindow(kept) {
    const { rows, start, end, partial } = await this.recent();
    assert.ok(
      end > this.#time - LAG_MS && end <= this.#time + SECOND,
      `the window ends ${end - this.#time} ms from the true time`,
    );
    if (this.#rows.some(({ t, mayBeShed }) => mayBeShed && (partial || t >= start) && t >= end - 10 * SECOND))
      return;
    const inside = kept.filter(({ t, right }) => right && t >= start && t < end);
    assert.equal(
      rows.find(({ right }) => right)?.n ?? 0,
      inside.length,
      'the window has the rows in its span',
    );
  }

  /** A small stream is never refused, and its window by arrival counts on. */
  async #checkBystander() {
    const add = async () => {
      await this.small.push(lineOf({ id: 0, t: 0, right: true }), { edge: 'pause' });
      return (await this.arrivals()).rows[0].n;
    };
    const [first, second] = [await add(), await add()];
    assert.deepEqual(
      this.rig.refusals.filter(({ id }) => id === this.small.id),
      [],
    );
    assert.equal(second, first + 1);
  }

  /** Once the troubles are over, the stream has just the rows of its last minute. */
  async #recover() {
    if (this.#hog) await this.toggleHog();
    this.story.push('calm');
    if (this.#isClockSlow) this.#stepClockBy(this.#time - this.rig.now);
    // What is sent again may fill the stream once more.
    for (let minute = 0; minute < 2; minute++) {
      await this.#flow(75, 5, SECOND);
      await this.#check();
    }
    const from = this.#rows.length;
    await this.#flow(75, 5, SECOND);
    await this.rig.run();
    assert.ok(!this.#isFull, 'ingest has recovered');
    const { kept } = await this.#check();
    const calm = this.#rows.slice(from);
    const newest = Math.max(...calm.map(({ t }) => t));
    assert.deepEqual(
      kept
        .filter(({ right }) => right)
        .map(({ id }) => id)
        .sort((a, b) => a - b),
      calm.filter(({ t }) => t > newest - KEEP_MS).map(({ id }) => id),
    );
    for (let second = 0; second < 15; second++) {
      await this.#pass(SECOND);
      await this.#checkBystander();
    }
    assert.equal((await this.arrivals()).rows[0].n, 20, 'the window by arrival slides on');
  }
}

for (const twin of twins) {
  describe(twin.name, () => {
    for (const seed of SEEDS) {
      test(`every row is kept, evicted or counted, and ingest recovers: seed ${seed}`, async (t) => {
        const random = new Random(seed);
        const rig = await Rig.open(twin, random.pick([1, 2, 3, 4]), seed, MEMORY_BYTES);
        const simulation = new Simulation(rig, random);
        t.after(() => rig.close());
        if (SIMULATION_SEED)
          t.after(() => console.log(`${rig.workers} workers\n${simulation.story.join('\n')}`));
        await simulation.run();
      });
    }
  });
}
