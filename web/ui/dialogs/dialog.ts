import { html } from 'lit';
import type { Scope } from 'millrace';
import type { Workspace } from '../data/workspace.js';
import { type Controls, stylesOf } from '../elements/controlled.js';
import { tool } from '../elements/icons.js';
import { WorkspaceElement } from '../elements/workspace-element.js';
import { sentence } from '../format.js';
import dialog from '../styles/dialog.css';
import table from '../styles/table.css';

/** A modal dialog, which may end with a result. */
export abstract class Dialog<Result = never> extends WorkspaceElement {
  static override styles = stylesOf(table, dialog);

  readonly outcome = Promise.withResolvers<Result | undefined>();
  protected abstract readonly heading: string;
  protected readonly isWide: boolean = false;
  #result: Result | undefined;
  #hasOpened = false;

  protected abstract content(workspace: Workspace): unknown;

  /** `own`, with what every dialog has. */
  protected withClosing(own: Controls = {}): Controls {
    return { ...own, click: { ...own.click, close: () => this.finish() } };
  }

  protected work(_scope: Scope, _workspace: Workspace): unknown {
    return undefined;
  }

  protected finish(result?: Result): void {
    this.#result = result;
    this.find<HTMLDialogElement>('dialog')?.close();
  }

  protected problem() {
    return this.failure ? html`<pre class="problem" role="alert">${sentence(this.failure)}</pre>` : '';
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.outcome.resolve(undefined);
  }

  protected override render() {
    if (!this.workspace) return '';
    return html`<dialog aria-labelledby="heading" class=${this.isWide ? 'wide' : ''} @close=${() => this.outcome.resolve(this.#result)}>
      <h2 id="heading">${this.heading}</h2>
      ${this.content(this.workspace)}
      ${tool('close', 'close', 'Close')}
    </dialog>`;
  }

  protected override updated(): void {
    if (!this.workspace || this.#hasOpened || !this.isConnected) return;
    this.#hasOpened = true;
    this.find<HTMLDialogElement>('dialog')?.showModal();
  }
}

/** It shares the opener's workspace and theme. */
export async function openDialog<Result>(
  opener: WorkspaceElement,
  dialog: Dialog<Result>,
): Promise<Result | undefined> {
  opener.renderRoot.append(dialog);
  return dialog.outcome.promise.finally(() => dialog.remove());
}
