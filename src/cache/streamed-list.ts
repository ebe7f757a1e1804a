import type { WatchEvent } from '../client/watch.ts';
import type { Clock } from '../model/clock.ts';
import type { Listing } from './store.ts';
import { Watchdog } from './watchdog.ts';

const HEADERS_WITHIN = 2000;
/** A streamed list brings at least `FEWEST_OBJECTS` in each period. Slower events come from an ordinary watch. */
const PERIOD = 500;
const FEWEST_OBJECTS = 25;
/** A longer object takes longer to send, so it counts as several. */
const OBJECT_LENGTH = 20_000;

/**
 * Reads a streamed list (WatchList): the events of a watch with `sendInitialEvents`, up to the bookmark that ends the
 * list. An aggregated API may ignore that parameter and answer with an ordinary watch. If the events look like that,
 * `giveUp` is called.
 */
export class StreamedList {
  readonly #listing: Listing;
  readonly #whole: boolean;
  readonly #clock: Clock;
  readonly #giveUp: () => void;
  #watchdog: Watchdog;

  constructor(listing: Listing, whole: boolean, clock: Clock, giveUp: () => void) {
    this.#listing = listing;
    this.#whole = whole;
    this.#clock = clock;
    this.#giveUp = giveUp;
    this.#watchdog = new Watchdog(clock, HEADERS_WITHIN, 1, giveUp);
  }

  /** The server has sent its headers. */
  opened(): void {
    this.#watchdog.stop();
    this.#watchdog = new Watchdog(this.#clock, PERIOD, FEWEST_OBJECTS, this.#giveUp);
  }

  /** Handles one event. An older server, such as Kubernetes 1.29, also sends changes before the closing bookmark. */
  take(event: WatchEvent, length: number): void {
    if (event.type === 'BOOKMARK') {
      this.stop();
      if (event.endsList) this.#listing.finish(event.resourceVersion);
      else this.#giveUp();
    } else if (event.type === 'DELETED') this.#listing.remove(event.object);
    else this.#listing.add(event.object, this.#whole);
    if (event.type === 'ADDED') this.#watchdog.step(Math.ceil(length / OBJECT_LENGTH));
  }

  stop(): void {
    this.#watchdog.stop();
  }
}
