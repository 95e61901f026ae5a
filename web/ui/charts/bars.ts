import { html } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { Row } from 'millrace';
import { type Column, rolesOf } from '../data/answer.js';
import { icon } from '../elements/icons.js';
import { counted, formatFigure, formatValue } from '../format.js';
import { boundsOf, type Draw, elidable, labelOf, numberIn, pointOf, sumOf } from './drawing.js';

const MOST_BARS = 20;

export const drawBars: Draw = (answer, { panel, zone }) => {
  const { keys, figures } = rolesOf(answer.columns, false, panel.value);
  const [figure] = figures;
  if (!figure) throw new Error('Bars need something to group by, and then a number.');
  const sizeOf = (row: Row) => Math.abs(numberIn(row, figure) ?? 0);
  const ranked = answer.isOrdered ? answer.rows : answer.rows.toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const rows = ranked.slice(0, MOST_BARS);
  const points = rows.map((row) => pointOf(row, keys));
  const [, largest] = boundsOf(rows.map(sizeOf));

  const cell = (row: Row, column: Column) =>
    html`<span class="value" title=${column.name}>${formatValue(row[column.name], { ...column, isFigure: true }, zone)}</span>`;
  const labels = points.map((point) => labelOf(point, zone) || figure.name);
  // A bar keeps its element, and so the focus, when it changes places.
  const bars = repeat(
    rows,
    (_, index) => labels[index],
    (row, index) => {
      const label = labels[index] as string;
      const share = sizeOf(row) / (largest || 1);
      const sign = (numberIn(row, figure) ?? 0) < 0 ? 'negative' : '';
      return html`<li>
      <button class="bar ${sign}" data-control="point" data-point=${index} title=${label} style="--share: ${share}">
        <span class="label">${elidable(label)}</span>
        ${figures.map((each) => cell(row, each))}
      </button>
      <button class="tool" data-control="rows" data-point=${index} aria-label="Rows behind ${label}">${icon('rows')}</button>
    </li>`;
    },
  );

  const others = answer.total - rows.length;
  const isCutAmongLosses =
    !answer.isOrdered && answer.total > ranked.length && Number(answer.rows.at(-1)?.[figure.name]) < 0;
  const isKnown = figure.isAdditive && answer.total === answer.rows.length;
  const rest = sumOf(ranked.slice(MOST_BARS).map((row) => numberIn(row, figure)));
  const asOne = html`<li><span class="bar rest">
    <span class="label">${formatFigure(others)} others</span><span class="value">${formatFigure(rest)}</span>
  </span></li>`;
  return {
    body: html`<ol class="bars">
      ${bars}
      ${others > 0 && isKnown ? asOne : ''}
    </ol>`,
    points,
    notes: [
      others > 0 && `${rows.length} of ${counted(answer.total, 'group')}`,
      isCutAmongLosses && 'Larger negative ones are left out',
    ],
  };
};
