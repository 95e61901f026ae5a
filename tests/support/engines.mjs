import { SplitEngine } from '../../dist/index.js';
import { checkIdentities } from './rig.mjs';

/** A real engine and one stream of it, closed when the test ends. */
export async function openStream(t, options, engineOptions = { workers: 2 }) {
  const engine = new SplitEngine(engineOptions);
  t.after(() => engine.close());
  return { engine, stream: await engine.streamAsync(options) };
}

/** Flushes until the statistics satisfy `done`, and returns them. */
export async function until(stream, done) {
  while (true) {
    const stats = checkIdentities(await stream.flushAsync());
    if (done(stats)) return stats;
  }
}

export const lines = (count, line) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
