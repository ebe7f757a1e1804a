import type { RequestLabel } from '../cache/tracking.ts';
import type { Subject } from './report/findings.ts';
import type { Causes } from './run/causes.ts';
import type { Outcome } from './run/outcome.ts';
import type { Run } from './run/run.ts';

/** Is notified of every run. Metrics, tracing, the debug page and the simulator implement it. */
export interface Observer {
  /** A key has joined the queue, for these causes. */
  queued?(controller: string, causes: Causes): void;
  /** The run is about to read its object. */
  began(key: Subject, run: Run): void;
  /** Wraps the run, for example in a tracing span. */
  surround?<T>(run: Run, call: () => T): T;
  /** A run has made a call that sent no such request, but would in another state of the cluster. */
  mayRequest?(request: RequestLabel): void;
  /** The run is retired, and the key's findings have been updated. */
  ended(key: Subject, run: Run, outcome: Outcome): void;
}

/** Combines several observers into one. Returns undefined if there are none. */
export function combineObservers(...given: readonly (Observer | undefined)[]): Observer | undefined {
  const all = given.filter((observer) => observer !== undefined);
  if (all.length <= 1) return all[0];
  return {
    queued: (controller, causes) => all.forEach((observer) => observer.queued?.(controller, causes)),
    began: (key, run) => all.forEach((observer) => observer.began(key, run)),
    surround: (run, call) =>
      all.reduce((inner, observer) => () => (observer.surround ? observer.surround(run, inner) : inner()), call)(),
    mayRequest: (request) => all.forEach((observer) => observer.mayRequest?.(request)),
    ended: (key, run, outcome) => all.forEach((observer) => observer.ended(key, run, outcome)),
  };
}
