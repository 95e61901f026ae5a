import { encoder, textOrBytes } from './chunks.js';
import { sharedCore } from './core.js';
import { toJson } from './json.js';
import type { Chunk, FormatOptions, StreamOptions } from './types.js';

/** Works out a stream's format and columns from the start of its input, cut anywhere. */
export async function inferColumns(sample: Chunk, options?: FormatOptions): Promise<StreamOptions> {
  const given = textOrBytes(sample, 'a sample');
  const core = await sharedCore();
  const most = core.limits.inferenceBytes;
  const bytes = typeof given === 'string' ? encoder.encode(given.slice(0, most)) : given.subarray(0, most);
  return core.module.inferColumns(bytes, toJson(options, "'options'")) as StreamOptions;
}
