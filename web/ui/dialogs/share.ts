import { html } from 'lit';
import type { Workspace } from '../data/workspace.js';
import type { DashboardDocument } from '../document.js';
import { icon } from '../elements/icons.js';
import { asFileName, download } from '../share/export.js';
import { partsOf, shareable } from '../share/secrets.js';
import { SharingDialog } from './sharing.js';

export class ShareDialog extends SharingDialog {
  protected readonly heading = 'Share this dashboard';
  readonly #document: DashboardDocument;
  readonly #linkOf: ((document: DashboardDocument) => string) | undefined;

  protected readonly controls = this.withCopying({
    save: () => {
      const name = asFileName(this.#document.title ?? '') || 'dashboard';
      download(`${name}.json`, `${JSON.stringify(this.#shared(), null, 2)}\n`);
    },
  });

  constructor(document: DashboardDocument, linkOf: ((document: DashboardDocument) => string) | undefined) {
    super();
    this.#document = document;
    this.#linkOf = linkOf;
  }

  protected content() {
    const shared = this.#shared();
    const feeds = Object.values(shared.feeds ?? {});
    return html`${this.partsToPick(partsOf(this.#document.feeds ?? {}))}
      ${this.#linkOf ? this.copyable('Link', this.#linkOf(shared), 3) : ''}
      <p class="hint">
        It has the panels and the filters, and no rows or token.
        ${feeds.some(({ withheld }) => withheld) ? 'Whoever opens it is asked for what is not ticked.' : ''}
        ${feeds.some(({ file }) => file) ? 'They need their own copy of each file.' : ''}
      </p>
      ${this.problem()}
      <footer><button data-control="save">${icon('export')}Save as a file</button></footer>`;
  }

  /** With its zone, so that others see the same days. */
  #shared(): DashboardDocument {
    const { version, ...rest } = shareable(this.#document, this.picked);
    return { version, ...rest, timeZone: (this.workspace as Workspace).zone.name };
  }
}
