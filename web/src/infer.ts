import { encoder, textOrBytes } from './chunks.js';
import { sharedCore } from './core.js';
import { toJson } from './json.js';
import { patternUsesRegex, regexModule } from './regex.js';
import { markOfText } from './stream-options.js';
import type { Chunk, FormatOptions, InferredOptions } from './types.js';

/** Works out a stream's format and columns from the start of its input, cut anywhere. */
export async function inferColumns(sample: Chunk, options?: FormatOptions): Promise<InferredOptions> {
  const given = textOrBytes(sample, 'a sample');
  const core = await sharedCore();
  if (patternUsesRegex(options?.pattern)) await core.useRegex(await regexModule());
  const start = typeof given === 'string' ? new Uint8Array() : given.subarray(0, 8);
  if (core.module.startsAsBinary(start)) await core.useCodecs();
  // Parquet says what its columns are only at its end.
  const most = core.module.startsAsParquet(start) ? core.limits.maxFrameBytes : core.limits.inferenceBytes;
  const bytes =
    typeof given === 'string'
      ? encoder.encode(markOfText(options) + given.slice(0, most))
      : given.subarray(0, most);
  return core.module.inferColumns(bytes, toJson(options, "'options'")) as InferredOptions;
}
