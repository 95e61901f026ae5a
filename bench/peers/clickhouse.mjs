// ClickHouse, as a library. It times itself, without its start.

import { query } from 'chdb';

query('SELECT 1');
const start = performance.now();
const lines = query(
  `${process.argv[2]} SETTINGS output_format_json_quote_64bit_integers = 0${process.argv[3]}`,
  'JSONEachRow',
);
const ms = performance.now() - start;
console.log(
  JSON.stringify({
    ms,
    answer: lines
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  }),
);
