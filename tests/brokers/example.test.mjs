import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { natsPath } from '../../tools/debian.mjs';
import { root } from '../../tools/paths.mjs';
import { serverProgram } from '../support/server.mjs';
import { eventually, exitOf } from '../support/waiting.mjs';

// Just below those that the other tests choose from.
const PORT = 19_980;

test("the example's cluster starts, and its last server answers for all the parts", async (t) => {
  const PATH = process.env.PATH + delimiter + dirname(natsPath());
  const env = { ...process.env, PATH, PORT, MILLRACE_PROGRAM: serverProgram };
  const child = spawn(process.execPath, [join(root, 'examples/cluster/start.mjs')], { env, stdio: 'ignore' });
  const closed = exitOf(child);
  t.after(() => child.kill() && closed());
  const read = () =>
    fetch(`http://127.0.0.1:${PORT + 2}/views/revenue?sort=region`).then(
      (response) => response.json(),
      () => [],
    );
  const rows = await eventually(read, ({ length }) => length === 3);
  assert.deepEqual(
    rows.map(({ region }) => region),
    ['Asia', 'EU', 'US'],
  );
});
