import { MillraceError } from './errors.js';
import type { StreamOptions } from './types.js';

/** JavaScript moves keys like `2024` to the front, so such columns cannot be read by position. */
export function withKnownOrder(options: StreamOptions): StreamOptions {
  const names = options?.format === 'csv' ? Object.keys(options.columns ?? {}) : [];
  const isInteger = (name: string) => /^(0|[1-9]\d{0,8})$/.test(name);
  if (!names.some(isInteger) || names.every(isInteger)) return options;
  if (options.header !== false) return { ...options, header: true };
  throw new MillraceError(
    'BAD_OPTION',
    `the column '${names[0]}' has lost its place, as an object's integer keys do; rename it`,
  );
}
