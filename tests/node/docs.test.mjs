import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';
import { batchFrame } from '../support/frames.mjs';
import { serve } from '../support/server.mjs';

const read = (page) => readFileSync(join(root, page), 'utf8');

function checkExample(page, adapt = (code) => code) {
  const [, code] = /```js\n(import .*?)```/s.exec(read(page));
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', adapt(code)], {
    cwd: root,
    encoding: 'utf8',
  });
  assert.equal(printed.trim(), /console\.log.* \/\/ (.*)/.exec(code)[1]);
}

for (const page of ['README.md', 'docs/queries.md', 'docs/binary-feeds.md', 'docs/flows.md'])
  test(`the example in ${page} prints what it says`, () => checkExample(page));

test("the example of the server's client runs against that of the server", async (t) => {
  const config = JSON.parse(/```json\n(.*?)```/s.exec(read('docs/server.md'))[1]);
  const server = await serve(t, { ...config, listen: '127.0.0.1:0' });
  checkExample('docs/server-client.md', (code) => code.replace(`http://${config.listen}`, server.url));
});

test('the frame that docs/binary-feeds.md spells out is a true one', () => {
  const [, listing] = /in 64 bytes:\s+```(.*?)```/s.exec(
    readFileSync(join(root, 'docs/binary-feeds.md'), 'utf8'),
  );
  const expected = batchFrame([1, 2], { labels: ['oak', 'elm'], codes: [0, 1] });
  assert.equal(listing.match(/\b[0-9a-f]{8}\b/g).join(''), expected.toString('hex'));
});
