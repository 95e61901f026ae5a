export type Arrival = string | Uint8Array;

/** What has arrived and is not yet decoded, oldest first. Text counts a byte for each code unit. */
export class Backlog {
  #items: Arrival[] = [];
  #head = 0;
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  get empty(): boolean {
    return this.#head === this.#items.length;
  }

  add(item: Arrival): void {
    this.#items.push(item);
    this.#bytes += item.length;
  }

  /** Removes whole items until they make `bytes`, or there are no more. */
  take(bytes: number): { items: Arrival[]; bytes: number } {
    const start = this.#head;
    let taken = 0;
    while (taken < bytes && !this.empty) taken += (this.#items[this.#head++] as Arrival).length;
    const items = this.#items.slice(start, this.#head);
    this.#items.fill('', start, this.#head);
    if (this.#head * 2 >= this.#items.length) {
      this.#items = this.#items.slice(this.#head);
      this.#head = 0;
    }
    this.#bytes -= taken;
    return { items, bytes: taken };
  }
}
