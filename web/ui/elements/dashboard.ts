import gridstack from 'gridstack/dist/gridstack.min.css';
import { html, type PropertyValues } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { repeat } from 'lit/directives/repeat.js';
import type { Scope } from 'millrace';
import { checkDocument } from '../check-document.js';
import type { State } from '../data/additions.js';
import { followEngine } from '../data/engine-tables.js';
import { firstView } from '../data/first-view.js';
import { History } from '../data/history.js';
import { ServerConnection } from '../data/server-connection.js';
import { followServer } from '../data/server-tables.js';
import { Workspace } from '../data/workspace.js';
import { openDialog } from '../dialogs/dialog.js';
import { ShareDialog } from '../dialogs/share.js';
import type { DashboardDocument, PanelOptions } from '../document.js';
import { ignore, LATEST, untilAborted, whenChanged } from '../flows.js';
import { foreignAddresses, shareable } from '../share/secrets.js';
import dashboard from '../styles/dashboard.css';
import type { DashboardChange } from '../types.js';
import { type Controls, type Handler, stylesOf } from './controlled.js';
import { consentCard, emptyCard, notice, panelItem, serverCard } from './dashboard-parts.js';
import { Editing } from './editing.js';
import type { FeedRequest } from './feed.js';
import { Grid } from './grid.js';
import { icon, tool } from './icons.js';
import { WorkspaceElement } from './workspace-element.js';

const EMPTY: State = { document: { version: 1 }, files: {} };

/** A whole document: its feeds, filters, alerts and panels. */
export class DashboardElement extends WorkspaceElement {
  static override styles = stylesOf(gridstack, dashboard);
  static override properties = {
    ...WorkspaceElement.properties,
    ...{ src: {}, server: {}, name: {}, editable: { type: Boolean }, linkOf: { attribute: false } },
  };

  declare src: string | undefined;
  declare server: string | undefined;
  declare name: string | undefined;
  declare editable: boolean | undefined;
  declare linkOf: ((document: DashboardDocument) => string) | undefined;
  #history = new History(EMPTY);
  /** One that would reach other origins, until the user has agreed. */
  #proposed: DashboardDocument | undefined;
  #connection: ServerConnection | undefined;
  #serversDashboards: string[] = [];
  #isLoading = false;
  #grid: Grid | undefined;

