import { html, type PropertyValues } from 'lit';
import type { ColumnSet, Format, Scope } from 'millrace';
import type { LiveTable } from '../data/live-table.js';
import { streamOptionsOf, TabFeed } from '../data/tab-feed.js';
import type { Workspace } from '../data/workspace.js';
import { openDialog } from '../dialogs/dialog.js';
import { FeedDetailsDialog } from '../dialogs/feed-details.js';
import type { FeedOptions } from '../document.js';
import { ignore, LATEST, untilAborted, whenChanged } from '../flows.js';
import { counted, formatFigure, sentence } from '../format.js';
import { splitList } from '../sql/text.js';
import feed from '../styles/feed.css';
import { describeState } from './caveats.js';
import { type Controls, stylesOf } from './controlled.js';
import { EDIT, type Notice, noticesOf, type Remedy } from './feed-notices.js';
import { WorkspaceElement } from './workspace-element.js';

/** What a feed asks of the dashboard that it is in, as the event `feed`. */
export type FeedRequest = { name: string } & (
  | { action: 'edit' | 'remove' }
  | { action: 'change'; options: FeedOptions }
);

const ATTRIBUTES = ['name', 'src', 'send', 'format', 'pattern', 'rows', 'time', 'dedup'] as const;

/** Reads a feed into a table, and shows its state. With no source, it shows that of a table that is there. */
export class FeedElement extends WorkspaceElement {
  static override styles = stylesOf(feed);
  static override properties = {
    ...WorkspaceElement.properties,
    ...Object.fromEntries(ATTRIBUTES.map((name) => [name, {}])),
    keyColumns: { attribute: 'key-columns' },
    deleteWhen: { attribute: 'delete-when' },
    joinOn: { attribute: 'join-on' },
    columns: { type: Object },
    file: { attribute: false },
    options: { attribute: false },
  };

  declare name: string | undefined;
  declare src: string | undefined;
  declare send: string | undefined;
  declare format: Format | undefined;
  declare pattern: string | undefined;
  declare rows: string | undefined;
  declare time: string | undefined;
  declare dedup: string | undefined;
  declare keyColumns: string | undefined;
  declare deleteWhen: string | undefined;
  declare joinOn: string | undefined;
  declare columns: ColumnSet | undefined;
  declare file: File | undefined;
  /** From a dashboard, in place of all those. It is then asked before anything changes. */
  declare options: FeedOptions | undefined;
  #feed: TabFeed | undefined;
  /** Rises when it must be read anew, though its options are the same. */
  #readings = 0;

