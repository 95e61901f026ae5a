// The changes that a user can make to a dashboard's panels and feeds.

import { inferColumns } from 'millrace';
import { afresh, findJoins, joinPanel, type State, withFeed, withoutFeed } from '../data/additions.js';
import { addressOf } from '../data/tab-feed.js';
import type { Workspace } from '../data/workspace.js';
import { openDialog } from '../dialogs/dialog.js';
import { DropDialog } from '../dialogs/drop.js';
import { FeedEditorDialog } from '../dialogs/feed-editor.js';
import { PanelEditorDialog } from '../dialogs/panel-editor.js';
import type { PanelOptions } from '../document.js';
import { freshName } from '../sql/text.js';
import type { FeedRequest } from './feed.js';
import type { WorkspaceElement } from './workspace-element.js';

const SAMPLE_BYTES = 256 * 1024;

type Opener = WorkspaceElement & { open(document: unknown): void };

export interface Edited {
  state(): State;
  commit(state: State): void;
  /** Those on show, each with its place. */
  panels(): PanelOptions[];
}

/** A dashboard that was saved, and not data. */
function isDocument(text: string): boolean {
  try {
    const { version, panels, feeds, timeZone } = JSON.parse(text);
    return typeof version === 'number' && (panels ?? feeds ?? timeZone) !== undefined;
  } catch {
    return false;
  }
}

export class Editing {
  readonly #element: Opener;
  readonly #edited: Edited;

  constructor(element: Opener, edited: Edited) {
    this.#element = element;
    this.#edited = edited;
  }

  keepLayout(): void {
    this.#setPanels(this.#edited.panels());
  }

  changePanel(index: number, changes: Partial<PanelOptions>): void {
    this.#setPanels(
      this.#edited.panels().map((panel, i) => (i === index ? { ...panel, ...changes } : panel)),
    );
  }

  /** Without an index, a new one, which goes at the top. */
  async editPanel(index?: number): Promise<void> {
    const panels = this.#edited.panels();
    const old = index === undefined ? undefined : panels[index];
    const panel = await openDialog(this.#element, new PanelEditorDialog(old));
    if (!panel) return;
    const height = panel.kind === 'number' ? 2 : 5;
    this.#setPanels(
      old
        ? panels.map((each) => (each === old ? panel : each))
        : onTop({ ...panel, x: 0, y: 0, w: 12, h: height }, panels),
    );
  }

  copyPanel(index: number): void {
    const panels = this.#edited.panels();
    const panel = panels[index];
    if (panel) this.#setPanels([...panels, { ...panel, y: (panel.y ?? 0) + (panel.h ?? 0) }]);
  }

  removePanel(index: number): void {
    this.#setPanels(this.#edited.panels().filter((_, i) => i !== index));
  }

  answer(request: FeedRequest): unknown {
    const state = this.#edited.state();
    if (request.action === 'change')
      return this.#edited.commit(withFeed(state, request.name, request.options, state.files[request.name]));
    return request.action === 'edit'
      ? this.editFeed(request.name)
      : this.#edited.commit(withoutFeed(state, request.name));
  }

  addAddress(src: string): void {
    addressOf(src);
    this.#edited.commit(withFeed(this.#edited.state(), this.#freshName('feed'), { src: src.trim() }));
  }

  /** Without a name, a new one. */
  async editFeed(name?: string): Promise<void> {
    const old = name === undefined ? undefined : this.#edited.state().document.feeds?.[name];
    const file = name === undefined ? undefined : this.#edited.state().files[name];
    const choice = await openDialog(
      this.#element,
      new FeedEditorDialog(name ?? this.#freshName('feed'), old, file),
    );
    if (!choice) return;
    const state = this.#edited.state();
    if ('files' in choice) return this.addFiles(choice.files);
    if ('server' in choice)
      return this.#edited.commit({ ...state, document: { ...state.document, ...choice } });
    this.#edited.commit(withFeed(state, choice.name, choice.options, choice.file));
  }

  async addFiles(files: File[]): Promise<void> {
    for (const file of files) await this.#addFile(file, file === files[0]);
  }

  get #workspace(): Workspace {
    return this.#element.workspace as Workspace;
  }

  #setPanels(panels: PanelOptions[], state = this.#edited.state()): void {
    this.#edited.commit({ ...state, document: { ...state.document, panels } });
  }

  #freshName(wanted: string, state = this.#edited.state()): string {
    const tables = this.#workspace.tables.filter(({ feed }) => !feed).map(({ name }) => name);
    return freshName(wanted, [...tables, ...Object.keys(state.document.feeds ?? {})]);
  }

  async #addFile(file: File, isFirst: boolean): Promise<void> {
    const sample = await file.slice(0, SAMPLE_BYTES).arrayBuffer();
    const start = new TextDecoder().decode(sample);
    if (isDocument(start)) return this.#element.open(start);

    let state = this.#edited.state();
    const feeds = Object.entries(state.document.feeds ?? {});
    const awaited = feeds.filter(([name, feed]) => feed.file && !state.files[name]);
    const [wanted] = awaited.length === 1 ? awaited : awaited.filter(([, feed]) => feed.file === file.name);
    if (wanted)
      return this.#edited.commit(withFeed(state, wanted[0], { ...wanted[1], file: file.name }, file));

    const { columns = {} } = await inferColumns(sample).catch(() => ({ columns: {} }));
    const described = Object.entries(columns).map(([name, column]) => ({
      name,
      type: typeof column === 'string' ? column : column.type,
    }));
    const joins = findJoins(this.#workspace.tables, described);
    const hasCompany = feeds.length + this.#workspace.tables.length > 0;
    const choice =
      hasCompany && (isFirst || joins.length > 0)
        ? await openDialog(this.#element, new DropDialog(file.name, joins))
        : 'beside';
    if (!choice) return;

    state = choice === 'afresh' ? afresh(state) : this.#edited.state();
    const name = this.#freshName(file.name.split('.')[0] ?? '', state);
    if (typeof choice === 'string')
      return this.#edited.commit(withFeed(state, name, { file: file.name }, file));
    // Both sides must take the key for the same kind of thing, as a code made of digits may not be.
    const type = choice.table.column(choice.on)?.type === 'number' ? 'number' : 'category';
    const isComparable = ['number', 'category', 'text'].includes(choice.table.column(choice.on)?.type ?? '');
    const feed = {
      file: file.name,
      joinOn: choice.on,
      ...(isComparable && { columns: { [choice.on]: type } as const }),
    };
    this.#setPanels(onTop(joinPanel(name, choice), this.#edited.panels()), withFeed(state, name, feed, file));
  }
}

function onTop(panel: PanelOptions, others: PanelOptions[]): PanelOptions[] {
  return [panel, ...others.map((other) => ({ ...other, y: (other.y ?? 0) + (panel.h ?? 0) }))];
}
