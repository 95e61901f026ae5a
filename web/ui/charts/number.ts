// A big number with its trend.

import { html, svg } from 'lit';
import { type Answer, rolesOf } from '../data/answer.js';
import { formatFigure, formatLength, formatValue, MISSING } from '../format.js';
import { boundsOf, type Draw, type Drawing, type DrawingContext, numberIn, sumOf } from './drawing.js';
import { Slices } from './slices.js';

const MOST_READINGS = 120;

const big = (text: string) => html`<p class="number" style="--length: ${text.length}">${text}</p>`;

/** Each point is how far along it is, from 0 to 1, and its value. */
function trend(points: [number, number][], fromZero: boolean) {
  const [low, high] = boundsOf([fromZero ? 0 : null, ...points.map(([, value]) => value)]);
  const line = points
    .map(([along, value]) => `${100 * along},${high > low ? 95 - (90 * (value - low)) / (high - low) : 95}`)
    .join(' ');
  const [first = 0, last = 0] = [points[0]?.[0], points.at(-1)?.[0]];
  return html`<svg class="trend" viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
    ${points.length > 1 ? svg`<polygon points="${100 * first},100 ${line} ${100 * last},100" /><polyline points=${line} />` : ''}
  </svg>`;
}

function overTime(answer: Answer, context: DrawingContext): Drawing {
  const slices = new Slices(answer, context);
  const [figure] = slices.figures;
  const { from, to } = slices.span;
  const along = (time: number) => (time - from) / (to - from);
  if (!figure.isAdditive) {
    const [group] = slices.largest(1);
    const values = group ? slices.valuesOf(group) : [];
    const points = slices.starts.flatMap((start, i): [number, number][] =>
      typeof values[i] === 'number' ? [[along(start), values[i]]] : [],
    );
    const latest = points.at(-1)?.[1];
    return {
      body: html`${big(latest === undefined ? MISSING : formatFigure(latest, false))}${trend(points, false)}`,
      notes: [
        `In the latest ${formatLength(slices.step).replace(/^1 /, '')}${group?.label ? `, for ${group.label}` : ''}`,
        ...slices.notes,
      ],
    };
  }
  const all = slices.groups.map((group) => slices.valuesOf(group));
  const points = slices.starts.flatMap((start, index): [number, number][] => {
    const [before, end] = [slices.endOf(index - 1), slices.endOf(index)];
    const value = sumOf(all.map((values) => values[index] ?? 0));
    if (slices.isFilling(index)) return [];
    return index > 0 && before < start
      ? [
          [along(before), 0],
          [along(start), 0],
          [along(start), value],
          [along(end), value],
        ]
      : [[along((start + end) / 2), value]];
  });
  const values = answer.rows.map((row) => row[figure.name] ?? 0);
  const total =
    figure.type === 'number'
      ? sumOf(values.map(Number))
      : values.reduce<bigint>((sum, n) => sum + BigInt(n), 0n);
  return {
    body: html`${big(formatFigure(total))}${trend(points, true)}`,
    notes: [
      answer.total > answer.rows.length && `Only the newest ${formatFigure(answer.rows.length)} points`,
    ],
  };
}

export const drawNumber: Draw = (answer, context) => {
  const { x, figures } = rolesOf(answer.columns, true, context.panel.value);
  if (x?.type === 'date' && figures[0] && x.text !== undefined) return overTime(answer, context);
  const [row] = answer.rows;
  const figure = figures[0] ?? answer.columns[0];
  if (!figure) throw new Error('This kind needs a number.');
  const { readings } = context.memory;
  const value = row && numberIn(row, figure);
  if (typeof value === 'number' && value !== readings.at(-1)) readings.push(value);
  readings.splice(0, readings.length - MOST_READINGS);
  const points = readings.map((each, index): [number, number] => [
    index / Math.max(1, readings.length - 1),
    each,
  ]);
  return {
    body: html`${big(formatValue(row?.[figure.name], { ...figure, isFigure: true }, context.zone))}${trend(points, false)}`,
    notes: [answer.total > 1 && `The first of ${formatFigure(answer.total)} rows`],
  };
};
