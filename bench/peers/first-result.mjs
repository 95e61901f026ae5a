// Prints how long one engine takes, in this new process, from its import to its first answer.

const CSV = '1,7,1.5,EU\n2,8,2.5,EU\n3,7,4,APAC\n';

const ENGINES = {
  async millrace() {
    const { SplitEngine } = await import('../../dist/index.js');
    const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
    const engine = new SplitEngine({ workers: 1 });
    const stream = await engine.streamAsync({ format: 'csv', columns });
    await stream.push(CSV);
    await stream.flushAsync();
    const groups = await stream.groupBy({ key: 'region' }).aggAsync({ n: 'count()', sum: 'sum(price)' });
    return [groups.toRows(), engine];
  },
  async duckdb() {
    const { BY_REGION, openDuckDb, rowsOf } = await import('./duckdb.mjs');
    const database = await openDuckDb();
    database.load(new TextEncoder().encode(CSV));
    return [rowsOf(database.table(BY_REGION)), database];
  },
};

const start = performance.now();
const [answer, opened] = await ENGINES[process.argv[2]]();
console.log(JSON.stringify({ ms: performance.now() - start, answer }));
await opened.close();
