/** Milliseconds, or text such as `'250ms'`, `'10s'`, `'5m'`, `'1h'` or `'1d'`. */
export type Duration = number | string;
