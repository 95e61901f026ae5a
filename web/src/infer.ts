import { encoder, textOrBytes } from './chunks.js';
import { sharedCore } from './core.js';
import { toJson } from './json.js';
import { markOfText } from './stream-options.js';
import type { Chunk, FormatOptions, InferredOptions } from './types.js';

/** Works out a stream's format and columns from the start of its input, cut anywhere. */
export async function inferColumns(sample: Chunk, options?: FormatOptions): Promise<InferredOptions> {
  const given = textOrBytes(sample, 'a sample');
  const core = await sharedCore();
  const most = core.limits.inferenceBytes;
  const bytes =
    typeof given === 'string'
      ? encoder.encode(markOfText(options) + given.slice(0, most))
      : given.subarray(0, most);
  return core.module.inferColumns(bytes, toJson(options, "'options'")) as InferredOptions;
}
