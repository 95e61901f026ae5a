import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { program, root } from '../../tools/paths.mjs';
import { findFiles } from '../../tools/sources.mjs';
import { batchFrame } from '../support/frames.mjs';
import { serve } from '../support/server.mjs';
import { scratchFolder } from '../support/servers.mjs';
import { eventually, runProgramSync } from '../support/waiting.mjs';

const read = (page) => readFileSync(join(root, page), 'utf8');

const programsOf = (page) => [...read(page).matchAll(/```js\n(import .*?)```/gs)].map(([, code]) => code);

function checkExample(page, adapt) {
  checkProgram(programsOf(page)[0], adapt);
}

function checkProgram(code, adapt = (same) => same) {
  const printed = runProgramSync(process.execPath, ['--input-type=module', '-e', adapt(code)], {
    cwd: root,
    encoding: 'utf8',
  });
  assert.equal(printed.trim(), /console\.log.* \/\/ (.*)/.exec(code)[1]);
}

for (const page of [
  'README.md',
  'docs/start.md',
  'docs/guides/checking.md',
  'docs/reference/sql.md',
  'docs/reference/views.md',
  'docs/reference/inference.md',
  'docs/reference/queries.md',
  'docs/reference/binary-feeds.md',
])
  test(`the example in ${page} prints what it says`, () => checkExample(page));

for (const page of ['docs/reference/flows.md', 'docs/reference/scopes.md']) {
  test(`the programs in ${page} print what they say`, () => {
    const printing = programsOf(page).filter((code) => code.includes('console.log'));
    assert.ok(printing.length > 1);
    for (const code of printing) checkProgram(code);
  });
}

test("the example of the server's client runs against that of the server", async (t) => {
  const config = JSON.parse(/```json\n(.*?)```/s.exec(read('docs/reference/server.md'))[1]);
  const server = await serve(t, { ...config, listen: '127.0.0.1:0' });
  checkExample('docs/reference/server-client.md', (code) =>
    code.replace(`http://${config.listen}`, server.url),
  );
});

for (const page of [
  'README.md',
  'docs/start.md',
  'docs/reference/sql.md',
  'docs/guides/files.md',
  'docs/reference/logs.md',
]) {
  test(`the commands in ${page} print what it says`, (t) => {
    const cwd = scratchFolder(t);
    const sessions = [...read(page).matchAll(/```console\n\$ cat feed\n(.*?)\$ (.*?)\n(.*?)```/gs)];
    assert.equal(sessions.length, read(page).split('```console').length - 1);
    for (const [, feed, command, printed] of sessions) {
      writeFileSync(join(cwd, 'feed'), feed);
      const env = { PATH: `${dirname(program)}:${process.env.PATH}` };
      assert.equal(
        runProgramSync('sh', ['-c', command], { cwd, env, encoding: 'utf8', stdio: 'pipe' }),
        printed,
      );
    }
  });
}

