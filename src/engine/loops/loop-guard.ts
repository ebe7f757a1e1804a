import type { Change } from '../../cache/tracking.ts';
import type { Diagnosis } from '../../model/finding.ts';
import type { Subject } from '../report/findings.ts';
import { objectOf } from '../run/fields.ts';
import type { Run } from '../run/run.ts';
import type { Author, Trail } from '../run/trail.ts';
import type { Births } from './births.ts';
import { type Answerer, Echo } from './echo.ts';
import { FightDetector } from './fight.ts';
import { ADVANCES, countAskedBy, pauseAfter, REPEATS } from './limits.ts';
import { ENDLESS_DESCENT, Lineage } from './lineage.ts';
import type { Loops } from './loops.ts';
import { SpinDetector } from './spin.ts';
import { WriteHistory } from './write-history.ts';

/** A key, as its guard sees it. */
export interface Guarded extends Author, Subject {
  /** The time until which its guard holds its next run back has changed. */
  holdChanged(): void;
}

const OWN_TRIGGER: Diagnosis = {
  finding: 'spin',
  message: 'a trigger that it tracks is notified after each of its runs, and only then',
  remedy: 'notify the trigger only when something has changed, and not for what the run itself has done',
};

const EAGER_TIMER: Diagnosis = {
  finding: 'spin',
  message: 'each of its runs asks for the next at once, with ctx.wakeAfter or ctx.wait',
  remedy: 'ask for no timer once its time has passed; a read through ctx needs none, since a change wakes the key',
};

/** Guards one key against loops: it ranks the key's writes, keeps its `spin` and `fight` findings true, and paces it. */
export class LoopGuard implements Answerer {
  readonly key: Guarded;
  readonly history: WriteHistory;
  readonly spin: SpinDetector;
  /** When it last wrote, as a tick and on the clock. */
  lastTick: number;
  lastAt: number;
  /** It has done more than answer one outside change, so its history is worth keeping. */
  isLasting = false;
  readonly #loops: Loops;
  #fight: FightDetector | undefined;
  #lineage: Lineage | undefined;
  #turnAt = 0;
  #hasWritten = false;
  /** How many runs in a row have asked for the next at once. */
  #eagerRuns = 0;
  /** The streams of outside changes that it has answered since it last broke new ground. */
  readonly #answered = new Set<Echo>();
  /** Those of them that hold its next run back. */
  readonly #holding = new Set<Echo>();
  #trigger: Echo | undefined;
  /** The reasons for a `spin` finding, by who gave them. */
  readonly #spins = new Map<object, Diagnosis>();

