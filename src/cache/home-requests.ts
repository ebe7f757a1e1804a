import type { Throttle } from '../client/throttle.ts';
import { FanOut } from './fan-out.ts';
import type { Reader } from './tracking.ts';

/** How readers' requests reach our own cluster: a bounded number at once, and fewer while it is overloaded. */
export class HomeRequests {
  readonly #throttle: Throttle;
  /** One for each controller, so that one whose requests hang does not hold up the others. */
  readonly #fanOuts = new Map<Reader['party'], FanOut>();

  constructor(throttle: Throttle) {
    this.#throttle = throttle;
  }

  make<T>(reader: Reader, requests: () => Promise<T>): Promise<T> {
    const fanOut = this.#fanOuts.get(reader.party) ?? new FanOut();
    this.#fanOuts.set(reader.party, fanOut);
    return fanOut.pass(reader, () => this.#throttle.pass(requests));
  }
}
