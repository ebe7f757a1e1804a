import { ConnectionError } from '../../../client/transport.ts';
import { type Disruption, LASTS } from '../../faults/fault.ts';
import type { Party } from '../time/timeline.ts';
import type { SimulatedCluster } from './simulated-cluster.ts';
import type { WatchLine } from './watch-line.ts';

/** The runtime promises to notice a silent watch within 45 s, and a cluster's return within 5 s. Reconnecting takes 4 s. */
const [SILENCE_NOTICED, RETURN_NOTICED, RECONNECTED] = [45_000, 5000, 4000];

export function reset(): ConnectionError {
  return new ConnectionError('the connection was reset', { fault: 'reset', sent: true });
}

/** The state of the way between the operator and one cluster. It outlives the operator's crashes. */
export class Conditions {
  readonly cluster: SimulatedCluster;
  readonly watches = new Set<WatchLine>();
  readonly #world: Party;
  readonly #lagsUntil = new Map<string | undefined, number>();
  /** The texts by which the events that a `stale-cache` fault delays are recognised. */
  readonly #delayedEvents: string[] = [];
  #downUntil = 0;
  #frozenUntil = 0;

  constructor(cluster: SimulatedCluster, world: Party) {
    this.cluster = cluster;
    this.#world = world;
  }

  get isDown(): boolean {
    return this.#world.now() < this.#downUntil;
  }

  /** How long the cluster will yet be frozen. */
  get frozenFor(): number {
    return Math.max(0, this.#frozenUntil - this.#world.now());
  }

  /** How much longer than usual an event takes. */
  lagOf(plural: string, event: string): number {
    if (this.#delayedEvents.some((text) => event.includes(text))) return LASTS.lag;
    const until = Math.max(this.#lagsUntil.get(plural) ?? 0, this.#lagsUntil.get(undefined) ?? 0);
    return Math.max(this.frozenFor, this.#world.now() < until ? LASTS.lag : 0);
  }

  /** Delays the watch event with this resourceVersion. The later events of the same watch wait behind it. */
  delayEventOf(revision: number): void {
    this.#delayedEvents.push(`"resourceVersion":"${revision}"`);
  }

  /** Begins a fault. The world is not at rest until the runtime must have got over it. */
  disrupt({ is, plural }: Disruption): void {
    const now = this.#world.now();
    if (is === 'lag') this.#lagsUntil.set(plural, now + LASTS.lag);
    else if (is === 'frozen') this.#frozenUntil = now + LASTS.frozen;
    else if (is === 'silence') for (const watch of this.watches) watch.silence();
    else for (const watch of this.watches) watch.cut(reset());
    if (is === 'down') this.#downUntil = now + LASTS.down;
    // The write that this comes before has landed by then, and is among what can no longer be replayed.
    if (is === 'expire') this.#world.soon(20, () => this.cluster.server.compact());
    if (is === 'down' || is === 'frozen') this.#world.soon(LASTS[is] + RETURN_NOTICED + RECONNECTED);
    if (is === 'silence') this.#world.soon(SILENCE_NOTICED + RECONNECTED);
  }
}
