// Checked by the compiler, and never run.

import { SplitEngine } from '../../dist/index.js';

const engine = new SplitEngine();
const trades = await engine.streamAsync({
  name: 'trades',
  columns: { t: 'date', symbol: 'category', price: { type: 'number', path: 'p' } },
  timeColumn: 't',
});
await trades.push([{ t: new Date(), symbol: 'X', p: 1 }]);
await trades.windowAsync({ by: 'symbol', timeColumn: 't', agg: { n: 'count()' } });
const rows = (await trades.sortAsync('-price')).toRows();
export const price: number | null | undefined = rows[0]?.price;
export const symbols: Promise<(string | null)[]> = trades
  .tail()
  .map((row) => row.symbol)
  .collect();

// @ts-expect-error There is no such column.
await trades.windowAsync({ by: 'sybmol', agg: { n: 'count()' } });
// @ts-expect-error Nor here.
await trades.sortAsync('-prize');
// @ts-expect-error Nor here.
await engine.streamAsync({ columns: { t: 'date' }, timeColumn: 'time' });

const inferred = await engine.streamAsync({ name: 'log', key: 'id', timeColumn: 'at' });
await inferred.sortAsync('-anything');

const view = await engine.liveAsync<{ n: number }>('SELECT count(*) AS n FROM trades');
export const counts: number[] = (await view.readAsync()).map(({ n }) => n);
export const once: { n: number }[] = (await engine.sqlAsync<{ n: number }>('SELECT 1 AS n')).toRows();
