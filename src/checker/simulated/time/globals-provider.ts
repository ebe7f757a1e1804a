import type { Fetch } from '../../../client/node/outside-fetch.ts';
import type { Cancel, Clock, Random } from '../../../model/clock.ts';
import type { CombinedSignals } from './combined-signals.ts';

/** Supplies the clock, random numbers, `fetch` and console that the replaced globals use during a simulation. */
export interface GlobalsProvider {
  /** The clock of the simulated process that is running. */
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

/** A member of a global object or built-in module, and its replacement. */
export type Substitute = readonly [holder: object, name: string, value: unknown];
