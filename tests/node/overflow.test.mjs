// A socket that cannot be paused. Messages are handed over faster than a task can run.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { Core, coreModule, SourceBuffer, Table, WorkerHost, WorkerInput } from '../../dist/internal.js';

const MIB = 1 << 20;

async function flood(overflow) {
  const core = await Core.create(await coreModule());
  const engine = new core.module.Engine(1, undefined);
  const replies = [];
  const host = new WorkerHost(core, { index: 0, settings: { workers: 1 } }, (reply) => replies.push(reply));
  async function answer(call) {
    while (true) {
      while (engine.nextEnvelope() !== undefined) host.receiveFromEngine(Buffer.concat(engine.viewMessage()));
      await setImmediate();
      for (const { bytes, attachment } of replies.splice(0)) {
        engine.receive(bytes);
        for (let event = engine.nextEvent(); event; event = engine.nextEvent()) {
          if (event.kind === 'answered' && event.id === call) return { ...event, attachment };
        }
      }
    }
  }
  const options = { format: 'ndjson', columns: { n: 'number' } };
  const { id: stream } = await answer(engine.createStream(JSON.stringify(options)));

  const failures = [];
  const failed = (error) => failures.push(error.code);
  const input = new WorkerInput(host, [{ id: 1, stream }], { refused: failed, unmatched() {} });
  const buffer = new SourceBuffer(core.limits, input, { framing: 'messages', overflow, fed() {}, failed });
  for (let n = 1; n <= 70 && failures.length === 0; n++) buffer.accept(`{"n":${n}}`.padEnd(MIB));
  buffer.flush('end');
  await input.close();

  const query = { agg: { first: 'first(n)', last: 'last(n)' } };
  const { columns, attachment } = await answer(engine.query(stream, JSON.stringify(query), 'saved'));
  const [kept] = new Table(columns, attachment).toRows();
  await answer(engine.takeCensus(stream));
  return { ...kept, dropped: engine.statistics(stream).droppedBytes / MIB, failures };
}

test('past 64 MiB the policy decides, in whole messages', async () => {
  assert.deepEqual(await flood('dropOldest'), { first: 7, last: 70, dropped: 6, failures: [] });
  assert.deepEqual(await flood('dropNewest'), { first: 1, last: 64, dropped: 6, failures: [] });
  assert.deepEqual(await flood('error'), { first: 1, last: 64, dropped: 1, failures: ['LIMIT_EXCEEDED'] });
});
