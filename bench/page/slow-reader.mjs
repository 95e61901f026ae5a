// The receiving half of the backpressure benchmark, for Node and for a page alike.

/** Reads a target to its end with a costly window running, and notes the largest backlog seen. */
export async function readSlowly({ SplitEngine }, target) {
  const engine = new SplitEngine({ workers: 1 });
  const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
  const stream = await engine.streamAsync({ format: 'ndjson', columns, keepRows: 0 });
  await stream.windowAsync({
    by: ['cust', 'region'],
    agg: { p: 'p99(pow(price, 1.5))', prices: 'approxDistinct(price)' },
  });
  const connection = await stream.connect(0, target);
  let backlog = 0;
  while (connection.state === 'online') {
    const { unparsedBytes, bytesIn } = await stream.statsAsync();
    backlog = Math.max(backlog, unparsedBytes);
    // The sender works out from this how far ahead it is. It fails once the feed has ended.
    await connection.send(`${bytesIn - unparsedBytes}\n`).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  const { rowsIn, droppedBytes } = await stream.statsAsync();
  await engine.close();
  return { backlog, rowsIn, droppedBytes };
}