  readonly #editing = new Editing(this, {
    state: () => this.#history.present,
    commit: (state) => this.#commit(state),
    panels: () => this.#panels().map((panel, index) => ({ ...panel, ...this.#grid?.places[index] })),
  });

  protected readonly controls: Controls = {
    click: {
      'add-panel': () => this.#editing.editPanel(),
      'add-feed': () => this.#editing.editFeed(),
      edit: (control) => this.#editing.editPanel(indexOf(control)),
      copy: (control) => this.#editing.copyPanel(indexOf(control)),
      remove: (control) => this.#editing.removePanel(indexOf(control)),
      undo: () => this.#travel('undo'),
      redo: () => this.#travel('redo'),
      share: () => openDialog(this, new ShareDialog(this.document, this.linkOf)),
      agree: () => this.#settleProposal(true),
      decline: () => this.#settleProposal(false),
      dismiss: () => this.fail(''),
      reconnect: () => this.#useConnection((connection) => connection.retry()),
      forget: () => this.#useConnection((connection) => connection.useToken('', false)),
    },
    change: {
      file: (input) => this.#editing.addFiles([...(input.files ?? [])]),
      title: ({ value }) => this.#change({ title: value.trim() || undefined }),
    },
    submit: {
      token: (form) => {
        const given = new FormData(form as unknown as HTMLFormElement);
        this.#useConnection((connection) =>
          connection.useToken(String(given.get('token')), given.has('remember')),
        );
      },
      address: (form) => this.#editing.addAddress(form.querySelector('input')?.value ?? ''),
    },
    keydown: {
      'grip ArrowLeft': this.#nudging(-1, 0),
      'grip ArrowRight': this.#nudging(1, 0),
      'grip ArrowUp': this.#nudging(0, -1),
      'grip ArrowDown': this.#nudging(0, 1),
    },
    sort: {
      panel: (panel, event) =>
        this.#editing.changePanel(indexOf(panel), { sort: (event as CustomEvent).detail }),
    },
    feed: { feeds: (_, event) => this.#editing.answer((event as CustomEvent<FeedRequest>).detail) },
  };

  get document(): DashboardDocument {
    return this.#history.present.document;
  }

  set document(given: DashboardDocument | string) {
    try {
      this.#history = new History({ document: checkDocument(given), files: {} });
      this.#proposed = undefined;
      this.failure = '';
      this.#apply();
    } catch (error) {
      this.fail(error);
    }
  }

  /** For a document from someone else. The user is asked before it connects anywhere but to this page's origin. */
  open(given: unknown): void {
    try {
      this.#proposed = checkDocument(given);
      this.failure = '';
      if (foreignAddresses(this.#proposed).length === 0) this.#settleProposal(true, false);
      this.requestUpdate();
    } catch (error) {
      this.fail(error);
    }
  }

  protected override openWorkspace(scope: Scope): Workspace {
    const workspace = new Workspace(this.engine);
    workspace.onFocus = (focus) => this.#change(focus);
    workspace.setFocus(this.document);
    scope.defer(() => {
      this.#grid?.destroy();
      this.#grid = undefined;
      // Its feeds and panels are closing too, and need their engine for that.
      setTimeout(() => workspace.close());
    });
    return workspace;
  }

  protected work(scope: Scope, workspace: Workspace): Promise<unknown> {
    const connecting = scope
      .reactiveStream<void>(workspace, LATEST)
      .map(() => this.#chooseConnection())
      .filter(whenChanged((connection) => connection?.key))
      .switchMap(async (connection, call) => {
        await connection?.run(call.scope, workspace, () => this.#askServer(connection));
        if (!connection?.problem) await untilAborted(call.signal);
      })
      .forEach(ignore);
    return Promise.all([
      connecting,
      this.engine && followEngine(scope, workspace, this.engine),
      this.client && followServer(scope, workspace, this.client),
      this.src && this.#fetch(this.src),
      this.editable && this.#followPage(scope),
    ]);
  }

  protected override willUpdate(changed: PropertyValues): void {
    super.willUpdate(changed);
    if (changed.has('server')) this.workspace?.changed();
    if (this.workspace && (changed.has('src') || changed.has('editable') || changed.has('name')))
      this.restart();
  }

  protected override render() {
    const { workspace } = this;
    if (!workspace) return this.failure ? notice(this.failure) : '';
    const { document, files } = this.#history.present;
    const feeds = Object.entries(document.feeds ?? {}).filter(() => !this.#connection || workspace.server);
    const others = workspace.tables.filter(({ name, feed }) => !feed && !document.feeds?.[name]);
    const hasPanels = this.#panels().length > 0;
    const isEmpty = feeds.length + others.length === 0 && !hasPanels;
    const card = this.#proposed
      ? consentCard(foreignAddresses(this.#proposed))
      : serverCard(this.#connection, workspace);
    const noPanels = document.panels ? 'There are no panels.' : 'Waiting for the first rows…';
    return html`${this.#header(isEmpty)}
      ${this.failure ? notice(this.failure) : ''}
      ${card}
      ${keyed(
        workspace,
        html`<div class="feeds" data-control="feeds">
          ${repeat(
            feeds,
            ([name]) => name,
            ([name, options]) =>
              html`<millrace-feed .name=${name} .options=${options} .file=${files[name]}></millrace-feed>`,
          )}
          ${repeat(
            others,
            ({ name }) => name,
            ({ name }) => html`<millrace-feed .name=${name}></millrace-feed>`,
          )}
        </div>
        <millrace-alerts></millrace-alerts>
        ${isEmpty ? '' : html`<millrace-filters></millrace-filters>`}`,
      )}
      ${isEmpty && !card && !this.#isLoading && this.editable && (!this.#connection || workspace.client) ? emptyCard() : ''}
      ${!isEmpty && !card && !hasPanels ? html`<p class="waiting">${noPanels}</p>` : ''}
      <main class="grid-stack"></main>`;
  }

  protected override updated(): void {
    const element = this.find('.grid-stack');
    if (!element || !this.isConnected) return;
    this.#grid ??= new Grid(element, this.editable === true, () => this.#editing.keepLayout());
    this.#grid.show(this.#panels(), (panel, index) => panelItem(panel, index, this.editable === true));
  }

  #header(isEmpty: boolean) {
    const { title = '' } = this.document;
    const { address = '', isRemembered } = this.#connection ?? {};
    const links = this.#serversDashboards.map(
      (name) =>
        html`<a href="${address}d/${encodeURIComponent(name)}" aria-current=${name === this.name}>${name}</a>`,
    );
    if (!this.editable) return title && html`<header><h1>${title}</h1></header>`;
    return html`<header>
      ${icon('logo')}
      <input class="title" data-control="title" aria-label="Title" placeholder="Millrace" .value=${title} />
      <nav aria-label="Dashboards">${links}</nav>
      <div class="actions">
        ${isRemembered ? html`<button data-control="forget">Forget the token</button>` : ''}
        ${tool('undo', 'undo', 'Undo', !this.#history.canUndo)} ${tool('redo', 'redo', 'Redo', !this.#history.canRedo)}
        <button data-control="add-feed">${icon('add')}<span>Feed</span></button>
        <button data-control="add-panel" ?disabled=${isEmpty}>${icon('add')}<span>Panel</span></button>
        <button class="primary" data-control="share" ?disabled=${isEmpty}>Share</button>
      </div>
    </header>`;
  }

  #panels(): PanelOptions[] {
    if (this.#isLoading || !this.workspace || this.#connection?.problem) return [];
    return this.document.panels ?? firstView(this.workspace);
  }

  #change(changes: Partial<DashboardDocument>): void {
    this.#commit({ ...this.#history.present, document: { ...this.document, ...changes } });
  }

  #commit(state: State): void {
    this.#history.push(state);
    this.#announce();
  }

  #travel(direction: 'undo' | 'redo'): void {
    this.#history[direction]();
    this.#announce();
  }

  #announce(): void {
    this.#apply();
    this.emit<DashboardChange>('change', { document: this.document, shareable: shareable(this.document) });
  }

  #apply(): void {
    this.workspace?.setFocus(this.document);
    this.requestUpdate();
  }

  #settleProposal(agrees: boolean, announces = true): void {
    const document = this.#proposed;
    this.#proposed = undefined;
    if (!agrees || !document) return;
    const { present } = this.#history;
    const open = Object.values(present.files);
    const files = Object.entries(document.feeds ?? {}).map(([name, feed]) => [
      name,
      open.find((file) => file && file.name === feed.file),
    ]);
    const state = { document, files: Object.fromEntries(files) };
    // There is nothing to go back to from the link that opened the page.
    if (present === EMPTY) this.#history = new History(state);
    else this.#history.push(state);
    announces ? this.#announce() : this.#apply();
  }

  #nudging(across: number, down: number): Handler {
    return async (grip, event) => {
      this.#grid?.nudge(indexOf(grip), across, down, (event as KeyboardEvent).shiftKey);
      this.#editing.keepLayout();
      await this.updateComplete;
      grip.focus();
    };
  }

  #chooseConnection(): ServerConnection | undefined {
    const address = this.client ? undefined : (this.document.server ?? this.server);
    const wanted =
      address && URL.canParse(address, location.href) ? new ServerConnection(address) : undefined;
    if (wanted?.address === this.#connection?.address) return this.#connection;
    this.#connection = wanted;
    this.#isLoading = Boolean(wanted && this.name && this.#history.present === EMPTY);
    return wanted;
  }

  #useConnection(use: (connection: ServerConnection) => void): void {
    if (this.#connection) use(this.#connection);
    this.workspace?.changed();
  }

  async #askServer(connection: ServerConnection): Promise<void> {
    this.#serversDashboards = (await connection.get('dashboards').catch(() => [])) as string[];
    if (!this.#isLoading) return;
    await connection.get(`dashboards/${encodeURIComponent(this.name ?? '')}`).then(
      (document) => Object.assign(this, { document }),
      (error) => this.fail(error),
    );
    this.#isLoading = false;
  }

  async #fetch(address: string): Promise<void> {
    const response = await fetch(address);
    if (!response.ok) throw new Error(`${address} gave status ${response.status}`);
    this.document = await response.text();
  }

  /** Files that are dropped anywhere, and the keys for undo. */
  #followPage(scope: Scope): Promise<unknown> {
    const on = <Result>(type: string, project: (event: Event) => Result) =>
      scope.uiStream('page', type, { overflow: 'dropOldest', project });
    const filesOf = (event: Event) => {
      const { types = [], files = [] } = (event as DragEvent).dataTransfer ?? {};
      if (types.includes('Files')) event.preventDefault();
      return [...files];
    };
    const directionOf = (event: Event) => {
      const { key, ctrlKey, metaKey, shiftKey } = event as KeyboardEvent;
      const isTyping = event
        .composedPath()
        .some((node) => node instanceof Element && node.matches('input, textarea, dialog'));
      if (key?.toLowerCase() !== 'z' || !(ctrlKey || metaKey) || isTyping) return undefined;
      return shiftKey ? 'redo' : 'undo';
    };
    return Promise.all([
      scope.every(on('dragover', filesOf), ignore),
      scope.every(on('drop', filesOf), (files) =>
        this.#editing.addFiles(files).catch((error) => this.fail(error)),
      ),
      scope.every(on('keydown', directionOf), (direction) => direction && this.#travel(direction)),
    ]);
  }
}

const indexOf = (control: HTMLElement) => Number(control.closest<HTMLElement>('[data-index]')?.dataset.index);
