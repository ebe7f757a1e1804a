import { uidOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import type { FieldChange } from '../../model/changed-fields.ts';
import { member } from '../../model/json.ts';
import { identityOf, type StoredObject } from '../../model/object.ts';
import { familyTitle, kindTitle, objectTitle, type Field } from '../run/fields.ts';
import type { RecentCreations } from './recent-creations.ts';
import type { IncomingChains, Rank } from './chain.ts';
import { digestOf, FieldHistory } from './field-history.ts';
import { MAX_REPEATS } from './limits.ts';

/** One write to one object, in one run. */
export interface WriteContext {
  readonly object: StoredObject;
  readonly cluster: Change['cluster'];
  readonly now: number;
  readonly incoming: IncomingChains;
  /** The object that the run is for. */
  readonly subject: StoredObject | undefined;
  /** True if no write of another key caused the run. */
  readonly followsItself: boolean;
  /** The key is being paced for a spin. */
  readonly isSpinning: boolean;
}

/** The rank of a write to one field, or of a creation or deletion. */
export interface RankedWrite {
  readonly rank: Rank;
  readonly field: Field;
  /** The depth of the chain that it belongs to. */
  readonly depth: number;
  /**
   * Set if the field returns to a value that it only gets after an outside change, which means that the key has
   * restarted its work.
   */
  readonly isRestart?: boolean;
  /** The key wrote this same value last time. */
  readonly isRevert?: boolean;
}

/** A key's latest creation of one kind in one namespace. */
interface Creation {
  readonly uid: string;
  readonly at: number;
  /** Whether a later run has read or deleted the object. */
  isSeen: boolean;
  /** Set if the same chain never read the object that it created before this one. */
  readonly followsIgnored: boolean;
  readonly depth: number;
}

/** Matches timestamps in names. Names that differ only in a timestamp count as the same name. */
const TIME = /\d{4}-?\d\d-?\d\dT[\d:._-]+Z?|\d{10,}/g;

/**
 * One key's recent writes. Each new write is ranked by comparing it with these and with the chains that caused the run.
 */
export class WriteHistory {
  /** The largest count in the reconciled object's spec, such as `replicas`. */
  requestedCount = 0;
  readonly #recentCreations: RecentCreations;
  readonly #objects = new Map<string, { at: number; readonly fields: Map<string, FieldHistory> }>();
  readonly #creations = new Map<string, Creation>();

  constructor(recentCreations: RecentCreations) {
    this.#recentCreations = recentCreations;
  }

  get objectCount(): number {
    return this.#objects.size;
  }

  /** Whether the key has not written the object lately, and nobody has created it lately. */
  isUntouched(uid: string): boolean {
    return !this.#objects.has(uid) && !this.#recentCreations.byUid.has(uid);
  }

  /** Whether a change updates an object that the key has lately created. */
  isUpdateOfCreation({ before, after }: Change): boolean {
    return before !== undefined && this.#recentCreations.byUid.get(uidOf(after) ?? '')?.creator === this;
  }

  /** Whether no later run has read the last object of this kind that the key created. */
  ignoresCreation(object: StoredObject, cluster: Change['cluster']): boolean {
    return this.#creations.get(kindTitle(object, cluster))?.isSeen === false;
  }

  /** Notes which creations of earlier runs a run has looked at. */
  noteSeen(hasSeen: (uid: string) => boolean, now: number): void {
    for (const creation of this.#creations.values()) creation.isSeen ||= creation.at < now && hasSeen(creation.uid);
  }

  created({ object, cluster, now, incoming }: WriteContext): RankedWrite {
    const { since } = incoming.deepest;
    const uid = identityOf(object);
    const [kind, family] = [kindTitle(object, cluster), familyOf(object, cluster)];
    const last = this.#creations.get(kind);
    const isInChain = last !== undefined && last.at >= since;
    const followsIgnored = last?.at === now ? last.followsIgnored : isInChain && !last.isSeen;
    const isRemade = (this.#recentCreations.deletedNames.get(family) ?? 0) >= since;
    const isRepeat = isRemade || followsIgnored;
    const depth = depthAfter(incoming, isInChain ? last.depth : 0);
    if (last?.at !== now) this.#creations.set(kind, { uid, at: now, isSeen: false, followsIgnored, depth });
    if (!this.#recentCreations.byUid.has(uid))
      this.#recentCreations.byUid.set(uid, {
        at: now,
        creator: this,
        isRepeat,
        isOfSeries: last !== undefined && last.at !== now,
      });
    this.#touch(uid, now);
    return { rank: isRepeat ? 'repeat' : 'create', field: { object: isRemade ? family : kind, path: '' }, depth };
  }

  deleted({ object, cluster, now, incoming }: WriteContext): RankedWrite {
    const uid = identityOf(object);
    const field = { object: objectTitle(object, cluster), path: '' };
    const creationRecord = this.#recentCreations.since(incoming.deepest.since, uid);
    if (creationRecord) this.#recentCreations.deletedNames.set(familyOf(object, cluster), now);
    this.#touch(uid, now);
    if (creationRecord?.isRepeat) return { rank: 'setup', field, depth: incoming.deepest.depth };
    return { rank: this.#recentCreations.since(incoming.began, uid) ? 'step' : 'progress', field, depth: 0 };
  }

  updated(write: WriteContext, changes: readonly FieldChange[]): RankedWrite[] {
    const { object, cluster, now, incoming, followsItself } = write;
    const subject = write.subject && identityOf(write.subject);
    const criteria = { requestedCount: this.requestedCount, spec: member(write.subject, 'spec'), followsItself };
    const uid = identityOf(object);
    const { deepest, shallowest, began } = incoming;
    const title = objectTitle(object, cluster);
    const isFirstWrite = (this.#objects.get(uid)?.at ?? 0) < began;
    const { fields } = this.#touch(uid, now);
    const isSetup = [uid, subject].some((one) => this.#recentCreations.since(deepest.since, one)?.isRepeat);
    const isYoung = [uid, subject].some((one) => this.#recentCreations.since(began, one));
    const advance: Rank = isSetup ? 'setup' : isFirstWrite && !isYoung ? 'progress' : 'step';

    return changes.map((change) => {
      const path = change.path.replaceAll(TIME, '*');
      const history = fields.get(path) ?? new FieldHistory();
      fields.set(path, history);
      const digest = digestOf(change.after);
      const isRevert = path === change.path && history.isLast(digest);
      // While the key is paced, the fields that its loop rewrites still count as repeats after an outside change.
      const isLooping = write.isSpinning && history.depth >= MAX_REPEATS;
      const isNew = !isLooping && history.at < deepest.since;
      if (isNew) history.forgetValues();
      const isRepeat = !isNew && !history.isStep(change, digest, criteria);
      if (isNew) history.depth = 0;
      const inherited = isSetup && !isRepeat ? deepest.depth : depthAfter(incoming, history.depth);
      const depth = isLooping && isRepeat ? Math.max(inherited, history.depth) : inherited;
      const isRestart = depth > shallowest.depth + 1 && (history.depthOf(digest) ?? Infinity) <= shallowest.depth + 1;
      if (isRepeat) history.depth = Math.max(history.depth, depth);
      history.at = now;
      history.note(change.after, digest, shallowest.depth + 1);
      return {
        rank: isRepeat ? 'repeat' : advance,
        field: { object: title, path: change.path },
        depth,
        isRestart,
        isRevert,
      };
    });
  }

  forgetBefore(tick: number): void {
    for (const [kind, { at }] of this.#creations) if (at < tick) this.#creations.delete(kind);
    for (const [uid, { at, fields }] of this.#objects) {
      if (at < tick) this.#objects.delete(uid);
      else for (const [path, history] of fields) if (history.at < tick) fields.delete(path);
    }
  }

  #touch(uid: string, now: number): { readonly fields: Map<string, FieldHistory> } {
    const written = this.#objects.get(uid) ?? { at: now, fields: new Map<string, FieldHistory>() };
    written.at = now;
    this.#objects.set(uid, written);
    return written;
  }
}

function familyOf(object: StoredObject, cluster: Change['cluster']): string {
  return familyTitle(object, cluster).replaceAll(TIME, '*');
}

/**
 * Returns the depth of a repeated write. The depth grows only if every cause of the run is that deep. If an outside
 * change is among the causes, the field keeps its previous depth. So outside changes cannot hide a loop, or spread it
 * to other fields.
 */
function depthAfter({ shallowest, deepest }: IncomingChains, before: number): number {
  return Math.max(shallowest.depth + 1, Math.min(before, deepest.depth));
}
