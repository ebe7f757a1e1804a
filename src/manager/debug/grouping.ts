// Puts causes that differ only in names together, without hiding a large one among them.

export type Several<T> = [T, ...T[]];

/** A cause gets a group of its own if it holds up more than this many, and at least a tenth of all that are like it. */
const FEW = 5;

/** The items that have equal keys, in the order of their first appearance. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => unknown): Several<T>[] {
  const groups = new Map<unknown, Several<T>>();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key)?.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

export function sumOf<T>(items: readonly T[], sizeOf: (item: T) => number): number {
  return items.reduce((sum, item) => sum + sizeOf(item), 0);
}

/** Splits causes that are alike into one group for each large one, and one for the rest. Each has its largest first. */
export function splitLarge<T>(alike: readonly T[], sizeOf: (cause: T) => number): Several<T>[] {
  const total = sumOf(alike, sizeOf);
  const isLarge = (cause: T): boolean => sizeOf(cause) > FEW && 10 * sizeOf(cause) >= total;
  return groupBy(
    alike.toSorted((a, b) => sizeOf(b) - sizeOf(a)),
    (cause) => isLarge(cause) && cause,
  );
}
