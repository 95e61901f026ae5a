import { html, type PropertyValues } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { Scope } from 'millrace';
import type { Mark } from '../charts/chart.js';
import type { Drawing, Memory, Point } from '../charts/drawing.js';
import { KINDS } from '../charts/kinds.js';
import type { Answer } from '../data/answer.js';
import type { LiveTable } from '../data/live-table.js';
import { Waiting } from '../data/panel-query.js';
import { type PanelSource, sourceOf } from '../data/panel-source.js';
import { isFixed, isSliding, type Stretch } from '../data/range.js';
import type { Workspace } from '../data/workspace.js';
import { openDialog } from '../dialogs/dialog.js';
import { RowsDialog } from '../dialogs/rows.js';
import { TakeAwayDialog } from '../dialogs/take-away.js';
import { PANEL_KINDS, type PanelKind, type PanelOptions, type WindowSource } from '../document.js';
import { ignore, LATEST, whenChanged } from '../flows.js';
import { formatValue, MINUTE, sentence, withDays, Zone } from '../format.js';
import { equalTo } from '../sql/text.js';
import panel from '../styles/panel.css';
import table from '../styles/table.css';
import { doubtsAbout, marksFor, staleness } from './caveats.js';
import { type Controls, stylesOf } from './controlled.js';
import { ownFrame } from './frames.js';
import { tool } from './icons.js';
import type { Dig, PlotHost } from './plot.js';
import { Visibility } from './visibility.js';
import { WorkspaceElement } from './workspace-element.js';

const RETRY_MS = 3000;

/** How long a list keeps still after the pointer has moved over it, so that a click gets what it was aimed at. */
const HOLD_MS = 1200;

/** The answer's warnings, below it, name the fields that it lacks. */
const UNDRAWN: Drawing = { body: html`<p class="empty">Nothing to draw yet</p>` };

interface Shown {
  source: PanelSource;
  answer: Answer;
  drawing: Drawing;
  /** What else that went by. */
  circumstances: string;
}

const isGrowing = ({ state }: LiveTable) => state.name === 'live' || state.name === 'silent';

const circumstancesOf = ({ tables }: PanelSource) =>
  tables.map((table) => [table.columns.length, table.state.gaps.length, isGrowing(table)]).join();

/** One live query, drawn. */
export class PanelElement extends WorkspaceElement implements PlotHost {
  static override styles = stylesOf(table, panel);
  static override properties = {
    ...WorkspaceElement.properties,
    ...{
      kind: { reflect: true },
      sql: {},
      view: {},
      value: {},
      sort: {},
      heading: {},
      window: { type: Object },
    },
  };

  declare kind: PanelKind | undefined;
  declare heading: string | undefined;
  declare sql: string | undefined;
  declare view: string | undefined;
  declare window: WindowSource | undefined;
  declare value: string | undefined;
  declare sort: string | undefined;
  readonly #visibility = new Visibility();
  readonly #memory: Memory = { shown: [], readings: [], isExplored: false };
  #source: PanelSource | undefined;
  #shown: Shown | undefined;
  /** In place of an answer. */
  #obstacle: Error | undefined;
  #drawnFor: unknown[] = [];
  #heldUntil = 0;

