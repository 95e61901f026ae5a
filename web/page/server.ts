// What a server shows at its root: each stream's health and windows.

import { element, make, showFigures, showTable } from './dom.js';
import { connectServer, type ServerClient, type ServerStreamStats } from './millrace/index.js';

const SHOWN_GROUPS = 100;

function fail(error: Error): void {
  Object.assign(element('problem'), { textContent: error.message, hidden: false });
  element('controls').hidden = !/status 401/.test(error.message);
}

/** Gives the function that shows its latest statistics. */
function addStream(client: ServerClient, name: string): (stats: ServerStreamStats) => void {
  const health = make('dl');
  const section = make('section', make('h2', name), health);
  element('streams').append(section);
  const shown = new Set<string>();
  return (stats) => {
    showFigures(health, { 'Rows read': stats.rowsIn, 'Rows kept': stats.rows, 'Bad lines': stats.badLines });
    for (const window of Object.keys(stats.windows).filter((each) => !shown.has(each))) {
      const table = make('table');
      const panel = make('div', make('h3', window), table);
      shown.add(window);
      section.append(panel);
      const remove = () => shown.delete(window) && panel.remove();
      client
        .stream(name)
        .window(window)
        .watch({ limit: SHOWN_GROUPS })
        .forEach((rows) => showTable(table, rows))
        .then(remove, remove);
    }
  };
}

async function show(token?: string): Promise<void> {
  const client = await connectServer(new URL('.', location.href), {
    retryFirstAttempt: true,
    ...(token && { token }),
  });
  element('problem').hidden = element('controls').hidden = true;
  client.subscribe(({ state }) => {
    element('state').textContent = state === 'online' ? 'Live' : 'Stale: the server is out of reach';
  });
  const streams = new Map<string, (stats: ServerStreamStats) => void>();
  await client.status().forEach((status) => {
    for (const [name, stats] of Object.entries(status)) {
      if (!streams.has(name)) streams.set(name, addStream(client, name));
      streams.get(name)?.(stats);
    }
  });
}

element('controls').addEventListener('submit', (event) => {
  event.preventDefault();
  show((element('token') as HTMLInputElement).value).catch(fail);
});
show().catch(fail);
