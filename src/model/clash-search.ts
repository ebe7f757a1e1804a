import type { Leftover } from './apply-preview.ts';

/** The server's answer to an object: that it is valid, or else the paths of the fields at fault, if it names any. */
export type Validity = 'valid' | readonly string[];

/** Asks the server about the applied object, less some leftovers. */
export type DryRun = (removed: ReadonlySet<Leftover>) => Promise<Validity>;

const MAX_TRIED_ALONE = 16;

/**
 * The leftovers that must go for an applied object to be valid, and none that could stay. There are none if removing
 * them does not help, as when the manifest itself is wrong. `refused` has the fields that the server named.
 */
export async function findClashes(
  leftovers: readonly Leftover[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<Leftover[]> {
  const removed = (await widen(leftovers, refused, dryRun)) ?? (await tryAlone(leftovers, refused, dryRun));
  if (!removed) return [];
  await putBack([...removed], removed, dryRun);
  await split([...removed], removed, dryRun);
  return [...removed];
}

/** Removes what is at the refused fields, then what is beside them, and so on outwards, until the object is valid. */
async function widen(
  leftovers: readonly Leftover[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<Set<Leftover> | undefined> {
  const removed = new Set<Leftover>();
  const first = new Set(refused.map((path) => namesIn(path).join('.')));
  let [untried, faults] = [leftovers, refused];
  while (untried.length > 0) {
    const nearest = nearestTo(faults, untried);
    for (const leftover of nearest) removed.add(leftover);
    untried = untried.filter((leftover) => !removed.has(leftover));
    for (let isChanged = true; isChanged;) {
      const validity = await dryRun(removed);
      if (validity === 'valid') return removed;
      // A field that is refused only now that it is gone is required, or immutable.
      const missed = new Set(validity.map((path) => namesIn(path).join('.')).filter((path) => !first.has(path)));
      const needed = [...removed].filter(({ fields, isItem }) => !isItem && missed.has(fields.join('.').toLowerCase()));
      for (const leftover of needed) removed.delete(leftover);
      isChanged = needed.length > 0 && removed.size > 0;
      if (needed.length === 0 && validity.length > 0) faults = validity;
    }
  }
  return undefined;
}

/** One rule may refuse a leftover while another needs its neighbour, and both name only the map that holds them. */
async function tryAlone(
  leftovers: readonly Leftover[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<Set<Leftover> | undefined> {
  const nearest = nearestTo(refused, leftovers);
  for (const leftover of nearest.length > 1 ? nearest.slice(0, MAX_TRIED_ALONE) : []) {
    if ((await dryRun(new Set([leftover]))) === 'valid') return new Set([leftover]);
  }
  return undefined;
}

/** Takes out of `removed` all of a group that the object is valid with. It halves the group, so few requests find them. */
async function putBack(group: readonly Leftover[], removed: Set<Leftover>, dryRun: DryRun): Promise<void> {
  for (const leftover of group) removed.delete(leftover);
  if ((await dryRun(removed)) === 'valid') return;
  for (const leftover of group) removed.add(leftover);
  if (group.length === 1) return;
  const half = Math.ceil(group.length / 2);
  await putBack(group.slice(0, half), removed, dryRun);
  await putBack(group.slice(half), removed, dryRun);
}

/** Replaces each of a group in `removed` by some of its parts, where that is enough. */
async function split(group: readonly Leftover[], removed: Set<Leftover>, dryRun: DryRun): Promise<void> {
  for (const whole of group.filter(({ parts }) => parts.length > 0)) {
    const { parts } = whole;
    removed.delete(whole);
    for (const part of parts) removed.add(part);
    if ((await dryRun(removed)) === 'valid') {
      await putBack(parts, removed, dryRun);
      const clashing = parts.filter((part) => removed.has(part));
      await split(clashing, removed, dryRun);
      if (whole.isItem || !parts.every((part) => removed.has(part))) continue;
    }
    for (const part of parts) removed.delete(part);
    removed.add(whole);
  }
}

/** For each fault, the leftovers whose paths begin most like its own. */
function nearestTo(faults: readonly string[], leftovers: readonly Leftover[]): Leftover[] {
  const nearest = new Set<Leftover>();
  for (const names of new Map(faults.map(namesIn).map((names) => [names.join('.'), names])).values()) {
    const shared = leftovers.map(({ fields }) => {
      const differing = names.findIndex((name, index) => name !== fields[index]?.toLowerCase());
      return differing < 0 ? names.length : differing;
    });
    const most = shared.reduce((a, b) => Math.max(a, b), 0);
    for (const [index, leftover] of leftovers.entries()) if (shared[index] === most) nearest.add(leftover);
  }
  return [...nearest];
}

/** An index changes when an item is removed, and a few of the server's paths have the capitals of their Go fields. */
export function namesIn(path: string): string[] {
  return path
    .replaceAll(/\[[^\]]*\]/g, '')
    .toLowerCase()
    .split('.');
}
