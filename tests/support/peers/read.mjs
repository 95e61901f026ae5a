// Run as a program, it reads one feed in Node, under the environment that it is given.

/** It names nothing outside itself, so that a page can run it too. */
export async function readFeed([packageUrl, options, target]) {
  const { SplitEngine } = await import(packageUrl);
  const engine = new SplitEngine({ workers: 1 });
  const stream = await engine.streamAsync(options);
  globalThis.countRows = async () => (await stream.flushAsync()).rows;
  const failure = await stream
    .connect(0, target)
    .then(({ done }) => done)
    .catch((error) => error);
  const { errors, badLines } = await stream.flushAsync();
  const rows = await stream.toRowsAsync();
  await engine.close();
  const reports = [...errors, failure].map((error) => error?.message ?? '').join('\n');
  return { rows, failed: failure !== undefined, badLines, reports };
}

if (process.argv[1] === import.meta.filename)
  console.log(JSON.stringify(await readFeed(JSON.parse(process.argv[2]))));
