import { ExpectedError } from '../../dist/index.js';

export const square = (n, { index }) => [n * n, index];

export function picky(n) {
  if (n === 2) throw new ExpectedError('not two');
  if (n === 4) throw Object.assign(new RangeError('too large'), { code: 'E_LARGE' });
  return n;
}

export function spin() {
  while (true);
}

export const exit = () => process.exit(3);
