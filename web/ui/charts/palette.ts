export const COLOURS = 6;

/** That of the groups that are taken as one. */
export const REST = COLOURS;

const MOST_REMEMBERED = 1000;

/** Where a label has a colour that people expect. The order is that of theme.css. */
const EXPECTED: [RegExp, number][] = [
  [/^(2xx|200|info|ok)$/i, 0],
  [/^(4xx|404|warn(ing)?)$/i, 1],
  [/^(buy|bid)$/i, 2],
  [/^(5xx|500|error|fatal|sell|ask)$/i, 3],
  [/^(3xx|debug)$/i, 4],
];

export const colourOf = (index: number): string => `var(--series-${index})`;

/** Gives a series the same colour in every chart, for as long as no other beside it has that. */
export class Palette {
  readonly #given = new Map<string, Map<string, number>>();

  /** For at most COLOURS labels, which are values of `column`. */
  assign(column: string, labels: string[]): number[] {
    const given = this.#given.get(column) ?? new Map<string, number>();
    this.#given.set(column, given);
    if (given.size > MOST_REMEMBERED) given.clear();
    const free = new Set(Array.from({ length: COLOURS }, (_, index) => index));
    const claim = (colour: number | undefined) =>
      colour !== undefined && free.delete(colour) ? colour : undefined;
    const kept = labels.map((label) =>
      claim(given.get(label) ?? EXPECTED.find(([names]) => names.test(label))?.[1]),
    );
    return labels.map((label, index) => {
      const used = new Set(given.values());
      const colour = kept[index] ?? claim([...free].find((each) => !used.has(each)) ?? [...free][0]) ?? REST;
      given.set(label, colour);
      return colour;
    });
  }
}
