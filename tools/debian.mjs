import { existsSync } from 'node:fs';
import { run, ToolError, which } from './process.mjs';

/** Returns false if this is no place to, as where one is not root. */
export function installFromDebian(...packages) {
  if (process.getuid?.() !== 0 || !which('apt-get')) return false;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update', '-qq'], { env });
  run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], { env });
  return true;
}

function debianProgram(name, packageName) {
  const find = () => which(name) ?? [`/usr/sbin/${name}`].find(existsSync);
  const path = find() ?? (installFromDebian(packageName) && find());
  if (!path)
    throw new ToolError(`${name} is needed. Install it, as with: sudo apt-get install ${packageName}`);
  return path;
}

/** Each gives a program's path, and installs it if need be. */
export const nginxPath = () => debianProgram('nginx', 'nginx-light');
export const natsPath = () => debianProgram('nats-server', 'nats-server');
export const goAccessPath = () => debianProgram('goaccess', 'goaccess');
