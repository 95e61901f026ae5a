import { html, type PropertyValues } from 'lit';
import type { Scope } from 'millrace';
import uplot from 'uplot/dist/uPlot.min.css';
import { ChartCanvas, type Look } from '../charts/canvas.js';
import type { Chart, Mark } from '../charts/chart.js';
import type { Point } from '../charts/drawing.js';
import { colourOf, REST } from '../charts/palette.js';
import type { Stretch } from '../data/range.js';
import { formatFigure, type Zone } from '../format.js';
import plot from '../styles/plot.css';
import { ControlledElement, type Controls, stylesOf } from './controlled.js';

const LEAST_DRAG_PIXELS = 6;
const REACH_PIXELS = 8;
const COLOUR_NAMES = [
  'muted',
  'grid',
  'panel',
  'danger',
  ...Array.from({ length: REST + 1 }, (_, i) => `series-${i}`),
];

export type Dig = { filter: Point } | { rows: Point } | { zoom: Stretch };

/** The panel that a plot is in. */
export interface PlotHost {
  readonly zone: Zone;
  readonly marks: Mark[];
}

/** A chart that answers the pointer and the keyboard, with `dig` events. */
export class PlotElement extends ControlledElement {
  static override styles = stylesOf(uplot, plot);
  static override properties = { chart: { attribute: false } };

  declare chart: Chart;
  #canvas: ChartCanvas | undefined;
  /** What that canvas was made for. */
  #suits = '';
  #mustPaint = true;
  /** These two are kept, since asking for them would have the page laid out. */
  #size = { width: 0, height: 0 };
  #look: Look | undefined;
  /** In the chart's own units. The keyboard has no `y`. */
  #pointer: { x: number; y?: number } | undefined;
  #dragFrom: number | undefined;

