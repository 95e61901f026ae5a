// The elements as a page sees them. docs/reference/components.md describes each.

import type { ColumnSet, Format, ServerClient, SplitEngine } from 'millrace';
import type { DashboardDocument, PanelKind, WindowSource } from './document.js';

/** Those that are given the same engine or client, or neither, share their tables and filters. */
export interface MillraceElement extends HTMLElement {
  engine: SplitEngine | undefined;
  client: ServerClient | undefined;
}

export interface MillraceFeed extends MillraceElement {
  name: string | undefined;
  src: string | undefined;
  file: File | undefined;
  send: string | undefined;
  format: Format | undefined;
  pattern: string | undefined;
  rows: string | undefined;
  columns: ColumnSet | undefined;
  time: string | undefined;
  dedup: string | undefined;
  keyColumns: string | undefined;
  deleteWhen: string | undefined;
  joinOn: string | undefined;
}

export interface MillracePanel extends MillraceElement {
  kind: PanelKind | undefined;
  heading: string | undefined;
  sql: string | undefined;
  view: string | undefined;
  window: WindowSource | undefined;
  value: string | undefined;
  sort: string | undefined;
}

export interface MillraceDashboard extends MillraceElement {
  get document(): DashboardDocument;
  set document(document: DashboardDocument | string);
  /** The address of its document. */
  src: string | undefined;
  /** The address of a server, and the name of one of its dashboards. */
  server: string | undefined;
  name: string | undefined;
  editable: boolean | undefined;
  /** Makes the link that Share offers. */
  linkOf: ((document: DashboardDocument) => string) | undefined;
  /** For a document from someone else. The user is asked before it connects to another origin. */
  open(document: unknown): void;
}

/** The `detail` of a dashboard's `change` event. */
export interface DashboardChange {
  document: DashboardDocument;
  /** The same, without any part of an address or a message that could be a secret. */
  shareable: DashboardDocument;
}

declare global {
  interface HTMLElementTagNameMap {
    'millrace-alerts': MillraceElement;
    'millrace-dashboard': MillraceDashboard;
    'millrace-feed': MillraceFeed;
    'millrace-filters': MillraceElement;
    'millrace-panel': MillracePanel;
  }
}
