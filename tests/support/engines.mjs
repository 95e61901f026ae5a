import { SplitEngine } from '../../dist/index.js';
import { checkIdentities } from './rig.mjs';
import { eventually } from './waiting.mjs';

/** A real engine and one stream of it, closed when the test ends. */
export async function openStream(t, options, engineOptions = { workers: 2 }) {
  const engine = new SplitEngine(engineOptions);
  t.after(() => engine.close());
  return { engine, stream: await engine.streamAsync(options) };
}

/** Flushes until the statistics satisfy `done`, and returns them. */
export const until = (stream, done) =>
  eventually(async () => checkIdentities(await stream.flushAsync()), done);

export const lines = (count, line) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
