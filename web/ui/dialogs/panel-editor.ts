import { html } from 'lit';
import { live } from 'lit/directives/live.js';
import type { Scope } from 'millrace';
import { KINDS } from '../charts/kinds.js';
import type { LiveTable } from '../data/live-table.js';
import { PanelQuery, Waiting } from '../data/panel-query.js';
import type { Workspace } from '../data/workspace.js';
import { type Boxes, PANEL_KINDS, type PanelKind, type PanelOptions } from '../document.js';
import { ignore } from '../flows.js';
import { binWidthFor, writeSql } from '../sql/boxes.js';
import { splitNamed, sqlName } from '../sql/text.js';
import { Dialog } from './dialog.js';
import type { SqlEditor } from './sql-editor.js';

const TYPING_MS = 200;
const DESCRIBE = 'DESCRIBE ';

const BOX_LABELS: Partial<Record<PanelKind, { by?: string; agg?: string }>> = {
  candles: { agg: 'Price' },
  histogram: { by: 'Number to count by' },
  rows: { by: 'Columns', agg: '' },
};

/** Edits a panel's query, in the simple boxes or in SQL, and shows its answer meanwhile. */
export class PanelEditorDialog extends Dialog<PanelOptions> {
  protected readonly heading: string;
  protected override readonly isWide = true;
  #draft: PanelOptions;
  /** The last that was sound, unless a later one was not. */
  #previewed: PanelOptions | undefined;
  #editor: SqlEditor | undefined;
  #asked: ((draft: PanelOptions) => void) | undefined;

