import { versionOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import type { FieldChange } from '../../model/changed-fields.ts';
import { identityOf, type StoredObject } from '../../model/object.ts';
import { advances, type IncomingChains, mergeChains, type Chain, higher, type Rank } from '../loops/chain.ts';
import { type Revert, revertsOf } from '../loops/fight-detector.ts';
import type { LoopGuard } from '../loops/loop-guard.ts';
import { isCountdown, MAX_REPEATS } from '../loops/limits.ts';
import type { RankedWrite, WriteContext } from '../loops/write-history.ts';
import type { Causes } from './causes.ts';
import { changesBetween, objectOf, objectTitle, type Field } from './fields.ts';
import type { Run } from './run.ts';

/** The key that a run belongs to. */
export interface Author {
  /** Whether the key is neither running nor waiting to run. */
  readonly isIdle: boolean;
  readonly controllerName: string;
  /** Returns the key's LoopGuard, and creates it if the key has none. */
  openGuard(): LoopGuard;
}

/** A write that took an object from one state to another. */
export interface CompletedWrite extends Pick<Change, 'cluster' | 'before' | 'after'> {
  readonly manager: string;
  /** Whether this write can have changed the field. */
  readonly isOurs: (path: string) => boolean;
}

/**
 * How many repeats are not counted, depending on the kind of write that an outside change caused. Without this, a key
 * that needs a few runs for each edit would seem to spin when edits come quickly.
 */
const EXCUSED = { byRepeat: 1, byAdvance: MAX_REPEATS / 2, byRestart: Infinity };
/** The most repeats that one chain may leave uncounted before it ends or advances without an outside change. */
const MOST_EXCUSED = 4 * MAX_REPEATS;

/**
 * The writes of one run and their rank. Each resulting change refers to this record, so a woken key knows which run
 * woke it.
 */
export class WriteRecord {
  readonly author: Author;
  readonly guard: LoopGuard;
  readonly tick: number;
  /** The highest rank among its writes. */
  rank: Rank = 'setup';
  /** Every field that it changed. */
  readonly wrote: (Field & { readonly apiVersion: string })[] = [];
  /** The objects that the run's writes removed. */
  removed: string[] | undefined;
  /** The writes that have the run's rank. */
  decisive: RankedWrite[] = [];
  readonly reverts: Revert[] = [];
  /** Set if the run changed an older object that the key had not written recently. */
  touchedNewObject = false;
  /** Set if the run created an object. `ignored` means that the key never read the previous one that it created. */
  creates: 'seen' | 'ignored' | undefined;
  deletes = false;
  /** Set if the run lowered a count, which cannot go on for ever. */
  countsDown = false;
  #changedDuringRun = false;
  /** Cleared when the run ends. Otherwise a long chain would keep all its runs in memory. */
  #run: Run | undefined;
  #incoming: IncomingChains | undefined;
  readonly #depths = new Map<string, number>();
  #deepest = -1;
  #excused = 0;

  constructor(run: Run) {
    this.#run = run;
    this.author = run.listener;
    this.guard = run.listener.openGuard();
    this.tick = this.guard.beginWriting(run);
  }

  /**
   * The chains that woke the run. The value is fixed at the run's first reply, when the writes that woke it have had
   * their replies too.
   */
  get incoming(): IncomingChains {
    if (this.#incoming) return this.#incoming;
    const causes = this.#run?.causes;
    return mergeChains(causes?.chains ?? [], causes?.beginChain ?? true, this.tick);
  }

  /** Whether the run did more than repeat earlier writes, with no outside change among its causes. */
  get advancedAlone(): boolean {
    return advances(this.rank) && !this.incoming.isOutside && !this.#changedDuringRun;
  }

  /** The chain as of the run's write to one object, or as of its deepest write. */
  chain(uid?: string): Chain {
    const { shallowest, deepest, began, createdAt, progressedAt } = this.incoming;
    const base = shallowest.depth + 1;
    const known = uid === undefined ? this.#deepest : (this.#depths.get(uid) ?? -1);
    // If the watch event arrived before the write's reply, the write has no rank yet. Treat it as a repeat.
    const written = known < 0 ? Math.max(base, deepest.depth) : known;
    const isRestart = this.#excused === EXCUSED.byRestart;
    const excused = this.guard.isSpinning || (this.incoming.excused >= MOST_EXCUSED && !isRestart) ? 0 : this.#excused;
    const depth = this.advancedAlone ? 0 : Math.max(Math.min(base, written), written - excused);
    const line = depth > base ? deepest : shallowest;
    // The first run after an outside change always looks new. Do not count it as progress for the chains that it later
    // merges with.
    const counts = began < this.tick;
    return {
      began,
      since: line.since,
      depth,
      repeatsSince: depth === 0 ? this.tick : line.repeatsSince,
      excused: this.advancedAlone || isRestart ? 0 : this.incoming.excused + written - depth,
      createdAt: counts && this.rank === 'create' ? this.tick : createdAt,
      progressedAt: counts && this.rank === 'progress' ? this.tick : progressedAt,
    };
  }

  /** Notes one of the run's writes. */
  record(transition: CompletedWrite, causes: Causes): void {
    const { cluster, before, after, isOurs } = transition;
    const object = objectOf(transition);
    if (!object) return;
    const uid = identityOf(object);
    const title = objectTitle(object, cluster);
    const changes = changesBetween(before, after).filter(({ path }) => path === '' || isOurs(path));
    this.wrote.push(...changes.map(({ path }) => ({ object: title, apiVersion: object.apiVersion, path })));
    if (!after) (this.removed ??= []).push(title);
    if (before && after && versionOf(before) === versionOf(after)) return;

    const { history, recentCreations } = this.guard;
    const write = this.#beginWrite(object, cluster);
    if (before) this.touchedNewObject ||= history.isUntouched(uid);
    let rankedWrites: RankedWrite[];
    if (!before) rankedWrites = [this.#created(write)];
    else if (!after || changes.some(({ path }) => path === 'metadata.deletionTimestamp')) {
      rankedWrites = [history.deleted(write)];
      this.deletes = true;
      const creationRecord = recentCreations.byUid.get(uid);
      if (creationRecord && after) creationRecord.deletedBy = this;
    } else rankedWrites = history.updated(write, changes.length > 0 ? changes : [newVersion(versionOf(after))]);
    this.reverts.push(...revertsOf(transition, changes, rankedWrites, causes, recentCreations, controllerBehind));
    for (const ranked of rankedWrites) this.#take(uid, ranked);
    this.countsDown ||= changes.some(isCountdown);
    if (causes.writeRecords.some(({ author, advancedAlone }) => author !== this.author && advancedAlone))
      this.#excused = Math.max(this.#excused, EXCUSED.byAdvance);
  }

  /** Records a creation whose watch event arrived before its reply, because another key is already acting on it. */
  recordEarly(object: StoredObject, cluster: Change['cluster']): void {
    if (!this.#run) return;
    const write = this.#beginWrite(object, cluster);
    this.#take(identityOf(object), this.#created(write));
  }

  seal(): void {
    this.#incoming ??= this.incoming;
    this.#run = undefined;
  }

  #beginWrite(object: StoredObject, cluster: Change['cluster']): WriteContext {
    const incoming = (this.#incoming ??= this.incoming);
    const run = this.#run;
    this.guard.noteSeen(run, this.tick);
    this.#changedDuringRun ||= run?.causes.changedDuringRun ?? false;
    const followsItself = run?.causes.writeRecords.every(({ author }) => author === this.author) ?? false;
    const { isSpinning } = this.guard;
    return { object, cluster, now: this.tick, incoming, subject: run?.subject?.object, followsItself, isSpinning };
  }

  #created(write: WriteContext): RankedWrite {
    const { history } = this.guard;
    this.creates ??= history.ignoresCreation(write.object, write.cluster) ? 'ignored' : 'seen';
    return history.created(write);
  }

  #take(uid: string, ranked: RankedWrite): void {
    const { rank, depth, isRestart } = ranked;
    if (higher(this.rank, rank) !== this.rank) [this.rank, this.decisive] = [rank, []];
    if (rank === this.rank) this.decisive.push(ranked);
    this.#depths.set(uid, Math.max(this.#depths.get(uid) ?? 0, depth));
    this.#deepest = Math.max(this.#deepest, depth);
    const isEffect = rank === 'repeat' && depth <= this.incoming.shallowest.depth + 1;
    const excused = isRestart
      ? EXCUSED.byRestart
      : advances(rank)
        ? EXCUSED.byAdvance
        : isEffect
          ? EXCUSED.byRepeat
          : 0;
    this.#excused = Math.max(this.#excused, excused);
  }
}

/** The controller of this operator that made a change, if one did. */
function controllerBehind({ origin }: Change): string | undefined {
  return origin instanceof WriteRecord ? origin.author.controllerName : undefined;
}

/**
 * Stands for a write that changed nothing that the cache holds, such as `managedFields`. It still wakes the object's
 * readers.
 */
function newVersion(version: string): FieldChange {
  return { path: 'metadata.resourceVersion', before: undefined, after: version };
}
