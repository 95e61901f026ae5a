// The WebAssembly twin of cluster.h and native_twin.cc.

import { Core, coreModule, regexModule, toJson } from '../../dist/internal.js';
import { Random } from './random.mjs';

const ENGINE = -1;

export class WasmCluster {
  attachment;
  /** By sender and receiver. None is empty. */
  #channels = new Map();
  #module;
  #engine;
  #workers;
  #random;
  #memoryBytes;

  static async open(workers, seed, memoryBytes) {
    const core = await Core.create(await coreModule());
    await core.useRegex(await regexModule());
    await core.useCodecs();
    return new WasmCluster(core.module, workers, seed, memoryBytes);
  }

  constructor(module, workers, seed, memoryBytes) {
    this.#module = module;
    this.#memoryBytes = memoryBytes;
    this.#engine = new module.Engine(workers, memoryBytes);
    this.#workers = Array.from(
      { length: workers },
      (_, index) => new module.Worker(index, workers, memoryBytes),
    );
    this.#random = new Random(seed);
  }

  createStream = ({ options }) => this.#engine.createStream(toJson(options));
  query = ({ id, options }) => this.#engine.query(id, toJson(options), 'saved');
  sql = ({ text, options, now }) => this.#engine.sql(text, toJson(options), now);
  cancel = ({ id }) => this.#engine.cancel(id);
  takeSnapshot = ({ id, options }) => this.#engine.takeSnapshot(id, toJson(options));
  addWindow = ({ id, options, now }) => this.#engine.addWindow(id, toJson(options), now);
  read = ({ id, options, now }) => this.#engine.read(id, toJson(options), now);
  addView = ({ text, options, now }) => this.#engine.addView(text, toJson(options), now);
  readView = ({ id, options, now }) => this.#engine.readView(id, toJson(options), now, 0);
  startQuery = ({ id, now }) => this.#engine.startQuery(id, now);
  setParameters = ({ id, options, now }) => this.#engine.setParameters(id, toJson(options), now);
  deleteRows = ({ id, text, options }) => this.#engine.deleteRows(id, text, toJson(options));
  release = ({ id, now }) => this.#engine.release(id, now);
  tickAll = ({ now }) => this.#engine.tickAll(now);
  takeCensus = ({ id }) => this.#engine.takeCensus(id);
  statistics = ({ id }) => this.#engine.statistics(id);
  close = ({ id }) => this.#engine.close(id);
  openInput = ({ id, worker, events }) => this.#workers[worker].openInput(id, id, events, false, false, '[]');

  push({ id, edge, now }, data) {
    for (let rest = data; rest.length > 0; ) {
      const room = this.#engine.room(id);
      const part = rest.subarray(0, room.length);
      room.set(part);
      rest = rest.subarray(part.length);
      this.#engine.push(id, part.length, rest.length > 0, now);
    }
    this.#engine.flush(id, edge, now);
  }

  feed({ id, worker, edge, now }, data) {
    this.#workers[worker].reserve(id, data.length).set(data);
    this.#workers[worker].feed(id, data.length, edge, now);
  }

  tick({ now }) {
    for (const worker of this.#workers) if (worker.hasNews()) worker.sendNews();
    const heldUp = this.#workers.filter((worker) => worker.isHeldUp());
    for (const worker of heldUp) worker.askForRoom(now);
    return heldUp.length > 0;
  }

  kill({ worker }) {
    this.#collect();
    for (const [key, { from, to }] of this.#channels) {
      if (from === worker || to === worker) this.#channels.delete(key);
    }
    this.#workers[worker].delete();
    this.#workers[worker] = new this.#module.Worker(worker, this.#workers.length, this.#memoryBytes);
    this.#engine.replaceWorker(worker, 'a worker died');
  }

  run({ moves }) {
    for (let made = 0; made < moves; made++) {
      this.#collect();
      const choices = [
        ...this.#workers.filter((worker) => worker.busy()).map((worker) => () => worker.step()),
        ...[...this.#channels.keys()].map((key) => () => this.#deliver(key)),
      ];
      if (choices.length === 0) break;
      this.#random.pick(choices)();
    }
    const events = [];
    for (let event = this.#engine.nextEvent(); event; event = this.#engine.nextEvent()) events.push(event);
    return events;
  }

  #party(index) {
    return index === ENGINE ? this.#engine : this.#workers[index];
  }

  #collect() {
    for (const from of [ENGINE, ...this.#workers.keys()]) {
      const sender = this.#party(from);
      for (let to = sender.nextEnvelope(); to !== undefined; to = sender.nextEnvelope()) {
        const key = `${from} ${to}`;
        if (!this.#channels.has(key)) this.#channels.set(key, { from, to, waiting: [] });
        this.#channels.get(key).waiting.push(Buffer.concat([sender.viewMessage()].flat()));
        if (sender.viewAttachment?.().length > 0) this.attachment = sender.viewAttachment().slice();
      }
    }
  }

  #deliver(key) {
    const { to, waiting } = this.#channels.get(key);
    if (waiting.length === 1) this.#channels.delete(key);
    this.#party(to).receive(waiting.shift());
  }
}
