// What is tried in every browser. Each function runs in the page.

/** Two workers, a socket, a regular expression and a view. */
export async function followFeed(url) {
  const { SplitEngine } = await import('/millrace/index.js');
  const engine = new SplitEngine({ workers: 2 });
  const orders = await engine.streamAsync({ name: 'orders' });
  const sql =
    "SELECT region, count(*) AS n, sum(price) AS total FROM orders WHERE region ~ '[A-Z]+' GROUP BY 1 ORDER BY 1";
  const view = await engine.liveAsync(sql);
  await orders.connect({ url });
  const rows = await view.watch().find((groups) => groups.length === 2 && groups[0].n + groups[1].n === 3000);
  await engine.close();
  return rows;
}

/** Drops a file on the page. Gives the heading, the first figure and whether there is a chart, of each panel. */
export async function firstViewOf(text) {
  const until = async (find) => {
    while (!find()) await new Promise(requestAnimationFrame);
    return find();
  };
  const root = await until(() => document.querySelector('millrace-dashboard').shadowRoot);
  const input = await until(() => root.querySelector('input[type=file]'));
  const transfer = new DataTransfer();
  transfer.items.add(new File([text], 'access.log'));
  input.files = transfer.files;
  input.dispatchEvent(new Event('change', { bubbles: true }));

  const panels = () => [...root.querySelectorAll('millrace-panel')].map(({ shadowRoot }) => shadowRoot);
  const contentOf = (panel) =>
    panel?.querySelector('.number, .value, td') ??
    panel?.querySelector('millrace-plot')?.shadowRoot?.querySelector('canvas');
  await until(() => panels().length > 0 && panels().every(contentOf));
  return panels().map((panel) => [
    panel.querySelector('h2').textContent,
    contentOf(panel).textContent || 'a chart',
  ]);
}

export const FEED =
  '{"region":"EU","price":1.5}\n{"region":"US","price":2}\n{"region":"EU","price":0.5}\n'.repeat(1000);
export const TOTALS = [
  { region: 'EU', n: 2000, total: 2000 },
  { region: 'US', n: 1000, total: 2000 },
];

export const LOG = [200, 200, 404, 503]
  .map(
    (status, minute) =>
      `10.0.0.1 - - [03/Mar/2025:10:0${minute}:00 +0000] "GET /a HTTP/1.1" ${status} 10 "-" "curl"\n`,
  )
  .join('');
export const FIRST_VIEW = [
  ['Requests', '4'],
  ['Server errors', '1'],
  ['Not found', '1'],
  ['Bytes sent', '40'],
  ['Requests by status class', 'a chart'],
  ['Status', '2'],
  ['Top paths', '4'],
  ['Top clients', '4'],
  ['Bytes over time', 'a chart'],
  ['Newest rows', '10.0.0.1'],
];
