// The package and the program as users get them, each installed in an empty folder.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { build, createServer } from 'vite';
import webpack from 'webpack';
import { ORDERS, order, Server } from '../tests/support/server.mjs';
import { scratchFolder, webSocketFeed } from '../tests/support/servers.mjs';
import { nextEvent } from '../tests/support/waiting.mjs';
import { quick, root } from '../tools/paths.mjs';
import { serveFolders } from '../tools/static-server.mjs';
import { openPage } from './browser.mjs';

const LONG = { timeout: 1_200_000 };

/** All that is installed under include/millrace, apart from Abseil's. */
const HEADERS = [
  'core/base/int128.h',
  'core/base/json.h',
  'core/base/status.h',
  'core/base/word.h',
  'native/base/clock.h',
  'native/client/server_client.h',
  'native/engine/engine.h',
  'native/flow/callbacks.h',
  'native/flow/flow.h',
  'native/flow/javascript_only.h',
  'native/flow/providers.h',
  'native/flow/scope.h',
  'native/flow/terminals.h',
  'native/flow/untyped.h',
];

async function run(cwd, command, args, options) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle)|NODE_TEST)/.test(name)),
  );
  return (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26, ...options })).stdout;
}

async function install(t, what) {
  const folder = scratchFolder(t);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  await run(folder, 'npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', what]);
  return folder;
}

