// Detects a loop with another process: we write, it changes something, and we write again. That looks just like a
// stream of independent changes, so the detector tests it by delaying ("holding") our next run. Independent changes
// keep coming during the hold. Feedback stops until we write again.

import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { MAX_ADVANCES, LONGEST_PAUSE } from './limits.ts';

/** Changes that are further apart than this are not counted as rounds. */
export const LONGEST_ROUND = 5000;
/** Replaces LONGEST_ROUND if each of our runs deletes something, as in an endless rolling restart. */
export const LONGEST_DELETING_ROUND = LONGEST_PAUSE;
/** The test begins after `rounds` rounds that took at least `duration`, or after `fastRounds` rounds in less time. */
const TEST_AFTER = { rounds: 64, duration: 10_000, fastRounds: 512 };
const FIRST_HOLD = 250;
/** The other process may react with several writes, so changes in this first fraction of a hold are ignored. */
const TRAILING_WRITES_SHARE = 0.6;
const QUIET_MARGIN = 5000;

/** A key whose next run the detector is delaying. */
export interface Responder {
  /** Called when the changes turn out to be independent, or have stopped. */
  release(detector: FeedbackDetector): void;
}

interface Counting {
  readonly is: 'counting';
  rounds: number;
  creations: number;
  firstAt: number;
  lastAt: number;
  /** The count in the reconciled object's spec, such as `replicas`. It raises the number of rounds that are allowed. */
  requestedCount: number;
}

interface Holding {
  readonly is: 'holding';
  /** The usual time between two changes, before the experiment. */
  readonly usualInterval: number;
  /** How many whole holds have passed with no change. */
  quietHolds: number;
  /** The total time for which no change came while we were holding. */
  waited: number;
  isConfirmed: boolean;
  round: Round | undefined;
  /** The time between the last two changes, and for how much of that time our run was delayed. */
  last: { readonly interval: number; readonly held: number };
}

interface Round {
  readonly beganAt: number;
  readonly hold: number;
  answeredAt: number | undefined;
}

/** Follows one outside writer's changes to one object, for as long as each change makes this operator write. */
export class FeedbackDetector {
  readonly #clock: Clock;
  readonly #diagnosis: Diagnosis;
  readonly #responders = new Set<Responder>();
  #state: Counting | Holding;
  /** Grows each time the changes prove independent, so that they are tested less and less often. */
  #thresholdFactor = 1;
  #lastCounted: unknown;
  #quietTimer: Cancel | undefined;

  constructor(clock: Clock, diagnosis: Diagnosis) {
    this.#clock = clock;
    this.#diagnosis = diagnosis;
    this.#state = counting();
  }

  get isHolding(): boolean {
    return this.#state.is === 'holding';
  }

  get isIdle(): boolean {
    return this.#state.is === 'counting' && this.#clock.now() - this.#state.lastAt > LONGEST_PAUSE;
  }

  /** The `spin` finding, once the test has confirmed a loop. */
  get diagnosis(): Diagnosis | undefined {
    return this.#state.is === 'holding' && this.#state.isConfirmed ? this.#diagnosis : undefined;
  }

  /** The time until which the run for the latest change is delayed. */
  get heldUntil(): number {
    const round = this.#state.is === 'holding' ? this.#state.round : undefined;
    return round ? round.beganAt + round.hold : 0;
  }

  /** Counts a change that made a run write. A change that wakes several keys is counted once. */
  count(
    change: unknown,
    answer: { readonly creates: boolean; readonly deletes: boolean; readonly requestedCount: number },
  ): void {
    const state = this.#state;
    if (state.is !== 'counting' || (change !== undefined && change === this.#lastCounted)) return;
    this.#lastCounted = change;
    const now = this.#clock.now();
    const longest = answer.deletes ? LONGEST_DELETING_ROUND : LONGEST_ROUND;
    if (now - state.lastAt > longest)
      Object.assign(state, counting(), { firstAt: now, requestedCount: answer.requestedCount });
    state.lastAt = now;
    if (answer.creates) state.creations++;
    else state.rounds++;
    const { rounds, creations, firstAt, requestedCount } = state;
    const enough = now - firstAt >= TEST_AFTER.duration ? TEST_AFTER.rounds : TEST_AFTER.fastRounds;
    // Allow four more rounds for each created object, whose status updates are normal.
    const needsTest =
      rounds >= (enough + 4 * (requestedCount + creations)) * this.#thresholdFactor ||
      creations >= (MAX_ADVANCES + requestedCount) * this.#thresholdFactor;
    if (!needsTest) return;
    const usualInterval = (now - firstAt) / (rounds + creations);
    const last = { interval: usualInterval, held: 0 };
    this.#state = {
      is: 'holding',
      usualInterval,
      quietHolds: 0,
      waited: 0,
      isConfirmed: false,
      round: undefined,
      last,
    };
    this.#resetIfQuietFor(longest);
  }

  /** Records a change during the test. The key that it wakes must then wait until `heldUntil`. */
  observe(responder: Responder): void {
    const state = this.#state;
    if (state.is !== 'holding') return;
    const now = this.#clock.now();
    const { round } = state;
    if (round && round.answeredAt === undefined) {
      if (now - round.beganAt > TRAILING_WRITES_SHARE * round.hold) return this.#markIndependent();
      return void this.#responders.add(responder);
    }
    let latency = state.usualInterval;
    if (round?.answeredAt !== undefined) {
      const [interval, held] = [now - round.beganAt, round.answeredAt - round.beganAt];
      const longer = held - state.last.held;
      // If a longer hold did not make the interval longer, the changes do not depend on our writes.
      if (!state.isConfirmed && longer >= FIRST_HOLD / 2 && interval - state.last.interval < longer / 2)
        return this.#markIndependent();
      state.last = { interval, held };
      state.waited += (1 - TRAILING_WRITES_SHARE) * held;
      if (held >= round.hold || held >= 2 * FIRST_HOLD) state.quietHolds++;
      state.isConfirmed ||= state.quietHolds >= 3 && state.waited >= 4 * state.usualInterval;
      latency = now - round.answeredAt;
    }
    // A short hold would be lost in the jitter of a slow round.
    const hold = doubling(
      state.quietHolds + 1,
      state.usualInterval > LONGEST_ROUND ? state.usualInterval : FIRST_HOLD,
      LONGEST_PAUSE,
    );
    state.round = { beganAt: now, hold, answeredAt: undefined };
    this.#responders.add(responder);
    // The other process may be pacing itself too.
    this.#resetIfQuietFor(hold + Math.min(2 * Math.max(hold, latency), 2 * LONGEST_PAUSE) + QUIET_MARGIN);
  }

  /** Called when a delayed key begins its run. */
  answered(): void {
    if (this.#state.is === 'holding' && this.#state.round) this.#state.round.answeredAt ??= this.#clock.now();
  }

  /** Ends the test, releases every delayed key, and starts counting again. */
  reset(): void {
    this.#quietTimer?.();
    this.#state = counting();
    const responders = [...this.#responders];
    this.#responders.clear();
    for (const responder of responders) responder.release(this);
  }

  #markIndependent(): void {
    this.#thresholdFactor *= 4;
    this.reset();
    if (this.#state.is === 'counting') this.#state.firstAt = this.#state.lastAt = this.#clock.now();
  }

  #resetIfQuietFor(within: number): void {
    this.#quietTimer?.();
    this.#quietTimer = this.#clock.after(within, () => this.reset());
  }
}

function counting(): Counting {
  return { is: 'counting', rounds: 0, creations: 0, firstAt: 0, lastAt: -Infinity, requestedCount: 0 };
}
