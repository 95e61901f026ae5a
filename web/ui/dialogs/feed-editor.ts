import { html } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { ColumnOptions, ColumnSet, ResultType } from 'millrace';
import type { LiveTable } from '../data/live-table.js';
import { addressOf, streamOptionsOf } from '../data/tab-feed.js';
import type { Workspace } from '../data/workspace.js';
import type { FeedOptions } from '../document.js';
import { formatFigure } from '../format.js';
import { splitList } from '../sql/text.js';
import { Dialog } from './dialog.js';

const TYPES: ResultType[] = ['number', 'integer', 'hugeint', 'date', 'category', 'text', 'bool'];
const UNITS = ['s', 'ms', 'us', 'ns', 'serial'];

export type FeedChoice =
  { name: string; options: FeedOptions; file: File | undefined } | { files: File[] } | { server: string };

const inFull = (column: ColumnSet[string]): ColumnOptions =>
  typeof column === 'string' ? { type: column } : column;

const field = (name: string, label: string, value = '', placeholder = '') =>
  html`<label>${label}<input name=${name} value=${value} placeholder=${placeholder} autocomplete="off" spellcheck="false" /></label>`;

/** Adds a feed, or changes how one is read. */
export class FeedEditorDialog extends Dialog<FeedChoice> {
  protected readonly heading: string;
  readonly #name: string;
  readonly #old: FeedOptions | undefined;
  readonly #file: File | undefined;
  /** As they were when it opened. */
  #columns: { name: string; type: ResultType }[] | undefined;

  protected readonly controls = this.withClosing({
    submit: {
      feed: (form) => this.#save(new FormData(form as unknown as HTMLFormElement)),
      server: (form) => this.finish({ server: addressOf(form.querySelector('input')?.value ?? '') }),
    },
    change: { file: ({ files }) => this.finish({ files: [...(files ?? [])] }) },
  });

  constructor(name: string, old: FeedOptions | undefined, file: File | undefined) {
    super();
    this.heading = old ? `Settings of ${name}` : 'Add a feed';
    this.#name = name;
    this.#old = old;
    this.#file = file;
  }

  protected content(workspace: Workspace) {
    const old = this.#old;
    const isAwaitingFile = old?.file && !this.#file;
    const chooser = html`<label>${old ? `The file ${old.file}` : 'Or a file, which stays in this tab'}
      <input type="file" multiple data-control="file" /></label>`;
    const server = html`<form class="inline" data-control="server">
      ${field('server', 'Or a Millrace server', '', 'http://127.0.0.1:7070')}<button>Open</button>
    </form>`;
    return html`<form data-control="feed">
        ${guard([], () => this.#fields(workspace.table(this.#name)))}
        ${this.problem()}
        <footer><button class="primary">${old ? 'Save' : 'Connect'}</button></footer>
      </form>
      ${!old || isAwaitingFile ? chooser : ''}
      ${old || workspace.client ? '' : server}`;
  }

  #fields(table: LiveTable | undefined) {
    const old = this.#old ?? {};
    this.#columns = table?.columns.map(({ name, type }) => ({ name, type }));
    const choose = (name: string, label: string, none: string, chosen: string | undefined, dates = false) => {
      const names = (table?.columns ?? [])
        .filter(({ type }) => !dates || type === 'date')
        .map((column) => column.name);
      const options = [...new Set([...names, ...(chosen ? [chosen] : [])])].map(
        (each) => html`<option ?selected=${each === chosen}>${each}</option>`,
      );
      return html`<label>${label}<select name=${name}><option value="">${none}</option>${options}</select></label>`;
    };
    const address = [
      field('src', 'Address', old.src, 'wss://example.com/trades'),
      field('send', 'Message to send, if it needs one', old.send, '{"subscribe":"trades"}'),
    ];
    const columns = table?.columns.map((column, index) => this.#columnFields(table, column, index));
    return html`${old.file ? '' : address}
      ${this.#old ? '' : field('name', 'Name in SQL', this.#name)}
      <details ?open=${table !== undefined}><summary>How to read it</summary><div class="pairs">
        ${field('rows', 'Rows at', old.rows === '' ? '-' : old.rows, table?.feed?.rows ?? 'Found by itself; - for none')}
        ${field('pattern', 'Pattern of a log line', old.pattern, '$remote_addr [$time_local] "$request"')}
        ${choose('time', 'Time column', 'The first date', old.time, true)}
        ${table ? choose('dedup', 'Count repeats once, by', 'Nothing', old.dedup) : field('dedup', 'Count repeats once, by', old.dedup, 'id')}
        ${field('key', 'Keep the latest row for each', old.key?.join(', '), 'side, price')}
        ${field('deleteWhen', 'And remove it when', old.deleteWhen, 'size == 0')}
      </div></details>
      ${table ? html`<h3>Columns</h3><p class="hint">A change here reads the feed anew.</p>${columns}` : ''}`;
  }

