// A loop through another process looks like a stream of outside changes: we write, it changes something, we write
// again. Only an experiment tells them apart. If we hold our answer back, a stream goes on, and an echo waits for us.

import { type Cancel, type Clock, doubling } from '../../model/clock.ts';
import type { Diagnosis } from '../../model/finding.ts';
import { ADVANCES, LONGEST_PAUSE } from './limits.ts';

/** Changes that are further apart than this are not counted as rounds. */
export const LONGEST_ROUND = 5000;
/** The same where each answer deletes something, as in a rolling restart that never ends. */
export const LONGEST_DELETING_ROUND = LONGEST_PAUSE;
/** The experiment begins after this many rounds that took this long, or after the larger number in any time. */
const SUSPECT_AFTER = { rounds: 64, duration: 10_000, fastRounds: 512 };
const FIRST_HOLD = 250;
/** A writer may answer with several writes, so a change this early in a hold proves nothing. */
const TAIL = 0.6;
const CEASEFIRE = 5000;

/** A key whose answer is held back. */
export interface Answerer {
  /** The changes do not wait for it after all, or have stopped. */
  release(echo: Echo): void;
}

interface Counting {
  readonly is: 'counting';
  rounds: number;
  creations: number;
  firstAt: number;
  lastAt: number;
  /** How many more rounds the answering key's object asks for. */
  asked: number;
}

interface Holding {
  readonly is: 'holding';
  /** The usual time between two changes, before the experiment. */
  readonly usual: number;
  /** How many whole holds have passed with no change. */
  passed: number;
  /** For how long in all the changes have waited for us. */
  waited: number;
  isNamed: boolean;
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
export class Echo {
  readonly #clock: Clock;
  readonly #diagnosis: Diagnosis;
  readonly #answerers = new Set<Answerer>();
  #state: Counting | Holding;
  /** A stream that has proved itself is tested ever more rarely. */
  #patience = 1;
  #lastCounted: unknown;
  #silence: Cancel | undefined;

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
    return this.#state.is === 'holding' && this.#state.isNamed ? this.#diagnosis : undefined;
  }

  /** Until when the answer to the latest change must wait. */
  get heldUntil(): number {
    const round = this.#state.is === 'holding' ? this.#state.round : undefined;
    return round ? round.beganAt + round.hold : 0;
  }

  /** Counts a change that a run has answered. Several keys may answer the same one. */
  count(
    change: unknown,
    answer: { readonly creates: boolean; readonly deletes: boolean; readonly asked: number },
  ): void {
    const state = this.#state;
    if (state.is !== 'counting' || (change !== undefined && change === this.#lastCounted)) return;
    this.#lastCounted = change;
    const now = this.#clock.now();
    const longest = answer.deletes ? LONGEST_DELETING_ROUND : LONGEST_ROUND;
    if (now - state.lastAt > longest) Object.assign(state, counting(), { firstAt: now, asked: answer.asked });
    state.lastAt = now;
    if (answer.creates) state.creations++;
    else state.rounds++;
    const { rounds, creations, firstAt, asked } = state;
    const enough = now - firstAt >= SUSPECT_AFTER.duration ? SUSPECT_AFTER.rounds : SUSPECT_AFTER.fastRounds;
    // Each creation may well bring a few rounds that only report on it.
    const isSuspect =
      rounds >= (enough + 4 * (asked + creations)) * this.#patience || creations >= (ADVANCES + asked) * this.#patience;
    if (!isSuspect) return;
    const usual = (now - firstAt) / (rounds + creations);
    const last = { interval: usual, held: 0 };
    this.#state = { is: 'holding', usual, passed: 0, waited: 0, isNamed: false, round: undefined, last };
    this.#expect(longest);
  }

  /** Takes in a change during the experiment. The key that it wakes must then wait until `heldUntil`. */
  observe(answerer: Answerer): void {
    const state = this.#state;
    if (state.is !== 'holding') return;
    const now = this.#clock.now();
    const { round } = state;
    if (round && round.answeredAt === undefined) {
      if (now - round.beganAt > TAIL * round.hold) return this.#acquit();
      return void this.#answerers.add(answerer);
    }
    let latency = state.usual;
    if (round?.answeredAt !== undefined) {
      const [interval, held] = [now - round.beganAt, round.answeredAt - round.beganAt];
      const longer = held - state.last.held;
      // A stream keeps its own pace, however long we have waited.
      if (!state.isNamed && longer >= FIRST_HOLD / 2 && interval - state.last.interval < longer / 2)
        return this.#acquit();
      state.last = { interval, held };
      state.waited += (1 - TAIL) * held;
      if (held >= round.hold || held >= 2 * FIRST_HOLD) state.passed++;
      state.isNamed ||= state.passed >= 3 && state.waited >= 4 * state.usual;
      latency = now - round.answeredAt;
    }
    // A short hold would be lost in the jitter of a slow round.
    const hold = doubling(state.passed + 1, state.usual > LONGEST_ROUND ? state.usual : FIRST_HOLD, LONGEST_PAUSE);
    state.round = { beganAt: now, hold, answeredAt: undefined };
    this.#answerers.add(answerer);
    // The other process may be pacing itself too.
    this.#expect(hold + Math.min(2 * Math.max(hold, latency), 2 * LONGEST_PAUSE) + CEASEFIRE);
  }

  /** A key that was held back has begun its run. */
  answered(): void {
    if (this.#state.is === 'holding' && this.#state.round) this.#state.round.answeredAt ??= this.#clock.now();
  }

  /** Begins to count again, and lets every key go. */
  reset(): void {
    this.#silence?.();
    this.#state = counting();
    const answerers = [...this.#answerers];
    this.#answerers.clear();
    for (const answerer of answerers) answerer.release(this);
  }

  #acquit(): void {
    this.#patience *= 4;
    this.reset();
    if (this.#state.is === 'counting') this.#state.firstAt = this.#state.lastAt = this.#clock.now();
  }

  #expect(within: number): void {
    this.#silence?.();
    this.#silence = this.#clock.after(within, () => this.reset());
  }
}

function counting(): Counting {
  return { is: 'counting', rounds: 0, creations: 0, firstAt: 0, lastAt: -Infinity, asked: 0 };
}
