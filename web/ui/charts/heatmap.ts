import { html } from 'lit';
import { isNumeric } from '../data/sample.js';
import { formatFigure, MISSING } from '../format.js';
import type { Chart } from './chart.js';
import { boundsOf, type Draw } from './drawing.js';
import { Slices } from './slices.js';

const MOST_CATEGORIES = 12;
const MOST_BINS = 40;

export const drawHeatmap: Draw = (answer, context) => {
  const slices = new Slices(answer, context);
  const [key] = slices.keys;
  if (!key) throw new Error('A heat map needs a time, something to group by, and a number.');
  const isBinned = slices.keys.length === 1 && isNumeric(key.type);
  const shown = slices.largest(isBinned ? MOST_BINS : MOST_CATEGORIES);
  const groups = isBinned
    ? shown.sort((a, b) => Number(a.point[0]?.[1]) - Number(b.point[0]?.[1]))
    : shown.reverse();
  const cells = groups.map((group) => slices.valuesOf(group));
  const [low, high] = boundsOf(cells.flat());

  const chart: Chart = {
    slices,
    range: [0, Math.max(1, groups.length)],
    labels: groups.map(({ label }) => label),
    paint({ context: canvas, x, y, pixel, colour }) {
      canvas.fillStyle = colour(0);
      cells.forEach((values, level) => {
        const [top, bottom] = [Math.round(y(level + 1)), Math.round(y(level))];
        values.forEach((value, index) => {
          if (value === null) return;
          const [left, right] = [
            Math.round(x(slices.starts[index] as number)),
            Math.round(x(slices.endOf(index))),
          ];
          canvas.globalAlpha = high > low ? 0.08 + 0.92 * Math.sqrt((value - low) / (high - low)) : 1;
          canvas.fillRect(left, top, Math.max(1, right - left), Math.max(1, bottom - top - pixel));
        });
      });
    },
    inspect(index, y) {
      const level = Math.max(0, Math.min(groups.length - 1, Math.floor(y)));
      const value = cells[level]?.[index] ?? null;
      const { label = '', point = [] } = groups[level] ?? {};
      return { point, lines: [{ label, value: value === null ? MISSING : formatFigure(value) }] };
    },
  };
  return {
    body: html`<millrace-plot .chart=${chart}></millrace-plot>
      <div class="legend"><span>${formatFigure(low)}<i class="ramp"></i>${formatFigure(high)} ${slices.figures[0].name}</span></div>`,
    notes: slices.notes,
  };
};
