// SIGKILL at seeded points while an independent client publishes, and restarts of the broker.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FEEDS, isOnline, sqlOf } from '../support/brokers/feeds.mjs';
import { Random } from '../support/random.mjs';
import { serve } from '../support/server.mjs';
import { eventually } from '../support/waiting.mjs';

const KILLS = 50;
const MESSAGES = 300;
const RESTARTS = [15, 35];

for (const [name, startFeed] of Object.entries(FEEDS)) {
  const isExact = name !== 'MQTT';
  test(`${name}: through ${KILLS} kills, ${isExact ? 'each message counts once' : 'no message is lost'}`, async (t) => {
    const feed = await startFeed(t, 4);
    const random = new Random(1);
    const stream = {
      format: 'ndjson',
      columns: { n: 'integer' },
      durable: true,
      keepRows: 100,
      sources: [{ url: feed.url }],
    };
    const totals = 'SELECT count(*) AS rows, count(DISTINCT n) AS kinds, sum(DISTINCT n) AS total FROM s';
    const server = await serve(t, { streams: { s: stream }, views: { totals } });
    await server.until('s', isOnline);

    let published = 0;
    let cutShort = 0;
    const nextMessage = () =>
      Array.from({ length: 1 + random.below(3) }, () => `{"n":${published++}}`).join('\n');
    for (let round = 0; round < KILLS; round++) {
      const before = published;
      const publishing = feed.publish(Array.from({ length: MESSAGES }, nextMessage));
      // Before, at or just after the commit of some of them.
      const moment = random.below(3);
      if (moment === 1) await publishing;
      const seen =
        moment === 2 ? await server.until('s', ({ rowsIn }) => rowsIn > before) : await server.stats('s');
      cutShort += seen.rowsIn < published;
      if (RESTARTS.includes(round)) {
        await publishing;
        await feed.restart();
      }
      await server.stop('SIGKILL');
      await publishing;
      await server.start();
    }

    const read = async () => (await sqlOf(server, 'FROM totals'))[0];
    const { rows, kinds, total } = await eventually(read, (each) => each.kinds >= published);
    assert.deepEqual([kinds, total], [published, (published * (published - 1)) / 2]);
    if (isExact) assert.equal(rows, published);
    assert.ok(cutShort > 0);
    t.diagnostic(
      `${published} rows, ${rows - published} repeated; ${cutShort} kills came with rows unstored`,
    );
  });
}
