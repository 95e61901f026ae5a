import { html } from 'lit';
import { formatFigure, MISSING } from '../format.js';
import type { Chart } from './chart.js';
import { boundsOf, type Draw } from './drawing.js';
import { Slices } from './slices.js';

const PARTS = ['open', 'high', 'low', 'close'];
const [RISING, FALLING] = [2, 3];
const MOST_OFFERED = 8;

export const drawCandles: Draw = (answer, context) => {
  const slices = new Slices(answer, { ...context, panel: { kind: 'candles' } });
  const numbers = [...slices.figures, ...slices.keys];
  const figures = PARTS.map(
    (part, i) => numbers.find(({ name }) => name.toLowerCase() === part) ?? slices.figures[i],
  );
  if (figures.includes(undefined))
    throw new Error('Candles need a time, and then open, high, low and close.');
  const [group] = slices.largest(1, ({ rows }) => rows.size);
  const [open = [], high = [], low = [], close = []] = figures.map((figure) =>
    group ? slices.valuesOf(group, figure) : [],
  );

  const chart: Chart = {
    slices,
    range: boundsOf([...low, ...high]),
    paint({ context: canvas, x, y, pixel, colour }) {
      canvas.lineWidth = pixel;
      slices.starts.forEach((start, index) => {
        const [first, top, bottom, last] = [open, high, low, close].map((values) =>
          y(values[index] ?? Number.NaN),
        );
        if (first === undefined || top === undefined || bottom === undefined || last === undefined) return;
        const [left, right] = [x(start), x(slices.endOf(index))];
        const middle = Math.round((left + right) / 2);
        const half = Math.max(pixel, Math.min(12 * pixel, Math.floor(0.35 * (right - left))));
        const [upper, lower] = [Math.min(first, last), Math.max(first, last)];
        const rises = last <= first;
        canvas.strokeStyle = canvas.fillStyle = colour(rises ? RISING : FALLING);
        canvas.fillRect(middle - pixel / 2, top, pixel, upper - top);
        canvas.fillRect(middle - pixel / 2, lower, pixel, bottom - lower);
        // One that rises is hollow, so that colour is not the only sign.
        canvas[rises ? 'strokeRect' : 'fillRect'](
          middle - half,
          upper,
          2 * half,
          Math.max(pixel, lower - upper),
        );
      });
    },
    inspect: (index) => ({
      point: group?.point ?? [],
      lines: [open, high, low, close].map((values, part) => {
        const value = values[index] ?? null;
        return { label: PARTS[part] as string, value: value === null ? MISSING : formatFigure(value) };
      }),
    }),
  };

  const others = slices.groups.filter((each) => each !== group).slice(0, MOST_OFFERED - 1);
  const offered =
    group && slices.keys.length > 0 ? [group, ...others].sort((a, b) => a.label.localeCompare(b.label)) : [];
  const entries = offered.map(
    (each, index) =>
      html`<button data-control="point" data-point=${index} aria-current=${each === group} title=${each.label}><span>${each.label}</span></button>`,
  );
  return {
    body: html`<millrace-plot .chart=${chart}></millrace-plot><div class="legend">${entries}</div>`,
    points: offered.map(({ point }) => point),
    notes: slices.notes,
  };
};