/** It does not build again, since other tests are using what is built. */
async function pack(t) {
  const folder = scratchFolder(t);
  const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  for (const name of [...manifest.files, 'LICENSE', 'README.md'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  return join(folder, (await run(folder, 'npm', ['pack', '--silent'])).trim());
}

async function useStreamAndWindow(from) {
  const { SplitEngine } = await import(from);
  const engine = new SplitEngine({ workers: 2 });
  const stream = await engine.streamAsync({
    format: 'csv',
    columns: { region: 'category', price: 'number' },
  });
  const totals = await stream.windowAsync({ by: 'region', agg: { revenue: 'sum(price)' } });
  await stream.push('EU,1.5\nEU,2\n');
  const rows = await totals.watch().find((groups) => groups.length > 0);
  await engine.close();
  return rows;
}

async function checkInstalled(t, folder) {
  const expected = [{ region: 'EU', revenue: 3.5 }];
  const script = `await import('millrace/node'); console.log(JSON.stringify(await (${useStreamAndWindow})('millrace')))`;
  assert.deepEqual(
    JSON.parse(await run(folder, process.execPath, ['--input-type=module', '-e', script])),
    expected,
  );
  const site = await serveFolders({
    '/node_modules/': join(folder, 'node_modules'),
    '/': join(root, 'e2e', 'blank'),
  });
  t.after(site.close);
  const page = await openPage(t, site.url);
  assert.deepEqual(await page.evaluate(useStreamAndWindow, '/node_modules/millrace/dist/index.js'), expected);
  assert.ok(existsSync(join(folder, 'node_modules', 'millrace', 'LICENSE')));
}

test('packed, it passes publint and attw, has types that stand alone, and runs in Node and a page', async (t) => {
  const tarball = await pack(t);
  await run(root, 'publint', ['--strict', tarball]);
  await run(root, 'attw', [tarball]);
  const folder = await install(t, tarball);
  await checkInstalled(t, folder);

  writeFileSync(
    join(folder, 'use.ts'),
    `import { connectServer, type Row, SplitEngine } from 'millrace';
    const rows: Row[] = await (await connectServer('')).stream('s').window('w').readAsync();
    // @ts-expect-error
    new SplitEngine({ workers: rows });
    import type { PanelKind } from 'millrace/ui';
    const kind: PanelKind | undefined = document.createElement('millrace-panel').kind;
    // @ts-expect-error
    document.createElement('millrace-dashboard').document = { version: 1, panels: [{ kind: 'pie' }] };`,
  );
  await run(folder, 'tsc', ['--strict', '--noEmit', '--target', 'es2022', '--module', 'nodenext', 'use.ts']);
});

test('installed from a git URL, it builds itself and runs in Node and a page', LONG, async (t) => {
  const repository = scratchFolder(t);
  const names = (
    await run(root, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'])
  ).split('\0');
  for (const name of names.filter((each) => each && existsSync(join(root, each))))
    cpSync(join(root, name), join(repository, name));
  for (const args of [
    ['init'],
    ['add', '.'],
    ['-c', 'user.name=test', '-c', 'user.email=test@localhost', 'commit', '-m', 'All'],
  ])
    await run(repository, 'git', args);
  await checkInstalled(t, await install(t, `git+file://${repository}`));
});

test('the package and its components load under webpack and esbuild, and from another origin', async (t) => {
  const folder = await install(t, await pack(t));
  const dist = 'node_modules/millrace/dist';
  const feed = await webSocketFeed(t, (_, socket) => socket.send(order('EU') + order('US')));
  // A regular expression is fetched late, from beside the package.
  const elements = `<millrace-feed name="orders" src="${feed}"></millrace-feed>
    <millrace-panel sql="SELECT count(*) FILTER (region ~ 'E.') || ' found' FROM orders"></millrace-panel>`;
  const check = async (output, script, options) => {
    mkdirSync(join(folder, output), { recursive: true });
    writeFileSync(
      join(folder, output, 'index.html'),
      `<script type="module" src="${script}"></script>${elements}`,
    );
    const site = await serveFolders({ '/': join(folder, output) }, options);
    t.after(site.close);
    await (await openPage(t, site.url)).getByRole('cell', { name: '1 found' }).waitFor();
  };
  writeFileSync(join(folder, 'app.js'), "import 'millrace/ui';");

  const built = await promisify(webpack)({
    mode: 'production',
    context: folder,
    entry: './app.js',
    optimization: { minimize: false },
    performance: false,
    output: { path: join(folder, 'webpack') },
  });
  assert.deepEqual(built.toJson({ all: false, errors: true }).errors, []);
  await check('webpack', 'main.js');

  const beside = ['worker.js', 'core-module.wasm', 'regex-module.wasm'].map((name) => `${dist}/${name}`);
  const flags = [
    '--bundle',
    '--format=esm',
    '--splitting',
    '--loader:.wasm=copy',
    '--entry-names=[name]',
    '--outdir=esbuild',
  ];
  await run(folder, 'esbuild', ['app.js', ...beside, ...flags]);
  await check('esbuild', 'app.js');

  const cdn = await serveFolders(
    { '/': join(folder, dist) },
    { headers: { 'access-control-allow-origin': '*' } },
  );
  t.after(cdn.close);
  const headers = { 'content-security-policy': `script-src ${cdn.url} blob: 'wasm-unsafe-eval'` };
  await check('cdn', `${cdn.url}/ui/index.js`, { headers });
});

test('the React example works under StrictMode, in development and in production, and leaves nothing open', async (t) => {
  const folder = await install(t, await pack(t));
  for (const name of ['index.html', 'main.jsx', 'vite.config.js'])
    cpSync(join(root, 'examples', 'react', name), join(folder, name));
  for (const name of ['react', 'react-dom'])
    symlinkSync(join(root, 'node_modules', name), join(folder, 'node_modules', name));
  const sockets = new Set();
  const feed = await webSocketFeed(t, (_, socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
    socket.send(order('EU', 2, Date.now()).repeat(3));
  });
  const check = async (url) => {
    const page = await openPage(t, `${url}/?feed=${feed}`);
    await page.getByRole('row', { name: /^EU 3 2/ }).waitFor();
    await page.locator('canvas').waitFor();
    assert.equal(sockets.size, 1);
    const ends = [...sockets, ...page.workers()].map((each) => nextEvent(each, 'close'));
    await page.getByRole('button', { name: 'Hide' }).click();
    await Promise.all(ends);
    await page.close();
  };

  const development = await createServer({
    root: folder,
    logLevel: 'error',
    server: { host: '127.0.0.1', port: 0, hmr: false },
  });
  t.after(() => development.close());
  await development.listen();
  await check(`http://127.0.0.1:${development.httpServer.address().port}`);

  // The development server has set this, and the build would go by it.
  process.env.NODE_ENV = 'production';
  await build({ root: folder, logLevel: 'error' });
  const site = await serveFolders({ '/': join(folder, 'dist') });
  t.after(site.close);
  await check(site.url);
});

test(
  'the installed program runs with an empty environment, and an outside project builds on the public headers alone',
  LONG,
  async (t) => {
    const folder = scratchFolder(t);
    await run(root, 'cmake', [
      '--install',
      quick ? 'build/dev' : 'build/native',
      '--prefix',
      join(folder, 'first'),
    ]);
    const prefix = join(folder, 'moved');
    renameSync(join(folder, 'first'), prefix);
    const include = join(prefix, 'include');
    assert.deepEqual(
      readdirSync(include, { recursive: true })
        .filter((path) => path.includes('.') && !path.startsWith('millrace/absl/'))
        .sort(),
      HEADERS.map((header) => `millrace/${header}`),
    );
    writeFileSync(join(folder, 'all.cc'), HEADERS.map((header) => `#include "${header}"\n`).join(''));
    await run(folder, 'clang++', ['-std=c++20', '-fsyntax-only', `-I${include}/millrace`, 'all.cc']);

    const program = join(prefix, 'bin', 'millrace');
    const loaded = (await run(folder, 'ldd', [program])).match(/(?<==> )\S+/g);
    assert.deepEqual(
      loaded.filter((path) => !path.startsWith(prefix) && !/^\/(usr\/)?lib/.test(path)),
      [],
    );
    for (const library of ['libboost_url', 'libutf8proc'])
      assert.ok(
        loaded.some((path) => path.startsWith(prefix) && path.includes(library)),
        library,
      );
    writeFileSync(join(folder, 'orders'), order('EU') + order('EU'));
    assert.equal(
      await run(folder, program, ['query', 'orders', '--by', 'region'], { env: {} }),
      '{"region":"EU","count":2}\n',
    );

    const server = await new Server(
      t,
      { streams: { orders: ORDERS } },
      { program, wrapper: ['env', '-i'] },
    ).start();
    assert.match((await server.request('/')).body, /<title>Millrace/);
    await server.post('orders', order('EU'));
    const built = join(folder, 'example');
    mkdirSync(built);
    await run(built, 'cmake', [
      join(root, 'examples', 'cpp'),
      '-GNinja',
      '-DCMAKE_CXX_COMPILER=clang++',
      `-DCMAKE_PREFIX_PATH=${prefix}`,
    ]);
    await run(built, 'cmake', ['--build', '.']);
    assert.equal(
      await run(built, './example', [server.url, 'orders', 'totals']),
      '[{"region":"EU","n":1,"revenue":1}]\n',
    );
    const sql = "SELECT count(*) AS n FROM input WHERE region ~ 'E.'";
    assert.equal(await run(folder, 'sh', ['-c', 'example/live "$0" < orders', sql]), '[{"n":2}]\n');
  },
);
