import { type ColumnInfo, Table } from '../engine/table.js';
import type { WindowStats } from '../types.js';
import type { Line } from './client-transport.js';

/** For a request that is answered with rows. Only a window's reading has `stats`. */
export async function askForTable(line: Line, request: object, signal: AbortSignal | undefined) {
  type Head = { columns: ColumnInfo[]; stats: WindowStats };
  const { value, body } = await line.call<Head>({ ...request, packed: true }, signal);
  const { core } = line;
  core.call({ op: 'unpack', columns: value.columns }, [body]);
  return { table: new Table(value.columns, core.output(), core), stats: value.stats };
}
