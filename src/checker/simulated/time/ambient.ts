import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Cancel, Clock, Random } from '../../../model/clock.ts';
import type { CombinedSignals } from './combined-signals.ts';

/** What code gets when it reaches for a global, in place of the machine's own. */
export interface Ambient {
  /** The clock of whoever is running. */
  readonly clock: Clock;
  readonly random: Random;
  readonly fetch: Fetch;
  readonly signals: CombinedSignals;
  /** Takes a line that was meant for the console. */
  print(text: () => string): void;
  /** Whether anything answers `fetch`. */
  readonly hasOutside: boolean;
  /** Takes note that code has tried to reach the machine. */
  escaped(what: string, remedy: string): void;
  /** Calls back when the process that is running is killed, or the simulation ends. */
  atExit(callback: () => void): Cancel;
}

/** A member of a global or of a built-in module, and what stands in for it. */
export type Substitute = readonly [holder: object, name: string, value: unknown];
