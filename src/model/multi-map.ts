const NOTHING: readonly never[] = [];

/** A map from a key to a set of values. Most keys have one value, which is kept without a set to save memory. */
export class MultiMap<V> {
  /**
   * An emptied key is kept for a while. In V8, deleting and adding the same key repeatedly makes its look-ups slower
   * and slower.
   */
  readonly #map = new Map<string, V | Set<V> | undefined>();
  #size = 0;

  /** The number of keys. */
  get size(): number {
    return this.#size;
  }

  keys(): string[] {
    return [...this.#map.keys()].filter((key) => this.#map.get(key) !== undefined);
  }

  get(key: string): Iterable<V> {
    const held = this.#map.get(key);
    return held === undefined ? NOTHING : held instanceof Set ? held : [held];
  }

  count(key: string): number {
    const held = this.#map.get(key);
    return held === undefined ? 0 : held instanceof Set ? held.size : 1;
  }

  add(key: string, value: V): void {
    const held = this.#map.get(key);
    if (held === undefined) this.#size++;
    if (held instanceof Set) held.add(value);
    else this.#map.set(key, held === undefined || held === value ? value : new Set([held, value]));
  }

  delete(key: string, value: V): void {
    const held = this.#map.get(key);
    if (held instanceof Set) {
      if (held.delete(value) && held.size === 1) for (const last of held) this.#map.set(key, last);
    } else if (held === value) {
      this.#map.set(key, undefined);
      if (this.#map.size <= 2 * --this.#size) return;
      for (const [other, values] of this.#map) if (values === undefined) this.#map.delete(other);
    }
  }
}