  #columnFields({ stats }: LiveTable, { name, type }: { name: string; type: string }, index: number) {
    const { pattern, unit } = this.#declared(name) ?? {};
    const sample = stats?.samples.findLast(({ column }) => column === name);
    const count = formatFigure(stats?.badValues[name] ?? 0);
    const types = TYPES.map(
      (each) => html`<option class=${each} ?selected=${each === type}>${each}</option>`,
    );
    return html`<div class="column">
      <span title=${name}>${name}</span>
      <select name="type ${index}" aria-label="Type of ${name}">${types}</select>
      <input name="spelling ${index}" aria-label="Pattern of ${name}" placeholder="Pattern (%d/%m/%Y) or unit (s)" value=${pattern ?? unit ?? ''} />
      ${sample ? html`<p class="problem">${count} unreadable, such as '${sample.text.slice(0, 40)}': ${sample.reason}</p>` : ''}
    </div>`;
  }

  #declared(name: string): ColumnOptions | undefined {
    const { columns = {} } = this.#old ?? {};
    return Object.hasOwn(columns, name) ? inFull(columns[name] as ColumnSet[string]) : undefined;
  }

  /** A column that has been corrected is a declared one. */
  #correctedColumns(text: (name: string) => string | undefined): ColumnSet | undefined {
    const corrections = (this.#columns ?? []).flatMap(({ name, type: shown }, index) => {
      const { pattern, unit, ...declared } = this.#declared(name) ?? {};
      const type = text(`type ${index}`) as ResultType;
      const spelling = type === 'date' ? text(`spelling ${index}`) : undefined;
      const path = this.workspace?.table(this.#name)?.paths.get(name);
      if (type === shown && spelling === (pattern ?? unit)) return [];
      return [
        [
          name,
          {
            path,
            ...declared,
            type,
            ...(spelling && { [UNITS.includes(spelling) ? 'unit' : 'pattern']: spelling }),
          },
        ],
      ];
    });
    return corrections.length > 0
      ? { ...this.#old?.columns, ...Object.fromEntries(corrections) }
      : this.#old?.columns;
  }

  async #save(given: FormData): Promise<void> {
    const text = (name: string) => String(given.get(name) ?? '').trim() || undefined;
    const workspace = this.workspace as Workspace;
    const key = text('key');
    const options: FeedOptions = {
      ...this.#old,
      ...Object.fromEntries(
        ['src', 'send', 'pattern', 'time', 'dedup', 'deleteWhen'].map((name) => [name, text(name)]),
      ),
      rows: text('rows') === '-' ? '' : text('rows'),
      key: key ? splitList(key) : undefined,
      columns: this.#correctedColumns(text),
      withheld: undefined,
    };
    const name = text('name') ?? this.#name;
    if (!options.file) addressOf(options.src ?? '');
    if (!this.#old && (workspace.table(name) || workspace.unavailableFeeds.has(name)))
      throw new Error(`There is a table ${name} already.`);
    // What the engine would refuse is said here, while the feed is still being read.
    await (await workspace.engine.streamAsync(streamOptionsOf(options))).close();
    this.finish({ name, options, file: this.#file });
  }
}
