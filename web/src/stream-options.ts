import { MillraceError } from './errors.js';
import type { FormatOptions, StreamOptions } from './types.js';

/** JavaScript moves keys like `2024` to the front, so such columns cannot be read by position. */
export function withKnownOrder(options: StreamOptions): StreamOptions {
  const names = options.format === 'csv' && !options.infer ? Object.keys(options.columns ?? {}) : [];
  const isInteger = (name: string) => /^(0|[1-9]\d{0,8})$/.test(name);
  if (!names.some(isInteger) || names.every(isInteger)) return options;
  if (options.header !== false) return { ...options, header: true };
  throw new MillraceError(
    'BAD_OPTION',
    `the column '${names[0]}' has lost its place, as an object's integer keys do; rename it`,
  );
}

/** What starts an input of strings. They go in as UTF-8, and a byte-order mark overrules `encoding`. */
export function markOfText(options: FormatOptions | undefined): string {
  return options?.encoding ? '\ufeff' : '';
}
