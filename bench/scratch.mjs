import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the rows of a table that needs a folder for its files. */
export async function* inScratchFolder(rows) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  try {
    yield* rows(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
