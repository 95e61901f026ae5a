import { html } from 'lit';
import { guard } from 'lit/directives/guard.js';
import { live } from 'lit/directives/live.js';
import type { Scope } from 'millrace';
import { TableFilter } from '../data/filtering.js';
import { isFixed, isSliding, USUAL_RANGES } from '../data/range.js';
import type { Workspace } from '../data/workspace.js';
import { formatLength, sentence } from '../format.js';
import { columnsOf } from '../sql/outline.js';
import { enclosed, sqlName } from '../sql/text.js';
import filters from '../styles/filters.css';
import { type Controls, stylesOf } from './controlled.js';
import { icon } from './icons.js';
import { WorkspaceElement } from './workspace-element.js';

/** The filters as chips, with the range and the time zone. */
export class FiltersElement extends WorkspaceElement {
  static override styles = stylesOf(filters);
  static override properties = { ...WorkspaceElement.properties, chips: { type: Boolean } };

  /** Nothing but the chips, for within a panel. */
  declare chips: boolean | undefined;

  protected readonly controls: Controls = {
    click: {
      remove: ({ value }) =>
        this.#workspace.refocus({ filters: this.#workspace.filters.filter(({ where }) => where !== value) }),
      resume: () => this.#workspace.endZoom(),
    },
    change: {
      range: ({ value }) =>
        this.#workspace.refocus({ range: value === 'all' ? value : { last: Number(value) } }),
      zone: ({ value }) => this.#workspace.refocus({ timeZone: value }),
    },
    input: { add: () => this.fail('') },
    submit: { add: () => this.#add(this.find('input') as HTMLInputElement) },
  };

  protected work(scope: Scope, workspace: Workspace): void {
    if (this.chips) return;
    workspace.filterBars++;
    workspace.changed();
    scope.defer(() => {
      workspace.filterBars--;
      workspace.changed();
    });
  }

  protected override render() {
    if (!this.workspace) return '';
    const { filters: all, range, zone } = this.workspace;
    const isLive = this.workspace.tables.some(({ state }) => state.name !== 'ended');
    const zoom = isFixed(range) && `${isLive ? 'Paused on ' : ''}${zone.stretch(range.from, range.to)}`;
    const chip = (control: string, text: string, value: string, verb: string) =>
      html`<button class="chip ${control}" data-control=${control} value=${value} title=${value || text}
        aria-label="${verb} ${text}"><span>${text}</span>${icon('close')}</button>`;
    const chips = [
      zoom ? chip('resume', zoom, '', 'Zoom out of') : '',
      all.map(({ label, where }) => chip('remove', label ?? where, where, 'Remove the filter')),
    ];
    if (this.chips) return chips;

    const lengths = [...new Set([...USUAL_RANGES, ...(isSliding(range) ? [range.last] : [])])].sort(
      (a, b) => a - b,
    );
    const chosen = isFixed(range) ? '' : isSliding(range) ? String(range.last) : range;
    const option = (value: string, label: string) =>
      html`<option value=${value} .selected=${live(value === chosen)}>${label}</option>`;
    return html`<select data-control="range" aria-label="Range">
        ${isFixed(range) ? option('', 'Zoomed') : ''}
        ${option('all', 'All the data')}
        ${lengths.map((length) => option(String(length), `Last ${formatLength(length).replace(/^1 /, '')}`))}
      </select>
      ${chips}
      <form data-control="add"><input aria-label="Add a filter" placeholder="Filter, as in status >= 500"
        autocomplete="off" spellcheck="false" /></form>
      <select data-control="zone" aria-label="Time zone">${guard([zone], () => zoneOptions(zone.name))}</select>
      ${this.failure ? html`<pre class="problem" role="alert">${sentence(this.failure)}</pre>` : ''}`;
  }

  get #workspace(): Workspace {
    return this.workspace as Workspace;
  }

  async #add(input: HTMLInputElement): Promise<void> {
    const where = input.value.trim();
    const { tables, filters: all } = this.#workspace;
    if (!where) return;
    // Errors should quote what was typed, and not the query that checks it.
    const plainly = (error: Error) =>
      Promise.reject(new Error(error.message.replace(/ \(line \d+, column.*/s, '')));
    const names = await Promise.resolve(where).then(columnsOf).catch(plainly);
    const taker = tables.map((table) => new TableFilter(table, tables)).find((each) => each.take({ where }));
    const unknown = names.filter((name) => !tables.some((table) => table.column(name)));
    if (!taker && unknown.length === 0) throw new Error(`No one table has all of ${names.join(', ')}.`);
    const table = taker?.table ?? tables[0];
    if (table && !taker?.lookups.size)
      await table.runner
        .sqlAsync(`DESCRIBE FROM ${sqlName(table.name)} WHERE ${enclosed(where)}`)
        .catch(plainly);
    this.#workspace.refocus({ filters: [...all.filter((filter) => filter.where !== where), { where }] });
    input.value = '';
  }
}

function zoneOptions(chosen: string) {
  const names = new Set([chosen, 'UTC', ...Intl.supportedValuesOf('timeZone')]);
  return [...names].map(
    (name) => html`<option value=${name} .selected=${live(name === chosen)}>${name}</option>`,
  );
}
