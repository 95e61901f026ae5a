// An engine with no threads and a clock that the test sets, on either twin.

import assert from 'node:assert/strict';
import { Table } from '../../dist/internal.js';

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

export class Rig {
  now = 0;
  #lastId = 0;

  static async open(twin, workers = 1) {
    const rig = new Rig();
    rig.cores = await Promise.all(Array.from({ length: workers + 1 }, twin.open));
    [rig.main, ...rig.workers] = rig.cores;
    await Promise.all(
      rig.cores.map((core, index) => core.call({ op: 'configure', workers, worker: Math.max(0, index - 1) })),
    );
    return rig;
  }

  close() {
    for (const core of this.cores) core.close();
  }

  nextId() {
    return ++this.#lastId;
  }

  async everywhere(request, cores = this.cores) {
    const answers = [];
    for (const core of cores) answers.push(await core.call(request));
    return answers;
  }

  async finish(request, parts) {
    const payload = parts.map(({ output }) => output);
    const { reply, output } = await this.main.call(
      { ...request, sizes: payload.map((part) => part.length) },
      { payload },
    );
    return { ...reply, rows: new Table(reply.columns, output).toRows() };
  }

  async stream(options, { events = false } = {}) {
    const stream = new RigStream(this);
    await this.everywhere({ op: 'stream.create', id: stream.id, options });
    await this.main.call({ op: 'inlet.open', id: stream.inlet, stream: stream.id, events });
    return stream;
  }
}

class RigStream {
  constructor(rig) {
    this.rig = rig;
    this.id = rig.nextId();
    this.inlet = rig.nextId();
  }

  async push(input, { edge = 'more', worker = 0 } = {}) {
    const { rig, inlet } = this;
    const data = Buffer.from(input);
    let failure;
    const { output } = await rig.main
      .call({ op: 'inlet.feed', id: inlet, size: data.length, edge, dealTo: worker, now: 0 }, { inlet, data })
      .catch((error) => {
        failure = error;
        return error;
      });
    if (output.length > 0)
      await rig.workers[worker].call(
        { op: 'stream.decode', id: this.id, now: rig.now },
        { payload: [output] },
      );
    if (failure) throw failure;
  }

  async end(input = '', worker = 0) {
    await this.push(input, { edge: 'end', worker });
    return this.stats();
  }

  async stats() {
    const { rig, id } = this;
    for (let settled = false; !settled; ) {
      let directives;
      for (const [worker, core] of rig.workers.entries()) {
        const { output } = await core.call({ op: 'stream.report', id });
        ({ directives, settled } = (
          await rig.main.call({ op: 'stream.coordinate', id, worker }, { payload: [output] })
        ).reply);
      }
      for (const [worker, core] of rig.workers.entries())
        await core.call({ op: 'stream.direct', id, directive: directives[worker] });
    }
    return checkIdentities((await rig.main.call({ op: 'stream.statistics', id })).reply);
  }

  async query(query) {
    const { rig, id: table } = this;
    const id = rig.nextId();
    const parts = [];
    for (const core of rig.workers) {
      await core.call({ op: 'query.start', id, table, query });
      let step;
      do step = await core.call({ op: 'query.step', id });
      while (!step.reply.done);
      parts.push(step);
      await core.call({ op: 'drop', id });
    }
    this.blocksRead = parts.reduce((sum, part) => sum + part.reply.blocksRead, 0);
    return (await rig.finish({ op: 'query.finish', table, query }, parts)).rows;
  }

  /** Returns the function that reads it. */
  async window(options) {
    const { rig } = this;
    const address = { stream: this.id, window: rig.nextId() };
    await rig.everywhere({ op: 'window.create', ...address, options, now: rig.now });
    return async (read = {}) => {
      const held = await rig.everywhere({ op: 'window.hold', ...address }, rig.workers);
      const request = { ...address, read, extents: held.map(({ reply }) => reply), now: rig.now };
      const parts = await rig.everywhere({ op: 'window.read', ...request }, rig.workers);
      const { rows, start, end } = await rig.finish({ op: 'window.finish', ...request }, parts);
      const total = (name) => parts.reduce((sum, { reply }) => sum + reply[name], 0);
      return { rows, start, end, late: total('late'), noTime: total('noTime'), overflow: total('overflow') };
    };
  }

  async close() {
    for (const id of [this.inlet, this.id]) await this.rig.everywhere({ op: 'drop', id });
  }
}
