import type { Clock, Random } from '../model/clock.ts';
import type { Admission } from './admission/admission.ts';
import type { Registry } from './resources/registry.ts';
import type { Compilers } from './resources/resource.ts';
import type { StandIns } from './stand-ins/stand-ins.ts';
import type { Change } from './storage/collection.ts';
import type { Store } from './storage/store.ts';
import type { ConversionWebhooks } from './webhooks/conversion-webhooks.ts';

/** One server's storage, kinds and dependencies. */
export interface State {
  readonly clock: Clock;
  readonly random: Random;
  readonly standIns: StandIns;
  readonly store: Store;
  readonly registry: Registry;
  readonly compilers: Compilers;
  readonly admission: Admission;
  /** Present if the server calls stored webhooks. */
  readonly conversions: ConversionWebhooks | undefined;
  /** The revision that a list shows unless it names one. The default is the newest. */
  readonly listsAt?: number;
  /** Tells the server's owner, once, of something that it accepts and does not act on. */
  readonly warn: (message: string) => void;
  readonly onChange?: ((change: Change, isClients: boolean) => void) | undefined;
}
