const MOST_STEPS = 100;

/** A value, with undo and redo. */
export class History<State> {
  #states: State[];
  #at = 0;

  constructor(first: State) {
    this.#states = [first];
  }

  get present(): State {
    return this.#states[this.#at] as State;
  }

  get canUndo(): boolean {
    return this.#at > 0;
  }

  get canRedo(): boolean {
    return this.#at < this.#states.length - 1;
  }

  push(state: State): void {
    this.#states = [...this.#states.slice(0, this.#at + 1), state].slice(-MOST_STEPS);
    this.#at = this.#states.length - 1;
  }

  undo(): void {
    if (this.canUndo) this.#at--;
  }

  redo(): void {
    if (this.canRedo) this.#at++;
  }
}
