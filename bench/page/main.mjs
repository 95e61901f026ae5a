// Does each job that bench/chromium.mjs names, and sends back its result.

import * as millrace from '/dist/index.js';
import { dashboardClick, dashboardFrames } from './dashboard.mjs';
import { readSlowly } from './slow-reader.mjs';

const url = `ws://${location.host}/feed`;
const IDLE_MS = 1000;

let engine;
let discarder;

/** Adds to what `work` gives its time, and the longest that a timer of 4 ms was kept waiting meanwhile. */
async function observed(work) {
  const start = performance.now();
  let [last, longest] = [start, 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 4);
  const result = await work().finally(() => clearInterval(timer));
  return { ...result, ms: performance.now() - start, stallMs: Math.max(0, longest - 4) };
}

const JOBS = {
  readSlowly: () => readSlowly(millrace, { url }),

  dashboardFrames: () => dashboardFrames(url),
  dashboardClick: () => dashboardClick(url),

  idle: () => observed(() => new Promise((resolve) => setTimeout(resolve, IDLE_MS))),

  discard() {
    discarder ??= new Worker('discarder.mjs', { type: 'module' });
    discarder.postMessage(url);
    return observed(
      () =>
        new Promise((resolve) =>
          discarder.addEventListener('message', ({ data }) => resolve(data), { once: true }),
        ),
    );
  },

  /** The page shows the view as it goes. */
  async aggregate() {
    engine ??= new millrace.SplitEngine({ workers: 1 });
    const columns = { ts: 'date', cust: 'number', price: 'number', region: 'category' };
    const stream = await engine.streamAsync({ name: 'orders', format: 'ndjson', columns, keepRows: 0 });
    const view = await engine.liveAsync(
      'SELECT region AS key, count(*) AS n, sum(price) AS sum, approx_quantile(price, 0.99) AS p99 FROM orders GROUP BY 1',
    );
    const showing = view.watch({ interval: 100 }).forEach((rows) => {
      document.body.textContent = JSON.stringify(rows);
    });
    const result = await observed(async () => {
      await (await stream.connect(0, { url })).done;
      return { answer: await view.readAsync() };
    });
    await view.close();
    await showing;
    await stream.close();
    return result;
  },
};

const control = new WebSocket(`ws://${location.host}/control`);
control.onmessage = async ({ data }) => {
  const outcome = await JOBS[data]().then(
    (result) => ({ result }),
    (error) => ({ error: error.message }),
  );
  control.send(JSON.stringify(outcome));
};
