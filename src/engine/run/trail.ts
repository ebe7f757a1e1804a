import { versionOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import type { FieldChange } from '../../model/changed-fields.ts';
import type { StoredObject } from '../../model/object.ts';
import { advances, type IncomingChains, mergeChains, type Chain, higher, type Rank } from '../loops/chain.ts';
import { type Revert, revertsOf } from '../loops/fight-detector.ts';
import type { LoopGuard } from '../loops/loop-guard.ts';
import { isCountdown, MAX_REPEATS } from '../loops/limits.ts';
import type { RankedWrite, WriteContext } from '../loops/write-history.ts';
import type { Causes } from './causes.ts';
import { changesBetween, fieldName, objectOf, objectTitle } from './fields.ts';
import type { Run } from './run.ts';

/** Whoever runs: a key. */
export interface Author {
  /** It is neither running nor due to. */
  readonly atRest: boolean;
  readonly controllerName: string;
  /** Gives its guard against loops, which it has only while it writes. */
  openGuard(): LoopGuard;
}

/** A write that took an object from one state to another. */
export interface CompletedWrite extends Pick<Change, 'cluster' | 'before' | 'after'> {
  readonly manager: string;
  /** Rules out the fields that the write cannot have changed. */
  readonly isOurs: (path: string) => boolean;
}

/**
 * How many repeats an outside change excuses, if it had an effect of its own. Without this, a key that takes a few runs
 * for each edit would seem to spin once edits came too fast for it to rest.
 */
const EXCUSED = { byRepeat: 1, byAdvance: MAX_REPEATS / 2, byRestart: Infinity };
/** A chain that has been excused this many repeats, and has neither rested nor advanced by itself, is excused no more. */
const MOST_EXCUSED = 4 * MAX_REPEATS;

/** What one run wrote, and what that amounts to. It travels with each change that the run makes. */
export class Trail {
  readonly author: Author;
  readonly guard: LoopGuard;
  readonly tick: number;
  /** The highest rank among its writes. */
  rank: Rank = 'setup';
  /** Every field that it changed. */
  readonly wrote: string[] = [];
  /** The objects whose life it ended. */
  removed: string[] | undefined;
  /** The writes that have the run's rank. */
  decisive: RankedWrite[] = [];
  readonly putBacks: Revert[] = [];
  /** It changed an object that it had left alone lately, and that is not new. */
  touchedNewObject = false;
  /** It created an object, and either looks at what it creates or ignores it. */
  creates: 'seen' | 'ignored' | undefined;
  deletes = false;
  /** It lowered a count, which cannot go on for ever. */
  countsDown = false;
  #changedDuringRun = false;
  /** The run is let go when it has ended, or a long chain would be held in memory. */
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

  /** It is settled at the run's first reply, by when the replies to the writes that woke the run have come too. */
  get incoming(): IncomingChains {
    if (this.#incoming) return this.#incoming;
    const causes = this.#run?.causes;
    return mergeChains(causes?.chains ?? [], causes?.beginChain ?? true, this.tick);
  }

  /** It did more than repeat itself, and no outside change can have been the reason. */
  get advancedAlone(): boolean {
    return advances(this.rank) && !this.incoming.isOutside && !this.#changedDuringRun;
  }

  /** The chain as of the run's write to one object, or as of its deepest write. */
  chain(uid?: string): Chain {
    const { shallowest, deepest, began, createdAt, progressedAt } = this.incoming;
    const base = shallowest.depth + 1;
    const known = uid === undefined ? this.#deepest : (this.#depths.get(uid) ?? -1);
    // A write whose event has come and whose reply has not is presumed to be a repeat.
    const written = known < 0 ? Math.max(base, deepest.depth) : known;
    const isRestart = this.#excused === EXCUSED.byRestart;
    const excused = this.guard.isSpinning || (this.incoming.excused >= MOST_EXCUSED && !isRestart) ? 0 : this.#excused;
    const depth = this.advancedAlone ? 0 : Math.max(Math.min(base, written), written - excused);
    const line = depth > base ? deepest : shallowest;
    // Whatever an outside change causes is new to its chain, which says nothing about the chains that it flows into.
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
    const { uid } = object.metadata;
    const title = objectTitle(object, cluster);
    const changes = changesBetween(before, after).filter(({ path }) => path === '' || isOurs(path));
    this.wrote.push(...changes.map(({ path }) => fieldName(title, path)));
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
    this.putBacks.push(...revertsOf(transition, changes, rankedWrites, causes, recentCreations, controllerBehind));
    for (const ranked of rankedWrites) this.#take(uid, ranked);
    this.countsDown ||= changes.some(isCountdown);
    if (causes.writeRecords.some(({ author, advancedAlone }) => author !== this.author && advancedAlone))
      this.#excused = Math.max(this.#excused, EXCUSED.byAdvance);
  }

  /** Notes a creation whose event has come before its reply, since another key is already acting on it. */
  recordEarly(object: StoredObject, cluster: Change['cluster']): void {
    if (!this.#run) return;
    const write = this.#beginWrite(object, cluster);
    this.#take(object.metadata.uid, this.#created(write));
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
  return origin instanceof Trail ? origin.author.controllerName : undefined;
}

/** A write that changes only what the cache does not hold, such as the field managers, wakes its readers all the same. */
function newVersion(version: string): FieldChange {
  return { path: 'metadata.resourceVersion', before: undefined, after: version };
}
