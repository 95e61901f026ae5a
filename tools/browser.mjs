import { existsSync } from 'node:fs';
import { installFromDebian } from './debian.mjs';
import { run, ToolError, which } from './process.mjs';

/** Keeps Chromium from calling home, so that tests touch nothing beyond loopback. */
export const QUIET_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

/** The path of a Chromium, installed if need be. */
export async function chromiumPath() {
  const given = process.env.CHROMIUM_PATH;
  if (given && !existsSync(given)) throw new ToolError(`CHROMIUM_PATH is ${given}, which does not exist.`);
  const found = given || which('chromium', 'chromium-browser', 'google-chrome');
  if (found) return found;

  if (installFromDebian('chromium', 'fonts-dejavu-core')) return which('chromium');
  const { chromium } = await import('playwright-core');
  if (!existsSync(chromium.executablePath())) run('npx', ['playwright-core', 'install', 'chromium']);
  return chromium.executablePath();
}
