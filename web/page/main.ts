// Decides which feed is on show. Every control reaches the code through `uiStream` and the map below.

import { withCorrection } from './columns.js';
import { element, setProblem, setText } from './dom.js';
import { showStale } from './health.js';
import { createHost, type Flow, type Host, type Scope } from './millrace/index.js';
import { BOXES } from './question.js';
import { enableActions, offerCopy, Session } from './session.js';
import {
  feedOf,
  fillControls,
  forgetQuestion,
  isLocal,
  readControls,
  type Site,
  saveInAddress,
  shareable,
  type View,
  viewOf,
  wasCensored,
} from './view.js';

const CONTROLS = `feed source file server stream window columns power share dismiss filter by agg last time
  groups charted groups-csv groups-arrow rows-arrow as-script as-command`.split(/\s+/);
const TYPED_FIELDS = ['source', 'url', 'send', 'within', 'server'] as const;

type Action = () => unknown;

class Page {
  readonly #host: Host;
  readonly #site: Site;
  #view: View;
  #file: File | undefined;

  #running: Scope | undefined;

  constructor(host: Host, site: Site) {
    this.#host = host;
    this.#site = site;
    this.#view = viewOf(location.hash, site);
  }

  /** Actions are done one at a time, so a feed has closed before the next opens. */
  run(): Promise<unknown> {
    const on = (control: string, type: string, act: (event: Event) => Action): Flow<Action> =>
      this.#host.uiStream(control, type, { overflow: 'dropOldest', project: act });
    const prevented = (event: Event, action: Action) => {
      event.preventDefault();
      return action;
    };
    const actions = this.#host.from<Action>([() => this.#openAddress()]).merge(
      on('page', 'hashchange', () => () => this.#openAddress()),
      on('feed', 'submit', (event) => prevented(event, () => this.#connect())),
      on('source', 'change', () => () => this.#chooseSource()),
      on('file', 'change', () => () => this.#openFile(element('file').files?.[0])),
      on('page', 'dragover', (event) => (carriesFiles(event) ? prevented(event, () => {}) : () => {})),
      on('page', 'drop', (event) => {
        const file = (event as DragEvent).dataTransfer?.files[0];
        return file ? prevented(event, () => this.#openFile(file)) : () => {};
      }),
      on('server', 'input', () => forgetToken),
      on('stream', 'change', () => () => this.#change({ stream: element('stream').value, window: '' })),
      on('window', 'change', () => () => this.#change({ window: element('window').value })),
      on(
        'columns',
        'change',
        ({ target }) =>
          () =>
            this.#change({ columns: withCorrection(this.#view.columns, target) }),
      ),
      on('power', 'click', () => () => (this.#running ? this.#halt() : this.#connect())),
      on('share', 'click', () => () => this.#share()),
      on('dismiss', 'click', () => () => {
        element('copied').hidden = true;
        element('share').focus();
      }),
    );
    return actions.forEach((act) => act());
  }

  async #openAddress(): Promise<void> {
    await this.#stop();
    const { server: earlier } = this.#view;
    this.#view = viewOf(location.hash, this.#site);
    if (this.#view.server !== earlier) forgetToken();
    fillControls(this.#view, [...TYPED_FIELDS, ...BOXES]);
    const { source, url, server } = this.#view;
    if (isLocal(this.#view)) return this.#start();
    const address = { url, server }[source];
    if (!address) return this.#invite();
    const lack = wasCensored(location.hash) ? ' A credential was left out of it, and may be needed.' : '';
    setText(
      'feed-note',
      `This link would connect to the address above. Press Connect if you trust it.${lack}`,
    );
    element('connect').focus();
  }

  #invite(): void {
    setText(
      'feed-note',
      element('source').value === 'file'
        ? 'Choose a file, or drop one anywhere on this page. It stays in this tab.'
        : '',
    );
  }

  async #chooseSource(): Promise<void> {
    fillControls(this.#view, []);
    setProblem('feed');
    this.#invite();
    if (element('source').value === 'demo') await this.#connect();
  }

  async #openFile(file: File | undefined): Promise<void> {
    if (!file) return;
    fillControls({ ...this.#view, source: 'file' }, ['source']);
    await this.#change({ source: 'file' }, file);
  }

  #connect(): Promise<void> {
    const typed = { ...this.#view };
    readControls(typed, [...TYPED_FIELDS, ...BOXES]);
    return this.#change(typed.server === this.#view.server ? typed : { ...typed, stream: '', window: '' });
  }

  async #change(changes: Partial<View>, file = this.#file): Promise<void> {
    await this.#stop();
    // The question of a link to a file is for whichever is chosen first.
    const askedOf = feedOf(this.#view, this.#file ?? file);
    this.#view = { ...this.#view, ...changes };
    this.#file = file;
    if (feedOf(this.#view, file) !== askedOf) forgetQuestion(this.#view);
    this.#start();
  }

  #start(): void {
    if (this.#view.source === 'file' && !this.#file) return this.#invite();
    const scope = this.#host.scope();
    this.#running = scope;
    setText('power', 'Stop');
    new Session(scope, this.#view).run(this.#file).catch((error: Error) => {
      if (scope.signal.aborted) return;
      setText('feed-note', '');
      setProblem('feed', error.message);
    });
  }

  async #stop(): Promise<void> {
    await this.#running?.close();
    this.#running = undefined;
    setText('power', 'Start');
    setProblem('feed');
  }

  async #halt(): Promise<void> {
    await this.#stop();
    showStale('Stopped. This is how it last stood.');
  }

  #share(): Promise<void> {
    saveInAddress(this.#view);
    return offerCopy(location.href, shareable(this.#view).censored);
  }
}

/** A token is for one server. */
function forgetToken(): void {
  element('token').value = '';
}

function carriesFiles(event: Event): boolean {
  return (event as DragEvent).dataTransfer?.types.includes('Files') === true;
}

async function main(): Promise<void> {
  const uiTargets = { page: window, ...Object.fromEntries(CONTROLS.map((id) => [id, element(id)])) };
  const [host, site] = await Promise.all([
    createHost({ uiTargets, grants: ['net'] }),
    fetch('site.json').then((response): Promise<Site> => response.json()),
  ]);
  if (!site.demo) element('source').querySelector('[value=demo]')?.remove();
  enableActions(false);
  await new Page(host, site).run();
}

main().catch((error) => setProblem('feed', error.message));
