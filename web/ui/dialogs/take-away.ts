import { html } from 'lit';
import type { Answer } from '../data/answer.js';
import type { PanelSource } from '../data/panel-source.js';
import type { Workspace } from '../data/workspace.js';
import type { PanelOptions } from '../document.js';
import { staleness } from '../elements/caveats.js';
import { type ExportFormat, exportButtons, exportTable } from '../share/export.js';
import { partsOf, shareableFeeds } from '../share/secrets.js';
import { asCommand, asScript } from '../share/snippets.js';
import { SharingDialog } from './sharing.js';

/** A panel as files, as code and as a command. */
export class TakeAwayDialog extends SharingDialog {
  protected readonly heading = 'Take this panel away';
  readonly #panel: PanelOptions;
  readonly #source: PanelSource;
  readonly #answer: () => Answer | undefined;
  #sql: string | undefined;

  protected readonly controls = this.withCopying({
    export: ({ value }) => this.#export(value as ExportFormat),
  });

  constructor(panel: PanelOptions, source: PanelSource, answer: () => Answer | undefined) {
    super();
    this.#panel = panel;
    this.#source = source;
    this.#answer = answer;
  }

  protected override async work(): Promise<void> {
    this.#sql = await this.#source.query?.narrow(undefined, true);
    this.requestUpdate();
  }

  protected content(workspace: Workspace) {
    const [panel, source, sql] = [this.#panel, this.#source, this.#sql];
    const given = Object.fromEntries(source.tables.flatMap(({ name, feed }) => (feed ? [[name, feed]] : [])));
    const feeds = shareableFeeds(given, this.picked);
    const subject = { panel, source, sql, feeds, server: workspace.server };
    const isEnginesOwn = source.tables.some(({ feed, runner }) => !feed && runner !== workspace.client);
    const stale = staleness(workspace, source.tables);
    const isPartial = Object.values(feeds).some(({ withheld }) => withheld);
    const snippets = () => html`${this.partsToPick(partsOf(given))}
      ${isPartial ? html`<p class="hint">What is not ticked is missing below, and must be put back before it runs.</p>` : ''}
      <h3>As a command</h3>${this.copyable('Command', asCommand(subject), 4)}
      <h3>As code</h3>${this.copyable('Code', asScript(subject), 7)}`;
    return html`${stale ? html`<p class="notice warning" role="status">${stale.text}</p>` : ''}
      <h3>Its whole result</h3>
      <p class="buttons">${exportButtons()}</p>
      ${isEnginesOwn || (source.query && !sql) ? '' : snippets()}
      ${this.problem()}`;
  }

  async #export(format: ExportFormat): Promise<void> {
    const workspace = this.workspace as Workspace;
    const answer = this.#answer();
    if (!answer) throw new Error('The panel has no answer now.');
    if (workspace.serverLostAt && !this.#source.tables[0]?.feed)
      throw new Error('The server is out of reach.');
    const isOld = staleness(workspace, this.#source.tables)?.isCutOff;
    await exportTable(
      await answer.whole(),
      format,
      `${this.#panel.title ?? 'panel'}${isOld ? ' stale' : ''}`,
      workspace.zone,
    );
  }
}
