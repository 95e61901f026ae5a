// What a few of a table's rows say about it.

import type { ColumnInfo, Row, Value } from 'millrace';
import { DAY, epochToMs, HOUR, MINUTE, SECOND } from '../format.js';

const KIND_FIELD = /^(type|event|e|op|channel|action|method|kind|T|(msg|message)_?type)$/i;
const HEARTBEAT = /^(heartbeats?|hb|ping|pong|keep[-_]?alive)$/i;
const GREETING =
  /^(ack\w*|(un)?subscribed?|subscri(ptions|ption_?status|be_\w+)|welcome|hello|connect(ed|ion\w*)|(system)?status|info|error|success)$/i;
const REPLY_FIELD = /^(ack|subscribed|result|error|success|welcome|hello)$/i;
const MOST_REPLY_FIELDS = 5;
const MOST_REPLIES = 5;
const ID_NAME = /(^|[_.])(id|uuid|guid|seq|sequence|no|nr)$/i;

/** Those that have a value. */
export const fieldsOf = (message: object) => Object.entries(message).filter(([, value]) => value !== null);

/** What a message looks like, by its words. Only a heartbeat is surely about the connection: the rest may be data. */
export function lookOf(message: object): 'heartbeat' | 'greeting' | 'reply' | undefined {
  const fields = fieldsOf(message);
  const says = (words: RegExp) =>
    fields.some(([name, value]) => KIND_FIELD.test(name) && words.test(String(value)));
  const has = (names: RegExp) => fields.some(([name]) => names.test(name.split('.')[0] ?? ''));
  if (fields.length === 0 || says(HEARTBEAT) || (has(HEARTBEAT) && fields.length <= 2)) return 'heartbeat';
  if (says(GREETING)) return 'greeting';
  const isOnlyId = fields.length === 1 && has(/^id$/);
  return isOnlyId || (has(REPLY_FIELD) && fields.length <= MOST_REPLY_FIELDS) ? 'reply' : undefined;
}

/** Heartbeats, whatever greets before the first row or is like that, and a reply that has nothing in common with a row. */
function findControlMessages(rows: Row[]): Set<Row> {
  const looks = new Map(rows.map((row) => [row, lookOf(row)]));
  const shapeOf = (row: Row) =>
    fieldsOf(row)
      .map(([name]) => name)
      .join();
  const data = rows.filter((row) => !looks.get(row));
  const opening = rows.slice(0, data[0] ? rows.indexOf(data[0]) : undefined);
  const isAllReplies = opening.filter((row) => looks.get(row) === 'reply').length > MOST_REPLIES;
  const greetings = new Set(isAllReplies ? [] : opening.map(shapeOf));
  const used = new Set(data.flatMap((row) => fieldsOf(row).map(([name]) => name)));
  const isApart = (row: Row) =>
    data.length > 0 && fieldsOf(row).every(([name]) => KIND_FIELD.test(name) || !used.has(name));
  return new Set(
    rows.filter(
      (row) =>
        looks.get(row) === 'heartbeat' || (looks.get(row) && (greetings.has(shapeOf(row)) || isApart(row))),
    ),
  );
}

export const isIdName = (name: string): boolean => ID_NAME.test(name) || /[a-z]I[dD]$/.test(name);

export const isNumeric = (type: string): boolean =>
  type === 'number' || type === 'integer' || type === 'hugeint';

const fingerprint = (row: Row) => JSON.stringify(Object.values(row).map(String));

/** The first and the newest rows of a table. */
export class Sample {
  /** Without control messages. */
  readonly rows: readonly Row[];
  readonly controlMessages: readonly Row[];
  /** A column that tells those apart, by being missing in them alone. */
  readonly marker: string | undefined;
  /** Those in which `rows` have a value. */
  readonly columns: readonly ColumnInfo[];

  /** Only a socket has control messages. `marker` is that of an earlier sample, which stands while it can. */
  constructor(columns: readonly ColumnInfo[], rows: Row[], isSocket: boolean, marker?: string) {
    const suspects = isSocket ? findControlMessages(rows) : new Set<Row>();
    const others = rows.filter((row) => !suspects.has(row));
    const lacking = (name: string) => [...suspects].filter((row) => row[name] === null).length;
    const candidates = columns
      .filter(({ name }) => others.length > 0 && others.every((row) => row[name] !== null))
      .filter(({ name }) => name === marker || lacking(name) > 0)
      .sort(
        (a, b) =>
          lacking(b.name) - lacking(a.name) ||
          Number(b.name === marker) - Number(a.name === marker) ||
          Number(isNumeric(b.type)) - Number(isNumeric(a.type)),
      );
    const found = candidates[0]?.name ?? (others.length === 0 ? marker : undefined);
    const isControl = (row: Row) =>
      found === undefined ? others.length === 0 && rows.length < 100 : row[found] === null;
    this.marker = found;
    this.rows = rows.filter((row) => !isControl(row));
    this.controlMessages = rows.filter(isControl);
    this.columns = columns.filter(({ name }) => this.rows.some((row) => row[name] !== null));
  }

  values(column: string): Exclude<Value, null>[] {
    return this.rows.map((row) => row[column] ?? null).filter((value) => value !== null);
  }

  distinct(column: string): number {
    return new Set(this.values(column)).size;
  }

  /** The longest usual length of which all its times are multiples apart, so that no chart is cut finer. */
  grain(column: string, isEpoch: boolean): number {
    const times = [...new Set(this.values(column).map(Number))].map((n) => (isEpoch ? epochToMs(n) : n));
    const gaps = times
      .sort((a, b) => a - b)
      .slice(1)
      .map((time, i) => time - (times[i] as number));
    if (gaps.length < 3) return 0;
    const grain = [HOUR, MINUTE, SECOND].find((size) => gaps.every((gap) => gap % size === 0)) ?? 0;
    return grain === HOUR && gaps.every((gap) => gap >= DAY - HOUR) ? DAY : grain;
  }

  /** A column that has an array of records in nearly every row, as an envelope has. */
  envelope(): string | undefined {
    const holdsRecords = (name: string) =>
      this.values(name).filter((value) => String(value).startsWith('[{')).length >= 0.8 * this.rows.length;
    return this.columns.find(({ name, type }) => !isNumeric(type) && holdsRecords(name))?.name;
  }

  /** If whole rows are repeated, a column that would tell the others apart. */
  repeatKey(): string | undefined {
    const different = new Set(this.rows.map(fingerprint)).size;
    if (different === this.rows.length) return undefined;
    const keys = this.columns.map(({ name }) => name).filter((name) => this.distinct(name) === different);
    return keys.find(isIdName) ?? keys[0];
  }
}
