// An engine with no threads and a clock that the test sets, on either twin.

import assert from 'node:assert/strict';
import { fromFailure, Table, toJson } from '../../dist/internal.js';

/** Nothing vanishes uncounted. */
export function checkIdentities(stats) {
  assert.equal(stats.rowsIn, stats.rows + stats.evicted + stats.lostRows);
  for (const name of ['rows', 'rowsIn', 'filtered', 'duplicates', 'badLines', 'unmatched']) {
    assert.equal(
      stats[name],
      stats.perWorker.reduce((sum, worker) => sum + worker[name], 0),
      name,
    );
  }
  return stats;
}

const ALL_MOVES = 2 ** 50;

export class Rig {
  now = 0;
  /** If this is a list, refusals of input are added to it, and not thrown. */
  refusals;

  static async open(twin, workers = 1, seed = workers, memoryBytes = undefined) {
    return Object.assign(new Rig(), { workers, cluster: await twin.open(workers, seed, memoryBytes) });
  }

  close() {
    this.cluster.end();
  }

  call(op, request, data) {
    return this.cluster.call({ op, now: this.now, ...request }, data);
  }

  /** Delivers that many messages. Throws if some input was refused, and gives the other events. */
  async run(moves = ALL_MOVES) {
    const events = await this.call('run', { moves });
    const refusals = events.filter(({ kind }) => kind === 'inputRefused');
    if (this.refusals) this.refusals.push(...refusals);
    else if (refusals.length > 0) throw fromFailure(refusals[0].failure);
    return events;
  }

  /** Begins a call, and gives its answer. */
  async ask(op, request) {
    const call = await this.call(op, request);
    const answer = (await this.run()).find(({ kind, id }) => kind === 'answered' && id === call);
    assert.ok(answer, `${op} was never answered`);
    if (answer.failure) throw fromFailure(answer.failure);
    return answer;
  }

  async askForRows(op, request) {
    const answer = await this.ask(op, request);
    return { ...answer, rows: new Table(answer.columns, this.cluster.attachment).toRows() };
  }

  async sql(text, options = {}) {
    return (await this.askForRows('sql', { text, options })).rows;
  }

  /** With `events`, its input is server-sent events, which only a connection can bring. */
  async stream(options, { events = false } = {}) {
    const { id } = await this.ask('createStream', { options });
    if (options.sql) await this.ask('startQuery', { id });
    return new RigStream(this, id, events);
  }

  async view(text, options = {}) {
    return new RigView(this, (await this.ask('addView', { text, options })).id);
  }

  /** Moves the clock on, and lets silence have its effect, down through streams from queries. */
  async wait(ms) {
    this.now += ms;
    for (const op of ['tick', 'tickAll', 'tick', 'tickAll']) {
      await this.call(op);
      await this.run();
    }
  }
}

class RigView {
  constructor(rig, id) {
    this.rig = rig;
    this.id = id;
  }

  /** Gives { columns, rows, stats }. */
  read(options = {}) {
    return this.rig.askForRows('readView', { id: this.id, options });
  }

  async rows(options) {
    return (await this.read(options)).rows;
  }

  async setParams(options) {
    await this.rig.ask('setParameters', { id: this.id, options });
  }

  async close() {
    await this.rig.ask('close', { id: this.id });
  }
}

class RigTable {
  constructor(rig, id) {
    this.rig = rig;
    this.id = id;
  }

  async query(options) {
    const { rows, blocksRead } = await this.rig.askForRows('query', { id: this.id, options });
    this.blocksRead = blocksRead;
    return rows;
  }

  async snapshot(options = {}) {
    return new RigTable(this.rig, (await this.rig.ask('takeSnapshot', { id: this.id, options })).id);
  }

  async close() {
    await this.rig.ask('close', { id: this.id });
  }
}

class RigStream extends RigTable {
  #events;
  #connected = new Set();

  constructor(rig, id, events) {
    super(rig, id);
    this.#events = events;
  }

  /** Workers take pushes in turn. With `moves`, only that many messages are delivered before it returns. */
  async push(input, { edge = 'more', moves } = {}) {
    if (this.#events) return this.feed(0, input, { edge, moves });
    await this.rig.call('push', { id: this.id, edge }, Buffer.from(input));
    await this.rig.run(moves);
  }

  /** As a connection on that worker would. */
  async feed(worker, input, { edge = 'more', moves } = {}) {
    const { rig, id } = this;
    if (!this.#connected.has(worker)) await rig.call('openInput', { id, worker, events: this.#events });
    this.#connected.add(worker);
    await rig.call('feed', { id, worker, edge }, Buffer.from(input));
    await rig.run(moves);
  }

  async end(input = '') {
    await this.push(input, { edge: 'end' });
    return this.stats();
  }

  /** Pushes objects as JSON lines. */
  add(rows, options) {
    return this.push(rows.map((row) => `${toJson(row)}\n`).join(''), { edge: 'pause', ...options });
  }

  /** As `endAsync()` does for views. */
  async release() {
    await this.rig.ask('release', { id: this.id });
  }

  async delete(text, options = {}) {
    return (await this.rig.ask('deleteRows', { id: this.id, text, options })).stats.groups;
  }

  async stats() {
    const { rig, id } = this;
    await rig.ask('takeCensus', { id });
    return checkIdentities(await rig.call('statistics', { id }));
  }

  /** Returns the function that reads it. */
  async window(options) {
    const { id } = await this.rig.ask('addWindow', { id: this.id, options });
    return async (read = {}) => {
      const { rows, stats } = await this.rig.askForRows('read', { id, options: read });
      const { groups, ...rest } = stats;
      return { rows, ...rest };
    };
  }
}
