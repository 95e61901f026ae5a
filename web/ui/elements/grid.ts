// Lays panels out with gridstack, which owns their outer elements.

import { type GridItemHTMLElement, GridStack } from 'gridstack';
import { render, type TemplateResult } from 'lit';
import type { PanelOptions } from '../document.js';

export type Place = Required<Pick<PanelOptions, 'x' | 'y' | 'w' | 'h'>>;

const COLUMNS = 12;

/** The same for a panel wherever it is, so that moving it does not start it again. */
function keysOf(panels: PanelOptions[]): string[] {
  const seen = new Map<string, number>();
  return panels.map(({ kind, sql, view, window }) => {
    const key = JSON.stringify([kind, sql, view, window]);
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return `${key}${seen.get(key)}`;
  });
}

export class Grid {
  readonly element: HTMLElement;
  readonly #stack: GridStack;
  #items = new Map<string, GridItemHTMLElement>();
  #shown = '';

  /** `onMoved` is called once the user has dragged or resized a panel. */
  constructor(element: HTMLElement, isEditable: boolean, onMoved: () => void) {
    this.element = element;
    const options = { column: COLUMNS, cellHeight: '4em', margin: '0.4em', handle: '.grip', animate: false };
    this.#stack = GridStack.init({ ...options, staticGrid: !isEditable }, element) as GridStack;
    // The others have not yet settled when it says so.
    this.#stack.on('dragstop resizestop', () => queueMicrotask(onMoved));
  }

  /** In the order of the panels. */
  get places(): Place[] {
    return [...this.#items.values()].map(({ gridstackNode: node }) => ({
      x: node?.x ?? 0,
      y: node?.y ?? 0,
      w: node?.w ?? 1,
      h: node?.h ?? 1,
    }));
  }

  show(panels: PanelOptions[], contentOf: (panel: PanelOptions, index: number) => TemplateResult): void {
    const shown = JSON.stringify(panels);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const [stack, old] = [this.#stack, this.#items];
    const keys = keysOf(panels);
    // All are placed anew, so that none is pushed aside by where another used to be.
    stack.batchUpdate();
    for (const [key, item] of old) stack.removeWidget(item, !keys.includes(key), false);
    this.#items = new Map();
    panels.forEach((panel, index) => {
      const key = keys[index] as string;
      const item = old.get(key) ?? this.element.appendChild(document.createElement('div'));
      render(contentOf(panel, index), item);
      item.dataset.kind = panel.kind;
      const { x, y, w = 6, h = 5 } = panel;
      stack.makeWidget(item, {
        x,
        y,
        w,
        h,
        minW: 2,
        minH: 2,
        autoPosition: x === undefined || y === undefined,
      });
      this.#items.set(key, item);
    });
    stack.batchUpdate(false);
  }

  /** By a step in each direction, as from the keyboard. */
  nudge(index: number, across: number, down: number, resizes: boolean): void {
    const [item, place] = [[...this.#items.values()][index], this.places[index]];
    if (!item || !place) return;
    const { x, y, w, h } = place;
    if (resizes) return void this.#stack.update(item, { w: Math.min(COLUMNS - x, w + across), h: h + down });
    // Panels float upwards, so one that goes down must pass the whole of the next.
    const others = this.places.filter((other) => other.x < x + w && x < other.x + other.w);
    const next = others.find((other) => (down > 0 ? other.y === y + h : other.y + other.h === y));
    const level = down === 0 || !next ? y : down > 0 ? y + h + next.h : next.y;
    this.#stack.update(item, { x: Math.max(0, Math.min(COLUMNS - w, x + across)), y: level });
  }

  destroy(): void {
    this.#stack.destroy(false);
    this.element.replaceChildren();
  }
}
