import type { RetainedField } from './apply-preview.ts';

/** The server's answer to an object: that it is valid, or else the paths of the fields at fault, if it names any. */
export type Validity = 'valid' | readonly string[];

/** Dry-runs the applied object without some of the retained fields. */
export type DryRun = (removed: ReadonlySet<RetainedField>) => Promise<Validity>;

const MAX_TRIED_ALONE = 16;

/**
 * Finds a minimal set of retained fields whose removal makes the applied object valid. It is empty if no removal helps,
 * as when the manifest itself is wrong. `refused` has the paths that the server named.
 */
export async function findClashes(
  retained: readonly RetainedField[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<RetainedField[]> {
  const removed = (await widen(retained, refused, dryRun)) ?? (await tryAlone(retained, refused, dryRun));
  if (!removed) return [];
  await putBack([...removed], removed, dryRun);
  await split([...removed], removed, dryRun);
  return [...removed];
}

/** Removes what is at the refused fields, then what is beside them, and so on outwards, until the object is valid. */
async function widen(
  retained: readonly RetainedField[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<Set<RetainedField> | undefined> {
  const removed = new Set<RetainedField>();
  const first = new Set(refused.map((path) => namesIn(path).join('.')));
  let [untried, faults] = [retained, refused];
  while (untried.length > 0) {
    const nearest = nearestTo(faults, untried);
    for (const field of nearest) removed.add(field);
    untried = untried.filter((field) => !removed.has(field));
    for (let isChanged = true; isChanged;) {
      const validity = await dryRun(removed);
      if (validity === 'valid') return removed;
      // A field that is refused only now that it is gone is required, or immutable.
      const missed = new Set(validity.map((path) => namesIn(path).join('.')).filter((path) => !first.has(path)));
      const needed = [...removed].filter(({ fields, isItem }) => !isItem && missed.has(fields.join('.').toLowerCase()));
      for (const field of needed) removed.delete(field);
      isChanged = needed.length > 0 && removed.size > 0;
      if (needed.length === 0 && validity.length > 0) faults = validity;
    }
  }
  return undefined;
}

/**
 * Tries removing each field alone. One rule may refuse a field while another requires its neighbour, and both errors
 * name only the parent.
 */
async function tryAlone(
  retained: readonly RetainedField[],
  refused: readonly string[],
  dryRun: DryRun,
): Promise<Set<RetainedField> | undefined> {
  const nearest = nearestTo(refused, retained);
  for (const field of nearest.length > 1 ? nearest.slice(0, MAX_TRIED_ALONE) : []) {
    if ((await dryRun(new Set([field]))) === 'valid') return new Set([field]);
  }
  return undefined;
}

/** Restores every field of a group that the object is valid with. It bisects, to need few requests. */
async function putBack(group: readonly RetainedField[], removed: Set<RetainedField>, dryRun: DryRun): Promise<void> {
  for (const field of group) removed.delete(field);
  if ((await dryRun(removed)) === 'valid') return;
  for (const field of group) removed.add(field);
  if (group.length === 1) return;
  const half = Math.ceil(group.length / 2);
  await putBack(group.slice(0, half), removed, dryRun);
  await putBack(group.slice(half), removed, dryRun);
}

/** Removes only some children of each field in a group, where that is enough. */
async function split(group: readonly RetainedField[], removed: Set<RetainedField>, dryRun: DryRun): Promise<void> {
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

/** For each refused path, the retained fields that share the longest prefix with it. */
function nearestTo(faults: readonly string[], retained: readonly RetainedField[]): RetainedField[] {
  const nearest = new Set<RetainedField>();
  for (const names of new Map(faults.map(namesIn).map((names) => [names.join('.'), names])).values()) {
    const shared = retained.map(({ fields }) => {
      const differing = names.findIndex((name, index) => name !== fields[index]?.toLowerCase());
      return differing < 0 ? names.length : differing;
    });
    const most = shared.reduce((a, b) => Math.max(a, b), 0);
    for (const [index, field] of retained.entries()) if (shared[index] === most) nearest.add(field);
  }
  return [...nearest];
}

/**
 * The lower-case field names in a path, without indexes. Indexes shift when an item is removed, and the server
 * capitalizes a few names.
 */
export function namesIn(path: string): string[] {
  return path
    .replaceAll(/\[[^\]]*\]/g, '')
    .toLowerCase()
    .split('.');
}
