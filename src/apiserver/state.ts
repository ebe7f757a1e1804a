import type { Clock, Random } from '../model/clock.ts';
import type { Registry } from './resources/registry.ts';
import type { Toolbox } from './resources/resource.ts';
import type { Change } from './storage/collection.ts';
import type { Store } from './storage/store.ts';

/** All that one server holds and was given. */
export interface State {
  readonly clock: Clock;
  readonly random: Random;
  readonly standIns: boolean;
  readonly store: Store;
  readonly registry: Registry;
  readonly toolbox: Toolbox;
  /** Tells the server's owner, once, of something that it accepts and does not act on. */
  readonly warn: (message: string) => void;
  readonly onChange?: ((change: Change) => void) | undefined;
}
