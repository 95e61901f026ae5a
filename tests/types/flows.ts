// Compiled, never run.

import { z } from 'zod';
import { createHost, type Row, SKIP, SplitEngine, UNDECIDED, type Undecided } from '../../dist/index.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function expect<Expected>(): <Actual>(actual: Actual, same: Same<Actual, Expected>) => void;

const host = await createHost();
const numbers = host.from([1, 2]);

expect<string[][]>()(
  await numbers
    .map(async (n) => `${n}`)
    .filter((text) => text !== '')
    .chunk(2)
    .collect(),
  true,
);
expect<number[]>()(
  await host
    .from([1, null])
    .filter((n) => n !== null)
    .collect(),
  true,
);
expect<number[] | Undecided>()(
  await numbers
    .filter((n) => n > 1 || UNDECIDED)
    .take(1)
    .collect(),
  true,
);
expect<boolean | Undecided>()(await numbers.all(async (n) => (n > 1 ? UNDECIDED : true)), true);
expect<number | null | undefined>()(
  await numbers.recover((error) => (error.message ? SKIP : null)).first(),
  true,
);
expect<(number | string)[]>()(await numbers.merge(host.queue<string>().flow().lines()).collect(), true);
expect<{ id: string }[]>()(
  await numbers.events({ schema: z.object({ id: z.string() }), key: 'id' }).collect(),
  true,
);
expect<string[]>()(await host.uiStream('box', 'input').collect(), true);
expect<string[]>()(
  await host.uiStream('box', 'keydown', { project: (event: KeyboardEvent) => event.key }).collect(),
  true,
);
expect<number>()(await numbers.reduce((sum, n) => sum + n, 0), true);

const stream = await new SplitEngine({ host }).streamAsync({ format: 'csv', columns: { n: 'number' } });
for await (const rows of (await stream.windowAsync({ agg: { n: 'count()' } })).watch())
  expect<Row[]>()(rows, true);
expect<number | undefined>()(
  await host
    .reactiveStream(stream)
    .map(({ epoch }) => epoch)
    .first(),
  true,
);

// @ts-expect-error: only text has lines.
numbers.lines();
// @ts-expect-error: a hub's reader cannot block.
host.hub().flow({ overflow: 'block' });
