import { connectServer, type Scope } from 'millrace';
import { closeWith } from '../flows.js';
import { followServer } from './server-tables.js';
import type { Workspace } from './workspace.js';

const overHttp = (address: string) => address.replace(/^ws/i, 'http');

export const isOwnServer = (address: string) =>
  URL.canParse(overHttp(address), location.href) &&
  new URL(overHttp(address), location.href).origin === location.origin;

/** A dashboard's own connection to a server, and the token for it. */
export class ServerConnection {
  /** It ends in a slash. */
  readonly address: string;
  /** Why there is no connection, if there is none and none is being tried. */
  problem: 'needs token' | 'refused' | Error | undefined;
  /** Said once a token that may write has been given to remember. */
  hasDeclinedToRemember = false;
  #token: string | undefined;
  #remembers = false;
  #attempts = 0;

  constructor(address: string) {
    const { origin, pathname } = new URL(overHttp(address), location.href);
    this.address = origin + pathname.replace(/\/?$/, '/');
    this.#token = this.#storage?.getItem(this.#storageKey) ?? undefined;
  }

  /** Changes whenever it is to connect again. */
  get key(): string {
    return `${this.address} ${this.#attempts}`;
  }

  get isRemembered(): boolean {
    return Boolean(this.#storage?.getItem(this.#storageKey));
  }

  useToken(token: string, remembers: boolean): void {
    this.#token = token.trim() || undefined;
    this.#remembers = remembers;
    this.#storage?.removeItem(this.#storageKey);
    this.retry();
  }

  retry(): void {
    this.problem = undefined;
    this.#attempts++;
  }

  /** Until the scope closes. `onOpen` is called once the server has answered. */
  async run(scope: Scope, workspace: Workspace, onOpen: () => unknown): Promise<void> {
    const [address, token] = [this.address, this.#token];
    // A wall must come up by itself, even if its server is slower to.
    const retryFirstAttempt = address.startsWith(`${location.origin}/`);
    try {
      const client = closeWith(
        scope,
        await connectServer(address, { token, retryFirstAttempt, signal: scope.signal }),
      );
      this.hasDeclinedToRemember = this.#remembers && client.mayWrite;
      if (token && this.#remembers && !client.mayWrite) this.#storage?.setItem(this.#storageKey, token);
      workspace.server = { address, token };
      scope.defer(() => {
        workspace.server = undefined;
      });
      await Promise.all([followServer(scope, workspace, client), onOpen()]);
    } catch (error) {
      if (scope.signal.aborted) return;
      const isRefusal = /status 401/.test((error as Error).message);
      this.problem = isRefusal ? (token ? 'refused' : 'needs token') : (error as Error);
      workspace.changed();
    }
  }

  /** Gives the JSON of one of its routes. */
  async get(path: string): Promise<unknown> {
    const headers = this.#token ? { authorization: `Bearer ${this.#token}` } : undefined;
    const response = await fetch(this.address + path, { headers });
    const body = await response.json();
    if (!response.ok) throw new Error(body.error?.message ?? `status ${response.status}`);
    return body;
  }

  get #storageKey(): string {
    return `millrace token ${this.address}`;
  }

  /** A browser may deny it to a page. */
  get #storage(): Storage | undefined {
    try {
      return localStorage;
    } catch {
      return undefined;
    }
  }
}
