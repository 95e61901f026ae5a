import { html } from 'lit';
import { plainTable } from '../charts/table.js';
import type { LiveTable } from '../data/live-table.js';
import type { TabFeed } from '../data/tab-feed.js';
import type { Workspace } from '../data/workspace.js';
import { describeState } from '../elements/caveats.js';
import { formatFigure, sentence, type Zone } from '../format.js';
import { Dialog } from './dialog.js';

const SAMPLE_COLUMNS = ['Reason', 'Column', 'Text'].map((name) => ({ name, type: 'text' }));

function figuresOf({ stats, controlMessageCount }: LiveTable) {
  if (!stats) return '';
  const rarer = {
    'No longer kept': stats.evicted,
    'Other messages, such as heartbeats': stats.unmatched + controlMessageCount,
    Repeats: stats.duplicates,
    'Bad lines': stats.badLines,
    'Bad values': Object.values(stats.badValues).reduce((sum, count) => sum + count, 0),
    'Rows from the future': stats.future,
    'Rows lost with a worker': stats.lostRows,
    'Bytes dropped': stats.droppedBytes,
  };
  const figures: [string, string][] = [
    ['Rows read', formatFigure(stats.rowsIn)],
    ['Memory', `${(stats.memoryBytes / 2 ** 20).toFixed(1)} MiB`],
    ...Object.entries(rarer).flatMap(([name, count]): [string, string][] =>
      count > 0 ? [[name, formatFigure(count)]] : [],
    ),
  ];
  return html`<dl>${figures.map(([name, figure]) => html`<div><dt>${name}</dt><dd>${figure}</dd></div>`)}</dl>`;
}

function faultsOf({ stats, state }: LiveTable, zone: Zone) {
  const faults = [
    ...state.gaps.map(({ from, to }) => ({
      Reason: `out of reach from ${zone.moment(from)} to ${zone.moment(to)}; rows may be missing`,
    })),
    ...(stats?.errors ?? []).map(({ message }) => ({ Reason: message })),
    ...(stats?.samples ?? []).map(({ reason, column, text }) => ({
      Reason: reason,
      Column: column,
      Text: text,
    })),
  ];
  return faults.length > 0
    ? html`<h3>What was left out</h3><div class="wrapped">${plainTable(SAMPLE_COLUMNS, faults.reverse(), zone)}</div>`
    : '';
}

/** A table's health, and what its feed is sending. */
export class FeedDetailsDialog extends Dialog<'edit' | 'remove'> {
  protected readonly heading: string;
  readonly #feed: () => TabFeed | undefined;
  readonly #isEditable: boolean;

  protected readonly controls = this.withClosing({
    click: {
      stop: () => this.#feed()?.stop(),
      start: () => this.#feed()?.start(),
      edit: () => this.finish('edit'),
      remove: () => this.finish('remove'),
    },
  });

  constructor(name: string, feed: () => TabFeed | undefined, isEditable: boolean) {
    super();
    this.heading = name;
    this.#feed = feed;
    this.#isEditable = isEditable;
  }

  protected content(workspace: Workspace) {
    const feed = this.#feed();
    const table = feed ? feed.table : workspace.table(this.heading);
    const state = feed?.state ?? table?.state;
    // To start a file or a download again would count its rows twice.
    const canStop = table?.feed?.src && table.isSocket && state && state.name !== 'ended';
    const isRunning = state?.name !== 'stopped' && state?.name !== 'failed';
    const opening = feed?.opening?.includes('\uFFFD') ? '' : feed?.opening?.slice(0, 2000);
    return html`<p class="hint" role="status">
        ${state && sentence(describeState(state, workspace.zone) + (state.reason && `: ${state.reason}`))}
        ${table?.feed?.rows ? `Its rows are at ${table.feed.rows}.` : ''}
      </p>
      ${table && [figuresOf(table), faultsOf(table, workspace.zone)]}
      <h3>Columns</h3>
      <p class="chips">${table?.columns.map(({ name, type }) => html`<span class="chip"><span>${name}</span> <small>${type}</small></span>`)}</p>
      ${opening ? html`<h3>How it began</h3><pre class="opening" tabindex="0">${opening}</pre>` : ''}
      <footer>
        ${this.#isEditable ? html`<button data-control="remove">Remove</button><button data-control="edit">Settings</button>` : ''}
        ${canStop ? html`<button data-control=${isRunning ? 'stop' : 'start'}>${isRunning ? 'Stop' : 'Start'}</button>` : ''}
      </footer>`;
  }
}
