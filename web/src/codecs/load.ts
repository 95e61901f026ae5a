// Each codec is fetched only once it turns up.

import type { Compression, Inflater } from './inflater.js';

export async function loadInflater(compression: Compression): Promise<() => Inflater> {
  if (compression === 'zstd') return (await import('./zstd.js')).loadUnzstd();
  const { Gunzip } = await import('./gzip.js');
  return () => new Gunzip();
}
