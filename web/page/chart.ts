import uPlot from './uplot.js';

/** Distinct on both a light and a dark ground. */
const COLOURS = ['#2f7ed8', '#e8830c', '#1fa187', '#c2529b', '#8a6fd4', '#8c9a1e'];
const HEIGHT = 260;
const DAY_MS = 86_400_000;

/** As the tables' times are. */
const UTC = { timeZone: 'UTC' };

export const MOST_LINES = COLOURS.length;

export interface Line {
  label: string;
  values: (number | null)[];
}

const brief = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 3 });

/** A few lines over time. A label keeps its colour for as long as it is shown. */
export class Chart {
  readonly #container: HTMLElement;
  #plot: uPlot | undefined;
  #labels = '';
  #colours = new Map<string, string>();

  constructor(container: HTMLElement) {
    this.#container = container;
    new ResizeObserver(() => this.#plot?.setSize({ width: container.clientWidth, height: HEIGHT })).observe(
      container,
    );
  }

  clear(): void {
    this.#plot?.destroy();
    this.#plot = undefined;
  }

  show(times: number[], lines: Line[]): void {
    const sorted = lines.toSorted((a, b) => a.label.localeCompare(b.label));
    const labels = sorted.map(({ label }) => label);
    if (!this.#plot || this.#labels !== JSON.stringify(labels)) {
      this.clear();
      this.#assignColours(labels);
      this.#plot = this.#create(labels);
      this.#labels = JSON.stringify(labels);
    }
    this.#plot.setData([times, ...sorted.map(({ values }) => values)]);
  }

  #assignColours(labels: string[]): void {
    const kept = new Map([...this.#colours].filter(([label]) => labels.includes(label)));
    const free = COLOURS.filter((colour) => ![...kept.values()].includes(colour));
    this.#colours = new Map(labels.map((label) => [label, kept.get(label) ?? free.shift() ?? '']));
  }

  #create(labels: string[]): uPlot {
    const colour = (name: string) => () => getComputedStyle(this.#container).getPropertyValue(name);
    const rule = { stroke: colour('--rule'), width: 1 };
    const axis = { stroke: colour('--faint'), grid: rule, ticks: rule };
    const clock = (_plot: uPlot, times: number[]) => {
      const inDays = (times[1] ?? 0) - (times[0] ?? 0) >= DAY_MS;
      return times.map((time) =>
        inDays ? new Date(time).toLocaleDateString([], UTC) : new Date(time).toLocaleTimeString([], UTC),
      );
    };
    return new uPlot(
      {
        width: this.#container.clientWidth,
        height: HEIGHT,
        ms: 1,
        cursor: { drag: { x: false } },
        legend: { live: false },
        scales: {
          y: { range: (_plot, least, most) => [Math.min(0, 1.1 * least), Math.max(0, 1.1 * most) || 1] },
        },
        axes: [
          { ...axis, space: 110, size: 32, values: clock },
          { ...axis, size: 52, values: (_plot, values) => values.map((value) => brief.format(value)) },
        ],
        series: [
          {},
          ...labels.map((label) => ({
            label,
            stroke: this.#colours.get(label),
            width: 2,
            points: { size: 3, width: 0, fill: this.#colours.get(label) },
          })),
        ],
      },
      [[]],
      this.#container,
    );
  }
}
