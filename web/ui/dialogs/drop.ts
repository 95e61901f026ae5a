import { html } from 'lit';
import type { Join } from '../data/additions.js';
import { Dialog } from './dialog.js';

const MOST_JOINS = 4;

/** Asks what a file is for, when there are tables already. */
export class DropDialog extends Dialog<'afresh' | 'beside' | Join> {
  protected readonly heading: string;
  readonly #joins: Join[];

  protected readonly controls = this.withClosing({
    click: {
      afresh: () => this.finish('afresh'),
      beside: () => this.finish('beside'),
      join: ({ value }) => this.finish(this.#joins[Number(value)]),
    },
  });

  constructor(fileName: string, joins: Join[]) {
    super();
    this.heading = fileName;
    this.#joins = joins.slice(0, MOST_JOINS);
  }

  protected content() {
    const choice = (control: string, label: string, hint: string, value = 0) =>
      html`<button class="choice" data-control=${control} value=${value}><b>${label}</b><span>${hint}</span></button>`;
    const joins = this.#joins.map(({ table, on }, index) =>
      choice(
        'join',
        `Join it to ${table.name} on ${on}`,
        'Its columns can then group and filter those rows.',
        index,
      ),
    );
    return html`${choice('afresh', 'Start afresh', 'A new dashboard of this file. Undo brings this one back.')}
      ${joins}
      ${choice('beside', 'Add it as another table', 'For panels and joins of your own.')}`;
  }
}
