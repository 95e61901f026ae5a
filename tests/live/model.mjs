// Naive models of a keyed stream, and of which rows a view has covered.

/** The options are a stream's, with `deletes` as a function. */
export class KeyedModel {
  #rows = new Map();
  #deleted = new Map();

  constructor(options, deletes) {
    this.options = options;
    this.deletes = deletes;
  }

  get rows() {
    return [...this.#rows.values()];
  }

  get(key) {
    return this.#rows.get(key);
  }

  write(row) {
    const { key: name, version, merge, keepRows = Infinity } = this.options;
    const key = row[name] ?? null;
    const old = this.#rows.get(key);
    if (version && row[version] < (old ?? this.#deleted.get(key))?.[version]) return;
    this.#rows.delete(key);
    this.#deleted.delete(key);
    if (this.deletes(row)) return void this.#deleted.set(key, row);
    this.#rows.set(key, merge ? { ...old, ...row } : row);
    if (this.#rows.size > keepRows) this.#rows.delete(this.#rows.keys().next().value);
  }

  delete(test) {
    for (const [key, row] of this.#rows) if (test(row)) this.#rows.delete(key);
    if (this.#rows.size === 0) this.#deleted.clear();
  }
}

/**
 * `ordered` streams wait for the watermark. For a query that only closes windows of `a`, `closes` has
 * their size. Any other stream is covered whole.
 */
export class Coverage {
  late = 0;
  watermark = -Infinity;
  #rows = { a: [], b: [] };
  #inputs = new Map();
  #hasReleased = false;
  #lastClosed = -Infinity;

  /** `past` has each stream's kept rows, and when and how it was last heard. */
  constructor({ ordered = [], closes }, lateness, past, now) {
    Object.assign(this, { ordered, closes, lateness });
    for (const name of closes ? ['a'] : ordered) {
      const { rows, heardAt = now, hasEnded } = past[name];
      const state = hasEnded ? 'ended' : now >= heardAt + lateness ? 'silent' : 'sending';
      this.#inputs.set(name, { state, heardAt, time: Math.max(...rows.map(({ t }) => t ?? -Infinity)) });
    }
    for (const name of ['a', 'b']) this.#rows[name] = [...past[name].rows];
    this.#advance();
  }

  get pending() {
    return this.ordered.reduce((sum, name) => sum + this.#rows[name].length - this.rows(name).length, 0);
  }

  rows(name) {
    if (!this.ordered.includes(name)) return this.#rows[name];
    return this.#rows[name].filter((row) => row.t === null || row.isReleased?.has(this));
  }

  add(name, row, now) {
    const input = this.#inputs.get(name);
    if (!input) return void this.#rows[name].push(row);
    if (!this.#isSending) {
      for (const other of this.#inputs.values())
        if (other.state === 'silent') Object.assign(other, { state: 'sending', heardAt: now });
    }
    if (this.#isLate(row)) this.late++;
    else this.#rows[name].push(row);
    Object.assign(input, { state: 'sending', heardAt: now, time: Math.max(input.time, row.t ?? -Infinity) });
    this.#advance();
  }

  tick(now) {
    for (const input of this.#inputs.values()) {
      if (input.state !== 'sending' || now < input.heardAt + this.lateness) continue;
      input.state = 'silent';
      this.#advance();
    }
  }

  end(name) {
    if (this.#inputs.has(name)) this.#inputs.get(name).state = 'ended';
    this.#advance();
  }

  get #isSending() {
    return [...this.#inputs.values()].some(({ state }) => state === 'sending');
  }

  #windowOf(time) {
    return Math.floor(time / this.closes) * this.closes;
  }

  #isLate({ t }) {
    if (t === null) return false;
    if (!this.closes) return t < this.watermark;
    return this.#windowOf(t) < this.#windowOf(this.watermark) || this.#windowOf(t) <= this.#lastClosed;
  }

  #advance() {
    const inputs = [...this.#inputs.values()];
    const sending = inputs.filter(({ state }) => state === 'sending');
    const target = this.#isSending
      ? Math.min(...sending.map(({ time }) => time - this.lateness))
      : Math.max(...inputs.map(({ time }) => time));
    this.watermark = Math.max(target, this.#hasReleased ? this.watermark : -Infinity);
    for (const row of this.ordered.flatMap((name) => this.#rows[name])) {
      if (row.t === null || row.t > this.watermark || (row.t === this.watermark && this.#isSending)) continue;
      row.isReleased ??= new WeakSet();
      row.isReleased.add(this);
      this.#hasReleased = true;
    }
    for (const { t } of this.closes ? this.#rows.a : []) {
      if (t !== null && this.#windowOf(t) < this.#windowOf(this.watermark))
        this.#lastClosed = Math.max(this.#lastClosed, this.#windowOf(t));
    }
  }
}
