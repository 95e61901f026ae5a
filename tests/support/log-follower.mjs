// Follows a log with the package, in a process that a test can stop. It answers each message with
// what it has read and reported so far.

import { SplitEngine } from '../../dist/index.js';

const [path, format] = process.argv.slice(2);
const stream = await new SplitEngine({ workers: 1 }).streamAsync({ format, columns: { n: 'number' } });
await stream.connect(0, { path, follow: true });
process.on('message', async () => {
  const { errors, badLines } = await stream.flushAsync();
  const { n } = await stream.toColumnsAsync();
  process.send({ numbers: [...n], reports: errors.map(({ message }) => message), badLines });
});
process.send('ready');
