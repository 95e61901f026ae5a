import { type ColumnInfo, Table } from '../engine/table.js';
import type { WindowStats } from '../types.js';
import type { ClientTransport } from './client-transport.js';

/** For a request that is answered with rows. Only a reading has `stats`. */
export async function askForTable<Stats = WindowStats>(
  transport: ClientTransport,
  request: object,
  signal: AbortSignal | undefined,
) {
  type Head = { columns: ColumnInfo[]; stats: Stats };
  const { value, body } = await transport.call<Head>({ ...request, packed: true }, signal);
  const { core } = transport;
  const rows = core.module.unpackRows(JSON.stringify(value.columns), body);
  return { table: new Table(value.columns, rows, core), stats: value.stats };
}
