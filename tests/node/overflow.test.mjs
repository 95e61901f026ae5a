// A socket that cannot be paused. Messages are handed over faster than a task can run.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Core, coreModule, SourceBuffer, Table, WorkerShard } from '../../dist/internal.js';

const MIB = 1 << 20;

async function flood(overflow) {
  const core = await Core.create(await coreModule(), {});
  core.call({ op: 'stream.create', id: 1, options: { format: 'ndjson', columns: { n: 'number' } } });
  const shard = new WorkerShard(core, 1, { tell() {} }, () => {});
  const failures = [];
  const buffer = new SourceBuffer(core, shard, {
    id: 2,
    framing: 'messages',
    overflow,
    fed() {},
    failed: (error) => failures.push(error.code),
  });
  for (let n = 1; n <= 70 && failures.length === 0; n++) buffer.accept(`{"n":${n}}`.padEnd(MIB));
  buffer.flush('end');

  const query = { agg: { first: 'first(n)', last: 'last(n)' } };
  core.call({ op: 'query.start', id: 3, table: 1, query });
  core.call({ op: 'query.step', id: 3 });
  const partial = core.output();
  const { columns } = core.call({ op: 'query.finish', table: 1, query, sizes: [partial.length] }, [partial]);
  const [kept] = new Table(columns, core.output()).toRows();
  shard.close();
  return { ...kept, dropped: shard.counters.droppedBytes / MIB, failures };
}

test('past 64 MiB the policy decides, in whole messages', async () => {
  assert.deepEqual(await flood('dropOldest'), { first: 7, last: 70, dropped: 6, failures: [] });
  assert.deepEqual(await flood('dropNewest'), { first: 1, last: 64, dropped: 6, failures: [] });
  assert.deepEqual(await flood('error'), { first: 1, last: 64, dropped: 1, failures: ['LIMIT_EXCEEDED'] });
});
