const NOTHING: readonly never[] = [];

/** A map from a key to a set of values. Most keys have one value, which is kept without a set to save memory. */
export class MultiMap<V> {
  readonly #map = new Map<string, V | Set<V>>();

  /** The number of keys. */
  get size(): number {
    return this.#map.size;
  }

  keys(): Iterable<string> {
    return this.#map.keys();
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
    if (held instanceof Set) held.add(value);
    else this.#map.set(key, held === undefined || held === value ? value : new Set([held, value]));
  }

  delete(key: string, value: V): void {
    const held = this.#map.get(key);
    if (held === value) this.#map.delete(key);
    else if (held instanceof Set && held.delete(value) && held.size === 1)
      for (const last of held) this.#map.set(key, last);
  }
}
