import type { Subject } from './report/findings.ts';
import type { Outcome } from './run/outcome.ts';
import type { Run } from './run/run.ts';

/** Hears of every run, for a record of what happened. */
export interface Observer {
  /** The run is about to read its object. */
  began(key: Subject['identity'], run: Run): void;
  /** The key has moved on, and its findings take the run into account. */
  ended(key: Subject['identity'], run: Run, outcome: Outcome): void;
}
