// Other readers of the orders as CSV. Each is timed from bytes to typed columns, and then asked for its answer.

import { initParser } from 'udsv';
import { chunksOf } from '../feeds.mjs';
import { answerOf, timed } from '../measure.mjs';
import { BY_REGION, openDuckDb, rowsOf } from './duckdb.mjs';

const HEADER = 'ts,cust,price,region';

function udsv(bytes) {
  const cols = HEADER.split(',').map((name) => ({ name, type: name === 'region' ? 's' : 'n', repl: {} }));
  return async () => {
    const { ms, result } = await timed(() => {
      const parser = initParser({ skip: 0, col: ',', row: '\n', encl: '"', esc: '"', trim: false, cols });
      const decoder = new TextDecoder();
      for (const chunk of chunksOf(bytes, 64 * 1024))
        parser.chunk(decoder.decode(chunk, { stream: true }), parser.typedCols);
      return parser.end();
    });
    return { ms, answer: answerOf(result[3], result[2]) };
  };
}

async function duckDbWasm(bytes) {
  const database = await openDuckDb();
  return async () => ({
    ms: (await timed(() => database.load(bytes))).ms,
    answer: rowsOf(database.table(BY_REGION)),
  });
}

async function perspective(bytes) {
  const { default: client } = await import('@perspective-dev/client');
  const text = `${HEADER}\n${bytes}`;
  return async () => {
    const table = await client.table({ ts: 'float', cust: 'integer', price: 'float', region: 'string' });
    const { ms } = await timed(() => table.update(text).then(() => table.size()));
    const view = await table.view({ columns: ['region', 'price'] });
    const { region, price } = await view.to_columns();
    await view.delete();
    await table.delete();
    return { ms, answer: answerOf(region, price) };
  };
}

/** Each takes the bytes, and gives a contender for `race`. */
export const CSV_PEERS = { uDSV: udsv, 'DuckDB-Wasm': duckDbWasm, Perspective: perspective };
