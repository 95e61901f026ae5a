import type { Row } from './millrace/index.js';
import uPlot from './uplot.js';

/** Distinct on both a light and a dark ground. */
const COLOURS = ['#2f7ed8', '#e8830c', '#1fa187', '#c2529b', '#8a6fd4', '#8c9a1e'];
const HEIGHT = 300;

/** A line for each group of a window's filled series. */
export class Chart {
  readonly #container: HTMLElement;
  readonly #spanMs: number;
  #plot: uPlot | undefined;
  #groups = '';

  constructor(container: HTMLElement, spanMs: number) {
    this.#container = container;
    this.#spanMs = spanMs;
    new ResizeObserver(() => this.#plot?.setSize({ width: container.clientWidth, height: HEIGHT })).observe(
      container,
    );
  }

  show(series: Row[], key: string, value: string): void {
    const times = [...new Set(series.map((row) => Number(row.t)))];
    const groups = [...new Set(series.map((row) => String(row[key])))];
    const lines = groups.map((group) =>
      series.filter((row) => String(row[key]) === group).map((row) => row[value] as number | null),
    );
    if (!this.#plot || this.#groups !== JSON.stringify(groups)) {
      this.#plot?.destroy();
      this.#plot = this.#create(groups);
      this.#groups = JSON.stringify(groups);
    }
    this.#plot.setData([times, ...lines]);
  }

  #create(groups: string[]): uPlot {
    const colour = (name: string) => () => getComputedStyle(this.#container).getPropertyValue(name);
    const rule = { stroke: colour('--rule'), width: 1 };
    const axis = { stroke: colour('--faint'), grid: rule, ticks: rule };
    const clock = (_plot: uPlot, times: number[]) => times.map((time) => new Date(time).toLocaleTimeString());
    return new uPlot(
      {
        width: this.#container.clientWidth,
        height: HEIGHT,
        ms: 1,
        cursor: { drag: { x: false } },
        legend: { live: false },
        scales: {
          x: { range: (_plot, _first, last) => [last - this.#spanMs, last] },
          y: { range: (_plot, _least, most) => [0, 1.1 * most || 1] },
        },
        axes: [
          { ...axis, space: 110, size: 32, values: clock },
          { ...axis, size: 64 },
        ],
        series: [
          {},
          ...groups.map((label, index) => ({
            label,
            stroke: COLOURS[index % COLOURS.length],
            width: 2,
            points: { show: false },
          })),
        ],
      },
      [[]],
      this.#container,
    );
  }
}