  protected readonly controls: Controls = {
    click: {
      // A click that ends a selection of text is no choice.
      point: (control) =>
        getSelection()?.type === 'Range' && getSelection()?.toString()
          ? undefined
          : this.#dig({ filter: this.#pointOf(control) }),
      rows: (control) => this.#dig({ rows: this.#pointOf(control) }),
      sort: ({ value }) => this.#sortBy(value),
      'take-away': () => this.#takeAway(),
    },
    pointermove: { point: () => this.#hold(), rows: () => this.#hold() },
    pointerover: { body: () => this.#explore(), point: () => this.#explore() },
    focusin: { body: () => this.#explore() },
    contextmenu: { point: (control) => this.#dig({ rows: this.#pointOf(control) }) },
    dig: { body: (_, event) => this.#dig((event as CustomEvent<Dig>).detail) },
  };

  get zone(): Zone {
    return this.workspace?.zone ?? new Zone();
  }

  get marks(): Mark[] {
    return this.workspace ? marksFor(this.workspace, this.#source?.tables ?? []) : [];
  }

  protected work(scope: Scope, workspace: Workspace): Promise<unknown> {
    const following = scope
      .reactiveStream<void>(workspace, LATEST)
      .map(() => {
        this.#source = sourceOf(workspace, this.#options);
        this.#refresh(this.#source);
        return this.#source;
      })
      .filter(whenChanged(({ key }) => key))
      .switchMap((source, call) => this.#follow(source, call.scope, call.signal))
      .forEach(ignore);
    return Promise.all([following, this.#visibility.follow(scope, this, () => this.requestUpdate())]);
  }

  protected override willUpdate(changed: PropertyValues): void {
    super.willUpdate(changed);
    if (changed.has('sql') || changed.has('kind')) this.#shown = undefined;
    if (changed.size > 0) this.workspace?.changed();
  }

  /** Off screen, only its first answer to each query is drawn. */
  protected override shouldUpdate(changed: PropertyValues): boolean {
    const now = [this.#obstacle ?? this.#shown?.source.key, this.workspace?.focus];
    const isNew = now.some((each, index) => each !== this.#drawnFor[index]);
    this.#drawnFor = now;
    return isNew || !this.hasUpdated || changed.size > 0 || this.#visibility.isSeen;
  }

  protected override render() {
    const [shown, workspace] = [this.#shown, this.workspace];
    const isBusy = shown
      ? shown.source.key !== this.#source?.key
      : !this.#obstacle || this.#obstacle instanceof Waiting;
    const stale = workspace && staleness(workspace, this.#source?.tables ?? []);
    const doubts = [
      stale?.text,
      this.failure,
      ...(shown && workspace ? doubtsAbout(shown.answer, shown.source.query, workspace) : []),
    ];
    const notes = [...(shown?.drawing.notes ?? []), shown?.answer.isApproximate && 'Approximate'];
    const needsChips =
      workspace?.filterBars === 0 && (workspace.filters.length > 0 || isFixed(workspace.range));
    const listed = (texts: unknown[], kind: string) =>
      texts.filter(Boolean).map((text) => html`<li class=${kind}>${text}</li>`);
    return html`<section aria-labelledby="heading" aria-busy=${isBusy} class=${stale?.isCutOff ? 'stale' : ''}>
      <header>
        <h2 id="heading" title=${this.heading ?? ''}>${this.heading}</h2>
        <div class="tools">
          ${shown?.source.query?.outline.from ? tool('rows', 'rows', 'Rows behind this panel') : ''}
          ${tool('take-away', 'export', 'Export, or copy as code', !shown || isBusy)}
          <slot name="tools"></slot>
        </div>
      </header>
      ${needsChips ? html`<millrace-filters chips></millrace-filters>` : ''}
      <div class="body" data-control="body">${this.#body()}</div>
      <ul class="notes">${listed(doubts, 'doubt')}${listed(notes, '')}</ul>
    </section>`;
  }

  get #options(): PanelOptions {
    const { kind = 'table', sql, view, window, value, sort, heading: title } = this;
    return { kind: PANEL_KINDS.includes(kind) ? kind : 'table', sql, view, window, value, sort, title };
  }

  #body() {
    const [shown, obstacle] = [this.#shown, this.#obstacle];
    if (this.kind && !PANEL_KINDS.includes(this.kind))
      return html`<pre class="problem" role="alert">The kind must be one of ${PANEL_KINDS.join(', ')}.</pre>`;
    if (obstacle instanceof Waiting) return html`<p class="empty">${obstacle.message}…</p>`;
    if (obstacle) return html`<pre class="problem" role="alert">${sentence(obstacle.message)}</pre>`;
    if (!shown) return html`<p class="empty">Loading…</p>`;
    if (shown.answer.rows.length === 0 && this.kind !== 'number') {
      const isNarrowed = this.workspace?.filters.length || this.workspace?.range !== 'all';
      return html`<p class="empty">${isNarrowed ? 'No rows match the filters and the range' : 'No rows yet'}</p>`;
    }
    return guard([shown.drawing], () => shown.drawing.body);
  }

  /** Whatever has failed may mend, as when a column comes or a window is made again. */
  async #follow(source: PanelSource, scope: Scope, signal: AbortSignal): Promise<void> {
    this.#memory.readings = [];
    this.failure = '';
    const reader = {
      panel: this.#options,
      isSeen: this.#visibility.isSeen,
      show: async (answer: Answer) => {
        while (this.#shown?.source.key === source.key && Date.now() < this.#heldUntil)
          await scope.timerStream(HOLD_MS / 4, 1).count();
        if (this.#shown?.source.key === source.key) await ownFrame();
        if (this.#source?.key === source.key) this.#show(this.#source, answer);
        await this.#visibility.whenSeen(signal);
      },
    };
    while (!signal.aborted) {
      const attempt = scope.scope();
      const failure: Error | undefined = await source.follow(attempt, reader).then(
        () => undefined,
        (error) => error,
      );
      await attempt.close();
      if (signal.aborted) return;
      this.#shown = undefined;
      this.#obstacle = failure;
      this.requestUpdate();
      await scope.timerStream(RETRY_MS, 1).count();
      await this.#visibility.whenSeen(signal);
    }
  }

  /** For the same query, asked a moment later. */
  #refresh(source: PanelSource): void {
    const shown = this.#shown;
    if (shown?.source.key !== source.key) return;
    shown.source = source;
    if (shown.circumstances !== circumstancesOf(source)) this.#show(source, shown.answer);
  }

  #show(source: PanelSource, answer: Answer): void {
    let drawing = UNDRAWN;
    try {
      drawing = this.#draw(source, answer);
    } catch (error) {
      if (!answer.awaitsFields) throw error;
    }
    this.#shown = { source, answer, drawing, circumstances: circumstancesOf(source) };
    this.#obstacle = undefined;
    this.requestUpdate();
  }

  /** It throws if the answer's columns do not suit. */
  #draw(source: PanelSource, answer: Answer): Drawing {
    const { palette, zone } = this.workspace as Workspace;
    const { query, tables } = source;
    const isFilling = tables.some(isGrowing);
    const options = this.#options;
    const columns = withDays(answer.columns, answer.rows, zone);
    if (options.value && !columns.some(({ name }) => name === options.value))
      throw new Error(`There is no column ${options.value} to draw.`);
    return KINDS[answer.kind ?? options.kind].draw(
      { ...answer, columns },
      {
        panel: options,
        zone,
        palette,
        memory: this.#memory,
        span: this.#spanOf(source, isFilling),
        filledTo: isFilling ? (answer.span?.to ?? query?.extent?.to) : undefined,
        time: query?.leader?.time,
      },
    );
  }

  #spanOf({ query }: PanelSource, isFilling: boolean): Stretch | undefined {
    if (!query) return undefined;
    const { range, extent, step } = query;
    if (isFixed(range)) return range;
    if (isSliding(range)) return { from: Date.now() - range.last, to: Date.now() };
    // A query that chooses its own slices may also have chosen its own range.
    if (!extent || !step) return undefined;
    return { from: extent.from, to: Math.max(extent.to, isFilling ? extent.from + MINUTE : 0) };
  }

  #explore(): void {
    const [shown, memory] = [this.#shown, this.#memory];
    if (memory.isExplored || !shown) return;
    memory.isExplored = true;
    this.#show(shown.source, shown.answer);
  }

  #hold(): void {
    this.#heldUntil = Date.now() + HOLD_MS;
  }

  #pointOf({ dataset }: HTMLElement): Point {
    return this.#shown?.drawing.points?.[Number(dataset.point)] ?? [];
  }

  #dig(dig: Dig): unknown {
    const [workspace, query] = [this.workspace as Workspace, this.#shown?.source.query];
    this.failure = '';
    if ('zoom' in dig) return workspace.zoom(dig.zoom);
    const point = 'rows' in dig ? dig.rows : dig.filter;
    const filters = point.flatMap(([column, value]) => {
      const label = `${column.name}: ${formatValue(value, column, workspace.zone)}`;
      return column.origin ? [{ label, where: equalTo(column.origin, value, column.type) }] : [];
    });
    if ('filter' in dig && filters.length > 0) return workspace.toggleFilters(filters);
    if (!query?.outline.from) throw new Error('Only the columns of one plain SELECT can be dug into');
    return openDialog(this, new RowsDialog(query, point));
  }

  #sortBy(name: string): void {
    const isFigure = this.#shown?.answer.columns.find((column) => column.name === name)?.isFigure;
    const [first, second] = isFigure ? [`-${name}`, name] : [name, `-${name}`];
    this.sort = this.sort === first ? second : first;
    this.emit('sort', this.sort);
  }

  #takeAway(): unknown {
    const shown = this.#shown;
    return (
      shown && openDialog(this, new TakeAwayDialog(this.#options, shown.source, () => this.#shown?.answer))
    );
  }
}
