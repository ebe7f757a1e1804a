import type { Change } from '../../cache/tracking.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { identityOf } from '../../model/object.ts';
import type { Subject } from '../report/findings.ts';
import { identityIn, objectOf } from '../run/fields.ts';
import type { Run } from '../run/run.ts';
import type { Author, WriteRecord } from '../run/write-record.ts';
import type { RecentCreations } from './recent-creations.ts';
import { type Responder, FeedbackDetector } from './feedback-detector.ts';
import { FightDetector } from './fight-detector.ts';
import { MAX_ADVANCES, requestedCountOf, pauseAfter, MAX_REPEATS } from './limits.ts';
import { ENDLESS_CREATION, CreationDepth } from './creation-depth.ts';
import type { LoopGuards } from './loop-guards.ts';
import { SpinDetector } from './spin-detector.ts';
import { WriteHistory } from './write-history.ts';

/** The part of a key that its LoopGuard uses. */
export interface GuardedKey extends Author, Subject {
  /** Called when the guard's `heldUntil` has changed. */
  holdChanged(): void;
}

const OWN_TRIGGER: Diagnosis = {
  finding: 'spin',
  message: 'a trigger that it tracks is notified after each of its runs, and only then',
  remedy: 'notify the trigger only when something has changed, and not for what the run itself has done',
};

const IMMEDIATE_REQUEUE: Diagnosis = {
  finding: 'spin',
  message: 'each of its runs asks for the next at once, with ctx.wakeAfter or ctx.wait',
  remedy: 'ask for no timer once its time has passed; a read through ctx needs none, since a change wakes the key',
};

/**
 * Protects one key against loops. It ranks the key's writes, raises and clears its `spin` and `fight` findings, and
 * delays its runs.
 */
export class LoopGuard implements Responder {
  readonly key: GuardedKey;
  readonly history: WriteHistory;
  readonly spin: SpinDetector;
  /** When it last wrote, as a tick and on the clock. */
  lastTick: number;
  lastAt: number;
  /**
   * Set once the key has written in more than one run, or was woken by our own writes. Other guards are dropped early.
   */
  isLongLived = false;
  readonly #loopGuards: LoopGuards;
  #fight: FightDetector | undefined;
  #creationDepth: CreationDepth | undefined;
  #firstRunAt = 0;
  #hasWritten = false;
  /** The number of consecutive runs that asked to be requeued with no delay. */
  #immediateRequeues = 0;
  /**
   * The detectors that have counted this key's runs since it last wrote to an object that it had not touched recently.
   */
  readonly #answered = new Set<FeedbackDetector>();
  /** The detectors that are delaying the key's next run. */
  readonly #holding = new Set<FeedbackDetector>();
  #trigger: FeedbackDetector | undefined;
  /** The current reasons for a `spin` finding, by the detector that reported each. */
  readonly #spins = new Map<object, Diagnosis>();

