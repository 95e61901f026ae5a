// Both builds of the core behind one interface: an engine and its workers on one thread, whose
// messages are delivered in a seeded random order.
//
//   const cluster = await twin.open(workers, seed, memoryBytes);
//   await cluster.call({ op, … }, data) → the reply
//
// The ops are the methods of WasmCluster. Nothing is delivered but by `run`, which gives the engine's
// events, and leaves the bytes of the last result in `cluster.attachment`.

import { execFileSync, spawn } from 'node:child_process';
import { fromFailure, fromJson, toJson } from '../../dist/internal.js';
import { testProgram } from '../../tools/paths.mjs';
import { within } from './waiting.mjs';
import { WasmCluster } from './wasm-cluster.mjs';

const NOTHING = new Uint8Array();

export const wasmTwin = {
  name: 'WebAssembly',
  async open(workers, seed, memoryBytes) {
    const cluster = await WasmCluster.open(workers, seed, memoryBytes);
    return Object.assign(cluster, {
      call: async (request, data) => cluster[request.op](request, data),
      end() {},
    });
  },
};

const twinProgram = (preset) => testProgram(preset, 'native_twin');

function nativeTwin(name, preset, args) {
  async function open(workers, seed, memoryBytes) {
    const child = spawn(twinProgram(preset), args, { stdio: ['pipe', 'pipe', 'inherit'] });
    const chunks = child.stdout[Symbol.asyncIterator]();
    let received = Buffer.alloc(0);
    async function take(count) {
      const parts = [received];
      for (let have = received.length; have < count; have += parts.at(-1).length) {
        const { value, done } = await within(chunks.next(), `the ${name} twin's reply`);
        if (done) throw new Error(`the ${name} twin ended`);
        parts.push(value);
      }
      const all = parts.length > 1 ? Buffer.concat(parts) : received;
      received = all.subarray(count);
      return all.subarray(0, count);
    }
    const cluster = {
      async call(request, data = NOTHING) {
        const parts = [Buffer.from(toJson(request)), data];
        const head = new Uint32Array(parts.map((part) => part.length));
        child.stdin.write(Buffer.concat([Buffer.from(head.buffer), ...parts]));
        const sizes = await take(8);
        const { ok, error } = fromJson(String(await take(sizes.readUInt32LE(0))));
        const attachment = new Uint8Array(await take(sizes.readUInt32LE(4)));
        if (attachment.length > 0) cluster.attachment = attachment;
        if (error) throw fromFailure(error);
        return ok;
      },
      end: () => child.stdin.end(),
    };
    await cluster.call({ workers, seed, memoryBytes });
    return cluster;
  }
  return { name, open };
}

/** With sanitizers, and batches of 64 rows. */
export const checkedTwin = nativeTwin('native, checked', 'checked', []);

export const twins = [wasmTwin, nativeTwin('native', 'native', []), checkedTwin];

/** One for each vector target that this machine can run. */
export function vectorTwins() {
  const targets = execFileSync(twinProgram('native'), ['--targets'], { encoding: 'utf8' }).trim().split('\n');
  return targets.map((target) => nativeTwin(`native, ${target}`, 'native', [target]));
}
