// Prints how long one engine takes, in this new process, from its import to its first answer.

const CSV = '1,7,1.5,EU\n2,8,2.5,EU\n3,7,4,APAC\n';

const ENGINES = {
  async millrace() {
    const { SplitEngine } = await import('../../dist/index.js');
    const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
    const stream = await new SplitEngine({ workers: 1 }).streamAsync({ format: 'csv', columns });
    await stream.push(CSV);
    await stream.flushAsync();
    return (await stream.groupBy({ key: 'region' }).aggAsync({ n: 'count()', sum: 'sum(price)' })).toRows();
  },
  async duckdb() {
    const { BY_REGION, openDuckDb, rowsOf } = await import('./duckdb.mjs');
    const database = await openDuckDb();
    database.load(new TextEncoder().encode(CSV));
    return rowsOf(database.table(BY_REGION));
  },
};

const start = performance.now();
const answer = await ENGINES[process.argv[2]]();
process.stdout.write(JSON.stringify({ ms: performance.now() - start, answer }), () => process.exit());
