import type { Subject } from './report/findings.ts';
import type { Causes } from './run/causes.ts';
import type { Outcome } from './run/outcome.ts';
import type { Run } from './run/run.ts';

/** Hears of every run, for a record of what happened. */
export interface Observer {
  /** A key has joined the queue, for these causes. */
  queued?(controller: string, causes: Causes): void;
  /** The run is about to read its object. */
  began(key: Subject, run: Run): void;
  /** Calls the run, as in a context of its own. */
  surround?<T>(run: Run, call: () => T): T;
  /** The key has moved on, and its findings take the run into account. */
  ended(key: Subject, run: Run, outcome: Outcome): void;
}

/** One observer that tells several, or none if there are none. */
export function together(...given: readonly (Observer | undefined)[]): Observer | undefined {
  const all = given.filter((observer) => observer !== undefined);
  if (all.length <= 1) return all[0];
  return {
    queued: (controller, causes) => all.forEach((observer) => observer.queued?.(controller, causes)),
    began: (key, run) => all.forEach((observer) => observer.began(key, run)),
    surround: (run, call) =>
      all.reduce((inner, observer) => () => (observer.surround ? observer.surround(run, inner) : inner()), call)(),
    ended: (key, run, outcome) => all.forEach((observer) => observer.ended(key, run, outcome)),
  };
}
