import { html } from 'lit';
import { rolesOf } from '../data/answer.js';
import { icon } from '../elements/icons.js';
import { counted, formatFigure, formatValue } from '../format.js';
import { boundsOf, type Draw, elidable, labelOf, numberIn, pointOf, sumOf } from './drawing.js';

const MOST_BARS = 20;

export const drawBars: Draw = (answer, { panel, zone }) => {
  const { keys, figures } = rolesOf(answer.columns, false, panel.value);
  const [figure] = figures;
  if (!figure) throw new Error('Bars need something to group by, and then a number.');
  const rows = answer.rows.slice(0, MOST_BARS);
  const points = rows.map((row) => pointOf(row, keys));
  const [, largest] = boundsOf(rows.map((row) => Math.abs(numberIn(row, figure) ?? 0)));

  const bars = rows.map((row, index) => {
    const label = labelOf(points[index] ?? [], zone) || figure.name;
    const share = Math.abs(numberIn(row, figure) ?? 0) / (largest || 1);
    return html`<li>
      <button class="bar" data-control="point" data-point=${index} title=${label} style="--share: ${share}">
        <span class="label">${elidable(label)}</span>
        ${figures.map((each) => html`<span class="value" title=${each.name}>${formatValue(row[each.name], { ...each, isFigure: true }, zone)}</span>`)}
      </button>
      <button class="tool" data-control="rows" data-point=${index} aria-label="Rows behind ${label}">${icon('rows')}</button>
    </li>`;
  });

  const others = answer.total - rows.length;
  const isKnown = figure.isAdditive && answer.total === answer.rows.length;
  const rest = sumOf(answer.rows.slice(MOST_BARS).map((row) => numberIn(row, figure)));
  return {
    body: html`<ol class="bars">
      ${bars}
      ${others > 0 && isKnown ? html`<li><span class="bar rest"><span class="label">${formatFigure(others)} others</span><span class="value">${formatFigure(rest)}</span></span></li>` : ''}
    </ol>`,
    points,
    notes: [others > 0 && `${rows.length} of ${counted(answer.total, 'group')}`],
  };
};
