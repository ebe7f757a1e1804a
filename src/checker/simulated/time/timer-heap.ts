/** Something that is due at a time. Of two that are due together, the one with the lower `order` comes first. */
export interface Due {
  readonly at: number;
  readonly order: number;
}

function precedes(a: Due, b: Due): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}

/** A binary heap, with the earliest on top. */
export class TimerHeap<T extends Due> {
  readonly #items: T[] = [];

  get first(): T | undefined {
    return this.#items[0];
  }

  push(item: T): void {
    const items = this.#items;
    let index = items.length;
    while (index > 0) {
      const parent = items[(index - 1) >> 1] as T;
      if (!precedes(item, parent)) break;
      items[index] = parent;
      index = (index - 1) >> 1;
    }
    items[index] = item;
  }

  dropFirst(): void {
    const items = this.#items;
    const last = items.pop();
    if (!last || items.length === 0) return;
    let index = 0;
    for (let child = 1; child < items.length; child = 2 * index + 1) {
      if (child + 1 < items.length && precedes(items[child + 1] as T, items[child] as T)) child++;
      if (!precedes(items[child] as T, last)) break;
      items[index] = items[child] as T;
      index = child;
    }
    items[index] = last;
  }
}
