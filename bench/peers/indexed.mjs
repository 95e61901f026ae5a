// Perspective's table with an index, which keeps the latest row for each.

import client from '@perspective-dev/client';
import { answerOf, timed } from '../measure.mjs';

/** Gives a contender for `race`. Each of `updates` is whole in itself, as text or Arrow's bytes. */
export const perspectiveUpserts = (updates, format) => async () => {
  const columns = { level: 'string', symbol: 'string', price: 'float', size: 'float', ts: 'float' };
  const table = await client.table(columns, { index: 'level' });
  const { ms } = await timed(async () => {
    for (const update of updates) await table.update(update, { format });
    await table.size();
  });
  const view = await table.view({ columns: ['symbol', 'size'] });
  const { symbol, size } = await view.to_columns();
  await view.delete();
  await table.delete();
  return { ms, answer: answerOf(symbol, size) };
};
