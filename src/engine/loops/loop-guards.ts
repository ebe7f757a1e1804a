import { uidOf } from '../../cache/entry.ts';
import type { Change } from '../../cache/tracking.ts';
import type { Cancel, Clock } from '../../model/clock.ts';
import { identityOf, type StoredObject } from '../../model/object.ts';
import type { Findings } from '../report/findings.ts';
import { WriteRecord } from '../run/write-record.ts';
import { RecentCreations } from './recent-creations.ts';
import { LONGEST_ROUND } from './feedback-detector.ts';
import { FeedbackDetectors } from './feedback-detectors.ts';
import { type GuardedKey, LoopGuard } from './loop-guard.ts';

const SWEEP_INTERVAL = 120_000;
/** While a chain goes on, what it wrote is remembered for this many sweeps, which is an hour. */
const MAX_SWEEPS_REMEMBERED = 30;

/**
 * Holds the LoopGuard of each key that has written recently. One instance serves all controllers, since a loop can span
 * several.
 */
export class LoopGuards {
  readonly clock: Clock;
  readonly findings: Findings;
  readonly recentCreations = new RecentCreations();
  readonly feedback: FeedbackDetectors;
  readonly #guards = new Map<GuardedKey, LoopGuard>();
  #ticks = 0;
  /** The tick at each of the latest sweeps. */
  readonly #sweeps: number[] = [];
  /** When the oldest chain began that has written since the last sweep. */
  #oldestChain = Infinity;
  #timer: Cancel | undefined;
  #shortLivedDroppedAt = -Infinity;
  #isClosed = false;

  constructor(clock: Clock, findings: Findings) {
    this.clock = clock;
    this.findings = findings;
    this.feedback = new FeedbackDetectors(clock, this.recentCreations);
  }

  tick(): number {
    return ++this.#ticks;
  }

  find(key: GuardedKey): LoopGuard | undefined {
    return this.#guards.get(key);
  }

  open(key: GuardedKey): LoopGuard {
    const guard = this.#guards.get(key) ?? new LoopGuard(this, key);
    if (this.#isClosed || this.#guards.has(key)) return guard;
    if (this.clock.now() - this.#shortLivedDroppedAt > LONGEST_ROUND) this.#dropShortLived();
    this.#guards.set(key, guard);
    this.#timer ??= this.clock.after(SWEEP_INTERVAL, () => this.#sweep());
    return guard;
  }

  drop(key: GuardedKey): void {
    this.#guards.get(key)?.close();
    this.#guards.delete(key);
  }

  /**
   * Returns the record of our run that made a change. Later stages of a deletion belong to the run that began the
   * deletion.
   */
  writeRecordBehind({ origin, before }: Change): WriteRecord | undefined {
    return origin instanceof WriteRecord ? origin : this.recentCreations.byUid.get(uidOf(before) ?? '')?.deletedBy;
  }

  /** Somebody else has created an object, perhaps in answer to a write of ours. */
  noteOutsideCreation(object: StoredObject): void {
    this.recentCreations.byUid.set(identityOf(object), { at: this.#ticks - 1, isRepeat: false, isOfSeries: false });
  }

  noteChain(began: number): void {
    this.#oldestChain = Math.min(this.#oldestChain, began);
  }

  close(): void {
    this.#isClosed = true;
    this.#timer?.();
    for (const key of this.#guards.keys()) this.drop(key);
    this.feedback.close();
  }

  /**
   * Drops the guards of keys that wrote once and became idle, so that a start with many objects needs little memory.
   */
  #dropShortLived(): void {
    const now = (this.#shortLivedDroppedAt = this.clock.now());
    for (const [key, { isLongLived, lastAt }] of this.#guards)
      if (!isLongLived && key.isIdle && now - lastAt > LONGEST_ROUND) this.drop(key);
    this.feedback.forgetIdle();
  }

  /** Forgets what was written before the last sweep, unless a chain that is still going may come back to it. */
  #sweep(): void {
    const sweeps = this.#sweeps;
    const isFull = sweeps.length === MAX_SWEEPS_REMEMBERED;
    const horizon = Math.max(Math.min((sweeps.at(-1) ?? 0) + 1, this.#oldestChain), isFull ? (sweeps.shift() ?? 0) : 0);
    sweeps.push(this.#ticks);
    this.#oldestChain = Infinity;
    this.#dropShortLived();
    for (const [key, guard] of this.#guards) {
      if (guard.lastTick < horizon && key.isIdle && !guard.hasFinding) this.drop(key);
      else guard.forgetBefore(horizon);
    }
    this.recentCreations.forgetBefore(horizon);
    const isEmpty = this.#guards.size === 0 && this.recentCreations.isEmpty && this.feedback.isEmpty;
    this.#timer = isEmpty ? undefined : this.clock.after(SWEEP_INTERVAL, () => this.#sweep());
  }
}
