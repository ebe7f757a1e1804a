import type { Cancel } from '../../model/clock.ts';

/** Runs a trial's own work, on virtual or on real time. */
export interface Scheduler {
  /** Sets a timer. The trial is not at rest until it has fired or is cancelled. */
  soon(delay: number, callback?: () => void): Cancel;
}
