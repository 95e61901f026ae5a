// Lines, and stacked areas.

import { html } from 'lit';
import { formatFigure, MISSING } from '../format.js';
import type { Chart, Painter } from './chart.js';
import { boundsOf, type Draw, type Drawing, type DrawingContext, elidable, type Point } from './drawing.js';
import { COLOURS, colourOf, REST } from './palette.js';
import { Slices } from './slices.js';

interface Series {
  label: string;
  point: Point;
  colour: number;
  values: (number | null)[];
  /** A slice in which it has no rows is then 0, and not unknown. */
  isAdditive: boolean;
}

function seriesOf(slices: Slices, { palette }: DrawingContext): Series[] {
  const { keys, figures, groups } = slices;
  if (keys.length === 0) {
    if (figures.length > COLOURS) slices.notes.push(`${COLOURS} of ${figures.length} columns`);
    return figures.slice(0, COLOURS).map((figure, colour) => ({
      label: figure.name,
      point: [],
      colour,
      values: groups[0] ? slices.valuesOf(groups[0], figure) : [],
      isAdditive: figure.isAdditive === true,
    }));
  }
  if (figures.length > 1) slices.notes.push(`Only ${figures[0].name} is drawn`);
  const isAdditive = figures[0].isAdditive === true;
  const shown = slices.largest(COLOURS);
  const colours = palette.assign(
    keys.map(({ name }) => name).join(),
    shown.map(({ label }) => label),
  );
  const series = shown.map((group, i) => ({
    ...group,
    colour: colours[i] ?? REST,
    values: slices.valuesOf(group),
    isAdditive,
  }));
  const others = groups.filter((group) => !shown.includes(group));
  if (others.length === 0 || !isAdditive) return series;
  const values = slices.starts.map(() => 0);
  for (const { rows } of others) {
    for (const [index, row] of rows) values[index] = (values[index] ?? 0) + Number(row[figures[0].name]);
  }
  return [
    ...series,
    { label: `${formatFigure(others.length)} others`, point: [], colour: REST, values, isAdditive },
  ];
}

function paintLine(
  { context, x, y, pixel, colour }: Painter,
  slices: Slices,
  series: Series,
  isBinned: boolean,
): void {
  const { starts, step } = slices;
  const middle = (index: number) => ((starts[index] as number) + slices.endOf(index)) / 2;
  const runs: [number, number][][] = [[]];
  series.values.forEach((given, index) => {
    const value = given ?? (series.isAdditive ? 0 : null);
    const followsGap = isBinned && index > 0 && slices.endOf(index - 1) < (starts[index] as number);
    if (followsGap && series.isAdditive)
      runs.at(-1)?.push([middle(index - 1) + step, 0], [middle(index) - step, 0]);
    else if (followsGap || value === null) runs.push([]);
    if (value !== null) runs.at(-1)?.push([middle(index), value]);
  });
  context.strokeStyle = context.fillStyle = colour(series.colour);
  context.lineWidth = 1.5 * pixel;
  context.lineJoin = 'round';
  for (const run of runs) {
    context.beginPath();
    for (const [time, value] of run) context.lineTo(x(time), y(value));
    context.stroke();
    if (run.length > 1 && starts.length > 20) continue;
    context.beginPath();
    for (const [time, value] of run)
      context.roundRect(x(time) - 2 * pixel, y(value) - 2 * pixel, 4 * pixel, 4 * pixel, 2 * pixel);
    context.fill();
  }
}

/** For each series and slice, where its band starts and ends. What is negative hangs from 0. */
function stack(series: Series[]): [number, number][][] {
  const [above, below]: number[][] = [[], []];
  return series.map(({ values }) =>
    values.map((given, index) => {
      const value = given ?? 0;
      const totals = (value < 0 ? below : above) as number[];
      const start = totals[index] ?? 0;
      totals[index] = start + value;
      return [start, start + value];
    }),
  );
}

function paintStack(
  { context, x, y, colour }: Painter,
  slices: Slices,
  series: Series[],
  bands: [number, number][][],
): void {
  series.forEach((each, layer) => {
    context.fillStyle = colour(each.colour);
    context.beginPath();
    bands[layer]?.forEach(([start, end], index) => {
      const [left, right] = [
        Math.round(x(slices.starts[index] as number)),
        Math.round(x(slices.endOf(index))),
      ];
      context.rect(left, Math.min(y(start), y(end)), Math.max(1, right - left), Math.abs(y(end) - y(start)));
    });
    context.fill();
  });
}

function drawSeries(
  slices: Slices,
  series: Series[],
  shape: Pick<Chart, 'range' | 'paint'>,
  pick: (index: number, y: number) => Series | undefined,
): Drawing {
  const inspect: Chart['inspect'] = (index, y) => {
    const picked = pick(index, y);
    const lines = series.map((each) => {
      const value = each.values[index] ?? (each.isAdditive ? 0 : null);
      return {
        ...each,
        value: value === null ? MISSING : formatFigure(value, each.isAdditive),
        isPicked: each === picked && series.length > 1,
      };
    });
    return { point: picked?.point ?? [], lines: lines.reverse() };
  };
  const entry = ({ label, colour, point }: Series, index: number) => {
    const content = html`<i style="background: ${colourOf(colour)}"></i><span>${elidable(label)}</span>`;
    return point.length > 0
      ? html`<button data-control="point" data-point=${index} title=${label}>${content}</button>`
      : html`<span>${content}</span>`;
  };
  return {
    body: html`<millrace-plot .chart=${{ slices, ...shape, inspect }}></millrace-plot>
      ${series.length > 1 || slices.keys.length > 0 ? html`<div class="legend">${series.map(entry)}</div>` : ''}`,
    points: series.map(({ point }) => point),
    notes: slices.notes,
  };
}

export const drawLines: Draw = (answer, context) => {
  const slices = new Slices(answer, context);
  const series = seriesOf(slices, context);
  const isBinned = slices.figures[0].isFigure === true && slices.isTime;
  const [low, high] = boundsOf(series.flatMap(({ values }) => values));
  // A price would be a flat line if its axis began at 0.
  const isNearZero = low < high / 2 || series.some(({ isAdditive }) => isAdditive);
  const distance = ({ values }: Series, index: number, y: number) =>
    Math.abs((values[index] ?? Infinity) - y);
  return drawSeries(
    slices,
    series,
    {
      range: [isNearZero ? Math.min(0, low) : low, high],
      paint: (painter) => series.forEach((each) => paintLine(painter, slices, each, isBinned)),
    },
    (index, y) => series.toSorted((a, b) => distance(a, index, y) - distance(b, index, y))[0],
  );
};

export const drawArea: Draw = (answer, context) => {
  const slices = new Slices(answer, context);
  const series = seriesOf(slices, context);
  const bands = stack(series);
  const covers = ([start, end] = [0, 0], y = 0) => start !== end && (y - start) * (y - end) <= 0;
  return drawSeries(
    slices,
    series,
    {
      range: boundsOf([0, ...bands.flat(2)]),
      paint: (painter) => paintStack(painter, slices, series, bands),
    },
    (index, y) => series[bands.findIndex((band) => covers(band[index], y))],
  );
};
