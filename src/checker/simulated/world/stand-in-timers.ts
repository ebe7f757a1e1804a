import type { TimerSort } from '../../../apiserver/stand-ins/stand-in.ts';
import type { Cancel } from '../../../model/clock.ts';
import type { Actor } from '../time/timeline.ts';

/** Puts the timers of the servers' stand-ins on a simulation's timeline. */
export class StandInTimers {
  readonly #world: Actor;
  readonly #waitsForJobs: boolean;
  /** The callbacks that have come due while schedules are held. */
  #held: Set<() => void> | undefined;

  /** With `waitsForJobs`, the simulation has not settled while a Job runs. */
  constructor(world: Actor, waitsForJobs: boolean) {
    this.#world = world;
    this.#waitsForJobs = waitsForJobs;
  }

  readonly after = (delay: number, callback: () => void, sort: TimerSort): Cancel => {
    if (sort === 'work' || (sort === 'job' && this.#waitsForJobs)) return this.#world.soon(delay, callback);
    const cancel = this.#world.userClock.after(delay, () => (this.#held ? this.#held.add(callback) : callback()));
    return () => {
      cancel();
      this.#held?.delete(callback);
    };
  };

  /** The oracles ask whether the operator writes though nothing has changed, so no CronJob may start meanwhile. */
  holdSchedules(): void {
    this.#held ??= new Set();
  }

  resumeSchedules(): void {
    for (const callback of this.#held ?? []) this.#world.soon(0, callback);
    this.#held = undefined;
  }
}
