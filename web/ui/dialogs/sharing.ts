import { html } from 'lit';
import type { Controls } from '../elements/controlled.js';
import { icon } from '../elements/icons.js';
import type { Part } from '../share/secrets.js';
import { Dialog } from './dialog.js';

/** A dialog that gives text to take elsewhere, with only those parts of the feeds' addresses that are ticked. */
export abstract class SharingDialog extends Dialog {
  protected readonly picked = new Set<string>();
  #copied = '';

  protected withCopying(click: Controls[string]): Controls {
    return this.withClosing({
      click: { ...click, copy: ({ value }) => this.#copy(value) },
      change: {
        part: ({ value, checked }) => {
          this.picked[checked ? 'add' : 'delete'](value);
          this.#copied = '';
        },
      },
    });
  }

  protected partsToPick(parts: Part[]) {
    if (parts.length === 0) return '';
    const part = ({ id, feed, label, text }: Part) =>
      html`<label class="check"><input type="checkbox" data-control="part" value=${id} />
        <span>${feed}, ${label.toLowerCase()}</span> <code>${text}</code></label>`;
    return html`<fieldset><legend>Any of these may be a secret. Tick those that may be included.</legend>${parts.map(part)}</fieldset>`;
  }

  /** The text is shown too, since a page is not always allowed the clipboard. */
  protected copyable(label: string, text: string, rows: number) {
    return html`<div class="copyable">
      <textarea readonly aria-label=${label} rows=${rows} .value=${text}></textarea>
      <button data-control="copy" value=${label}>${icon('copy')}${this.#copied === label ? 'Copied' : `Copy the ${label.toLowerCase()}`}</button>
    </div>`;
  }

  async #copy(label: string): Promise<void> {
    const box = this.find<HTMLTextAreaElement>(`textarea[aria-label="${label}"]`);
    box?.select();
    if (!navigator.clipboard)
      throw new Error('This page may not use the clipboard. The text is selected: copy it by hand.');
    await navigator.clipboard.writeText(box?.value ?? '');
    this.#copied = label;
  }
}
