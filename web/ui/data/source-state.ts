// Whether rows are coming, and since when they have not been.

import type { ConnectionState } from 'millrace';
import { SECOND } from '../format.js';
import type { Stretch } from './range.js';

const SILENT_AFTER_MS = 10 * SECOND;
const RATE_OVER_MS = 3 * SECOND;
const MOST_GAPS = 50;

export type StateName = 'connecting' | 'live' | 'silent' | 'offline' | 'failed' | 'ended' | 'stopped';

export interface Link {
  state: ConnectionState | 'stopped';
  error?: { message: string } | null;
}

const NAMES = {
  idle: 'connecting',
  connecting: 'connecting',
  online: 'live',
  offline: 'offline',
  error: 'failed',
  closed: 'ended',
  stopped: 'stopped',
} as const;
const WORST_FIRST: StateName[] = ['failed', 'offline', 'connecting', 'stopped', 'live', 'ended'];

export class SourceState {
  name: StateName = 'connecting';
  since = Date.now();
  reason = '';
  rowsPerSecond = 0;
  /** By the clock: when it was out of reach, and came back. */
  readonly gaps: Stretch[] = [];
  #counts: { at: number; rows: number }[] = [];
  #grewAt = Date.now();
  #lostAt: number | undefined;
  #hasBeenOnline = false;

  /** What is shown may no longer be so. */
  get isStale(): boolean {
    return this.name !== 'live' && this.name !== 'ended' && this.name !== 'connecting';
  }

  /** With no `links`, as where rows are pushed, it goes by the count alone. */
  update(links: readonly Link[], rows: number): void {
    const now = Date.now();
    this.#count(now, rows);
    const nameOf = (link: Link) =>
      link.state === 'connecting' && link.error ? 'offline' : NAMES[link.state];
    let name = WORST_FIRST.find((each) => links.some((link) => nameOf(link) === each)) ?? 'live';
    this.reason = links.find((link) => nameOf(link) === name)?.error?.message ?? '';

    if (name === 'connecting' && this.name === 'offline') name = 'offline';
    if ((name === 'offline' || name === 'stopped') && this.#hasBeenOnline) this.#lostAt ??= now;
    if (name === 'live') this.#noteOnline(now);
    if (name === 'live' && now - this.#grewAt > SILENT_AFTER_MS) name = 'silent';
    if (name !== this.name) this.since = name === 'silent' ? this.#grewAt : now;
    this.name = name;
  }

  #noteOnline(now: number): void {
    this.#hasBeenOnline = true;
    if (this.#lostAt === undefined) return;
    this.gaps.push({ from: this.#lostAt, to: now });
    this.gaps.splice(0, this.gaps.length - MOST_GAPS);
    this.#lostAt = undefined;
  }

  #count(now: number, rows: number): void {
    if (rows !== (this.#counts.at(-1)?.rows ?? 0)) this.#grewAt = now;
    this.#counts = [...this.#counts.filter(({ at }) => now - at <= RATE_OVER_MS), { at: now, rows }];
    const [first = { at: now, rows }] = this.#counts;
    this.rowsPerSecond = Math.max(0, ((rows - first.rows) * SECOND) / Math.max(now - first.at, SECOND));
  }
}
