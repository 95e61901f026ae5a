// DuckDB-Wasm on the calling thread, which is its one-thread build with the least overhead.

import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export const ORDER_COLUMNS = "columns = {ts: 'BIGINT', cust: 'INTEGER', price: 'DOUBLE', region: 'VARCHAR'}";

export async function openDuckDb() {
  const duckdb = require('@duckdb/duckdb-wasm/blocking');
  const bundle = (name) => ({ mainModule: require.resolve(`@duckdb/duckdb-wasm/dist/duckdb-${name}.wasm`) });
  const bundles = { mvp: bundle('mvp'), eh: bundle('eh') };
  const database = await duckdb.createDuckDB(bundles, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME);
  await database.instantiate();
  database.open({ query: { castBigIntToDouble: true } });
  const connection = database.connect();
  connection.query('SET autoinstall_known_extensions = false; SET autoload_known_extensions = false');
  return {
    table: (sql) => connection.query(sql),
    /** Fills the table `orders` from CSV with no header. */
    load(bytes) {
      database.registerFileBuffer('orders.csv', bytes);
      connection.query(
        `CREATE OR REPLACE TABLE orders AS FROM read_csv('orders.csv', auto_detect = false, header = false, ${ORDER_COLUMNS})`,
      );
      database.dropFile('orders.csv');
    },
    close: () => database.reset(),
  };
}

export const BY_REGION = 'SELECT region AS key, count(*) AS n, sum(price) AS sum FROM orders GROUP BY 1';

export const rowsOf = (table) => table.toArray().map((row) => row.toJSON());
