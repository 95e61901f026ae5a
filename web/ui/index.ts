// Importing this defines the elements.

import { DropDialog } from './dialogs/drop.js';
import { FeedDetailsDialog } from './dialogs/feed-details.js';
import { FeedEditorDialog } from './dialogs/feed-editor.js';
import { PanelEditorDialog } from './dialogs/panel-editor.js';
import { RowsDialog } from './dialogs/rows.js';
import { ShareDialog } from './dialogs/share.js';
import { TakeAwayDialog } from './dialogs/take-away.js';
import { AlertsElement } from './elements/alerts.js';
import { DashboardElement } from './elements/dashboard.js';
import { FeedElement } from './elements/feed.js';
import { FiltersElement } from './elements/filters.js';
import { PanelElement } from './elements/panel.js';
import { PlotElement } from './elements/plot.js';

export type * from './document.js';
export type * from './types.js';

const PUBLIC: { [Name in keyof HTMLElementTagNameMap]?: new () => HTMLElementTagNameMap[Name] } = {
  'millrace-dashboard': DashboardElement,
  'millrace-feed': FeedElement,
  'millrace-filters': FiltersElement,
  'millrace-alerts': AlertsElement,
  'millrace-panel': PanelElement,
};

const INNER = {
  'millrace-plot': PlotElement,
  'millrace-drop-dialog': DropDialog,
  'millrace-feed-details': FeedDetailsDialog,
  'millrace-feed-editor': FeedEditorDialog,
  'millrace-panel-editor': PanelEditorDialog,
  'millrace-rows-dialog': RowsDialog,
  'millrace-share-dialog': ShareDialog,
  'millrace-take-away': TakeAwayDialog,
};

for (const [name, element] of Object.entries({ ...INNER, ...PUBLIC })) {
  if (!customElements.get(name)) customElements.define(name, element as CustomElementConstructor);
}
