import { html } from 'lit';
import type { Row } from 'millrace';
import type { Column } from '../data/answer.js';
import { isNumeric } from '../data/sample.js';
import { icon } from '../elements/icons.js';
import { formatFigure, formatValue, withDays, type Zone } from '../format.js';
import { type Draw, elidable, labelOf, type Point, pointOf } from './drawing.js';

const MOST_CELLS = 1500;

/** The newest rows all change at each answer, and laying out those that no one will scroll to would take a frame. */
const FIRST_ROWS = 25;

const classOf = ({ type, isEpoch }: Column) => (isNumeric(type) && !isEpoch ? 'numeric' : '');

/** Rows to read and select, with no controls. */
export function plainTable(given: Column[], rows: readonly Row[], zone: Zone) {
  const columns = withDays(given, rows, zone);
  const cell = (row: Row, column: Column) => {
    const text = formatValue(row[column.name], column, zone);
    return html`<td class=${classOf(column)} title=${text}>${elidable(text)}</td>`;
  };
  return html`<div class="scroller" tabindex="0"><table>
    <thead><tr>${columns.map((column) => html`<th class=${classOf(column)}>${column.name}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${columns.map((column) => cell(row, column))}</tr>`)}</tbody>
  </table></div>`;
}

export const drawTable: Draw = (answer, { panel, zone, memory }) => {
  const isRaw = panel.kind === 'rows';
  // A feed's greeting leaves columns that no row has.
  const used = answer.columns.filter(({ name }) => answer.rows.some((row) => row[name] !== null));
  const columns = isRaw && used.length > 0 ? used : answer.columns;
  const keys = columns.filter(({ isFigure, text }) => !isFigure && text !== undefined);
  const hasGroups = !isRaw && keys.length > 0 && keys.length < columns.length;
  const rows = answer.rows.slice(
    0,
    isRaw && !memory.isExplored ? FIRST_ROWS : Math.max(FIRST_ROWS, Math.floor(MOST_CELLS / columns.length)),
  );
  const points: Point[] = [];
  const add = (point: Point) => points.push(point) - 1;

  const cell = (row: Row, column: Column) => {
    const text = formatValue(row[column.name], column, zone);
    const canFilter = column.origin !== undefined && column.type !== 'date' && !column.isEpoch;
    // Only a group's cells take the keyboard's focus: a list of rows has far too many.
    return html`<td class=${classOf(column)} title=${text}>${
      canFilter
        ? html`<button data-control="point" data-point=${add(pointOf(row, [column]))} tabindex=${isRaw ? -1 : 0}>${elidable(text)}</button>`
        : elidable(text)
    }</td>`;
  };
  const behind = (point: Point) =>
    html`<td class="tools"><button class="tool" data-control="rows" data-point=${add(point)}
      aria-label="Rows behind ${labelOf(point, zone)}">${icon('rows')}</button></td>`;
  const heading = (column: Column) => {
    const order =
      panel.sort === column.name ? 'ascending' : panel.sort === `-${column.name}` ? 'descending' : 'none';
    return html`<th class=${classOf(column)} aria-sort=${order}>${
      isRaw ? column.name : html`<button data-control="sort" value=${column.name}>${column.name}</button>`
    }</th>`;
  };
  const body = html`<div class="scroller" tabindex="0"><table>
    <thead><tr>${columns.map(heading)}${hasGroups ? html`<td></td>` : ''}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${columns.map((column) => cell(row, column))}${hasGroups ? behind(pointOf(row, keys)) : ''}</tr>`)}</tbody>
  </table></div>`;
  return {
    body,
    points,
    notes: [!isRaw && answer.total > rows.length && `${rows.length} of ${formatFigure(answer.total)} rows`],
  };
};
