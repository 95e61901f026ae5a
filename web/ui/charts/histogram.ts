import { html } from 'lit';
import { rolesOf } from '../data/answer.js';
import { isNumeric } from '../data/sample.js';
import { formatFigure } from '../format.js';
import { boundsOf, type Draw, leastGap, numberIn, pointOf, sumOf } from './drawing.js';

const MOST_BINS = 60;

interface Bin {
  start: number;
  count: number;
}

/** The neighbours within `length` that have the most rows, so that an outlier does not squeeze the rest. */
function densest<Each extends Bin>(bins: Each[], length: number): Each[] {
  let best = { first: 0, end: 0, count: -1 };
  let [first, count] = [0, 0];
  bins.forEach((bin, last) => {
    count += bin.count;
    for (; bin.start - (bins[first] as Bin).start >= length; first++) count -= (bins[first] as Bin).count;
    if (count > best.count) best = { first, end: last + 1, count };
  });
  return bins.slice(best.first, best.end);
}

export const drawHistogram: Draw = (answer, { panel }) => {
  const [key] = answer.columns;
  const [figure] = rolesOf(answer.columns.slice(1), false, panel.value).figures;
  if (!key || !figure || !isNumeric(key.type))
    throw new Error('A histogram needs the start of each bin, and then a count.');
  const all = answer.rows
    .flatMap((row) => {
      const start = numberIn(row, key);
      return start === null ? [] : [{ start, count: numberIn(row, figure) ?? 0, row }];
    })
    .sort((a, b) => a.start - b.start);
  const stated = Number(/^floor\(.*\) \* ([\d.e+-]+)$/s.exec(key.text ?? '')?.[1]);
  const width = stated || (leastGap(all.map(({ start }) => start)) ?? 1);
  const bins = densest(all, (MOST_BINS - 0.5) * width);
  const [from = 0, to = 1] = [bins[0]?.start, (bins.at(-1)?.start ?? 0) + width];
  const [, highest] = boundsOf(bins.map(({ count }) => count));
  const outside = sumOf(all.map(({ count }) => count)) - sumOf(bins.map(({ count }) => count));

  const columns = bins.map(({ start, count }, index) => {
    const label = `${formatFigure(start, false)} to ${formatFigure(start + width, false)}: ${formatFigure(count)}`;
    const place = `--from: ${(start - from) / (to - from)}; --width: ${width / (to - from)}; --share: ${count / highest}`;
    return html`<button data-control="point" data-point=${index} title=${label} aria-label=${label} style=${place}></button>`;
  });
  return {
    body: html`<div class="histogram"><span>${formatFigure(highest)}</span>${columns}</div>
      <div class="scale">${[from, (from + to) / 2, to].map((value) => html`<span>${formatFigure(value, false)}</span>`)}</div>`,
    points: bins.map(({ row }) => pointOf(row, [key])),
    notes: [
      outside > 0 && `${formatFigure(outside)} more outside this range`,
      answer.total > answer.rows.length &&
        `${formatFigure(answer.rows.length)} of ${formatFigure(answer.total)} bins`,
    ],
  };
};
