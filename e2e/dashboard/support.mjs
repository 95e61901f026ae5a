// Works a dashboard as a user does, and reads what it shows.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { DEADLINE_MS, exitOf, nextEvent, runProgram, runProgramSync } from '../../tests/support/waiting.mjs';
import { program, root } from '../../tools/paths.mjs';
import { serveFolders } from '../../tools/static-server.mjs';
import { duckdbPath } from '../../tools/toolchain.mjs';
import { openPage } from '../browser.mjs';

export const MARKUP = '<img src=x onerror=alert(1)>';
export const ZONE = 'Asia/Tokyo';

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? DEADLINE_MS / 2);

/** Tall, since a panel that is off screen is not kept current. */
export async function browse(t, url, options) {
  const page = await openPage(t, url, {
    locale: 'en-GB',
    timezoneId: ZONE,
    viewport: { width: 1400, height: 2000 },
    ...options,
  });
  page.setDefaultTimeout(PATIENCE_MS);
  return page;
}

/** The page on a site that has nothing else. */
export async function emptySite(t) {
  const site = await serveFolders({ '/': join(root, 'build', 'page') });
  t.after(site.close);
  return `${site.url}/`;
}

/** Runs `millrace ui`, and gives its address. */
export async function startUi(t, args, { input, ...options } = {}) {
  const child = spawn(program, ['ui', '--no-open', ...args], options);
  const ended = exitOf(child);
  t.after(async () => {
    child.kill();
    assert.equal(await ended(), 0);
  });
  child.stdin.end(input);
  const [line] = await nextEvent(createInterface(child.stdout), 'line');
  return JSON.parse(line).listening;
}

export function duckdb(sql) {
  const printed = runProgramSync(duckdbPath(), ['-jsonlines', '-c', `SET TimeZone = '${ZONE}'; ${sql}`], {
    encoding: 'utf8',
  });
  return printed
    .split('\n')
    .filter((line) => line.endsWith('}'))
    .map((line) => Object.values(JSON.parse(line)));
}

export const asText = (rows) => rows.map((row) => row.map(String));

export const panel = (page, title) => page.getByRole('region', { name: title, exact: true });
export const button = (within, name) => within.getByRole('button', { name, exact: typeof name === 'string' });
export const dialog = (page) => page.getByRole('dialog');

/** Asks at each frame until the answer is the one expected. */
export async function becomes(page, read, expected) {
  const end = Date.now() + PATIENCE_MS;
  let found = await read();
  while (!isDeepStrictEqual(found, expected) && Date.now() < end) {
    await page.evaluate(() => new Promise(requestAnimationFrame));
    found = await read();
  }
  assert.deepEqual(found, expected);
}

/** The cells of a table or the labels and values of bars, without separators of thousands. */
export const cellsOf = (within) =>
  within
    .locator('tbody tr, .bar')
    .evaluateAll((rows) =>
      rows.map((row) =>
        [...row.children]
          .filter((cell) => !cell.matches('.tools'))
          .map((cell) => cell.textContent.replace(/^[\d,]+(\.\d+)?$/, (n) => n.replaceAll(',', ''))),
      ),
    );

export const shows = (within, rows) => becomes(within.page(), () => cellsOf(within), asText(rows));

export const counts = (within, number) =>
  becomes(
    within.page(),
    async () => (await within.locator('.number').allTextContents()).join().replaceAll(',', ''),
    String(number),
  );

export async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(
    ([fileName, base64]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], fileName));
      return transfer;
    },
    [name, Buffer.from(bytes).toString('base64')],
  );
  await button(page, 'Feed').waitFor();
  await page.dispatchEvent('body', 'drop', { dataTransfer });
}

export async function connect(page, address, message = '') {
  await button(page, 'Feed').click();
  await dialog(page).getByLabel('Address').fill(address);
  await dialog(page).getByLabel('Message to send').fill(message);
  await button(dialog(page), 'Connect').click();
}

export async function addPanel(page, kind, title, { sql, ...boxes }) {
  await button(page, 'Panel').click();
  await dialog(page).getByLabel(kind, { exact: true }).check();
  for (const [label, text] of Object.entries(boxes))
    await dialog(page).getByLabel(label, { exact: true }).fill(text);
  if (sql) {
    await button(dialog(page), 'Edit as SQL').click();
    await dialog(page).getByRole('textbox', { name: 'SQL' }).fill(sql);
  }
  await dialog(page).getByLabel('Title').fill(title);
  await button(dialog(page), 'Save').click();
  await dialog(page).waitFor({ state: 'detached' });
  return panel(page, title);
}

export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(dialog(page), name).click()]);
  return readFileSync(await download.path());
}

export async function closeDialog(page) {
  await button(dialog(page), 'Close').click();
  await dialog(page).waitFor({ state: 'detached' });
}

export async function openTakeAway(within) {
  await within.hover();
  await button(within, 'Export, or copy as code').click();
  return dialog(within.page());
}

export const shellOptions = (cwd) => ({ cwd, env: { PATH: `${dirname(program)}:${process.env.PATH}` } });

/** Gives the rows that a copied command prints. */
export async function runCommand(command, folder) {
  const { stdout } = await runProgram('bash', ['-c', command], shellOptions(folder));
  return stdout
    .trim()
    .split('\n')
    .flatMap((line) => JSON.parse(line))
    .map(Object.values);
}

/** Writes copied code where it can import the package, and has it print JSON. Gives Node's arguments. */
export async function installScript(code, folder) {
  if (await mkdir(join(folder, 'node_modules'), { recursive: true }))
    symlinkSync(root, join(folder, 'node_modules', 'millrace'));
  writeFileSync(
    join(folder, 'copied.mjs'),
    `console.table = (rows) => console.log(JSON.stringify(rows.map(Object.values)));\n${code}`,
  );
  return [join(folder, 'copied.mjs')];
}

/** Where a share of the way along a chart is, on the screen. */
export async function spotOf(within, along, up = 0.5) {
  const { x, y, width, height } = await within.locator('.u-over').boundingBox();
  return [x + along * width, y + (1 - up) * height];
}
