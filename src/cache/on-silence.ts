import type { Clock } from '../model/clock.ts';
import type { Listing } from './store.ts';

/** How long a list may bring nothing before its readers stop holding their workers for it. */
const PATIENCE = 5000;

/** The same listing, which calls back once if it brings nothing for a while. It may yet go on. */
export function onSilence(listing: Listing, clock: Clock, callback: () => void): Listing {
  let heard = false;
  const check = (): void => {
    if (!heard) return callback();
    heard = false;
    cancel = clock.after(PATIENCE, check);
  };
  let cancel = clock.after(PATIENCE, check);
  return {
    ...listing,
    add(wire, whole) {
      heard = true;
      listing.add(wire, whole);
    },
    close() {
      cancel();
      listing.close();
    },
  };
}