  constructor(loops: Loops, key: Guarded) {
    this.#loops = loops;
    this.key = key;
    this.history = new WriteHistory(loops.births);
    this.spin = new SpinDetector(key, loops.clock, (diagnosis) => this.#reportSpin(this.spin, diagnosis));
    this.lastTick = loops.tick();
    this.lastAt = loops.clock.now();
  }

  get births(): Births {
    return this.#loops.births;
  }

  get isSpinning(): boolean {
    return this.spin.isSpinning;
  }

  get hasFinding(): boolean {
    return this.#spins.size > 0 || (this.#fight?.isFighting ?? false);
  }

  /** Until when the key's next run must wait, apart from the pause after its last. */
  get heldUntil(): number {
    return Math.max(this.#turnAt, ...[...this.#holding].map(({ heldUntil }) => heldUntil));
  }

  /** A run is about to write for the first time. It gives the run's tick. */
  beginWriting({ causes, subject }: Run): number {
    const isInside = causes.trails.length > 0;
    this.isLasting ||= this.#hasWritten || isInside;
    // A key that rewrites its own spec must not raise its own allowance.
    if (!this.#hasWritten || causes.beginChain || causes.chains.some(({ since }) => since > this.lastTick))
      this.history.asked = countAskedBy(subject?.object);
    this.#hasWritten = true;
    this.lastAt = this.#loops.clock.now();
    this.lastTick = this.#loops.tick();
    for (const change of causes.changes ?? []) {
      if (change.before || !change.after || this.births.byUid.has(change.after.object.metadata.uid)) continue;
      const maker = this.#loops.trailBehind(change);
      if (maker) maker.recordEarly(change.after.object, change.cluster);
      else this.#loops.noteOutsideBirth(change.after.object);
    }
    return this.lastTick;
  }

  noteSeen(run: Run | undefined, tick = Infinity): void {
    if (run) this.history.noteSeen((uid) => run.observations.has(uid), tick);
  }

  /** The key's object has just been made by a run of this operator. */
  madeBy({ guard }: Trail): void {
    this.#lineage = new Lineage((guard.#lineage ??= new Lineage()));
    this.isLasting = true;
    this.#turnAt = this.#lineage.takeTurn(this.#loops.clock.now());
    if (this.#turnAt > 0) this.#reportSpin(this.#lineage, ENDLESS_DESCENT);
  }

  get hasLineage(): boolean {
    return this.#lineage !== undefined;
  }

  /** Whether a write of this operator, or a rival's change, is only the next round of a loop that is being paced. */
  isPartOfLoop(change: Change | undefined, trail: Trail | undefined): boolean {
    if (trail && this.isSpinning && this.spin.isPartOf(trail.chain(change && objectOf(change)?.metadata.uid)))
      return true;
    if (change && !trail && this.spin.keepsCreating && this.history.isUpdateOfCreation(change)) return true;
    return change !== undefined && (this.#fight?.isPartOf(change) ?? false);
  }

  /** Takes in a change of an echo that is on trial. It gives whether the key's next run is held back for it. */
  hold(echo: Echo | undefined = this.#trigger): boolean {
    echo?.observe(this);
    if (!echo?.isHolding) return false;
    this.#holding.add(echo);
    return true;
  }

  release(echo: Echo): void {
    this.#reportSpin(echo, undefined);
    if (this.#holding.delete(echo)) this.key.holdChanged();
  }

  runBegan(): void {
    this.spin.noteRun();
    this.#turnAt = 0;
    for (const echo of this.#holding) echo.answered();
  }

  /** Takes in a run that has ended, and gives how long the next must wait. */
  judge(run: Run): number {
    return Math.max(this.#judgeTimer(run), this.#judgeWrites(run));
  }

  #judgeTimer({ wakesAtOnce, trail }: Run): number {
    const getsOn = trail?.rank === 'progress' || trail?.rank === 'create';
    this.#eagerRuns = wakesAtOnce && !getsOn ? this.#eagerRuns + 1 : 0;
    if (wakesAtOnce) [this.isLasting, this.lastTick] = [true, this.#loops.tick()];
    const excess = this.#eagerRuns - ADVANCES - this.history.asked + 1;
    this.#reportSpin(EAGER_TIMER, excess > 0 ? EAGER_TIMER : undefined);
    return pauseAfter(excess);
  }

  #judgeWrites(run: Run): number {
    const { trail, causes } = run;
    this.noteSeen(run, trail?.tick);
    if (this.#lineage) this.#reportSpin(this.#lineage, undefined);
    const putBacks = trail?.putBacks.length ? this.#fightDetector().count(trail) : 0;
    if (putBacks <= 1) this.#countEchoes(run);
    if (!trail?.decisive.length) return 0;
    this.#loops.noteChain(trail.ancestry.began);
    // Two keys that undo each other's work are fighting, whoever caused the run.
    if (putBacks > 1) return pauseAfter(putBacks - REPEATS + 1);
    const { asked, objectCount } = this.history;
    return this.spin.judge(trail, causes, { create: asked, step: 4 * (asked + objectCount) });
  }

  /** Forgets what it wrote before the tick, and the streams of changes that have ended. */
  forgetBefore(tick: number): void {
    this.history.forgetBefore(tick);
    for (const echo of this.#answered) if (echo.isIdle) this.#answered.delete(echo);
    for (const echo of this.#holding) if (!echo.isHolding) this.#holding.delete(echo);
  }

  close(): void {
    this.spin.close();
    this.#fight?.close();
    this.#holding.clear();
    this.#trigger?.reset();
    for (const reason of this.#spins.keys()) this.#reportSpin(reason, undefined);
  }

  #countEchoes({ trail, causes, subject }: Run): void {
    const wrote = trail !== undefined && trail.decisive.length > 0 && !trail.countsDown;
    if (trail?.brokeNewGround && this.isLasting) {
      for (const { guard } of [{ guard: this }, ...causes.trails]) guard.#forgetEchoes();
      return;
    }
    const answer = { creates: trail?.creates === 'seen', deletes: trail?.deletes ?? false, asked: this.history.asked };
    const count = (echo: Echo | undefined, change?: Change): void => {
      if (!echo) return;
      this.#answered.add(echo);
      echo.count(change, answer);
      if (this.#holding.has(echo)) this.#reportSpin(echo, echo.diagnosis);
    };
    if (causes.triggered) count((this.#trigger ??= new Echo(this.#loops.clock, OWN_TRIGGER)));
    const counted = new Set<Echo | undefined>();
    for (const change of wrote ? (causes.changes ?? []) : []) {
      // A new object is new work, unless all that its run does is to delete it again.
      const isNewWork =
        !change.before && objectOf(change)?.metadata.uid === subject?.object.metadata.uid && !trail?.deletes;
      if (isNewWork || this.#loops.trailBehind(change)) continue;
      const echo = this.#loops.echoes.open(change, answer.deletes);
      if (!counted.has(echo)) count(echo, change);
      counted.add(echo);
    }
  }

  #forgetEchoes(): void {
    for (const echo of this.#answered) echo.reset();
    this.#answered.clear();
  }

  #fightDetector(): FightDetector {
    const { clock, findings } = this.#loops;
    this.isLasting = true;
    return (this.#fight ??= new FightDetector(clock, (diagnosis) =>
      diagnosis ? findings.raise(this.key, diagnosis) : findings.clear(this.key, 'fight'),
    ));
  }

  #reportSpin(reason: object, diagnosis: Diagnosis | undefined): void {
    if (diagnosis) this.#spins.set(reason, diagnosis);
    else if (!this.#spins.delete(reason)) return;
    this.#loops.findings.settle(this.key, ['spin'], [...this.#spins.values()]);
  }
}