  protected readonly controls: Controls = {
    pointerdown: {
      area: (area, event) => {
        const { button, pointerId } = event as PointerEvent;
        this.#follow(event);
        if (button !== 0) return;
        this.#dragFrom = this.#pointer?.x;
        area.setPointerCapture(pointerId);
      },
    },
    pointermove: { area: (_, event) => this.#follow(event) },
    pointerup: { area: () => this.#release() },
    pointercancel: { area: () => this.#leave() },
    pointerout: { area: () => this.#dragFrom === undefined && this.#leave() },
    focusout: { area: () => this.#dragFrom === undefined && this.#leave() },
    contextmenu: { area: () => this.#openRows() },
    keydown: {
      'area ArrowLeft': (_, event) => this.#move(-1, event),
      'area ArrowRight': (_, event) => this.#move(1, event),
      'area Enter': () => (this.#selection() ? this.#release() : this.#openRows()),
      'area Escape': () => this.#leave(),
    },
    // A colour of the theme has changed.
    transitionend: { probe: () => this.#repaint() },
  };

  protected override run(scope: Scope): void {
    const resizes = new ResizeObserver(() => {
      this.#size = { width: this.clientWidth, height: this.clientHeight };
      this.#repaint();
    });
    resizes.observe(this);
    scope.defer(() => {
      resizes.disconnect();
      this.#canvas?.destroy();
      this.#canvas = undefined;
    });
  }

  protected override render() {
    const figures = this.chart.slices.figures.map(({ name }) => name).join(', ');
    const label = `A chart of ${figures}. The arrow keys go along it, Enter opens the rows, and Shift selects a time to zoom to.`;
    return html`<div class="area" data-control="area" tabindex="0" role="application" aria-label=${label}><div class="canvas"></div></div>
      ${this.#overlay()}
      ${COLOUR_NAMES.map((name) => html`<i class="probe" id=${name} data-control="probe" style="color: var(--${name})"></i>`)}`;
  }

  protected override updated(changed: PropertyValues): void {
    const size = this.#size;
    if (!(this.#mustPaint || changed.has('chart')) || size.width === 0 || size.height === 0) return;
    this.#mustPaint = false;
    const { chart } = this;
    const { zone, marks } = this.#host;
    this.#look ??= this.#readLook();
    const suits = JSON.stringify([
      zone.name,
      this.#look,
      chart.slices.isTime,
      !chart.slices.labels,
      !chart.labels,
    ]);
    if (!this.#canvas || suits !== this.#suits) {
      this.#canvas?.destroy();
      this.#canvas = new ChartCanvas(this.find('.canvas') as HTMLElement, chart, zone, this.#look);
      this.#suits = suits;
    }
    this.#canvas.show(chart, chart.slices.isTime ? marks : [], size);
  }

  get #host(): PlotHost {
    return (this.getRootNode() as ShadowRoot).host as unknown as PlotHost;
  }

  #readLook(): Look {
    const { fontSize, fontFamily } = getComputedStyle(this);
    const colours = COLOUR_NAMES.map((name) => [name, getComputedStyle(this.find(`#${name}`) ?? this).color]);
    return {
      fontSize: Math.round(0.8 * Number.parseFloat(fontSize)),
      fontFamily,
      colours: Object.fromEntries(colours),
    };
  }

  #repaint(): void {
    this.#look = undefined;
    this.#mustPaint = true;
    this.requestUpdate();
  }

  #follow(event: Event): void {
    if (!this.#canvas) return;
    const { clientX, clientY } = event as PointerEvent;
    const { left, top, width } = this.#canvas.area;
    const x = this.#canvas.valueAt(Math.max(0, Math.min(width, clientX - left)), 'x');
    this.#pointer = { x, y: this.#canvas.valueAt(clientY - top, 'y') };
  }

  #leave(): void {
    this.#pointer = this.#dragFrom = undefined;
  }

  #move(by: number, event: Event): void {
    const { slices } = this.chart;
    const last = slices.starts.length - 1;
    const index = Math.max(0, Math.min(last, (this.#index() ?? last + 1) + by));
    this.#dragFrom = (event as KeyboardEvent).shiftKey ? (this.#dragFrom ?? this.#pointer?.x) : undefined;
    this.#pointer = { x: ((slices.starts[index] ?? 0) + slices.endOf(index)) / 2 };
  }

  /** The slice under the pointer, or a thin one near it. */
  #index(): number | undefined {
    const [canvas, x, { slices }] = [this.#canvas, this.#pointer?.x, this.chart];
    if (!canvas || x === undefined) return undefined;
    const before = slices.starts.findLastIndex((start) => start <= x);
    if (before >= 0 && x < slices.endOf(before)) return before;
    const isNear = (edge = Infinity) =>
      Math.abs(canvas.distanceOf(edge) - canvas.distanceOf(x)) < REACH_PIXELS;
    if (before >= 0 && isNear(slices.endOf(before))) return before;
    return isNear(slices.starts[before + 1]) ? before + 1 : undefined;
  }

  /** Widened to whole slices. */
  #selection(): Stretch | undefined {
    const [canvas, first, last, { slices }] = [this.#canvas, this.#dragFrom, this.#pointer?.x, this.chart];
    if (!canvas || first === undefined || last === undefined || !slices.canZoom) return undefined;
    const isByPointer = this.#pointer?.y !== undefined;
    if (isByPointer && Math.abs(canvas.distanceOf(last) - canvas.distanceOf(first)) < LEAST_DRAG_PIXELS)
      return undefined;
    const edges = (time: number): [number, number] => {
      const index = slices.starts.findLastIndex((start) => start <= time);
      const origin = slices.starts[Math.max(0, index)] ?? 0;
      if (index >= 0 && time < slices.endOf(index)) return [origin, slices.endOf(index)];
      const start = origin + Math.floor((time - origin) / slices.step) * slices.step;
      return [start, start + slices.step];
    };
    return { from: edges(Math.min(first, last))[0], to: edges(Math.max(first, last))[1] };
  }

  #inspection() {
    const index = this.#index();
    return index === undefined
      ? undefined
      : { index, ...this.chart.inspect(index, this.#pointer?.y ?? Infinity) };
  }

  #release(): void {
    if (this.#dragFrom === undefined) return;
    const zoom = this.#selection();
    const filter = this.#inspection()?.point ?? [];
    this.#dragFrom = undefined;
    if (zoom) this.emit<Dig>('dig', { zoom });
    else if (filter.length > 0) this.emit<Dig>('dig', { filter });
    else this.#openRows();
  }

  #openRows(): void {
    const found = this.#inspection();
    if (!found) return;
    const { slices } = this.chart;
    // The keyboard picks no series, unless only one is drawn.
    const isPicked =
      this.#pointer?.y !== undefined || found.lines.every(({ colour }) => colour === undefined);
    this.emit<Dig>('dig', { rows: [...slices.pointAt(found.index), ...(isPicked ? found.point : [])] });
  }

  #overlay() {
    const [canvas, found, selection, { slices }] = [
      this.#canvas,
      this.#inspection(),
      this.#selection(),
      this.chart,
    ];
    const stretch =
      selection ?? (found && { from: slices.starts[found.index] as number, to: slices.endOf(found.index) });
    if (!canvas || !stretch) return '';
    const [area, own] = [canvas.area, this.getBoundingClientRect()];
    const [left, right] = [stretch.from, stretch.to].map(
      (x) => area.left - own.left + canvas.distanceOf(x),
    ) as [number, number];
    const { zone, marks } = this.#host;
    const heading = slices.isTime
      ? zone.stretch(stretch.from, stretch.to)
      : (slices.labels?.[stretch.from] ?? formatFigure(stretch.from));
    const reach = canvas.valueAt(REACH_PIXELS, 'x') - canvas.valueAt(0, 'x');
    const nearby = marks
      .filter(({ time }) => time >= stretch.from - reach && time < stretch.to + reach)
      .slice(0, 4);
    const side = left > own.width / 2 ? `right: ${own.width - left + 10}px` : `left: ${right + 10}px`;
    const lines = found?.lines.map(({ label, value, colour, isPicked }) => {
      const swatch = colour === undefined ? '' : html`<i style="background: ${colourOf(colour)}"></i>`;
      return html`<div class=${isPicked ? 'picked' : ''}>${swatch}<span>${label}</span><b>${value}</b></div>`;
    });
    const notes = nearby.map(({ label }) => html`<p class="mark">${label}</p>`);
    const hint = found?.point.length ? 'Click to filter, right-click for rows' : 'Click for rows';
    return html`<div class="band" style="left: ${left}px; width: ${right - left}px; top: ${area.top - own.top}px; height: ${area.height}px"></div>
      <div class="tip" role="status" style=${side}>
        <p>${heading}${!selection && found && slices.isFilling(found.index) ? ' (still filling)' : ''}</p>
        ${selection ? '' : html`${lines}${notes}<small>${hint}${slices.canZoom ? ', drag to zoom' : ''}</small>`}
      </div>`;
  }
}
