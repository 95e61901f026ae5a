import { ignore, MillraceError } from '../errors.js';
import type * as api from '../flow/api.js';
import { createHost } from '../flow/host.js';
import { Scope } from '../flow/scope.js';
import { checkAuthority } from '../flow/services.js';
import type { CheckedTarget } from '../protocol.js';

/** An engine's scope, which owns the flows of its windows: a child of its host, or else a host of its own. */
export class EngineOwner {
  readonly #host: Scope | undefined;
  readonly #hosted: Scope | undefined;
  #own: Promise<Scope> | undefined;

  constructor(host: api.Scope | undefined) {
    if (host !== undefined && !(host instanceof Scope))
      throw new MillraceError('BAD_OPTION', "'host' must come from createHost(), or be one of its scopes");
    this.#host = host;
    this.#hosted = host?.scope();
  }

  /** Whether `connect` is subject to a host. */
  get governs(): boolean {
    return this.#host !== undefined;
  }

  async scope(): Promise<Scope> {
    if (this.#hosted) return this.#hosted;
    this.#own ??= createHost();
    return this.#own;
  }

  whenClosed(close: () => Promise<void>): void {
    this.#hosted?.defer(close);
  }

  /** It does not wait, since a watcher's own callback may be what is closing the engine. */
  close(): void {
    (this.#hosted?.close() ?? this.#own?.then((scope) => scope.close()))?.catch(ignore);
  }

  /** Throws unless the host, if there is one, allows this target. A Blob is its own authority. */
  permit(target: CheckedTarget): void {
    if (!this.#host || target.kind === 'file') return;
    const reference =
      target.kind === 'tcp'
        ? `${target.host}:${target.port}`
        : target.kind === 'path'
          ? target.path
          : target.url;
    checkAuthority({
      kind: target.kind === 'path' ? 'file' : target.kind,
      reference,
      context: { scope: this.#host, phase: 'connect' },
    });
    // A redirect would lead to an address that nobody has allowed.
    if ('url' in target) target.redirect = 'error';
  }
}
