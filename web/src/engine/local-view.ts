import { ignore } from '../errors.js';
import { paramsToJson, toJson } from '../json.js';
import { Listeners } from '../listeners.js';
import { sqlMayUseRegex } from '../regex.js';
import type { Params, ViewStats } from '../types.js';
import { sqlMayAskTheTime, type ViewSource } from './live-view.js';
import type { Pool } from './pool.js';
import { Table } from './table.js';

interface Reading {
  options: string;
  table: Table;
  stats: ViewStats;
  revision: number;
  /** Between these, the clock alone cannot have outdated it. */
  from: number;
  until: number;
}

/** A view in one of an engine's workers. A reading that would be the same as the last is not made. */
export class LocalView implements ViewSource {
  readonly followsClock: boolean;
  readonly #pool: Pool;
  readonly #id: number;
  readonly #listeners = new Listeners<void>();
  #last: Reading | undefined;

  static async open(pool: Pool, text: string, options: object): Promise<LocalView> {
    const id = pool.engine.addView(text, toJson(options), Date.now());
    await pool.answer(id);
    pool.startTicking();
    return new LocalView(pool, id, text);
  }

  private constructor(pool: Pool, id: number, text: string) {
    this.followsClock = sqlMayAskTheTime(text);
    this.#pool = pool;
    this.#id = id;
    const changed = () => this.#listeners.notify();
    pool.handlers.set(id, { onEvent: changed, workerDied: () => queueMicrotask(changed), abandon: ignore });
  }

  async read(given: { having?: string }, signal: AbortSignal | undefined): Promise<Reading> {
    const pool = this.#pool;
    const { core } = pool;
    const options = toJson(given);
    const from = Date.now();
    const last = this.#last;
    const known = last?.options === options && from >= last.from && from < last.until ? last : undefined;
    const begin = () => pool.engine.readView(this.#id, options, Date.now(), known?.revision ?? 0);
    const answer = await pool.query(begin, sqlMayUseRegex(given.having ?? ''), signal);
    if (known && answer.revision === known.revision) return known;
    this.#last = {
      options,
      table: new Table(answer.columns, answer.bytes, core),
      stats: answer.stats as unknown as ViewStats,
      revision: answer.revision,
      from,
      until: sqlMayAskTheTime(given.having ?? '') ? from : from + answer.steadyMs,
    };
    return this.#last;
  }

  onChange(listener: () => void): () => void {
    return this.#listeners.add(listener);
  }

  async setParams(params: Params): Promise<void> {
    await this.#pool.answer(this.#pool.engine.setParameters(this.#id, paramsToJson(params), Date.now()));
    this.#listeners.notify();
  }

  close(): Promise<void> {
    this.#pool.handlers.delete(this.#id);
    return this.#pool.release(this.#id);
  }
}
