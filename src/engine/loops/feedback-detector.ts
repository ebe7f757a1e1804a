// A loop through another process looks like a stream of outside changes: we write, it changes something, we write
// again. Only an experiment tells them apart. If we hold our answer back, a stream goes on, and an echo waits for us.

import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { MAX_ADVANCES, LONGEST_PAUSE } from './limits.ts';

/** Changes that are further apart than this are not counted as rounds. */
export const LONGEST_ROUND = 5000;
/** The same where each answer deletes something, as in a rolling restart that never ends. */
export const LONGEST_DELETING_ROUND = LONGEST_PAUSE;
/** The experiment begins after this many rounds that took this long, or after the larger number in any time. */
const TEST_AFTER = { rounds: 64, duration: 10_000, fastRounds: 512 };
const FIRST_HOLD = 250;
/** A writer may answer with several writes, so a change this early in a hold proves nothing. */
const TRAILING_WRITES_SHARE = 0.6;
const QUIET_MARGIN = 5000;

/** A key whose answer is held back. */
export interface Responder {
  /** The changes do not wait for it after all, or have stopped. */
  release(detector: FeedbackDetector): void;
}

interface Counting {
  readonly is: 'counting';
  rounds: number;
  creations: number;
  firstAt: number;
  lastAt: number;
  /** How many more rounds the answering key's object asks for. */
  requestedCount: number;
}

interface Holding {
  readonly is: 'holding';
  /** The usual time between two changes, before the experiment. */
  readonly usualInterval: number;
  /** How many whole holds have passed with no change. */
  quietHolds: number;
  /** For how long in all the changes have waited for us. */
  waited: number;
  isConfirmed: boolean;
  round: Round | undefined;
  /** The time between the last two changes, and how much of that our answer was held. */
  last: { readonly interval: number; readonly held: number };
}

interface Round {
  readonly beganAt: number;
  readonly hold: number;
  answeredAt: number | undefined;
}

/** The changes that one outside writer makes to one object, as long as this operator answers each. */
export class FeedbackDetector {
  readonly #clock: Clock;
  readonly #diagnosis: Diagnosis;
  readonly #responders = new Set<Responder>();
  #state: Counting | Holding;
  /** A stream that has proved itself is tested ever more rarely. */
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

  /** What is wrong, once the experiment has shown it. */
  get diagnosis(): Diagnosis | undefined {
    return this.#state.is === 'holding' && this.#state.isConfirmed ? this.#diagnosis : undefined;
  }

  /** Until when the answer to the latest change must wait. */
  get heldUntil(): number {
    const round = this.#state.is === 'holding' ? this.#state.round : undefined;
    return round ? round.beganAt + round.hold : 0;
  }

  /** Counts a change that a run has answered. Several keys may answer the same one. */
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
    // Each creation may well bring a few rounds that only report on it.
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

  /** Takes in a change during the experiment. The key that it wakes must then wait until `heldUntil`. */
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
      // A stream keeps its own pace, however long we have waited.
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

  /** A key that was held back has begun its run. */
  answered(): void {
    if (this.#state.is === 'holding' && this.#state.round) this.#state.round.answeredAt ??= this.#clock.now();
  }

  /** Begins to count again, and lets every key go. */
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
