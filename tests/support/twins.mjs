// Both builds of the core behind one interface:
//
//   const core = await twin.open();
//   await core.call(request, { inlet, data, payload }) → { reply, output }
//
// An error has the output too, since what came before a fault in the input is still dealt.

import { execFileSync, spawn } from 'node:child_process';
import { Core, coreModule, fromFailure, toJson } from '../../dist/internal.js';
import { testProgram } from '../../tools/paths.mjs';

const NOTHING = new Uint8Array();

export const wasmTwin = {
  name: 'WebAssembly',
  async open() {
    const core = await Core.create(await coreModule(), {});
    return {
      async call(request, { inlet, data, payload = [] } = {}) {
        if (inlet) core.reserve(inlet, data.length).set(data);
        try {
          return { reply: core.call(request, payload), output: core.output() };
        } catch (error) {
          throw Object.assign(error, { output: core.output() });
        }
      },
      close() {},
    };
  },
};

const twinProgram = (preset) => testProgram(preset, 'native_twin');

function nativeTwin(name, preset, args) {
  async function open() {
    const child = spawn(twinProgram(preset), args, { stdio: ['pipe', 'pipe', 'inherit'] });
    const chunks = child.stdout[Symbol.asyncIterator]();
    let received = Buffer.alloc(0);
    async function take(count) {
      const parts = [received];
      for (let have = received.length; have < count; have += parts.at(-1).length) {
        const { value, done } = await chunks.next();
        if (done) throw new Error(`the ${name} twin ended`);
        parts.push(value);
      }
      const all = parts.length > 1 ? Buffer.concat(parts) : received;
      received = all.subarray(count);
      return all.subarray(0, count);
    }
    return {
      async call(request, { inlet = 0, data = NOTHING, payload = [] } = {}) {
        const parts = [data, Buffer.concat(payload), Buffer.from(toJson(request))];
        const head = new Uint32Array([inlet, ...parts.map((part) => part.length)]);
        child.stdin.write(Buffer.concat([Buffer.from(head.buffer), ...parts]));
        const sizes = await take(8);
        const { ok, error } = JSON.parse(await take(sizes.readUInt32LE(0)));
        const output = new Uint8Array(await take(sizes.readUInt32LE(4)));
        if (error) throw Object.assign(fromFailure(error), { output });
        return { reply: ok, output };
      },
      close: () => child.stdin.end(),
    };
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
