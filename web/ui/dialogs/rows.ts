import { html } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { Row, Scope } from 'millrace';
import { labelOf, type Point } from '../charts/drawing.js';
import { plainTable } from '../charts/table.js';
import type { Column } from '../data/answer.js';
import type { PanelQuery } from '../data/panel-query.js';
import type { Workspace } from '../data/workspace.js';
import { counted, formatFigure } from '../format.js';
import { type ExportFormat, exportButtons, exportTable } from '../share/export.js';
import { equalTo, sqlName } from '../sql/text.js';
import { Dialog } from './dialog.js';

const MOST_ROWS = 300;

/** The rows behind a point of a panel, or behind all of it. */
export class RowsDialog extends Dialog {
  protected readonly heading = 'Rows';
  protected override readonly isWide = true;
  readonly #query: PanelQuery;
  readonly #point: Point;
  #sql = '';
  #found: { columns: Column[]; rows: Row[]; count: number; isNewestFirst: boolean } | undefined;

  protected readonly controls = this.withClosing({
    click: {
      export: async ({ value }) =>
        exportTable(
          await this.#ask(this.#sql),
          value as ExportFormat,
          'rows',
          (this.workspace as Workspace).zone,
        ),
      wrap: ({ checked }) => this.find('.scroller')?.classList.toggle('wrapped', checked),
    },
  });

  constructor(query: PanelQuery, point: Point) {
    super();
    this.#query = query;
    this.#point = point;
  }

  protected override async work({ signal }: Scope): Promise<void> {
    const query = this.#query;
    const conditions = this.#point.flatMap(([{ text, type }, value]) =>
      text ? [equalTo(text, value, type)] : [],
    );
    const behind = await query.narrow(query.rowsBehind(conditions));
    const time = query.leader?.time;
    const { columns: all } = await this.#ask(`FROM (${behind}\n) LIMIT 0`, signal);
    const isNewestFirst = all.some(({ name }) => name === time);
    this.#sql = `FROM (${behind}\n)${isNewestFirst ? ` ORDER BY ${sqlName(time ?? '')} DESC` : ''}`;
    const [table, counts] = await Promise.all([
      this.#ask(`${this.#sql} LIMIT ${MOST_ROWS}`, signal),
      this.#ask(`SELECT count(*) AS n FROM (${behind}\n)`, signal),
    ]);
    const rows = table.toRows();
    const columns = table.columns
      .filter(({ name }) => rows.some((row) => row[name] !== null))
      .map((column) => ({
        ...column,
        isEpoch: column.type === 'number' && query.leader?.column(column.name)?.type === 'date',
      }));
    this.#found = { columns, rows, count: Number(counts.toRows()[0]?.n), isNewestFirst };
    this.requestUpdate();
  }

  protected content({ zone, filters }: Workspace) {
    const found = this.#found;
    const picked = this.#point.map((part) => `${part[0].name}: ${labelOf([part], zone)}`);
    const chips = [...new Set([...picked, ...filters.map(({ label, where }) => label ?? where)])];
    if (!found) return this.failure ? this.problem() : html`<p class="hint">Loading…</p>`;
    const { count, rows, isNewestFirst } = found;
    const hasLost = this.#query.tables.some(({ stats, feed }) => stats?.evicted && !feed?.key);
    return html`<p class="chips">${chips.map((text) => html`<span class="chip" title=${text}><span>${text}</span></span>`)}</p>
      <p class="hint" role="status">
        ${counted(count, 'row')}${count > rows.length ? `, of which these are the ${isNewestFirst ? 'newest' : 'first'} ${formatFigure(rows.length)}` : ''}.
        ${hasLost ? 'Older rows are no longer kept.' : ''} Times are in ${zone.name}.
      </p>
      ${guard([found], () => plainTable(found.columns, rows, zone))}
      ${this.problem()}
      <footer><label class="check"><input type="checkbox" data-control="wrap" /> Wrap long values</label>${exportButtons()}</footer>`;
  }

  #ask(sql: string, signal?: AbortSignal) {
    return this.#query.runner.sqlAsync(sql, { ...this.#query.options, signal });
  }
}
