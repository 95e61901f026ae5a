// A feed whose times are mostly right, and the rows of it that must be kept.

export const SKEWED = { format: 'csv', columns: { t: 'number', right: 'number' }, timeColumn: 't' };

const ERRORS = [9 * 60_000, 30 * 86_400_000, 1e15, -3_600_000];

/** `[time, 1]` for a right row and `[time, 0]` for a wrong one. It ends with 500 right rows. */
export function skewedRows(random, count) {
  const rows = [];
  let time = 1e12;
  const right = (length) => {
    for (let i = 0; i < length; i++) {
      time += random.below(40);
      rows.push([time, 1]);
    }
  };
  right(random.pick([0, 1, 5, 300]));
  while (rows.length < count) {
    const [error, run] = [random.pick(ERRORS), random.pick([1, 2, 16, 40, 150])];
    for (let i = 0; i < run; i++) rows.push([time + error + i, 0]);
    right(4 * run + random.below(300));
  }
  right(500);
  return rows;
}

export const csvOf = (rows) => rows.map((row) => `${row}\n`).join('');

/** The right rows that are within `ms` of the last, or with `every`, in the slices that cover that. */
export function countRight(rows, ms, every = 1) {
  const slice = (time) => Math.floor(time / every);
  return rows.filter(([time, right]) => right && slice(time) > slice(rows.at(-1)[0]) - ms / every).length;
}
