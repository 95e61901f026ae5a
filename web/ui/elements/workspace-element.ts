import type { PropertyValues } from 'lit';
import { createHost, type Scope, type ServerClient, type SplitEngine } from 'millrace';
import { followEngine } from '../data/engine-tables.js';
import { followServer } from '../data/server-tables.js';
import { Workspace } from '../data/workspace.js';
import { ignore, LATEST } from '../flows.js';
import { ControlledElement } from './controlled.js';

/** A framework that replaces one element by another should not cost the feed its rows. */
const LINGER_MS = 50;

interface Shared {
  workspace: Workspace;
  users: number;
  close(): void;
}

/** By what its elements were given: an engine, a client, or else just their page. */
const shared = new WeakMap<object, Shared>();

function startShared(engine: SplitEngine | undefined, client: ServerClient | undefined): Shared {
  const workspace = new Workspace(engine);
  const hosting = createHost();
  hosting
    .then((host) =>
      Promise.all([
        engine && followEngine(host, workspace, engine),
        client && followServer(host, workspace, client),
      ]),
    )
    .catch(ignore);
  const close = () => void hosting.then((host) => host.close()).finally(() => workspace.close());
  return { workspace, users: 0, close };
}

/** An element that works with the tables, the filters and the range that it shares with others. */
export abstract class WorkspaceElement extends ControlledElement {
  static override properties = { engine: { attribute: false }, client: { attribute: false } };

  declare engine: SplitEngine | undefined;
  declare client: ServerClient | undefined;
  /** Once it is running. Any within it have the same. */
  workspace: Workspace | undefined;

  protected abstract work(scope: Scope, workspace: Workspace): unknown;

  protected override run(scope: Scope): unknown {
    const workspace = this.openWorkspace(scope);
    this.workspace = workspace;
    const redrawing = scope.every(scope.reactiveStream<void>(workspace, LATEST), () => this.requestUpdate());
    return Promise.all([redrawing, this.work(scope, workspace)]);
  }

  protected openWorkspace(scope: Scope): Workspace {
    const key = this.engine ?? this.client;
    const enclosing = key ? undefined : enclosingWorkspace(this);
    if (enclosing) return enclosing;
    const entry = shared.get(key ?? document) ?? startShared(this.engine, this.client);
    shared.set(key ?? document, entry);
    entry.users++;
    scope.defer(() => {
      setTimeout(() => --entry.users === 0 && shared.delete(key ?? document) && entry.close(), LINGER_MS);
    });
    return entry.workspace;
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (this.workspace && this.isConnected && (changed.has('engine') || changed.has('client')))
      this.restart();
  }
}

function enclosingWorkspace(element: Element): Workspace | undefined {
  const parent = element.parentElement ?? (element.getRootNode() as ShadowRoot).host;
  return parent && (parent instanceof WorkspaceElement ? parent.workspace : enclosingWorkspace(parent));
}
