import { html } from 'lit';
import { formatFigure } from '../format.js';
import alerts from '../styles/alerts.css';
import { describeAlert } from './caveats.js';
import { type Controls, stylesOf } from './controlled.js';
import { icon } from './icons.js';
import { WorkspaceElement } from './workspace-element.js';

const MOST_RAISED = 5;
const CLEARINGS = { recovered: 'Cleared', left: 'Cleared, as its group left', removed: 'Removed' };

/** A server's raised alerts, and their history. */
export class AlertsElement extends WorkspaceElement {
  static override styles = stylesOf(alerts);

  protected readonly controls: Controls = {};

  protected work(): void {}

  protected override render() {
    if (!this.workspace) return '';
    const { raisedAlerts, alertHistory, zone } = this.workspace;
    const raised = raisedAlerts
      .slice(0, MOST_RAISED)
      .map(
        (alert) =>
          html`<p class="notice danger">${icon('alert')}<b>${describeAlert(alert)}</b> since ${zone.moment(alert.since)}</p>`,
      );
    const changes = alertHistory.toReversed().map((change) => {
      const verb = change.type === 'raised' ? 'Raised' : CLEARINGS[change.reason ?? 'recovered'];
      return html`<li><time>${zone.moment(change.time)}</time><b class=${change.type}>${verb}</b>${describeAlert(change)}</li>`;
    });
    const more = raisedAlerts.length - raised.length;
    return html`<div role="alert">${raised}${more > 0 ? html`<p class="notice danger">And ${formatFigure(more)} more alerts</p>` : ''}</div>
      ${changes.length > 0 ? html`<details><summary>History of alerts</summary><ol>${changes}</ol></details>` : ''}`;
  }
}
