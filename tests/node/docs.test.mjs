import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../tools/paths.mjs';

for (const page of ['README.md', 'docs/queries.md']) {
  test(`the example in ${page} prints what it says`, () => {
    const [, code] = /```js\n(import .*?)```/s.exec(readFileSync(join(root, page), 'utf8'));
    const printed = execFileSync(process.execPath, ['--input-type=module', '-e', code], {
      cwd: root,
      encoding: 'utf8',
    });
    assert.equal(printed.trim(), /console\.log.* \/\/ (.*)/.exec(code)[1]);
  });
}
