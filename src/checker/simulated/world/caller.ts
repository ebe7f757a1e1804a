import type { Kind } from '../../../model/kind.ts';
import type { Injector } from '../../faults/injector.ts';
import type { Party } from '../time/timeline.ts';
import type { Witness } from '../../witness.ts';
import type { Author } from './simulated-cluster.ts';

/** A process, as the simulated network sees it. */
export interface Caller {
  readonly party: Party;
  readonly author: Author;
  /** Draws the time that one message takes. */
  readonly latency: () => number;
  readonly pass: Injector['pass'];
  readonly crash: () => void;
  readonly onRequest: (kind: Kind<unknown>) => void;
  readonly witness?: Witness | undefined;
  readonly onWatch: (cluster: string, plural: string) => void;
}
