import { inferColumns } from 'millrace';
import { isControlMessage } from './sample.js';

function parsed(line: string): object | undefined {
  try {
    return Object(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The path of the array that holds the rows, if the messages at the start of a feed are envelopes for one. */
export async function findRows(opening: string): Promise<string | undefined> {
  if (!/^\s*[{[]/.test(opening)) return undefined;
  const lines = opening.split('\n').filter((line) => line.trim() !== '');
  const isOneDocument = lines.length > 1 && !parsed(lines[0] as string);
  // An acknowledgement often has an array of its own.
  const data = isOneDocument ? lines : lines.filter((line) => !isControlMessage(parsed(line) ?? { line }));
  const rows = await inferColumns(`${data.join('\n')}\n`).then(
    (found) => found.rows,
    () => undefined,
  );
  if (!rows || isOneDocument) return rows;
  const name = `"${rows.split(/[.[]/)[0]}"`;
  return data.filter((line) => line.includes(name)).length >= 0.8 * data.length ? rows : undefined;
}