  constructor(loopGuards: LoopGuards, key: GuardedKey) {
    this.#loopGuards = loopGuards;
    this.key = key;
    this.history = new WriteHistory(loopGuards.recentCreations);
    this.spin = new SpinDetector(key, loopGuards.clock, (diagnosis) => this.#reportSpin(this.spin, diagnosis));
    this.lastTick = loopGuards.tick();
    this.lastAt = loopGuards.clock.now();
  }

  get recentCreations(): RecentCreations {
    return this.#loopGuards.recentCreations;
  }

  get isSpinning(): boolean {
    return this.spin.isSpinning;
  }

  get hasFinding(): boolean {
    return this.#spins.size > 0 || (this.#fight?.isFighting ?? false);
  }

  /** The earliest time of the key's next run. The pause after its last run is separate. */
  get heldUntil(): number {
    return Math.max(this.#firstRunAt, ...[...this.#holding].map(({ heldUntil }) => heldUntil));
  }

  /** Called before a run's first write. Returns the run's tick. */
  beginWriting({ causes, subject }: Run): number {
    const isInside = causes.writeRecords.length > 0;
    this.isLongLived ||= this.#hasWritten || isInside;
    // Take the count from the spec only after an outside change, so that a key cannot raise its own limit by editing
    // its spec.
    if (!this.#hasWritten || causes.beginChain || causes.chains.some(({ since }) => since > this.lastTick))
      this.history.requestedCount = requestedCountOf(subject?.object);
    this.#hasWritten = true;
    this.lastAt = this.#loopGuards.clock.now();
    this.lastTick = this.#loopGuards.tick();
    for (const change of causes.changes ?? []) {
      if (change.before || !change.after || this.recentCreations.byUid.has(identityOf(change.after.object))) continue;
      const creator = this.#loopGuards.writeRecordBehind(change);
      if (creator) creator.recordEarly(change.after.object, change.cluster);
      else this.#loopGuards.noteOutsideCreation(change.after.object);
    }
    return this.lastTick;
  }

  noteSeen(run: Run | undefined, tick = Infinity): void {
    if (run) this.history.noteSeen((uid) => run.observations.has(uid), tick);
  }

  /** Called when the key's object has just been created by a run of this operator. */
  noteCreatedBy({ guard }: WriteRecord): void {
    this.#creationDepth = new CreationDepth((guard.#creationDepth ??= new CreationDepth()));
    this.isLongLived = true;
    this.#firstRunAt = this.#creationDepth.reserveStartTime(this.#loopGuards.clock.now());
    if (this.#firstRunAt > 0) this.#reportSpin(this.#creationDepth, ENDLESS_CREATION);
  }

  get hasCreationDepth(): boolean {
    return this.#creationDepth !== undefined;
  }

  /** Whether a write of this operator, or a rival's change, is only the next round of a loop that is being paced. */
  isPartOfLoop(change: Change | undefined, writeRecord: WriteRecord | undefined): boolean {
    if (writeRecord && this.isSpinning && this.spin.isPartOf(writeRecord.chain(identityIn(change)))) return true;
    if (change && !writeRecord && this.spin.keepsCreating && this.history.isUpdateOfCreation(change)) return true;
    return change !== undefined && (this.#fight?.isPartOf(change) ?? false);
  }

  /** Passes a change to a detector that is testing for feedback. Returns whether the key's next run is delayed. */
  hold(detector: FeedbackDetector | undefined = this.#trigger): boolean {
    detector?.observe(this);
    if (!detector?.isHolding) return false;
    this.#holding.add(detector);
    return true;
  }

  release(detector: FeedbackDetector): void {
    this.#reportSpin(detector, undefined);
    if (this.#holding.delete(detector)) this.key.holdChanged();
  }

  runBegan(): void {
    this.spin.noteRun();
    this.#firstRunAt = 0;
    for (const detector of this.#holding) detector.answered();
  }

  /** Records a run that has ended, and returns how long the next run must wait. */
  recordRun(run: Run): number {
    return Math.max(this.#checkRequeue(run), this.#checkWrites(run));
  }

  #checkRequeue({ wakesAtOnce, writeRecord }: Run): number {
    const advances = writeRecord?.rank === 'progress' || writeRecord?.rank === 'create';
    this.#immediateRequeues = wakesAtOnce && !advances ? this.#immediateRequeues + 1 : 0;
    if (wakesAtOnce) [this.isLongLived, this.lastTick] = [true, this.#loopGuards.tick()];
    const excess = this.#immediateRequeues - MAX_ADVANCES - this.history.requestedCount + 1;
    this.#reportSpin(IMMEDIATE_REQUEUE, excess > 0 ? IMMEDIATE_REQUEUE : undefined);
    return pauseAfter(excess);
  }

  #checkWrites(run: Run): number {
    const { writeRecord, causes } = run;
    this.noteSeen(run, writeRecord?.tick);
    if (this.#creationDepth) this.#reportSpin(this.#creationDepth, undefined);
    const reverts = writeRecord?.reverts.length ? this.#fightDetector().count(writeRecord) : 0;
    if (reverts <= 1) this.#countFeedback(run);
    if (!writeRecord?.decisive.length) return 0;
    this.#loopGuards.noteChain(writeRecord.incoming.began);
    // Repeated reverts are paced as a fight, and not also reported as a spin.
    if (reverts > 1) return pauseAfter(reverts - MAX_REPEATS + 1);
    const { requestedCount, objectCount } = this.history;
    return this.spin.recordRun(writeRecord, causes, {
      create: requestedCount,
      step: 4 * (requestedCount + objectCount),
    });
  }

  /** Forgets the writes before the tick, and the detectors that have become idle. */
  forgetBefore(tick: number): void {
    this.history.forgetBefore(tick);
    for (const detector of this.#answered) if (detector.isIdle) this.#answered.delete(detector);
    for (const detector of this.#holding) if (!detector.isHolding) this.#holding.delete(detector);
  }

  close(): void {
    this.spin.close();
    this.#fight?.close();
    this.#holding.clear();
    this.#trigger?.reset();
    for (const reason of this.#spins.keys()) this.#reportSpin(reason, undefined);
  }

  #countFeedback({ writeRecord, causes, subject }: Run): void {
    const wrote = writeRecord !== undefined && writeRecord.decisive.length > 0 && !writeRecord.countsDown;
    if (writeRecord?.touchedNewObject && this.isLongLived) {
      for (const { guard } of [{ guard: this }, ...causes.writeRecords]) guard.#resetFeedback();
      return;
    }
    const answer = {
      creates: writeRecord?.creates === 'seen',
      deletes: writeRecord?.deletes ?? false,
      requestedCount: this.history.requestedCount,
    };
    const count = (detector: FeedbackDetector | undefined, change?: Change): void => {
      if (!detector) return;
      this.#answered.add(detector);
      detector.count(change, answer);
      if (this.#holding.has(detector)) this.#reportSpin(detector, detector.diagnosis);
    };
    if (causes.triggered) count((this.#trigger ??= new FeedbackDetector(this.#loopGuards.clock, OWN_TRIGGER)));
    const counted = new Set<FeedbackDetector | undefined>();
    for (const change of wrote ? (causes.changes ?? []) : []) {
      // A new object is new work, unless all that its run does is to delete it again.
      const isNewWork =
        !change.before && objectOf(change)?.metadata.uid === subject?.object.metadata.uid && !writeRecord?.deletes;
      if (isNewWork || this.#loopGuards.writeRecordBehind(change)) continue;
      const detector = this.#loopGuards.feedback.open(change, answer.deletes);
      if (!counted.has(detector)) count(detector, change);
      counted.add(detector);
    }
  }

  #resetFeedback(): void {
    for (const detector of this.#answered) detector.reset();
    this.#answered.clear();
  }

  #fightDetector(): FightDetector {
    const { clock, findings } = this.#loopGuards;
    this.isLongLived = true;
    return (this.#fight ??= new FightDetector(clock, (diagnosis) =>
      diagnosis ? findings.raise(this.key, diagnosis) : findings.clear(this.key, 'fight'),
    ));
  }

  #reportSpin(reason: object, diagnosis: Diagnosis | undefined): void {
    if (diagnosis) this.#spins.set(reason, diagnosis);
    else if (!this.#spins.delete(reason)) return;
    this.#loopGuards.findings.replace(this.key, ['spin'], [...this.#spins.values()]);
  }
}
