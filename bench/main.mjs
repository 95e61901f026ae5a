// Prints the tables of docs/performance.md. Arguments choose some of them by name.

import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { auctions } from './auctions.mjs';
import { backpressure } from './backpressure.mjs';
import { brokers, cluster } from './brokers.mjs';
import { browser } from './browser.mjs';
import { dashboard } from './dashboard.mjs';
import { decode, workers } from './decode.mjs';
import { endurance } from './endurance.mjs';
import { fairness } from './fairness.mjs';
import { accessLog, parquet, parquetMemory } from './files.mjs';
import { flowCost, flowOverlap, flowPool } from './flows.mjs';
import { frames, sockets } from './frames.mjs';
import { latency } from './latency.mjs';
import { manyKeys, native, simdjson } from './native.mjs';
import { csv, queries } from './rivals.mjs';
import { liveScaling, scaling } from './scaling.mjs';
import { durable, posts, restart, servedThreads, watchers } from './server.mjs';
import { sqlAndDuckDb, sqlAndFlags } from './sql.mjs';
import { download, startup } from './startup.mjs';
import { lookups, manyViews, upserts, viewReads } from './views.mjs';
import { windowCost, windowReads } from './windows.mjs';

/** Each is given a folder for its files, and yields a heading and then rows. */
const TABLES = {
  auctions,
  decode,
  csv,
  workers,
  queries,
  windowCost,
  windowReads,
  upserts,
  lookups,
  viewReads,
  manyViews,
  latency,
  browser,
  dashboard,
  startup,
  download,
  native,
  manyKeys,
  sqlAndFlags,
  sqlAndDuckDb,
  accessLog,
  parquet,
  parquetMemory,
  simdjson,
  scaling,
  liveScaling,
  endurance,
  backpressure,
  frames,
  sockets,
  flowCost,
  flowOverlap,
  flowPool,
  durable,
  posts,
  servedThreads,
  watchers,
  restart,
  fairness,
  brokers,
  cluster,
};
const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TABLES);
if (!chosen.every((name) => Object.hasOwn(TABLES, name))) {
  console.error(`The tables are ${Object.keys(TABLES).join(', ')}.`);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0].model.trim()}, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n## ${name}\n`);
  const folder = mkdtempSync(join(tmpdir(), 'millrace-'));
  try {
    let heading = true;
    for await (const cells of TABLES[name](folder)) {
      console.log(`| ${cells.join(' | ')} |`);
      if (heading) console.log(`|${'---|'.repeat(cells.length)}`);
      heading = false;
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}