  protected readonly controls: Controls = {
    click: {
      details: () => this.#showDetails(),
      // A file or a download would have its first rows twice.
      start: () => {
        if (this.#table?.isSocket && !this.#feed?.readsFromStart) return this.#feed?.start();
        this.#readings++;
        return this.workspace?.changed();
      },
      edit: () => this.emit<FeedRequest>('feed', { name: this.#name, action: 'edit' }),
      dedup: ({ value: dedup }) => {
        if (this.options)
          this.emit<FeedRequest>('feed', {
            name: this.#name,
            action: 'change',
            options: { ...this.options, dedup },
          });
        else this.dedup = dedup;
      },
    },
  };

  protected work(scope: Scope, workspace: Workspace): Promise<unknown> {
    const readingKey = () => {
      const { src, send, withheld } = this.#options;
      const file = this.file && [this.file.name, this.file.size, this.file.lastModified];
      return JSON.stringify([
        this.#name,
        this.#readings,
        src,
        send,
        withheld,
        file,
        this.#options.rows,
        streamOptionsOf(this.#options),
      ]);
    };
    return scope
      .reactiveStream<void>(workspace, LATEST)
      .filter(whenChanged(readingKey))
      .switchMap((_, call) => this.#read(call.scope, workspace).then(() => untilAborted(call.signal)))
      .forEach(ignore);
  }

  protected override willUpdate(changed: PropertyValues): void {
    super.willUpdate(changed);
    if (changed.size === 0) return;
    const dropsRepeatsBy = this.#feed?.table?.dedupKey;
    if (dropsRepeatsBy && dropsRepeatsBy !== this.#options.dedup) this.#readings++;
    if (this.#feed) this.#feed.options = this.#options;
    this.workspace?.changed();
  }

  protected override render() {
    const { workspace } = this;
    if (!workspace)
      return this.failure && html`<p class="notice danger" role="alert">${sentence(this.failure)}</p>`;
    const table = this.#table;
    const state = this.#feed?.state ?? table?.state;
    const others = table?.controlMessageCount ?? 0;
    const rowsIn = (table?.stats?.rowsIn ?? 0) - others;
    const rate =
      state?.name === 'live' && !this.file && `${formatFigure(Math.round(state.rowsPerSecond))} a second`;
    const words = state
      ? [
          state.name !== 'ended' && describeState(state, workspace.zone),
          rate || counted(rowsIn, 'row'),
          others > 0 && counted(others, 'other message'),
        ]
      : ['waiting'];
    return html`<button class="pill ${state?.name}" data-control="details" ?disabled=${!state}>
        <i></i><b>${this.#name}</b> <span>${words.filter(Boolean).join(' · ')}</span>${skipped(table)}
      </button>
      ${this.#notices(table)}`;
  }

  get #name(): string {
    return this.name ?? 'feed';
  }

  get #table(): LiveTable | undefined {
    return this.#feed ? this.#feed.table : this.workspace?.table(this.#name);
  }

  get #options(): FeedOptions {
    const { src, send, format, pattern, rows, time, dedup, deleteWhen, joinOn, columns, file, keyColumns } =
      this;
    const key = keyColumns ? splitList(keyColumns) : undefined;
    return (
      this.options ?? {
        src,
        send,
        format,
        pattern,
        rows,
        time,
        dedup,
        deleteWhen,
        joinOn,
        columns,
        key,
        file: file?.name,
      }
    );
  }

  /** Why it cannot be read yet, if it cannot. */
  get #lack(): string | undefined {
    const { file, withheld } = this.#options;
    if (withheld) return 'parts of its address or message were left out when it was shared';
    return file && !this.file ? `it is the file ${file}, which is to be dropped on this page` : undefined;
  }

  async #read(scope: Scope, workspace: Workspace): Promise<void> {
    const [name, lack, options] = [this.#name, this.#lack, this.#options];
    const feed =
      !lack && (options.src || this.file)
        ? new TabFeed(scope, workspace, name, options, this.file)
        : undefined;
    this.#feed = feed;
    if (lack) workspace.unavailableFeeds.set(name, lack);
    scope.defer(() => {
      if (this.#feed === feed || this.#name !== name) workspace.unavailableFeeds.delete(name);
    });
    workspace.changed();
    await feed?.run();
  }

  #notices(table: LiveTable | undefined) {
    const state = this.#feed?.state ?? table?.state;
    const button = ({ control, label, value = '' }: Remedy) =>
      control === 'edit' && !this.options
        ? ''
        : html`<button data-control=${control} value=${value}>${label}</button>`;
    const show = ({ text, remedies = [], quote }: Notice, level = 'warning') =>
      html`<div class="notice ${level}" role=${level === 'danger' ? 'alert' : 'status'}>
        <p><b>${this.#name}:</b> ${sentence(text)}</p>
        ${remedies.map(button)} ${quote ? html`<pre>${quote}</pre>` : ''}
      </div>`;
    if (this.#lack) return show({ text: this.#lack, remedies: [EDIT] });
    if (state?.name !== 'failed')
      return table && noticesOf(table, this.#feed?.opening).map((notice) => show(notice));
    const again = this.#feed?.table ? [{ control: 'start', label: 'Try again' }] : [];
    return show({ text: state.reason, remedies: [...again, EDIT] }, 'danger');
  }

  async #showDetails(): Promise<void> {
    const name = this.#name;
    const action = await openDialog(
      this,
      new FeedDetailsDialog(name, () => this.#feed, this.options !== undefined),
    );
    if (action) this.emit<FeedRequest>('feed', { name, action });
  }
}

function skipped(table: LiveTable | undefined) {
  const { badLines = 0, badValues = {} } = table?.stats ?? {};
  const count = Object.values(badValues).reduce((sum, each) => sum + each, badLines);
  const gaps = table?.state.gaps.length ?? 0;
  const doubts = [count > 0 && `${formatFigure(count)} unreadable`, gaps > 0 && counted(gaps, 'reconnect')];
  return doubts.filter(Boolean).map((text) => html` <em>${text}</em>`);
}
