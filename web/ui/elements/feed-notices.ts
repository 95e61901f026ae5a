// What a user should know of a table, and what can be done about it.

import type { LiveTable } from '../data/live-table.js';
import { fieldsOf, type Sample } from '../data/sample.js';
import { counted, SECOND } from '../format.js';

const MOST_QUOTED = 600;

/** A button. */
export interface Remedy {
  control: string;
  label: string;
  value?: string;
}

export interface Notice {
  text: string;
  remedies?: Remedy[];
  /** From the feed itself. */
  quote?: string;
}

export const EDIT: Remedy = { control: 'edit', label: 'Settings' };

function describeMessage(row: object): string {
  return fieldsOf(row)
    .map(([name, value]) => `${name}: ${value}`)
    .join(', ');
}

function ofRepeats({ state, feed }: LiveTable, sample: Sample): Notice | false {
  const key = state.gaps.length > 0 && !feed?.dedup && sample.repeatKey();
  if (!key) return false;
  const text = 'it sent some rows again when it reconnected';
  return feed
    ? { text, remedies: [{ control: 'dedup', label: `Count each ${key} once`, value: key }] }
    : { text: `${text}. To count each once, start it with --dedup ${key}, or the option dedup` };
}

/** The tab finds the rows of its own feeds, but cannot change how a server reads one. */
function ofEnvelope({ feed, isSocket }: LiveTable, sample: Sample): Notice | false {
  const array = !feed && isSocket && sample.envelope();
  if (!array) return false;
  return {
    text: `each row is a whole message. For its records, start it with --rows '${array}[]', or the option rows`,
  };
}

/** `opening` is the start of its input, if the tab reads that. */
export function noticesOf(table: LiveTable, opening = ''): Notice[] {
  const { stats, sample, state, feed, repeatedJoinKeys } = table;
  if (!stats || !sample) return [];
  const messages = sample.controlMessages.map(describeMessage);
  const arriving = opening || [...stats.samples.map(({ text }) => text), ...messages].join('\n');
  if (sample.rows.length === 0 && stats.evicted === 0 && arriving && Date.now() - state.since > SECOND)
    return [
      {
        text: 'no rows have come yet. This is what is arriving',
        remedies: [EDIT],
        quote: arriving.slice(0, MOST_QUOTED),
      },
    ];

  const refusal = messages.findLast((text) => /error|fail|invalid|denied/i.test(text));
  const notices = [
    refusal !== undefined && { text: 'the feed has sent an error', quote: refusal },
    ofRepeats(table, sample),
    ofEnvelope(table, sample),
    repeatedJoinKeys > 0 && {
      text: `${feed?.joinOn} is repeated in ${counted(repeatedJoinKeys, 'row')}, so a join counts their matches more than once`,
    },
    ...(stats.warnings ?? []).map((text) => ({ text, remedies: [EDIT] })),
  ];
  return notices.filter((notice) => notice !== false);
}
