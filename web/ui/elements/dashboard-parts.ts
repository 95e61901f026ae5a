// The parts of a dashboard that have no state of their own.

import { html } from 'lit';
import type { ServerConnection } from '../data/server-connection.js';
import type { Workspace } from '../data/workspace.js';
import type { PanelOptions } from '../document.js';
import { sentence } from '../format.js';
import { icon, tool } from './icons.js';

export const notice = (message: string) =>
  html`<div class="notice danger" role="alert"><p>${sentence(message)}</p>${tool('dismiss', 'close', 'Dismiss')}</div>`;

export const emptyCard = () => html`<section class="card welcome">
  <h2>Live answers from any feed or log</h2>
  <p>Paste the address of a WebSocket, an event stream or a download.</p>
  <form data-control="address">
    <input aria-label="Address" placeholder="wss://example.com/trades" required spellcheck="false" />
    <button class="primary">Connect</button>
  </form>
  <label class="drop">
    <input type="file" multiple data-control="file" />
    <b>Or drop a file here, or choose one</b>
    <span>Logs, CSV, JSON, Parquet or Arrow, compressed or not. It stays in this tab.</span>
  </label>
</section>`;

export const consentCard = (
  addresses: string[],
) => html`<section class="card" role="alertdialog" aria-labelledby="consent">
  <h2 id="consent">This dashboard would connect to</h2>
  <ul>${addresses.map((address) => html`<li><code>${address}</code></li>`)}</ul>
  <p class="buttons"><button class="primary" data-control="agree">Connect</button><button data-control="decline">Cancel</button></p>
</section>`;

/** Empty while there is nothing to say of the server. */
export function serverCard(
  connection: ServerConnection | undefined,
  { serverLostAt, client, zone }: Workspace,
) {
  if (!connection) return '';
  const { problem, address } = connection;
  if (problem instanceof Error)
    return html`<div class="notice danger" role="alert"><p>${sentence(problem.message)}</p><button data-control="reconnect">Try again</button></div>`;
  if (problem)
    return html`<section class="card"><h2>This server needs its token</h2>
      <form data-control="token">
        <input name="token" type="password" aria-label="Token" required autocomplete="off" />
        <button class="primary">Connect</button>
        <label><input type="checkbox" name="remember" /> Remember a read token in this browser</label>
        ${problem === 'refused' ? html`<p class="problem" role="alert">That token was refused.</p>` : ''}
      </form>
    </section>`;
  if (!client) return html`<p class="waiting">Connecting to ${address}…</p>`;
  if (serverLostAt)
    return html`<p class="notice danger" role="alert">The server has been out of reach since ${zone.moment(serverLostAt)}. Trying again.</p>`;
  return connection.hasDeclinedToRemember
    ? html`<p class="notice warning" role="status">That token can also write, so it is not remembered.</p>`
    : '';
}

export function panelItem(
  { kind, title, sql, view, window, value, sort }: PanelOptions,
  index: number,
  isEditable: boolean,
) {
  const tools = html`<span slot="tools">
    ${sql ? tool('edit', 'edit', 'Edit') : ''} ${tool('copy', 'copy', 'Duplicate')} ${tool('remove', 'remove', 'Remove')}
    <span class="tool grip" data-control="grip" role="button" tabindex="0" title="Drag to move"
      aria-label="Move with the arrow keys, or resize with Shift">${icon('grip')}</span>
  </span>`;
  return html`<div class="grid-stack-item-content" data-index=${index}>
    <millrace-panel data-control="panel" .kind=${kind} .heading=${title} .sql=${sql} .view=${view} .window=${window} .value=${value} .sort=${sort}>
      ${isEditable ? tools : ''}
    </millrace-panel>
  </div>`;
}