for (const recipe of read('docs/guides/live-queries.md').split(/^## /m).slice(1)) {
  test(`a live recipe gives what it says, on the command line and in the package: ${recipe.split('\n')[0]}`, (t) => {
    const cwd = scratchFolder(t);
    const [sql, session, code] = ['sql', 'console', 'js'].map(
      (kind) => new RegExp(`\`\`\`${kind}\n(.*?)\`\`\``, 's').exec(recipe)[1],
    );
    writeFileSync(join(cwd, 'query.sql'), sql);
    for (const [, name, text] of session.matchAll(/\$ cat (\S+)\n([^$]*)/g))
      writeFileSync(join(cwd, name), text);
    const [, command, printed] = /\$ (millrace .*?)\n(.*)/s.exec(session);
    const options = {
      cwd,
      env: { PATH: `${dirname(program)}:${process.env.PATH}` },
      encoding: 'utf8',
      stdio: 'pipe',
    };
    const withoutClock = (csv) => csv.replace(/^[^,]*,/gm, '');
    assert.equal(withoutClock(runProgramSync('sh', ['-c', command], options)), withoutClock(printed));

    const { rows } = JSON.parse(runProgramSync('sh', ['-c', command.replace('--output csv', '')], options));
    const whole = `import { readFileSync } from 'node:fs';
      import { SplitEngine } from ${JSON.stringify(join(root, 'dist', 'index.js'))};
      const [engine, sql] = [new SplitEngine({ workers: 2 }), readFileSync('query.sql', 'utf8')];
      ${code}
      console.log(JSON.stringify(await view.readAsync()));
      await engine.close();`;
    const closed = code.includes(' sql, ') ? rows.slice(0, -1) : rows;
    assert.deepEqual(
      JSON.parse(runProgramSync(process.execPath, ['--input-type=module', '-e', whole], options)),
      closed,
    );
  });
}

test("the views in the server's manual are kept", async (t) => {
  const config = JSON.parse(
    `{${/### Views\s+```json\n(.*?)```/s.exec(read('docs/reference/server.md'))[1]}}`,
  );
  const server = await serve(t, config);
  await server.post('log', '{"ts":"2026-01-31T10:00:00Z","host":"a","status":503}');
  assert.deepEqual((await server.request('/views/errors')).body, [{ host: 'a', n: 1 }]);
});

test('the rows that docs/guides/serve.md posts reach its view and raise its alert', async (t) => {
  const page = read('docs/guides/serve.md');
  const server = await serve(t, { ...JSON.parse(/```json\n(.*?)```/s.exec(page)[1]), listen: '127.0.0.1:0' });
  const [, rows] = /--data-binary "(.*?)"/s.exec(page);
  await server.post('requests', rows.replaceAll('$now', new Date().toISOString()));
  assert.deepEqual((await server.request('/views/errors')).body, [{ host: 'web1', n: 2 }]);
  await eventually(async () => (await server.request('/alerts')).body[0]?.alert === 'failing');
});

test('the README leads to every page of the manual', () => {
  for (const page of findFiles(['docs'], /\.md$/)) assert.ok(read('README.md').includes(`(${page})`), page);
});

test('every link in the manual leads to a file and a heading that are there', () => {
  const anchorOf = (heading) =>
    heading
      .replace(/^#+ /, '')
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  for (const page of ['README.md', 'CHANGELOG.md', ...findFiles(['docs'], /\.md$/)]) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!http)([^)#\s]*)(?:#([^)]*))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(existsSync(join(root, target)), `${page}: ${link}`);
      if (anchor)
        assert.ok(
          read(target)
            .match(/^#+ .*/gm)
            .map(anchorOf)
            .includes(anchor),
          `${page}: ${link}`,
        );
    }
  }
});

test('the frame that docs/reference/binary-feeds.md spells out is a true one', () => {
  const [, listing] = /in 64 bytes:\s+```(.*?)```/s.exec(
    readFileSync(join(root, 'docs/reference/binary-feeds.md'), 'utf8'),
  );
  const expected = batchFrame([1, 2], { labels: ['oak', 'elm'], codes: [0, 1] });
  assert.equal(listing.match(/\b[0-9a-f]{8}\b/g).join(''), expected.toString('hex'));
});

test('`engines` admits just the versions of Node that have process.getBuiltinModule, and the manual agrees', () => {
  const ranges = [...JSON.parse(read('package.json')).engines.node.matchAll(/(\^|>=)(\d+)\.(\d+)/g)];
  const admits = ([major, minor]) =>
    ranges.some(([, how, first, least]) =>
      major === +first ? minor >= +least : how === '>=' && major > +first,
    );
  const versions = ['18.20', '20.15', '20.16', '20.19', '21.7', '22.2', '22.3', '23.0', '24.0'];
  assert.deepEqual(
    versions.filter((version) => admits(version.split('.').map(Number))),
    ['20.16', '20.19', '22.3', '23.0', '24.0'],
  );
  for (const [, , major, minor] of ranges)
    assert.ok(read('docs/guides/install.md').includes(`${major}.${minor}`));
});
