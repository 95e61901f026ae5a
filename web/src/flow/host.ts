import { realClock } from '../clock.js';
import { MillraceError } from '../errors.js';
import { optionsObject, requireFunction } from '../options.js';
import type { HostOptions } from './api.js';
import { ask, loadMachine } from './driver.js';
import { Lifetime } from './lifetime.js';
import { type HostLimits, Op } from './protocol.js';
import { Scope } from './scope.js';
import { createStreamHostServices } from './services.js';
import type { Grant, TraceEvent } from './types.js';

type Trace = { events: TraceEvent[]; dropped: number };

/** The root scope, and the only source of authority. */
export class Host extends Scope {
  /** Refuses from now on whatever has yet to open. */
  revoke(grant: Grant): void {
    if (!this.lifetime.cancelled) this.lifetime.ask('revoke', { name: grant });
  }

  /** Empty unless the host was made with `trace: true`. It can still be read after the close. */
  trace(): Trace {
    return (this.lifetime as RootLifetime).trace();
  }
}

class RootLifetime extends Lifetime {
  #lastTrace: Trace | undefined;

  trace(): Trace {
    return this.#lastTrace ?? ask('trace', { scope: this.id });
  }

  override handle(op: number, step: number, job: number, slot: number, number: number): void {
    if (op === Op.settle) this.#lastTrace = this.trace();
    super.handle(op, step, job, slot, number);
  }
}

export async function createHost(options?: HostOptions): Promise<Host> {
  const {
    clock = realClock,
    uiTargets = {},
    authorize,
    services,
    ...rest
  } = optionsObject(options, 'a host');
  for (const name of ['now', 'setTimeout', 'clearTimeout'] as const)
    requireFunction(clock?.[name], `the clock's '${name}'`);
  if (authorize !== undefined) requireFunction(authorize, "'authorize'");
  if (typeof uiTargets !== 'object' || uiTargets === null)
    throw new MillraceError('BAD_OPTION', "'uiTargets' must be an object or a Map of EventTargets");
  const means = {
    clock,
    uiTargets,
    authorize,
    services: createStreamHostServices(services),
    tracing: rest.trace === true,
  };
  await loadMachine();
  const { id, ...limits } = ask<HostLimits & { id: number }>('host', { options: rest });
  return new Host(new RootLifetime({ ...means, limits }, id));
}
