import { uidOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import { entriesOf } from '../../client/managed-text.ts';
import type { FieldChange } from '../../model/changed-fields.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import { dropOldest } from '../../model/drop-oldest.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { managerOf } from '../../model/managed-fields.ts';
import { idOf } from '../../model/object.ts';
import type { Causes } from '../run/causes.ts';
import { fieldName, objectOf, objectTitle, pathsBetween, summarizeNames, type Field } from '../run/fields.ts';
import type { WriteRecord, CompletedWrite } from '../run/write-record.ts';
import type { RecentCreations } from './recent-creations.ts';
import { digestOf } from './field-history.ts';
import { pauseAfter, MAX_REPEATS } from './limits.ts';
import type { RankedWrite } from './write-history.ts';

/** A field that a run set back to what it was before another writer changed it. */
export interface Revert {
  readonly field: Field;
  readonly rival: string;
  /** The rival is another key that writes as the same field manager. */
  readonly sharesManager: boolean;
  /** If the run removed something that an outside writer had added, the digest of what was removed. */
  readonly removed: unknown;
}

/** Reverts that are further apart than this are ordinary drift correction, not a fight. */
const MAX_REVERT_INTERVAL = 60_000;
const QUIET_MARGIN = 5000;
const MAX_TRACKED_FIELDS = 64;

/** Returns the fields that a write set back to the value that this key last wrote or last saw. */
export function revertsOf(
  write: CompletedWrite,
  written: readonly FieldChange[],
  rankedWrites: readonly RankedWrite[],
  causes: Causes,
  recentCreations: RecentCreations,
  controllerBehind: (change: Change) => string | undefined,
): Revert[] {
  const { cluster, after, manager } = write;
  const object = objectOf(write);
  if (!object || !causes.changes) return [];
  const id = idOf(object.metadata);
  const changes = causes.changes.filter(
    (change) => change.id === id && change.cluster === cluster && objectOf(change)?.kind === object.kind,
  );
  const [first] = changes;
  if (!first) return [];
  // Two cases are not reverts: others finishing a deletion that we began, and a chain that undoes its own creation.
  if (recentCreations.byUid.get(uidOf(first.before) ?? '')?.deletedBy) return [];
  if (written[0]?.path === '' && (rankedWrites[0]?.rank === 'repeat' || rankedWrites[0]?.rank === 'setup')) return [];

  const title = objectTitle(object, cluster);
  const different = new Set(pathsBetween(first.before, after));
  const isKnown = (path: string): boolean =>
    path === '' ||
    (first.before !== undefined && after !== undefined && (first.before.whole || path.startsWith('metadata.')));
  const again = new Set(rankedWrites.filter(({ isRevert }) => isRevert).map(({ field }) => field.path));
  let touched: Set<string>[] | undefined;
  return written.flatMap(({ path, before: theirs, after: mine }) => {
    const field = { object: title, path };
    if (!again.has(path) && (different.has(path) || !isKnown(path))) return [];
    touched ??= changes.map((change) => new Set(pathsBetween(change.before, change.after)));
    const change = changes[touched.findIndex((paths) => paths.has(path))] ?? first;
    const ours = controllerBehind(change);
    const named = path === '' && !change.after ? undefined : managerOf(entriesOf(change.managers), path, manager);
    const sharesManager = ours === manager;
    const rival = (sharesManager ? ours : (named ?? ours)) ?? 'an unknown writer';
    const isRemoval = ours === undefined && (path === '' ? !after : mine === undefined);
    const removed = isRemoval
      ? digestOf(path === '' ? { ...object, metadata: null, status: null } : theirs)
      : undefined;
    return { field, rival, sharesManager, removed };
  });
}

/** How many times in a row one field was reverted, when, and how long after the revert before. */
interface RevertCount extends Revert {
  readonly count: number;
  readonly at: number;
  readonly gap: number;
}

/** Detects that a key keeps reverting another writer's changes to a field. */
export class FightDetector {
  readonly #clock: Clock;
  readonly #report: (diagnosis: Diagnosis | undefined) => void;
  readonly #revertCounts = new Map<string, RevertCount>();
  #lastTick = 0;
  #quietTimer: Cancel | undefined;

  constructor(clock: Clock, report: (diagnosis: Diagnosis | undefined) => void) {
    this.#clock = clock;
    this.#report = report;
  }

  get isFighting(): boolean {
    return this.#quietTimer !== undefined;
  }

  /** Records a run's reverts, and returns the highest consecutive count among their fields. */
  count({ reverts, tick, incoming }: WriteRecord): number {
    // Keys that alternate on a field while they make progress, as with a lock, are not fighting.
    if (incoming.progressedAt > this.#lastTick && !this.isFighting) this.#revertCounts.clear();
    this.#lastTick = tick;
    // Count only the first fields, so that a write with many fields cannot evict its own counts.
    const most = Math.max(0, ...reverts.slice(0, MAX_TRACKED_FIELDS / 2).map((revert) => this.#countOne(revert)));
    if (most >= MAX_REPEATS) this.#raise();
    return most;
  }

  /**
   * Whether a change is just the next round of the fight. With many rivals, the change may be to a field of another
   * key.
   */
  isPartOf(change: Change): boolean {
    const object = objectOf(change);
    if (!this.isFighting || !object) return false;
    const title = objectTitle(object, change.cluster);
    const contested = this.#contested().filter(({ field }) => field.object === title);
    if (contested.length === 0) return false;
    // Only a Secret's metadata is watched, so we cannot see which of its keys changed.
    if (change.origin !== undefined || change.after?.whole === false) return true;
    const paths = pathsBetween(change.before, change.after);
    if (contested.some(({ field }) => paths.includes(field.path))) return true;
    const writer = managerOf(entriesOf(change.managers), paths[0] ?? '', '');
    return contested.some(({ rival }) => rival === writer);
  }

  close(): void {
    this.#quietTimer?.();
    this.#quietTimer = undefined;
    this.#revertCounts.clear();
    this.#report(undefined);
  }

  #countOne(revert: Revert): number {
    const now = this.#clock.now();
    const id = fieldName(revert.field);
    const earlier = this.#revertCounts.get(id);
    const gap = now - (earlier?.at ?? -Infinity);
    // A writer that adds a different value each time is submitting requests. Removing those is processing them, not
    // fighting.
    const isSame = earlier?.removed === undefined || revert.removed === undefined || earlier.removed === revert.removed;
    const count =
      earlier && isSame && (earlier.count >= MAX_REPEATS || gap < MAX_REVERT_INTERVAL) ? earlier.count + 1 : 1;
    this.#revertCounts.delete(id);
    this.#revertCounts.set(id, { ...revert, count, at: now, gap });
    dropOldest(this.#revertCounts, MAX_TRACKED_FIELDS);
    return count;
  }

  #contested(): RevertCount[] {
    return [...this.#revertCounts.values()].filter(({ count }) => count >= MAX_REPEATS);
  }

  #raise(): void {
    const contested = this.#contested();
    const rivals = contested.map(({ rival, sharesManager }) => (sharesManager ? `other keys of ${rival}` : rival));
    this.#report({
      finding: 'fight',
      message: `it keeps putting back ${summarizeNames(contested.map(({ field }) => fieldName(field)).toSorted())}, against ${summarizeNames(rivals)}`,
      remedy: contested.some(({ sharesManager }) => sharesManager)
        ? "keys that apply as one field manager remove each other's fields; pass owner: 'shared', or a fieldManager for each key, and let one key own each field"
        : 'let one writer own the field, and leave it out of what the other writes',
    });
    const round = Math.max(...contested.map(({ gap, count }) => Math.max(gap, pauseAfter(count - MAX_REPEATS + 1))));
    this.#quietTimer?.();
    this.#quietTimer = this.#clock.after(2 * round + QUIET_MARGIN, () => this.close());
  }
}
