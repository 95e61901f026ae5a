import { MillraceError } from '../errors.js';
import { onlyOptions, requireFunction } from '../options.js';
import type { AuthorizationRequest } from './api.js';
import type { Owner } from './lifetime.js';
import type { StreamHostServices } from './types.js';

/** The means to fetch, to open a file and to open a WebSocket. A host has only those that it is given. */
export function createStreamHostServices(services?: StreamHostServices): StreamHostServices {
  const given = onlyOptions(services, 'the services', ['fetch', 'openFile', 'createWebSocket']);
  for (const [name, service] of Object.entries(given)) {
    if (service !== undefined) requireFunction(service, `the service '${name}'`);
  }
  return Object.freeze({ ...given });
}

export function permissionError(message: string): MillraceError {
  return new MillraceError('ASYNC_STREAM_PERMISSION', message);
}

/** Throws unless the scope has the grant, and the host's `authorize` agrees. */
export function checkAuthority({
  kind,
  reference,
  context,
}: AuthorizationRequest & { context: { scope: Owner } }): void {
  const { lifetime } = context.scope;
  lifetime.ask('grant', { name: kind === 'file' ? 'files' : 'net' });
  const { authorize } = lifetime.hostState;
  let cause: unknown;
  try {
    if (!authorize || authorize({ kind, reference, context }) === true) return;
  } catch (error) {
    cause = error;
  }
  throw new MillraceError(
    'ASYNC_STREAM_PERMISSION',
    `the host's authorize() did not return true for this ${kind} source`,
    { cause },
  );
}
