// A chart on a canvas. uPlot lays out the axes, and the chart paints between them.

import uPlot from 'uplot';
import { formatTick, type Zone } from '../format.js';
import type { Chart, Mark, Painter } from './chart.js';

const MOST_LABEL_CHARACTERS = 18;

/** What the theme has, as a canvas takes it. */
export interface Look {
  fontSize: number;
  fontFamily: string;
  /** By the name of a variable. */
  colours: Record<string, string>;
}

function padded([low, high]: [number, number]): [number, number] {
  const room = 0.06 * (high - low) || Math.abs(high) / 1000 || 1;
  return [low === 0 ? 0 : low - room, high + room];
}

const shortened = (label: string) =>
  label.length > MOST_LABEL_CHARACTERS ? `…${label.slice(1 - MOST_LABEL_CHARACTERS)}` : label;

export class ChartCanvas {
  readonly #plot: uPlot;
  readonly #look: Look;
  #chart: Chart;
  #marks: Mark[] = [];

  /** It suits only charts with the same kinds of axis as the first. */
  constructor(parent: HTMLElement, chart: Chart, zone: Zone, look: Look) {
    this.#chart = chart;
    this.#look = look;
    const { fontSize, fontFamily } = look;
    const axis: uPlot.Axis = {
      font: `${fontSize}px ${fontFamily}`,
      stroke: look.colours.muted,
      grid: { stroke: look.colours.grid, width: 1 },
      ticks: { show: false },
    };
    const bottom: uPlot.Axis = {
      ...axis,
      size: (chart.slices.isTime ? 3.2 : 2) * fontSize,
      space: 6 * fontSize,
      lineGap: 1.25,
      values: (_, ticks, _axis, _space, step) =>
        chart.slices.isTime
          ? zone.ticks(ticks, step, this.#chart.slices.span.from)
          : ticks.map((tick) => formatTick(tick, step)),
      ...(chart.slices.labels && this.#categories(() => this.#chart.slices.labels, 'width', 9 * fontSize)),
    };
    const side: uPlot.Axis = {
      ...axis,
      space: 2.8 * fontSize,
      size: (_, labels) =>
        fontSize * (1 + 0.62 * Math.max(3.5, ...(labels ?? []).map((label) => label?.length ?? 0))),
      values: (_, ticks, _axis, _space, step) => ticks.map((tick) => formatTick(tick, step)),
      ...(chart.labels && this.#categories(() => this.#chart.labels, 'height', 1.05 * fontSize)),
    };
    this.#plot = new uPlot(
      {
        width: parent.clientWidth,
        height: parent.clientHeight,
        ms: 1,
        padding: [0.6 * fontSize, 2.2 * fontSize, 0, 0],
        legend: { show: false },
        cursor: { show: false },
        tzDate: (ms) => uPlot.tzDate(new Date(ms), zone.name),
        scales: {
          x: { time: chart.slices.isTime },
          y: { range: () => (this.#chart.labels ? this.#chart.range : padded(this.#chart.range)) },
        },
        series: [{}, { paths: () => null, points: { show: false } }],
        axes: [bottom, side],
        hooks: { draw: [(plot) => this.#paint(plot)] },
      },
      this.#corners(),
      parent,
    );
  }

  /** Where the chart is painted, on the screen. */
  get area(): DOMRect {
    return this.#plot.over.getBoundingClientRect();
  }

  show(chart: Chart, marks: Mark[], size: { width: number; height: number }): void {
    this.#chart = chart;
    this.#marks = marks;
    if (size.width !== this.#plot.width || size.height !== this.#plot.height) this.#plot.setSize(size);
    this.#plot.setData(this.#corners());
  }

  /** From a distance in CSS pixels from the left or the top of that area, and back. */
  valueAt(distance: number, axis: 'x' | 'y'): number {
    return this.#plot.posToVal(distance, axis);
  }

  distanceOf(value: number): number {
    return this.#plot.valToPos(value, 'x');
  }

  destroy(): void {
    this.#plot.destroy();
  }

  #corners(): uPlot.AlignedData {
    const { slices, range } = this.#chart;
    return [[slices.span.from, slices.span.to], range];
  }

  #categories(all: () => string[] | undefined, length: 'width' | 'height', room: number): uPlot.Axis {
    return {
      grid: { show: false },
      splits: (plot) => {
        const labels = all() ?? [];
        const every = Math.ceil(
          (labels.length * room) / Math.max(room, plot.bbox[length] / devicePixelRatio),
        );
        return labels.flatMap((_, index) => (index % every === 0 ? [index + 0.5] : []));
      },
      values: (_, ticks) => ticks.map((tick) => shortened(all()?.[Math.floor(tick)] ?? '')),
    };
  }

  #paint(plot: uPlot): void {
    const { ctx: context, bbox } = plot;
    const painter: Painter = {
      context,
      x: (value) => plot.valToPos(value, 'x', true),
      y: (value) => plot.valToPos(value, 'y', true),
      pixel: (devicePixelRatio * this.#look.fontSize) / 11,
      colour: (index) => this.#look.colours[`series-${index}`] ?? '',
    };
    const within = (paint: () => void) => {
      context.save();
      context.beginPath();
      context.rect(bbox.left, 0, bbox.width, bbox.top + bbox.height + painter.pixel);
      context.clip();
      paint();
      context.restore();
    };
    within(() => this.#chart.paint(painter));
    within(() => this.#hatchFilling(painter, bbox));
    within(() => this.#paintMarks(painter, bbox));
  }

  /** The slice that is still filling is not to be read as a fall. */
  #hatchFilling({ context, x, pixel }: Painter, { top, height }: uPlot.BBox): void {
    const { slices } = this.#chart;
    const last = slices.starts.length - 1;
    if (last < 0 || !slices.isFilling(last)) return;
    const left = Math.round(x(slices.starts[last] as number));
    const width = Math.ceil(x(slices.endOf(last)) - left) + 1;
    context.fillStyle = this.#look.colours.panel ?? '';
    context.globalAlpha = 0.6;
    for (let y = top; y < top + height; y += 4 * pixel) context.fillRect(left, y, width, 2 * pixel);
  }

  #paintMarks({ context, x, pixel }: Painter, { top, height }: uPlot.BBox): void {
    context.lineWidth = pixel;
    context.setLineDash([3 * pixel, 3 * pixel]);
    for (const { time, kind } of this.#marks) {
      const at = Math.round(x(time));
      context.strokeStyle = context.fillStyle =
        this.#look.colours[kind === 'alert' ? 'danger' : 'muted'] ?? '';
      context.stroke(new Path2D(`M ${at} ${top} v ${height}`));
      context.fill(new Path2D(`M ${at} ${top} l ${-4 * pixel} ${-6 * pixel} h ${8 * pixel} z`));
    }
  }
}
