import { html } from 'lit';

const PATHS = {
  add: 'M8 3v10M3 8h10',
  alert: 'M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1',
  close: 'm4 4 8 8M12 4l-8 8',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  edit: 'm3 13 .7-3L11 2.7 13.3 5 6 12.3z',
  export: 'M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10',
  grip: 'M6 4v.1M10 4v.1M6 8v.1M10 8v.1M6 12v.1M10 12v.1',
  logo: 'M1.5 5c2.5-3 4 3 6.5 0s4 3 6.5 0M1.5 11c2.5-3 4 3 6.5 0s4 3 6.5 0',
  redo: 'M10.5 3.5 13.5 6.5l-3 3M13 6.5H6a3.25 3.25 0 0 0 0 6.5h2',
  remove: 'M3 4.5h10M6.5 2.5h3M4.5 4.5l.5 9h6l.5-9',
  rows: 'M3 4h10M3 8h10M3 12h10',
  undo: 'M5.5 3.5 2.5 6.5l3 3M3 6.5h7a3.25 3.25 0 0 1 0 6.5H8',
};

export const icon = (name: keyof typeof PATHS) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;

/** A button with only an icon. */
export const tool = (control: string, name: keyof typeof PATHS, label: string, isDisabled = false) =>
  html`<button type="button" class="tool" data-control=${control} aria-label=${label} title=${label} ?disabled=${isDisabled}>${icon(name)}</button>`;