  protected readonly controls = this.withClosing({
    input: {
      title: ({ value }) => this.#change({ title: value }),
      box: ({ name, value }) => this.#change({ boxes: { ...(this.#draft.boxes as Boxes), [name]: value } }),
      kind: ({ value }) => this.#change({ kind: value as PanelKind }),
    },
    click: { 'open-sql': () => this.#openSql() },
    submit: { panel: async () => this.finish(await this.#checked(this.#draft)) },
  });

  constructor(old: PanelOptions | undefined) {
    super();
    this.heading = old ? 'Edit the panel' : 'Add a panel';
    this.#draft = old ?? { kind: 'bars' };
  }

  protected override async work(scope: Scope, { tables }: Workspace): Promise<unknown> {
    if (!this.#draft.sql) this.#draft.boxes = { table: tables[0]?.name ?? '', filter: '', by: '', agg: '' };
    scope.defer(() => this.#editor?.destroy());
    const drafts = scope.queue<PanelOptions>({ overflow: 'dropOldest' });
    this.#asked = (draft) => void drafts.offer(draft);
    const previews = scope
      .from([this.#draft])
      .merge(drafts.flow().debounce(TYPING_MS))
      .switchMap((draft, { signal }) => this.#checked(draft, signal).catch((error: Error) => error))
      .forEach((outcome) => this.#preview(outcome));
    if (!this.#draft.boxes)
      this.updateComplete.then(() => this.#openSql()).catch((error) => this.fail(error));
    return previews;
  }

  protected content({ tables }: Workspace) {
    const { kind, title = '', boxes, sql } = this.#draft;
    const shown = this.#previewed;
    const kinds = PANEL_KINDS.map(
      (each) =>
        html`<label><input type="radio" name="kind" data-control="kind" value=${each}
          .checked=${each === kind} /><span>${KINDS[each].label}</span></label>`,
    );
    const written = html`<pre class="written" tabindex="0" aria-label="The SQL that these write">${shown?.sql ?? sql}</pre>
      <button type="button" data-control="open-sql">Edit as SQL</button>`;
    const hint = html`<p class="hint">
      <code>$step</code> is a length of time that suits the range. Filters and the range are added for you.
    </p>`;
    const preview = shown
      ? html`<millrace-panel inert .kind=${shown.kind} .sql=${shown.sql} .heading=${shown.title}></millrace-panel>`
      : html`<p class="blank hint">No answer to show</p>`;
    return html`<form class="editor" data-control="panel">
      <div class="question">
        <div class="kinds" role="radiogroup" aria-label="Kind">${kinds}</div>
        ${boxes ? this.#boxes(boxes, tables) : ''}
        ${boxes ? written : ''}
        <div class="sql"></div>
        ${boxes ? '' : hint}
        ${this.problem()}
        <label>Title<input data-control="title" .value=${live(title)} placeholder=${titleOf(this.#draft)} autocomplete="off" /></label>
      </div>
      ${preview}
      <footer><button type="button" data-control="close">Cancel</button><button class="primary">Save</button></footer>
    </form>`;
  }

  #boxes(boxes: Boxes, tables: LiveTable[]) {
    const { by = 'Group by', agg = 'Aggregates' } = BOX_LABELS[this.#draft.kind] ?? {};
    const box = (name: keyof Boxes, label: string, placeholder: string) =>
      label &&
      html`<label>${label}<input data-control="box" name=${name} .value=${live(boxes[name])}
        placeholder=${placeholder} list="columns" autocomplete="off" spellcheck="false" /></label>`;
    const columns = tables.find(({ name }) => name === boxes.table)?.columns ?? [];
    const options = tables.map(
      ({ name }) => html`<option ?selected=${name === boxes.table}>${name}</option>`,
    );
    return html`<div class="pairs">
      <label>Table<select data-control="box" name="table">${options}</select></label>
      ${box('filter', 'Filter', "status >= 500 AND path LIKE '/api%'")}
      ${box('by', by, 'A column, or several')}
      ${box('agg', agg, agg === 'Price' ? 'price' : 'count(*), slow=p99(ms)')}
      <datalist id="columns">${columns.map(({ name }) => html`<option>${sqlName(name)}</option>`)}</datalist>
    </div>`;
  }

  #change(changes: Partial<PanelOptions>): void {
    this.#draft = { ...this.#draft, ...changes };
    this.#asked?.(this.#draft);
  }

  #preview(outcome: PanelOptions | (Error & { position?: number })): void {
    const fault = outcome instanceof Error ? outcome : undefined;
    this.#previewed = outcome instanceof Error ? undefined : outcome;
    this.#editor?.mark(fault);
    this.fail(fault?.message ?? '');
  }

  async #openSql(): Promise<void> {
    const workspace = this.workspace as Workspace;
    const [sql, { SqlEditor }] = await Promise.all([
      this.#sqlOf(this.#draft).catch(() => ''),
      import('./sql-editor.js'),
    ]);
    if (this.#editor || !this.isConnected) return;
    this.#change({ sql, boxes: undefined });
    this.#editor = new SqlEditor(this.find('.sql') as HTMLElement, sql, workspace.tables, (text) =>
      this.#change({ sql: text }),
    );
    this.requestUpdate();
  }

  async #sqlOf({ kind, boxes, sql = '' }: PanelOptions): Promise<string> {
    if (!boxes) return sql;
    const table = this.workspace?.table(boxes.table);
    const binWidth = kind === 'histogram' && table ? await chooseBinWidth(table, boxes.by) : undefined;
    return writeSql(kind, boxes, { time: table?.time, binWidth });
  }

  /** A view would take a misspelt column for one that is yet to come, so the query is first described. */
  async #checked(draft: PanelOptions, signal?: AbortSignal): Promise<PanelOptions> {
    const sql = await this.#sqlOf(draft);
    const checked = { ...draft, sql, title: draft.title?.trim() || titleOf(draft) };
    let query: PanelQuery;
    try {
      query = new PanelQuery(this.workspace as Workspace, draft.kind, sql);
    } catch (error) {
      if (error instanceof Waiting) return checked;
      throw error;
    }
    const isAcross = query.tables.some(({ runner }) => runner !== query.runner);
    const text = isAcross ? await query.narrow() : sql;
    // On a line of its own, so that what an error quotes is as it was typed.
    await query.runner.sqlAsync(`${DESCRIBE}\n${text}`, { ...query.options, signal }).catch((error) => {
      const message = error.message.replace(
        /\(line (\d+),/,
        (_: string, line: string) => `(line ${Number(line) - 1},`,
      );
      throw Object.assign(new Error(message), {
        position: isAcross ? undefined : error.position - DESCRIBE.length - 1,
      });
    });
    return checked;
  }
}

function titleOf({ kind, boxes }: PanelOptions): string {
  if (!boxes || kind === 'rows') return KINDS[kind].label;
  const figures = boxes.agg.trim() ? (splitNamed(boxes.agg).name ?? boxes.agg) : 'Rows';
  return boxes.by.trim() ? `${figures} by ${splitNamed(boxes.by).name ?? boxes.by}` : figures;
}

async function chooseBinWidth({ name, runner }: LiveTable, box: string): Promise<number | undefined> {
  const sql = `SELECT approx_quantile(x, 0.01) AS low, approx_quantile(x, 0.99) AS high, bool_and(x = floor(x)) AS whole
    FROM (SELECT (${splitNamed(box).expression})::DOUBLE AS x FROM ${sqlName(name)})`;
  // A mistake is better told of by the panel's own query.
  const [row] = (await runner.sqlAsync(sql).catch(ignore))?.toRows() ?? [];
  return row && binWidthFor(Number(row.low), Number(row.high), row.whole === true);
}
