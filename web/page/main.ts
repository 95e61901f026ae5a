// The page is one <millrace-dashboard>, whose document is kept in the address.

import { createHost } from './millrace/index.js';
import type { DashboardChange, DashboardDocument, MillraceDashboard } from './millrace/ui/index.js';
import './millrace/ui/index.js';
import { fromReleaseLink } from './release-links.js';

/** What is served beside the page. */
interface Site {
  server?: boolean;
  dashboard?: DashboardDocument;
}

const root = new URL('.', import.meta.url);
const dashboard = document.querySelector('millrace-dashboard') as MillraceDashboard;

function linkOf(shown: DashboardDocument): string {
  return new URL(`#${new URLSearchParams({ dashboard: JSON.stringify(shown) })}`, location.href).href;
}

function openAddress(site: Site): void {
  const given = new URLSearchParams(location.hash.slice(1));
  const linked = given.get('dashboard') ?? fromReleaseLink(given, site.server ? root.href : undefined);
  // The history has the parts that the address must not, so a reload needs none of them typed again.
  if (history.state?.document) dashboard.document = history.state.document;
  else if (linked) dashboard.open(linked);
  else if (site.dashboard) dashboard.document = site.dashboard;
  showTitle();
}

function showTitle(): void {
  document.title = [dashboard.document.title ?? dashboard.name, 'Millrace'].filter(Boolean).join(' · ');
}

const [host, site] = await Promise.all([
  createHost({ uiTargets: { window, dashboard } }),
  fetch(new URL('site.json', root)).then((response): Promise<Site> => response.json()),
]);
const [, name] = /^d\/([^/]+)$/.exec(location.pathname.slice(root.pathname.length)) ?? [];
Object.assign(dashboard, {
  linkOf,
  name: name && decodeURIComponent(name),
  server: site.server ? root.href : undefined,
});
openAddress(site);

const changes = host.uiStream('dashboard', 'change', {
  overflow: 'dropOldest',
  project: (event) => (event as CustomEvent<DashboardChange>).detail,
});
await Promise.all([
  host.every(host.uiStream('window', 'hashchange', { overflow: 'dropOldest' }), () => openAddress(site)),
  host.every(changes, (change) => {
    history.replaceState({ document: change.document }, '', linkOf(change.shareable));
    showTitle();
  }),
]);
