import { inferColumns } from 'millrace';
import { lookOf } from './sample.js';

function parsed(line: string): object | undefined {
  try {
    return Object(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** A greeting often has an array of its own. */
function mayHaveRows(line: string): boolean {
  const look = lookOf(parsed(line) ?? { line });
  return look === undefined || (look === 'reply' && /\[\s*\{/.test(line));
}

/** The path of the array that holds the rows, if the messages at the start of a feed are envelopes for one. */
export async function findRows(opening: string): Promise<string | undefined> {
  if (!/^\s*[{[]/.test(opening)) return undefined;
  const lines = opening.split('\n').filter((line) => line.trim() !== '');
  const isOneDocument = lines.length > 1 && !parsed(lines[0] as string);
  const data = isOneDocument ? lines : lines.filter(mayHaveRows);
  const rows = await inferColumns(`${data.join('\n')}\n`).then(
    (found) => found.rows,
    () => undefined,
  );
  if (!rows || isOneDocument) return rows;
  const name = `"${rows.split(/[.[]/)[0]}"`;
  return data.filter((line) => line.includes(name)).length >= 0.8 * data.length ? rows : undefined;
}

/** By name, for the fields beside that array. */
export async function findOuterPaths(opening: string, rows: string): Promise<Map<string, string>> {
  const { columns = {} } = await inferColumns(opening, { rows }).catch(() => ({ columns: {} }));
  return new Map(
    Object.entries(columns).flatMap(([name, column]) =>
      typeof column === 'object' && column.path ? [[name, column.path]] : [],
    ),
  );
}
