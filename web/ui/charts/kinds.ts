import type { PanelKind } from '../document.js';
import { drawBars } from './bars.js';
import { drawCandles } from './candles.js';
import type { Draw } from './drawing.js';
import { drawHeatmap } from './heatmap.js';
import { drawHistogram } from './histogram.js';
import { drawNumber } from './number.js';
import { drawArea, drawLines } from './series.js';
import { drawTable } from './table.js';

export const KINDS: Record<PanelKind, { label: string; draw: Draw }> = {
  line: { label: 'Line', draw: drawLines },
  area: { label: 'Stacked area', draw: drawArea },
  bars: { label: 'Bars', draw: drawBars },
  candles: { label: 'Candles', draw: drawCandles },
  histogram: { label: 'Histogram', draw: drawHistogram },
  heatmap: { label: 'Heat map', draw: drawHeatmap },
  number: { label: 'Number', draw: drawNumber },
  table: { label: 'Table', draw: drawTable },
  rows: { label: 'Newest rows', draw: drawTable },
};
