import { type ColumnInfo, Table } from '../engine/table.js';
import type { WindowStats } from '../types.js';
import type { ClientTransport } from './client-transport.js';

/** For a request that is answered with rows. Only a window's reading has `stats`. */
export async function askForTable(
  transport: ClientTransport,
  request: object,
  signal: AbortSignal | undefined,
) {
  type Head = { columns: ColumnInfo[]; stats: WindowStats };
  const { value, body } = await transport.call<Head>({ ...request, packed: true }, signal);
  const { core } = transport;
  core.call({ op: 'unpack', columns: value.columns }, [body]);
  return { table: new Table(value.columns, core.output(), core), stats: value.stats };
}
