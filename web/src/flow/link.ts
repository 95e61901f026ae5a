import { type Deferred, deferred } from '../deferred.js';
import type { Lifetime, Owner } from './lifetime.js';
import { Run, type Step, type Terminal } from './run.js';
import type { ProviderStatus } from './types.js';

let lastKey = 0;

/** What a source says of itself, beside its kind and options. */
export interface SourceFacts {
  name?: string;
  endless?: boolean;
  provider?: { id: number; status(): ProviderStatus };
}

/** One call in a flow's chain. Links only describe: a terminal turns them into a Run. */
export class Link {
  readonly steps: readonly Step[];
  readonly inputs: readonly Link[];
  /** Its leftmost source. */
  readonly first: Link;
  /** The run that has claimed it. */
  run: Run | undefined;
  provider: SourceFacts['provider'];
  #claimed: Deferred<Run | undefined> | undefined;
  #abandoned = false;

  static source(
    home: Lifetime,
    kind: string,
    options: unknown,
    step: Omit<Step, 'plan'>,
    facts: SourceFacts = {},
  ): Link {
    const key = ++lastKey;
    const { provider, ...rest } = facts;
    const plan = () => ({
      kind,
      options,
      ...rest,
      key,
      scope: home.id,
      provider: provider?.id,
      lanes: step.source?.take !== undefined,
      claimed: link.run !== undefined || link.#abandoned,
    });
    const link: Link = new Link([{ ...step, plan }], []);
    link.provider = provider;
    return link;
  }

  constructor(steps: readonly Step[], inputs: readonly Link[]) {
    this.steps = steps;
    this.inputs = inputs;
    this.first = inputs[0]?.first ?? this;
  }

  /** Gives nothing if it has been abandoned instead. */
  async whenClaimed(): Promise<Run | undefined> {
    this.#claimed ??= deferred();
    return this.run ?? this.#claimed.promise;
  }

  /** Claims it and all above it, with `last` as their terminal. */
  launch(scope: Owner, last: Step, terminal: Terminal): Run {
    const links = this.#inOrder();
    const run = new Run(scope, [...links.flatMap((link) => link.steps), last], terminal);

    for (const link of links) {
      link.run = run;
      link.#claimed?.resolve(run);
    }
    return run;
  }

  /** Closes, without the machine, those of its sources that no run has claimed. */
  async abandon(): Promise<void> {
    for (const link of this.#inOrder()) {
      if (link.run || link.#abandoned) continue;
      link.#abandoned = true;
      link.#claimed ??= deferred();
      link.#claimed.resolve(undefined);
      await link.steps[0]?.source?.close?.(true);
    }
  }

  /** Inputs come before what they feed. For one that is met again its source stands in, to be refused. */
  #inOrder(): Link[] {
    const reversed: Link[] = [];
    const seen = new Set<Link>();
    for (const waiting: Link[] = [this]; waiting.length > 0; ) {
      const link = waiting.pop() as Link;
      reversed.push(seen.has(link) ? link.first : link);
      if (!seen.has(link)) waiting.push(...link.inputs);
      seen.add(link);
    }
    return reversed.reverse();
  }
}
