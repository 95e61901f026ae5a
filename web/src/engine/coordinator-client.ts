import type { Bytes } from '../core.js';
import type { MillraceError } from '../errors.js';
import { toJson } from '../json.js';
import type { StreamStats } from '../types.js';
import type { Pool } from './pool.js';

/** A feed that never pauses never settles, so settling gives up after this many rounds. */
const MAX_ROUNDS = 6;

interface Coordination {
  directives: object[];
  settled: boolean;
  newestTime: number | null;
}

/** Carries a stream's reports from its workers to the core's coordinator, and its directives back. */
export class CoordinatorClient {
  /** What is counted on this thread. */
  readonly counters = { bytesIn: 0, unparsedBytes: 0, droppedBytes: 0 };
  newestTime: number | null = null;
  readonly #pool: Pool;
  readonly #stream: number;
  readonly #errors: StreamStats['errors'] = [];
  readonly #lastDirectives: string[] = [];
  #settled = true;

  constructor(pool: Pool, stream: number) {
    this.#pool = pool;
    this.#stream = stream;
  }

  noteError({ code, message }: Pick<MillraceError, 'code' | 'message'>): void {
    if (this.#errors.push({ code, message }) > this.#pool.core.limits.maxErrors) this.#errors.shift();
  }

  noteReport(worker: number, report: Bytes): void {
    this.#coordinate({ worker }, [report]);
  }

  /** Must follow the stream's creation in the new worker. */
  noteDeath(worker: number, cause: MillraceError): void {
    this.noteError({
      code: cause.code,
      message: `${cause.message}; its rows are lost, and so is its share of window totals`,
    });
    this.#lastDirectives[worker] = '';
    this.#coordinate({ worker, died: true }, []);
  }

  /** Fresh statistics, once the workers have applied the stream's limits. */
  async collect(flush: boolean): Promise<StreamStats> {
    let round = 0;
    do {
      await Promise.all(this.#pool.links.map((link) => link.ask('report', { stream: this.#stream, flush })));
    } while (!this.#settled && ++round < MAX_ROUNDS);
    const stats = this.#pool.core.call<StreamStats>({
      op: 'stream.statistics',
      id: this.#stream,
      host: this.counters,
    });
    return { ...stats, errors: this.#errors.map((error) => ({ ...error })) };
  }

  #coordinate(fields: object, payload: Bytes[]): void {
    const stream = this.#stream;
    const { directives, settled, newestTime } = this.#pool.core.call<Coordination>(
      { op: 'stream.coordinate', id: stream, ...fields },
      payload,
    );
    this.#settled = settled;
    this.newestTime = newestTime;
    if (directives.length === 1) return;
    this.#pool.links.forEach((link, worker) => {
      const request = toJson({ op: 'stream.direct', id: stream, directive: directives[worker] });
      if (request !== this.#lastDirectives[worker]) link.ask('direct', { stream, request });
      this.#lastDirectives[worker] = request;
    });
  }
}
