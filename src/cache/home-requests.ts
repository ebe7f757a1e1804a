import type { Throttle } from '../client/throttle.ts';
import { FanOut } from './fan-out.ts';
import type { Reader } from './tracking.ts';

/**
 * Limits the concurrent requests to the operator's own cluster, and limits them further while the server answers 429.
 */
export class HomeRequests {
  readonly #throttle: Throttle;
  /** One limit for each controller, so that a controller whose requests hang does not block the others. */
  readonly #fanOuts = new Map<Reader['controllerName'], FanOut>();

  constructor(throttle: Throttle) {
    this.#throttle = throttle;
  }

  make<T>(reader: Reader, requests: () => Promise<T>): Promise<T> {
    const fanOut = this.#fanOuts.get(reader.controllerName) ?? new FanOut();
    this.#fanOuts.set(reader.controllerName, fanOut);
    return fanOut.pass(reader, () => this.#throttle.pass(requests));
  }
}
