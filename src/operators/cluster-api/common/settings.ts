import type { Random } from 'evenkeel';

/** What every controller is made from. */
export interface Settings {
  /** The objects to handle. The default is all. */
  readonly labels: Readonly<Record<string, string>> | undefined;
  readonly random: Random;
}
